/** One clustering on a map, and what the reader has chosen to see of it. See scene.py. */
class Result {
  /** `handle` is the layer by which a layer switch turns it on and off. */
  constructor(scene, name, handle, number) {
    Object.assign(this, { scene, name, handle, clusters: scene.clusters, form: number % DOT_FORMS.length });
    const { reach, outlines, streets } = scene;
    this.rows = new Rows(scene);
    this.overlays = scene.layers.map((layer) => new Overlay(layer));
    this.outlines = outlines && new Paths(outlines);
    this.reach = reach && (reach.radii ? circlesAround(this.clusters, reach) : new Paths(reach.areas));
    this.streets = streets && streetsOf(streets);
    this.show = Object.fromEntries(scene.parts.map(({ part, shown }) => [part, shown]));
    /** Each entry's place in the list. */
    this.rankOf = new Int32Array(scene.list.order.length);
    scene.list.order.forEach((entry, rank) => (this.rankOf[entry] = rank));
    /** The open entry of the list: a cluster, or past those the rows outside all clusters. */
    this.chosen = null;
    this.pickGroup(null);
  }

  /** With null, all groups. */
  pickGroup(group) {
    this.group = group;
    this.shownClusters = this.scene.list.order.filter((entry) => this.isCluster(entry) && this.isInGroup(entry));
    this.rows.filter(group, this.show.noise);
    this.dots = new Dots(this);
  }

  showPart(part, shown) {
    this.show[part] = shown;
    if (part === "noise") this.pickGroup(this.group);
  }

  /** In the list's order. The figures of the rows outside are of all groups, so no one group lists them. */
  get entries() {
    return this.group === null ? this.scene.list.order : this.shownClusters;
  }

  get shownOverlays() {
    return this.overlays.filter(({ part }) => this.show[part]);
  }

  /** Of a result at the back only sites show: its crosses would pass for those of the one in front. */
  showsCenters(isFront) {
    return this.show.centroids && (isFront || this.clusters.areSites);
  }

  isCluster(entry) {
    return entry < this.rows.nClusters;
  }

  isInGroup(cluster) {
    return this.group === null || this.scene.groups.ofCluster[cluster] === this.group;
  }

  colorOf(entry) {
    return this.clusters.palette[this.clusters.colors[entry]];
  }

  symbolOf(cluster) {
    const { areSites, fixed, idle } = this.clusters;
    if (!areSites) return "cross";
    return [["diamond", "square"], ["idleDiamond", "idleSquare"]][idle[cluster]][fixed[cluster]];
  }

  /** A cluster's centre, with the circle or catchment around it. */
  siteBox(cluster) {
    const center = boxAt(this.clusters.x[cluster], this.clusters.y[cluster]);
    return this.reach ? joined(center, this.reach.boxOf(cluster)) : center;
  }

  entryBox(entry) {
    const box = boxAround(this.rows, this.rows.of(entry));
    return this.isCluster(entry) ? joined(box, this.siteBox(entry)) : box;
  }

  placeOf(row) {
    return L.point(this.rows.x[row], this.rows.y[row]);
  }

  /** What a card says of a row. */
  describe(row) {
    const { rows, scene } = this;
    const entry = rows.entry[row];
    const facts = rows.named.map((field) => [field.heading, textOf(field, row) ?? "–"]);
    const { heading, names } = scene.groups ?? {};
    if (names && !rows.named.some((field) => field.heading === heading)) facts.push([heading, names[rows.group[row]]]);
    facts.push(...knownFacts(rows.found, row));
    if (rows.certainty && rows.isMember(row)) facts.push(["Probability", (rows.certainty[row] / 100).toFixed(2)]);
    const color = rows.color ? scene.rowColors[rows.color[row]] : this.colorOf(entry);
    return { symbol: "dot", color, title: this.clusters.names[entry], facts, result: this, entry };
  }

  /** What a card says of a cluster. */
  describeCluster(entry) {
    const { columns, bars } = this.scene.list;
    const [symbol, color, title] = [this.symbolOf(entry), this.colorOf(entry), this.clusters.names[entry]];
    return { symbol, color, title, facts: knownFacts([...columns, bars], entry), result: this, entry };
  }
}

function knownFacts(fields, row) {
  return fields.filter((field) => field.codes[row] >= 0).map((field) => [field.heading, textOf(field, row)]);
}
