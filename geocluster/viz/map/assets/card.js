const MOST_PER_PAGE = 4;
const [CARD_GAP_PX, CARD_EDGE_PX] = [12, 6];

/**
 * The tooltip. It follows the pointer until a click pins it, and then has pages.
 * Its subject is `count` items, of which `describe(i)` says what to write and `placeOf(i)` where.
 * Items of a tour are in different places, so each has a page to itself.
 */
class Card {
  constructor(viewer) {
    this.viewer = viewer;
    this.box = shield(element("div", "card", viewer.map.getContainer()));
    Object.assign(this.box, { hidden: true, tabIndex: -1, role: "dialog", ariaLabel: "About this place" });
    this.ring = element("div", "ring", viewer.map.getContainer()); // card.css shows it with the card.
    button("close", this.box, "×", () => this.close()).ariaLabel = "Close";
    this.page = Object.assign(element("div", "page", this.box), { ariaLive: "polite" });
    this.hint = element("div", "hint", this.box);
    this.pager = element("div", "pager", this.box);
    button("step", this.pager, "‹", () => this.turn(-1)).ariaLabel = "Previous";
    this.position = element("span", "", this.pager);
    button("step", this.pager, "›", () => this.turn(1)).ariaLabel = "Next";
    this.box.onkeydown = ({ key }) => {
      if (key === "Escape") this.close();
      if (key === "ArrowLeft" || key === "ArrowRight") this.turn(key === "ArrowLeft" ? -1 : 1);
    };
    viewer.map.on({ movestart: () => (this.box.hidden = true), moveend: () => this.follow() });
    viewer.map.on("keydown", ({ originalEvent }) => originalEvent.key === "Escape" && this.close());
  }

  show(subject, isPinned) {
    Object.assign(this, { subject, isPinned });
    this.box.classList.toggle("geocluster-pinned", isPinned);
    const lines = subject.describe(0).facts.length + 1.6;
    const fitting = Math.floor((this.viewer.camera.freeHeight() - 100) / (18 * lines));
    this.perPage = subject.isTour ? 1 : Math.max(1, Math.min(MOST_PER_PAGE, fitting));
    this.showPage(subject.first ?? 0);
  }

  /** Pin it, and give it the keyboard until it closes. */
  present(subject) {
    this.opener = document.activeElement;
    this.show(subject, true);
    this.box.focus({ preventScroll: true });
  }

  close() {
    // On a small screen the panel has folded over the opener since.
    const opener = this.opener?.offsetParent ? this.opener : this.viewer.panel.header;
    if (this.box.contains(document.activeElement)) opener.focus({ preventScroll: true });
    Object.assign(this, { subject: null, isPinned: false, opener: null });
    this.box.hidden = true;
  }

  turn(step) {
    const pages = Math.ceil(this.subject.count / this.perPage);
    this.showPage(((this.first / this.perPage + step + pages) % pages) * this.perPage);
  }

  showPage(first) {
    const { subject, page } = this;
    const end = Math.min(first + this.perPage, subject.count);
    const hasPages = subject.count > this.perPage;
    this.first = first;
    page.replaceChildren();
    if (subject.heading) element("div", "pile", page, subject.heading);
    for (let i = first; i < end; i++) this.write(subject.describe(i), i > first && subject.describe(i - 1));
    const range = end - first > 1 ? `${grouped(first + 1)}–${grouped(end)}` : grouped(end);
    this.position.textContent = `${range} of ${grouped(subject.count)}`;
    this.pager.hidden = !(hasPages && this.isPinned);
    Object.assign(this.hint, { hidden: !hasPages || this.isPinned, textContent: "Click to go through them all" });
    if (subject.isTour) this.reveal();
    this.locate();
  }

  /** Panning hides the card for a moment, which would take the keyboard from it. */
  reveal() {
    const focused = document.activeElement;
    this.viewer.camera.reveal(this.subject.placeOf(this.first));
    focused?.focus({ preventScroll: true });
  }

  /** Rows of one cluster in a row share its heading. */
  write({ symbol, color, title, source, facts, times, result, entry }, last) {
    const item = element("div", "item", this.page);
    const from = source ?? (this.viewer.results.length > 1 && result?.name);
    if (!last || last.result !== result || last.title !== title || last.color !== color) {
      const heading = element("div", "heading", item);
      icon(heading, symbol, color, { form: result?.form });
      if (result && this.isPinned) button("link", heading, title, () => this.viewer.open(result, entry));
      else element("span", "", heading, title);
      if (from) element("span", "source", heading, from);
    }
    factTable(item, times > 1 && this.subject.count > 1 ? [...facts, ["Rows like this", grouped(times)]] : facts);
  }

  follow() {
    if (this.isPinned) this.locate();
    else this.close();
  }

  /** Beside its place, wholly on the screen and off the panel. */
  locate() {
    const { box, viewer } = this;
    const view = new View(viewer.map);
    const place = this.subject.placeOf(this.first);
    const shift = turnsToward(place.x, this.subject.isTour ? middleOf(view.box).x : this.subject.nearX);
    const at = L.point(view.x(place.x + shift), view.y(place.y));
    box.hidden = !holds(padded([0, 0, view.width, view.height], CARD_GAP_PX), at.x, at.y);
    if (box.hidden) return;
    Object.assign(this.ring, { hidden: !this.subject.isOfPoint }).style.translate = `${at.x}px ${at.y}px`;
    const areas = viewer.camera.freeAreas().map((area) => padded(area, -CARD_EDGE_PX));
    const area = areas.find((own) => holds(padded(own, CARD_GAP_PX), at.x, at.y)) ?? areas[0];
    Object.assign(box.style, { maxWidth: `${Math.min(300, widthOf(area))}px`, maxHeight: `${heightOf(area)}px` });
    const [left, top] = cornerBeside(at, box.offsetWidth, box.offsetHeight, area);
    Object.assign(box.style, { left: `${left}px`, top: `${top}px` });
  }
}

/** Where to put a card within an area: on the first side of a point from which it leaves that clear. */
function cornerBeside(at, width, height, area) {
  const gap = CARD_GAP_PX;
  const fitted = sidesOfPoint(width, height, gap).map(([dx, dy]) => [
    Math.max(area[0], Math.min(at.x + dx, area[2] - width)),
    Math.max(area[1], Math.min(at.y + dy, area[3] - height)),
  ]);
  const covers = ([left, top]) => holds(padded([left, top, left + width, top + height], gap / 2), at.x, at.y);
  return fitted.find((corner) => !covers(corner)) ?? fitted[0];
}
