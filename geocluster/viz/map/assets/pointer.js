// What is under the pointer or a finger, and what hovering and clicking do with it.

const [MOUSE_REACH_PX, FINGER_REACH_PX, EDGE_REACH_PX] = [12, 22, 5];

/** Things whose distances from the pointer differ by less than this are at one place to the eye. */
const SAME_PLACE_PX = 1;

function listenToPointer(viewer) {
  const { map, card } = viewer;
  const container = map.getContainer();
  const isUsersOwn = ({ originalEvent }) => originalEvent.target.closest?.(".leaflet-interactive, .leaflet-control, .leaflet-popup");
  const point = (isPointing) => container.classList.toggle("geocluster-pointing", isPointing);

  map.on("mousemove", (event) => {
    if (event.originalEvent.buttons) return;
    const { subject, cluster } = isUsersOwn(event) ? {} : targetAt(viewer, event.containerPoint, MOUSE_REACH_PX);
    point(Boolean(subject || cluster));
    if (card.isPinned && !card.box.hidden) return;
    if (subject) card.show(subject, false);
    else card.close();
  });
  for (const left of [container, viewer.panel.box]) {
    left.addEventListener(left === container ? "mouseleave" : "mouseenter", () => card.isPinned || card.close());
  }
  map.on("click", (event) => {
    if (isUsersOwn(event)) return card.close();
    const isMouse = event.originalEvent.pointerType !== "touch" && !matchMedia("(pointer: coarse)").matches;
    const { subject, cluster } = targetAt(viewer, event.containerPoint, isMouse ? MOUSE_REACH_PX : FINGER_REACH_PX);
    const dismisses = card.isPinned && !subject;
    if (subject && !cluster) return card.show(subject, true);
    card.close();
    // A click in an outline may be half of a double click, so only a label or a mark zooms.
    if (cluster && !dismisses) viewer.open(cluster.result, cluster.entry, { zooms: Boolean(subject) });
  });
}

/** The card to show, and the cluster that a click opens. Labels come first, then points, then areas. */
function targetAt(viewer, at, reachPx) {
  const view = new View(viewer.map);
  const place = view.place(at.x, at.y);
  const here = (items) => ({ count: items.length, describe: (i) => items[i](), placeOf: () => place, nearX: place.x });
  const ofCluster = ({ result, entry }) => ({ cluster: { result, entry }, subject: here([() => result.describeCluster(entry)]) });
  const ofFeature = ({ overlay, feature }) => ({ subject: here([() => overlay.describe(feature)]) });
  const labelWithin = (pad) => viewer.labels.find(({ box }) => holds(padded(box, pad), at.x, at.y))?.mark;
  const ofMark = (mark) => (mark.overlay ? ofFeature(mark) : ofCluster(mark));

  if (labelWithin(0)) return ofMark(labelWithin(0));
  const points = pointsNear(viewer.shownResults, place, reachPx / view.scale, SAME_PLACE_PX / view.scale);
  if (points.some(({ source }) => source)) return { subject: subjectOf(points, place.x) };
  if (points.length) return ofCluster(points[0]);
  if (labelWithin(reachPx - LINE_PX / 2)) return ofMark(labelWithin(reachPx - LINE_PX / 2));
  const area = smallestArea(viewer.shownResults, place, EDGE_REACH_PX / view.scale);
  return !area ? {} : area.overlay ? ofFeature(area) : { cluster: area };
}

/** The nearest pile, point or centre of each result and layer, if it is as near as any. */
function pointsNear(results, place, reach, tolerance) {
  const found = [];
  function consider(points, chosen, about) {
    const near = nearestPoint(points, chosen, place, reach);
    if (near) found.push({ ...near, ...about(near.index), place: L.point(points.x[near.index], points.y[near.index]) });
  }
  for (const result of results.slice().reverse()) {
    const { rows, clusters, show } = result;
    for (const source of result.shownOverlays) {
      consider(source.points, source.allPoints, (point) => ({ source, indices: source.featuresAt(point) }));
    }
    if (result.showsCenters(result === results.at(-1))) consider(clusters, result.shownClusters, (entry) => ({ result, entry }));
    if (show.points) consider(rows, rows.shown, (row) => ({ source: result, indices: rows.pileOf(row) }));
  }
  const least = Math.min(...found.map(({ distance }) => distance));
  return found.filter(({ distance }) => distance <= least + tolerance);
}

/** A card for all that is at one place. A site there is listed too, but a mere centre is not. */
function subjectOf(points, nearX) {
  const piles = points.filter(({ source }) => source instanceof Result);
  const items = points.flatMap(({ source, indices, result, entry }) => {
    if (source instanceof Result) return distinctRows(source, indices);
    if (source) return Array.from(indices, (feature) => () => source.describe(feature));
    return result.clusters.areSites ? [() => result.describeCluster(entry)] : [];
  });
  const counts = piles.map(({ source, indices }) => `${counted(indices.length, "row")}${piles.length > 1 ? ` of ${source.name}` : ""}`);
  const heading = piles.some(({ indices }) => indices.length > 1) && `${counts.join(", ")} at this place`;
  const { place } = points.find(({ source }) => source);
  return { heading, isOfPoint: true, count: items.length, describe: (i) => items[i](), placeOf: () => place, nearX };
}

/** Rows of which the map can say nothing different are one item, with their number. */
function distinctRows(result, pile) {
  const { entry, group, certainty, named, found } = result.rows;
  const columns = [entry, group, certainty, ...[...named, ...found].map(({ codes }) => codes)].filter(Boolean);
  const alike = new Map();
  for (const row of pile) {
    const key = columns.map((codes) => codes[row]).join();
    if (!alike.has(key)) alike.set(key, { row, times: 0 });
    alike.get(key).times++;
  }
  return Array.from(alike.values(), ({ row, times }) => () => ({ ...result.describe(row), times }));
}

/** Of the outlines, circles and the user's shapes at a place, the one that is hardest to hit. */
function smallestArea(results, place, reach) {
  const found = results.flatMap((result) => [
    ...["outlines", "reach"]
      .flatMap((part) => (result.show[part] ? result[part].at(place, reach, true) : []))
      .filter(({ owner }) => result.isInGroup(owner))
      .map(({ owner, box }) => ({ result, entry: owner, size: sizeOf(box) })),
    ...result.shownOverlays.flatMap((overlay) => [
      ...overlay.lines.at(place, reach, false).map(({ owner }) => ({ overlay, feature: owner, size: 0 })),
      ...overlay.areas.at(place, reach, true).map(({ owner, box }) => ({ overlay, feature: owner, size: sizeOf(box) })),
    ]),
  ]);
  return found.sort((a, b) => a.size - b.size)[0];
}
