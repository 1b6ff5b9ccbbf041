/** The rows of a result, as rows.py stores them: those at one place are next to each other. */
class Rows {
  constructor(scene) {
    Object.assign(this, scene.rows);
    this.group = scene.groups?.ofRow;
    this.nClusters = scene.clusters.x.length;
  }

  /** Choose the rows to show: of one group or of all, with or without those outside the clusters. */
  filter(group, withOutside) {
    const shown = new Int32Array(this.x.length);
    let count = 0;
    for (let row = 0; row < shown.length; row++) {
      if ((group === null || this.group[row] === group) && (withOutside || this.isMember(row))) shown[count++] = row;
    }
    this.shown = shown.subarray(0, count);
  }

  isMember(row) {
    return this.entry[row] < this.nClusters;
  }

  of(entry) {
    return this.shown.filter((row) => this.entry[row] === entry);
  }

  /** The shown rows at the same place as this one. */
  pileOf(row) {
    const start = this.shown.findIndex((other) => areTogether(this, row, other));
    return this.shown.subarray(start, pileEnd(this, this.shown, start));
  }

  /** How many shown rows have no copy that is in a view and clear of a box that covers part of it. */
  countUnseen(view, cover) {
    const copies = view.copiesOf([0, 0, WORLD, WORLD]);
    const isSeen = (x, y) => holds(view.box, x, y) && !holds(cover, x, y);
    let count = 0;
    for (const row of this.shown) count += !copies.some((shift) => isSeen(this.x[row] + shift, this.y[row]));
    return count;
  }
}

function areTogether({ x, y }, a, b) {
  return x[a] === x[b] && y[a] === y[b];
}

/** Where the pile that begins at `chosen[start]` ends. */
function pileEnd(points, chosen, start) {
  let end = start + 1;
  while (end < chosen.length && areTogether(points, chosen[start], chosen[end])) end++;
  return end;
}

/** Of some points, the nearest to a place in any copy of the world, if one is within reach. */
function nearestPoint({ x, y }, chosen, place, reach) {
  let [index, least] = [-1, reach ** 2];
  for (let i = 0; i < chosen.length; i++) {
    const point = chosen[i];
    const north = (y[point] - place.y) ** 2;
    if (north >= least) continue;
    const squared = north + (x[point] + turnsToward(x[point], place.x) - place.x) ** 2;
    if (squared < least) [index, least] = [point, squared];
  }
  return index < 0 ? null : { index, distance: Math.sqrt(least) };
}
