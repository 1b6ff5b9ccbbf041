// Centres, sites, the user's points and names: what is painted above the rows, where there is room.

const CELL_PX = 4;
const LINE_PX = 14;
const LONGEST_LABEL = 30;
const PX_PER_LABEL = 25000;
const FONT = '-apple-system, "Segoe UI", Roboto, Helvetica, Arial, sans-serif';

/** Up to this many, marks are full size and all drawn. Past it they are small, and thinned out. */
const [MOST_SITES, MOST_POINTS] = [300, 20000];

/** The same for crosses, which a small screen has room for fewer of. */
const PX_PER_CROSS = 12000;

/** What a cell of the screen holds. A cluster's name covers the user's points only if it has to. */
const [FREE, OWN_POINT, TAKEN] = [0, 1, 2];

/** Remembers which parts of the screen are taken, so that nothing piles up or is cut off. */
class Room {
  constructor(view) {
    this.screen = [0, 0, view.width - 1, view.height - 1];
    this.columns = Math.ceil(view.width / CELL_PX);
    this.taken = new Uint8Array(this.columns * Math.ceil(view.height / CELL_PX));
  }

  cellsOf(box) {
    const within = box.map((edge, side) => Math.max(0, Math.min(edge, this.screen[2 + (side % 2)])));
    const [left, top, right, bottom] = within.map((edge) => Math.floor(edge / CELL_PX));
    const row = (y) => this.taken.subarray(y * this.columns + left, y * this.columns + right + 1);
    return Array.from({ length: bottom - top + 1 }, (_, i) => row(top + i));
  }

  take(box, state = TAKEN) {
    for (const cells of this.cellsOf(box)) cells.fill(state);
  }

  takeUnder(marks, state) {
    for (const mark of marks) if (mark.symbol && !mark.isCrowded) this.take(boxAt(mark.x, mark.y, mark.size - 1), state);
  }

  /** Take the box if it holds nothing worse than `bearable`. */
  claim(box, bearable = FREE) {
    const isFree = holdsBox(this.screen, box) && this.cellsOf(box).every((cells) => cells.every((cell) => cell <= bearable));
    if (isFree) this.take(box);
    return isFree;
  }
}

/** Only the front result's clusters get names. Returns the labels, each with its box and mark. */
function paintMarks(context, view, results, covered) {
  const room = new Room(view);
  const front = results.at(-1);
  const clusterMarks = results.map((result) => marksOfClusters(view, result, result === front));
  const ownMarks = results.flatMap((result) => result.shownOverlays.flatMap((own) => marksOfOverlay(view, own)));
  const marks = [...clusterMarks.reverse().flat(), ...ownMarks];
  const painted = marks.filter((mark) => mark.symbol);
  const most = front?.show.labels ? Math.max(12, (view.width * view.height) / PX_PER_LABEL) : 0;

  room.takeUnder(ownMarks, OWN_POINT);
  room.takeUnder(clusterMarks.flat(), TAKEN);
  covered.forEach((box) => room.take(box));
  const labels = placeLabels(context, room, clusterMarks[0] ?? [], most);
  // A plot that is a site is named once.
  const isTwinOf = (mark, other) => other.lines[0] === mark.lines[0] && holds(boxAt(other.x, other.y, 1), mark.x, mark.y);
  const unnamed = ownMarks.filter((mark) => !labels.some((label) => isTwinOf(mark, label.mark)));
  labels.push(...placeLabels(context, room, unnamed, most));

  const labelled = new Set(labels.map(({ mark }) => mark));
  const hasRoom = (mark) => !mark.isCrowded || labelled.has(mark) || room.claim(boxAt(mark.x, mark.y, mark.spacing));
  for (const { symbol, x, y, size, color } of painted.filter(hasRoom).reverse()) {
    paintMark(context, symbol, x, y, size, color);
  }
  labels.forEach((label) => paintLabel(context, label));
  return labels;
}

/** A mark for each copy of some places that is on the canvas. */
function marksAt(view, { x, y }, chosen) {
  const marks = [];
  for (const shift of view.copiesOf([0, 0, WORLD, WORLD])) {
    for (const index of chosen) {
      if (holds(view.canvasBox, x[index] + shift, y[index])) marks.push({ index, x: view.x(x[index] + shift), y: view.y(y[index]) });
    }
  }
  return marks;
}

/** The open cluster first, and then the largest. */
function marksOfClusters(view, result, isFront) {
  const { names, notes, areSites } = result.clusters;
  const rankOf = (mark) => (mark.index === result.chosen ? -1 : result.rankOf[mark.index]);
  const marks = marksAt(view, result.clusters, result.shownClusters).sort((a, b) => rankOf(a) - rankOf(b));
  const isCrowded = marks.length > (areSites ? MOST_SITES : (view.width * view.height) / PX_PER_CROSS);
  const size = isCrowded ? 4.5 : marks.length > 40 && areSites ? 5.5 : 7;
  return marks.map((mark) => {
    const [entry, symbol] = [mark.index, result.showsCenters(isFront) && result.symbolOf(mark.index)];
    const look = { symbol, color: result.colorOf(entry), size, isCrowded, spacing: areSites ? 3 : 12 };
    // A hot spot's label goes beside its circle, unless it fits inside.
    const radius = notes && result.show.reach ? (widthOf(result.reach.boxOf(entry)) * view.scale) / 2 : 0;
    return Object.assign(mark, look, { lines: [names[entry], notes?.[entry]], radius, result, entry });
  });
}

/** Its points, and a place for the name of each area and line. */
function marksOfOverlay(view, overlay) {
  const { points, middles, symbol, color } = overlay;
  const marks = marksAt(view, points, overlay.allPoints);
  const look = { symbol, color, size: marks.length > MOST_SITES ? 3.5 : 6, isCrowded: marks.length > MOST_POINTS, spacing: 1 };
  const isShape = ({ index }) => overlay.areas.shapes.has(index) || overlay.lines.shapes.has(index);
  const shapes = marksAt(view, middles, overlay.isNamed ? overlay.features : []).filter(isShape);
  const roomFor = (span) => ({ span, size: Math.min(span / 2, 20) }); // A small plot's name goes beside it.
  const about = (feature) => ({ lines: [overlay.nameOf(feature)], overlay, feature, ink: color });
  return [
    ...marks.map((mark) => Object.assign(mark, look, about(points.owners[mark.index]))),
    ...shapes.map((mark) => Object.assign(mark, roomFor(sizeOf(overlay.boxOf(mark.index)) * view.scale), about(mark.index))),
  ];
}

/** Each name goes on whichever side of its mark is free. */
function placeLabels(context, room, marks, most) {
  const labels = [];
  for (const mark of marks.filter(({ x, y, lines }) => lines[0] && holds(room.screen, x, y)).slice(0, 4 * most)) {
    if (labels.length >= most) break;
    const lines = mark.lines.filter(Boolean).map(shortened);
    const width = Math.max(...lines.map((line, i) => useFont(context, mark, i).measureText(line).width));
    const height = LINE_PX * lines.length;
    const gaps = mark.radius > mark.size ? [mark.radius, mark.size] : [mark.size];
    const sides = gaps.flatMap((gap) => sidesOfPoint(width, height, gap + CELL_PX));
    if (mark.radius > width / 2) sides.unshift(...sidesOfPoint(width, height, mark.size + CELL_PX).slice(2));
    if (mark.span > width) sides.unshift([-width / 2, -height / 2]);
    const boxes = sides.map(([dx, dy]) => [mark.x + dx, mark.y + dy, mark.x + dx + width, mark.y + dy + height]);
    const claimed = (bearable) => boxes.find((own) => room.claim(own, bearable));
    const box = claimed(FREE) ?? (mark.result && claimed(OWN_POINT));
    if (!box) continue;
    room.take(padded(box, 2));
    room.take(boxAt(mark.x, mark.y, mark.size));
    labels.push({ mark, lines, box });
  }
  return labels;
}

function shortened(text) {
  const letters = [...text];
  return letters.length > LONGEST_LABEL ? `${letters.slice(0, LONGEST_LABEL - 1).join("")}…` : text;
}

/** A cluster's name is bold, a note under it plain, and the user's names slanted. */
function useFont(context, mark, line) {
  const font = `${mark.overlay ? "italic 600" : line ? "400" : "600"} 12px ${FONT}`;
  return Object.assign(context, { font, textBaseline: "middle" });
}

/** Its lines lean toward the mark. One that stands off from a circle has a thread to the centre. */
function paintLabel(context, { mark, lines, box }) {
  const [x, y] = [mark.x, mark.y].map((at, axis) => Math.max(box[axis], Math.min(at, box[axis + 2])));
  if (mark.radius > mark.size) {
    Object.assign(context, { strokeStyle: INK, lineWidth: 0.8 }).stroke(new Path2D(`M${x} ${y}L${mark.x} ${mark.y}`));
  }
  context.textAlign = x > mark.x ? "left" : x < mark.x ? "right" : "center";
  lines.forEach((text, line) => {
    const at = [x, box[1] + (line + 0.5) * LINE_PX];
    Object.assign(useFont(context, mark, line), { fillStyle: mark.ink ?? INK, strokeStyle: `${PAPER}f2`, lineWidth: 4.5 });
    context.strokeText(text, ...at);
    context.fillText(text, ...at);
  });
}
