const INK = "#222222";
const CELL_PX = 4;
const MOST_LABELS = 60;

/** Remembers which parts of the canvas are taken, so that nothing piles up. */
class Room {
  constructor(view) {
    this.columns = Math.ceil(view.width / CELL_PX);
    this.rows = Math.ceil(view.height / CELL_PX);
    this.taken = new Uint8Array(this.columns * this.rows);
  }

  claim(left, top, width, height) {
    const [x0, y0, x1, y1] = [left, top, left + width, top + height].map((edge) => Math.floor(edge / CELL_PX));
    if (x0 < 0 || y0 < 0 || x1 >= this.columns || y1 >= this.rows) return false;
    const row = (y) => this.taken.subarray(y * this.columns + x0, y * this.columns + x1 + 1);
    for (let y = y0; y <= y1; y++) if (row(y).includes(1)) return false;
    for (let y = y0; y <= y1; y++) row(y).fill(1);
    return true;
  }
}

/** Centres and names, for the largest clusters first and while there is room. */
function paintMarks(context, view, scene, order, show) {
  const { x, y, names, areSites, fixed, colors } = scene.clusters;
  const inSight = order.filter((c) => view.sees([x[c], y[c], x[c], y[c]], 0));
  const size = areSites && inSight.length < 300 ? 7 : inSight.length < 100 ? 4 : 2.5;
  const spacing = inSight.length < 300 ? size : 12;
  const room = new Room(view);
  const marked = inSight.filter(
    (c) => room.claim(view.x(x[c]) - spacing, view.y(y[c]) - spacing, 2 * spacing, 2 * spacing) || inSight.length < 100,
  );
  if (show.centroids) {
    for (const c of marked.slice().reverse()) {
      context.beginPath();
      if (areSites) paintSite(context, view.x(x[c]), view.y(y[c]), size, fixed[c] ? null : scene.palette[colors[c]]);
      else paintCross(context, view.x(x[c]), view.y(y[c]), size);
    }
  }
  if (!show.labels) return;
  Object.assign(context, { font: "600 12px system-ui, sans-serif", textBaseline: "middle", lineJoin: "round" });
  Object.assign(context, { fillStyle: INK, strokeStyle: "#ffffffe0", lineWidth: 3.5 });
  let left = Math.min(MOST_LABELS, (view.width * view.height) / 25000);
  for (const c of marked.slice(0, 300)) {
    const name = names[c].length > 30 ? `${names[c].slice(0, 29)}…` : names[c];
    const text = areSites ? `${name} · ${formatNumber(loadOf(scene, c))}` : name;
    const width = context.measureText(text).width;
    const gap = spacing + CELL_PX + 1;
    const spots = [[gap, 0], [-gap - width, 0], [-width / 2, -gap - 8], [-width / 2, gap + 8]];
    const spot = left > 0 && spots.find(([dx, dy]) => room.claim(view.x(x[c]) + dx, view.y(y[c]) + dy - 8, width, 16));
    if (!spot) continue;
    context.strokeText(text, view.x(x[c]) + spot[0], view.y(y[c]) + spot[1]);
    context.fillText(text, view.x(x[c]) + spot[0], view.y(y[c]) + spot[1]);
    left--;
  }
}

function paintCross(context, x, y, size) {
  for (const slant of [size, -size]) {
    context.moveTo(x - size, y - slant);
    context.lineTo(x + size, y + slant);
  }
  for (const [strokeStyle, lineWidth] of [["#ffffff", size + 0.5], [INK, size / 2]]) {
    Object.assign(context, { strokeStyle, lineWidth, lineCap: "round" });
    context.stroke();
  }
}

/** A new site is a diamond in its cluster's colour, and a fixed one is a dark square. */
function paintSite(context, x, y, size, color) {
  const reach = color ? size * 1.25 : size * 0.9;
  const corners = color ? [[0, -1], [1, 0], [0, 1], [-1, 0]] : [[-1, -1], [1, -1], [1, 1], [-1, 1]];
  for (const [dx, dy] of corners) context.lineTo(x + dx * reach, y + dy * reach);
  context.closePath();
  Object.assign(context, { strokeStyle: "#ffffff", lineWidth: size * 0.7, fillStyle: color ?? INK, lineJoin: "round" });
  context.stroke();
  context.fill();
  Object.assign(context, { strokeStyle: INK, lineWidth: size / 4 });
  context.stroke();
}

function countOf(scene, cluster) {
  return scene.points.ends[cluster + 1] - scene.points.ends[cluster];
}

function loadOf(scene, cluster) {
  return scene.clusters.loads?.[cluster] ?? countOf(scene, cluster);
}

function formatNumber(value) {
  return value.toLocaleString("en-US", { maximumSignificantDigits: 10 });
}
