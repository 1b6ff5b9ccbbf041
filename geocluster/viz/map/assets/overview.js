// Which box to look at. A few far strays would shrink all the rest to a speck.

const MOST_SAMPLED = 10000;
const MOST_LEFT_OUT = 0.1;

/** What leaving places out must gain, in doublings of the scale: for any at all, and for each 1%. */
const [LEAST_GAIN, GAIN_PER_PERCENT] = [0.5, 0.2];

/** About 300 m: closer than this there is nothing to gain. */
const LEAST_SIZE = 4096;

/** The box around some rows, or with `mayTrim` around most. It may reach across the antimeridian. */
function boxAround(rows, chosen, mayTrim = false) {
  if (!chosen.length) return emptyBox();
  const sample = sampleOfPlaces(rows, chosen);
  const [usual, pacific] = [0, WORLD / 2].map((seam) => {
    const eastOf = (row) => rows.x[row] + (rows.x[row] < seam ? WORLD : 0);
    const [xs, ys] = [Float64Array.from(sample, eastOf), Float64Array.from(sample, (row) => rows.y[row])];
    const middle = L.point(...[xs, ys].map((own) => own.slice().sort()[own.length >> 1]));
    const core = mayTrim ? coreOf(xs, ys, middle) : boxAt(0, 0, Infinity);
    // The core is of a sample, so the rows around it are let in too.
    const [limit, box] = [padded(core, sizeOf(core) / 10), emptyBox()];
    for (let i = 0; i < chosen.length; i++) {
      const [x, y] = [eastOf(chosen[i]), rows.y[chosen[i]]];
      if (holds(limit, x, y)) grow(box, x, y);
    }
    // Most rows keep their true longitudes, where the user's own markers are.
    return shifted(box, middle.x < WORLD ? 0 : -WORLD);
  });
  return widthOf(pacific) < 0.7 * widthOf(usual) ? pacific : usual;
}

/** A pile counts once, so that rows which were all geocoded to one point do not become the view. */
function sampleOfPlaces(rows, chosen) {
  const places = chosen.filter((row, i) => !i || !areTogether(rows, row, chosen[i - 1]));
  const count = Math.min(places.length, MOST_SAMPLED);
  return Array.from({ length: count }, (_, i) => places[Math.floor(((i + 0.5) * places.length) / count)]);
}

/** Let places in from the middle outward, and stop where the rest are not worth their cost in scale. */
function coreOf(xs, ys, middle) {
  const distances = xs.map((x, i) => Math.max(Math.abs(x - middle.x), Math.abs(ys[i] - middle.y)));
  const outward = Array.from(xs.keys()).sort((a, b) => distances[a] - distances[b]);
  const box = emptyBox();
  let [core, least] = [null, Infinity];
  outward.forEach((i, rank) => {
    grow(box, xs[i], ys[i]);
    const leftOut = (outward.length - rank - 1) / outward.length;
    const price = leftOut && LEAST_GAIN + 100 * leftOut * GAIN_PER_PERCENT;
    const cost = Math.log2(Math.max(sizeOf(box), LEAST_SIZE)) + price;
    if (leftOut <= MOST_LEFT_OUT && cost < least) [core, least] = [box.slice(), cost];
  });
  return core;
}

/** Most rows, every major cluster, and the sites and the user's features that are near, with areas whole. */
function firstBox(result) {
  const { rows, clusters } = result;
  const most = boxAround(rows, rows.shown, true);
  const near = isEmpty(most) ? null : padded(most, sizeOf(most) / 2);
  const isNear = (box) => !near || holdsBox(near, beside(box, near));
  let box = most;
  for (const cluster of result.shownClusters) {
    const center = boxAt(clusters.x[cluster], clusters.y[cluster]);
    const isWanted = clusters.major[cluster] || (clusters.areSites && isNear(center));
    if (isWanted) box = joined(box, result.siteBox(cluster));
  }
  for (const overlay of result.overlays) {
    for (const feature of overlay.features) {
      const own = overlay.boxOf(feature);
      if (isNear(own)) box = joined(box, own);
    }
  }
  return box;
}

/** Every row and site. */
function wholeBox(result) {
  const rows = boxAround(result.rows, result.rows.shown);
  return result.shownClusters.reduce((box, cluster) => joined(box, result.siteBox(cluster)), rows);
}
