const INK = "#222222";
const CELL_PX = 4;
const MOST_LABELS = 60;

/** Remembers which parts of the map are taken, so that nothing piles up or is cut off. */
class Room {
  constructor(view, panelBox) {
    this.view = view;
    this.columns = Math.ceil(view.width / CELL_PX);
    this.taken = new Uint8Array(this.columns * Math.ceil(view.height / CELL_PX));
    this.claim(...panelBox);
  }

  claim(left, top, width, height) {
    const { view } = this;
    if (Math.min(left, top, view.width - left - width, view.height - top - height) < view.margin) return false;
    const [x0, y0, x1, y1] = [left, top, left + width, top + height].map((edge) => Math.floor(edge / CELL_PX));
    const row = (y) => this.taken.subarray(y * this.columns + x0, y * this.columns + x1 + 1);
    for (let y = y0; y <= y1; y++) if (row(y).includes(1)) return false;
    for (let y = y0; y <= y1; y++) row(y).fill(1);
    return true;
  }
}

/** Centres and names, for the largest clusters first and while there is room. */
function paintMarks(context, view, scene, order, show, panelBox) {
  const { x, y, areSites, fixed, colors } = scene.clusters;
  const inSight = order.filter((c) => view.sees([x[c], y[c], x[c], y[c]], 0));
  const size = areSites && inSight.length < 300 ? 7 : inSight.length < 100 ? 4 : 2.5;
  const room = new Room(view, panelBox);
  const hasRoom = (c, reach) => room.claim(view.x(x[c]) - reach, view.y(y[c]) - reach, 2 * reach, 2 * reach);

  const named = inSight.slice(0, Math.min(MOST_LABELS, (view.width * view.height) / 25000)).filter((c) => hasRoom(c, size));
  Object.assign(context, { font: "600 12px system-ui, sans-serif", textBaseline: "middle", lineJoin: "round" });
  const labels = show.labels ? named.map((c) => placeLabel(context, room, scene, c, size)).filter(Boolean) : [];
  const marked = inSight.length < 100 ? inSight : [...named, ...inSight.filter((c) => hasRoom(c, inSight.length < 300 ? size : 12))];

  for (const c of show.centroids ? marked.slice().reverse() : []) {
    context.beginPath();
    if (areSites) paintSite(context, view.x(x[c]), view.y(y[c]), size, fixed[c] ? null : scene.palette[colors[c]]);
    else paintCross(context, view.x(x[c]), view.y(y[c]), size);
  }
  Object.assign(context, { fillStyle: INK, strokeStyle: "#ffffffe0", lineWidth: 3.5 });
  for (const label of labels) {
    context.strokeText(...label);
    context.fillText(...label);
  }
}

/** The text and position of a cluster's label, on whichever side of its mark is free. */
function placeLabel(context, room, scene, cluster, markSize) {
  const { x, y, names, areSites } = scene.clusters;
  const name = names[cluster].length > 30 ? `${names[cluster].slice(0, 29)}…` : names[cluster];
  const text = areSites ? `${name} · ${formatLoad(loadOf(scene, cluster))}` : name;
  const [width, gap] = [context.measureText(text).width, markSize + CELL_PX + 1];
  const sides = [[gap, 0], [-gap - width, 0], [-width / 2, -gap - 8], [-width / 2, gap + 8]];
  const spots = sides.map(([dx, dy]) => [room.view.x(x[cluster]) + dx, room.view.y(y[cluster]) + dy]);
  const spot = spots.find(([left, middle]) => room.claim(left, middle - 8, width, 16));
  return spot && [text, ...spot];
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

function formatLoad(value) {
  return value < 1e4 ? formatNumber(value) : value.toLocaleString("en-US", { notation: "compact", maximumSignificantDigits: 3 });
}

function formatNumber(value) {
  return value.toLocaleString("en-US", { maximumSignificantDigits: 10 });
}
