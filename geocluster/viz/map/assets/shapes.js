const EARTH_RADIUS_M = 6371008.8;
const [SEA, LAND, COAST] = ["#dde5ea", "#f8f8f6", "#c3ccd2"];
const LAST_COAST_ZOOM = 9.5; // Closer in, this coastline would be kilometres from the real one.

function traceRing(context, view, { x, y, ends }, ring, shift = 0) {
  context.beginPath();
  for (let i = ring ? ends[ring - 1] : 0; i < ends[ring]; i++) context.lineTo(view.x(x[i] + shift), view.y(y[i]));
  context.closePath();
}

function paintLand(context, view, land) {
  context.fillStyle = view.zoom > LAST_COAST_ZOOM ? LAND : SEA;
  context.fillRect(0, 0, view.width, view.height);
  if (view.zoom > LAST_COAST_ZOOM) return;
  land.boxes ??= boxesOf(land);
  Object.assign(context, { fillStyle: LAND, strokeStyle: COAST, lineWidth: 1.5, lineJoin: "round" });
  const turns = [view.left, view.left + view.width].map((edge) => Math.floor(edge / view.scale / view.world));
  // Filling after stroking hides the seams where the antimeridian cuts land.
  for (const finish of ["stroke", "fill"]) {
    for (let turn = turns[0] - 1; turn <= turns[1] + 1; turn++) {
      const shift = turn * view.world;
      land.boxes.forEach(([left, top, right, bottom], ring) => {
        if (!view.sees([left + shift, top, right + shift, bottom])) return;
        traceRing(context, view, land, ring, shift);
        context[finish]();
      });
    }
  }
}

function paintOutlines(context, view, scene, selected) {
  const { outlines } = scene;
  outlines.boxes ??= boxesOf(outlines);
  context.lineJoin = "round";
  outlines.boxes.forEach((box, ring) => {
    if (!view.sees(box) || Math.max(box[2] - box[0], box[3] - box[1]) * view.scale < 4) return;
    const cluster = outlines.owners[ring];
    const color = scene.palette[scene.clusters.colors[cluster]];
    Object.assign(context, { fillStyle: `${color}1c`, strokeStyle: color, lineWidth: cluster === selected ? 3 : 1.2 });
    traceRing(context, view, outlines, ring);
    context.fill();
    context.stroke();
  });
}

/** True circles on the globe, which Mercator stretches toward the poles. */
function paintServiceCircles(context, view, scene) {
  const { x, y, colors } = scene.clusters;
  const angle = Math.min(scene.serviceRadius / EARTH_RADIUS_M, 3.1);
  const perRadian = view.world / (2 * Math.PI);
  context.save();
  context.setLineDash([5, 4]);
  x.forEach((siteX, site) => {
    const lat = Math.atan(Math.sinh(Math.PI - y[site] / perRadian));
    const reach = (angle * perRadian) / Math.cos(Math.min(Math.abs(lat) + angle, 1.5));
    if (reach * view.scale < 5 || !view.sees([siteX - reach, y[site] - reach, siteX + reach, y[site] + reach])) return;
    context.beginPath();
    let last = null;
    for (let step = 0; step <= 96; step++) {
      const bearing = (step * Math.PI) / 48;
      const sine = Math.sin(lat) * Math.cos(angle) + Math.cos(lat) * Math.sin(angle) * Math.cos(bearing);
      const east = Math.atan2(Math.sin(bearing) * Math.sin(angle) * Math.cos(lat), Math.cos(angle) - Math.sin(lat) * sine);
      const north = Math.max(-Math.PI, Math.min(Math.PI, Math.atanh(sine)));
      context[Math.abs(east - last) > Math.PI ? "moveTo" : "lineTo"](view.x(siteX + east * perRadian), view.y((Math.PI - north) * perRadian));
      last = east;
    }
    Object.assign(context, { strokeStyle: scene.palette[colors[site]], lineWidth: 1.2 });
    context.stroke();
  });
  context.restore();
}
