/** All that we add to one Leaflet map, and what the reader can do with it. */
class Viewer {
  /** `ground` is there only on a map of ours. */
  constructor(map, results, ground, usersSwitch) {
    Object.assign(this, { map, results, labels: [] });
    this.front = results.find(({ handle }) => map.hasLayer(handle)) ?? results[0];
    this.panel = new Panel(this);
    this.camera = new Camera(map, this.panel);
    this.card = new Card(this);
    this.panel.write(this.front);
    this.addNote();
    const bases = ground ? baseLayers(map, ground.tiles) : [];
    addSwitch(this, bases, usersSwitch);
    if (ground) addControls(map, ground.units);
    if (ground?.fits) this.showOverview();
    // A frame that is hidden at first, as in a notebook's other tab, has no size to fit to yet.
    if (ground?.fits && !map.getSize().x) map.once("resize", () => this.showOverview());

    // Only now, so that nothing is fetched or painted for a view that nobody sees.
    if (ground) addLand(map, ground.shapes);
    bases.find(({ isFirstShown }) => isFirstShown)?.layer.addTo(map);
    const attribution = [...new Set(results.flatMap(({ scene }) => scene.credits))].map(escaped).join(", ");
    // Above the tiles, and below whatever the user adds.
    this.canvases = [
      new CanvasLayer(paneOf(map, "geoclusterRows", 350), (...on) => paintResults(...on, this.shownResults), { attribution }),
      new CanvasLayer(paneOf(map, "geoclusterMarks", 360), (...on) => {
        this.labels = paintMarks(...on, this.shownResults, this.camera.covered());
      }),
    ].map((canvas) => canvas.addTo(map));
    for (const { handle } of results) handle.on("add remove", () => this.afterSwitching());
    listenToPointer(this);
  }

  /** From the back to the front. */
  get shownResults() {
    const others = this.results.filter((result) => result !== this.front);
    return [...others, this.front].filter(({ handle }) => this.map.hasLayer(handle));
  }

  redraw() {
    for (const canvas of this.canvases) canvas.redraw();
  }

  /** It says how many rows the first view leaves out, until the reader moves on. */
  addNote() {
    this.note = Object.assign(shield(element("div", "strays")), { hidden: true });
    element("span", "", this.note);
    button("link", this.note, "Show them", () => this.camera.frame(this.shownResults.map(wholeBox).reduce(joined)));
    Object.assign(L.control({ position: "topleft" }), { onAdd: () => this.note }).addTo(this.map);
    this.map.on("movestart", () => ([this.isAtOverview, this.note.hidden] = [false, true]));
  }

  overviewBox() {
    return this.shownResults.map(firstBox).reduce(joined, emptyBox());
  }

  showOverview() {
    const box = this.overviewBox();
    const frame = () => {
      this.camera.frame(box);
      this.isAtOverview = true;
      this.countStrays();
    };
    this.note.hidden = true;
    frame();
    if (!this.note.hidden) frame(); // The note takes room too.
  }

  countStrays() {
    const count = this.shownResults.reduce((sum, { rows }) => sum + this.camera.countUnseen(rows), 0);
    this.note.firstChild.textContent = `${counted(count, "row")} outside this view`;
    this.note.lastChild.textContent = count > 1 ? "Show them" : "Show it";
    this.note.hidden = !count || !this.isAtOverview;
  }

  /** Back to the whole list and the first view. */
  showAll() {
    for (const result of this.results) result.chosen = null;
    this.card.close();
    this.panel.clearSearch();
    this.showOverview();
    this.redraw();
  }

  /** Open an entry of the list, or with null close it. */
  open(result, entry, { zooms = true } = {}) {
    const { panel } = this;
    const wasFolded = !panel.isOpen;
    this.card.close();
    result.chosen = entry;
    if (result !== this.front) this.bringToFront(result);
    if (entry !== null && panel.search.value && !panel.list.lines.has(entry)) panel.clearSearch();
    panel.setOpen(true);
    panel.list.markChosen();
    panel.makeRoom(); // It has grown, and the camera keeps clear of the controls that it moves.
    if (entry !== null && (zooms || wasFolded)) this.camera.frame(result.entryBox(entry));
    this.redraw();
  }

  /** Go to a row or a feature that a search found, with the others on the card's further pages. */
  visit(source, indices, first = 0) {
    const { camera, map } = this;
    if (this.panel.isCompact) this.panel.setOpen(false);
    const box = source.boxOf?.(indices[first]);
    if (box && sizeOf(box)) camera.frame(padded(box, sizeOf(box) / 2));
    else camera.put(source.placeOf(indices[first]), camera.freeAreas()[0], Math.max(map.getZoom(), ROW_ZOOM));
    this.tour(source, indices, first);
  }

  tourEntry(result, entry) {
    if (this.panel.isCompact) {
      this.panel.setOpen(false); // The card needs the room.
      this.camera.frame(result.entryBox(entry));
    }
    this.tour(result, result.rows.of(entry));
  }

  tour(source, indices, first = 0) {
    const [describe, placeOf] = [(i) => source.describe(indices[i]), (i) => source.placeOf(indices[i])];
    this.card.present({ isTour: true, isOfPoint: true, count: indices.length, first, describe, placeOf });
  }

  /** Years are compared in one view, but a group that lies elsewhere is gone to. */
  pickGroup(group) {
    this.front.chosen = null;
    this.front.pickGroup(group);
    this.card.close();
    this.panel.writeList();
    const { rows } = this.front;
    const isUnseen = this.camera.countUnseen(rows) === rows.shown.length;
    if (isUnseen || (this.isAtOverview && !this.camera.suits(this.overviewBox()))) this.showOverview();
    this.countStrays();
    this.redraw();
  }

  bringToFront(result) {
    this.front = result;
    result.handle.addTo(this.map);
    this.panel.write(result);
    this.redraw();
  }

  showPart(result, part, shown) {
    result.showPart(part, shown);
    this.panel.writeList();
    this.afterSwitching();
  }

  /** The panel tells of a result that is on the map, while there is one. */
  afterSwitching() {
    const front = this.shownResults.at(-1) ?? this.front;
    this.card.close();
    if (front !== this.front) this.bringToFront(front);
    else this.redraw();
    this.panel.writeKey();
    this.countStrays();
  }

  afterFolding() {
    this.card.close();
    if (this.isAtOverview) this.showOverview();
    this.redraw();
  }
}
