// What is painted beneath the rows.

const LEAST_AREA_PX = 4;
const VAST_PX = 10000;

/** More lines than this are a blur, so an even sample of them is drawn. */
const MOST_FLOWS = 5000;

/** Paint the results from the back to the front, each layer of all before the next. */
function paintResults(context, view, results) {
  for (const { streets, show } of results) if (show.streets) paintStreets(context, view, streets);
  for (const result of results) result.shownOverlays.forEach((overlay) => paintOverlay(context, view, overlay));
  for (const result of results) {
    const styleOf = (symbol) => AREA_STYLES[result === results.at(-1) ? symbol : "behind"];
    if (result.show.reach) paintAround(context, view, result, result.reach, styleOf(result.scene.reach.symbol));
    if (result.show.outlines) paintAround(context, view, result, result.outlines, styleOf("outline"));
    if (result.show.flows) paintFlows(context, view, result);
  }
  for (const result of results) if (result.show.points) result.dots.paint(context, view);
}

/** An area for each cluster, in its colour. */
function paintAround(context, view, result, paths, style) {
  paths.eachInSight(view, LEAST_AREA_PX, (shape, shift) => {
    if (!result.isInGroup(shape.owner)) return;
    const state = { isChosen: shape.owner === result.chosen, isVast: sizeOf(shape.box) * view.scale > VAST_PX };
    context.beginPath();
    paths.trace(context, view, shape, shift);
    paintArea(context, style, result.colorOf(shape.owner), state);
  });
}

function paintOverlay(context, view, { areas, lines, color }) {
  areas.eachInSight(view, 0, (shape, shift) => {
    context.beginPath();
    areas.trace(context, view, shape, shift);
    paintArea(context, AREA_STYLES.area, color);
  });
  context.beginPath();
  lines.eachInSight(view, 0, (shape, shift) => lines.trace(context, view, shape, shift));
  stroke(context, color, 2);
}

/** A line from each row to its site, the short way around the world. */
function paintFlows(context, view, result) {
  const { rows, clusters } = result;
  const [copies, [left, top, right, bottom]] = [view.copiesOf([-WORLD / 2, 0, 1.5 * WORLD, WORLD]), view.canvasBox];
  const siteX = (row) => clusters.x[rows.entry[row]] + turnsToward(clusters.x[rows.entry[row]], rows.x[row]);
  const siteY = (row) => clusters.y[rows.entry[row]];
  const isBeyond = (a, b, low, high) => (a < low && b < low) || (a > high && b > high);
  const isRepeat = (row, last) => areTogether(rows, row, last) && rows.entry[row] === rows.entry[last];

  for (const shift of copies) {
    const flows = rows.shown.filter(
      (row, i) =>
        rows.isMember(row) &&
        !isBeyond(rows.y[row], siteY(row), top, bottom) &&
        !isBeyond(rows.x[row], siteX(row), left - shift, right - shift) &&
        !isRepeat(row, rows.shown[i - 1]),
    );
    const opacity = flows.length > 1500 ? "40" : "80";
    for (let i = 0; i < flows.length; i += Math.ceil(flows.length / MOST_FLOWS)) {
      const row = flows[i];
      context.beginPath();
      context.moveTo(view.x(rows.x[row] + shift), view.y(rows.y[row]));
      context.lineTo(view.x(siteX(row) + shift), view.y(siteY(row)));
      stroke(context, result.colorOf(rows.entry[row]) + opacity, 0.8);
    }
  }
}
