/** Below these sizes of map the panel is a sheet at the bottom; starts folded; and scrolls as a whole. */
const [NARROW_PX, COMPACT_PX, SHORT_PX] = [500, [720, 420], 680];

/** The title, the headline, the key and the list of the result in front. */
class Panel {
  constructor(viewer) {
    this.viewer = viewer;
    const { map } = viewer;
    this.box = shield(element("section", "panel"));
    map.getContainer().prepend(this.box);
    this.tabs = element("div", "tabs", this.box);
    this.header = button("header", this.box, undefined, () => this.toggle());
    [this.title, this.lead] = ["title", "lead"].map((kind) => element("span", kind, this.header));
    this.body = element("div", "body", this.box);
    this.about = element("div", "about", this.body);
    this.key = Object.assign(element("ul", "key", this.body), { ariaLabel: "Key" });
    this.addSearch();
    this.list = new List(this.body, viewer);
    this.arrange();
    this.setOpen(!this.isCompact);
    map.on("resize", ({ oldSize }) => {
      this.arrange();
      if (!oldSize.x) this.setOpen(!this.isCompact); // It was hidden, as in a notebook's other tab.
    });
    new ResizeObserver(() => this.makeRoom()).observe(this.box);
  }

  addSearch() {
    const line = element("div", "find", this.body);
    this.search = Object.assign(element("input", "search", line), { type: "search", placeholder: "Search", ariaLabel: "Search" });
    this.search.oninput = () => this.writeList();
    this.search.onkeydown = (event) => {
      if (event.key !== "Enter" || event.isComposing || !this.search.value.trim()) return;
      event.preventDefault(); // The key would go on to press whatever gets the focus.
      this.list.jump();
    };
    button("all", line, "Show all", () => this.viewer.showAll());
  }

  /** The layout goes by the size of the map, which may be a small part of its page. */
  arrange() {
    const [container, { x, y }] = [this.viewer.map.getContainer(), this.viewer.map.getSize()];
    this.isCompact = x < COMPACT_PX[0] || y < COMPACT_PX[1];
    this.isSheet = x < NARROW_PX;
    const isTouched = this.isCompact || matchMedia("(pointer: coarse)").matches;
    const states = { map: true, sheet: this.isSheet, side: !this.isSheet, tall: !this.isCompact && y >= SHORT_PX, touch: isTouched };
    for (const [state, isOn] of Object.entries(states)) container.classList.toggle(`geocluster-${state}`, isOn);
  }

  /** Move Leaflet's controls, the user's among them, out from under the panel. */
  makeRoom() {
    const { style } = this.viewer.map.getContainer();
    const right = `${this.box.offsetLeft + this.box.offsetWidth}px`;
    style.setProperty("--geocluster-beside-top", this.isSheet ? "0px" : right);
    style.setProperty("--geocluster-beside-bottom", this.isSheet || !this.isOpen ? "0px" : right);
    style.setProperty("--geocluster-above", this.isSheet ? `${this.box.offsetHeight}px` : "0px");
  }

  setOpen(isOpen) {
    this.isOpen = isOpen;
    this.header.ariaExpanded = String(isOpen);
    this.body.hidden = !isOpen;
    this.makeRoom();
  }

  toggle() {
    this.setOpen(!this.isOpen);
    this.viewer.afterFolding();
  }

  /** Write all of it afresh. */
  write(result) {
    this.result = result;
    this.title.textContent = result.scene.title;
    this.lead.textContent = result.scene.headline[0];
    this.writeTabs();
    this.writeAbout();
    this.writeKey();
    this.writeList();
    this.makeRoom();
  }

  writeKey() {
    writeKey(this.key, this.result, this.viewer.shownResults);
  }

  writeList() {
    this.list.write(this.result, this.search.value);
  }

  clearSearch() {
    this.search.value = "";
    this.writeList();
  }

  writeTabs() {
    const { results } = this.viewer;
    this.tabs.hidden = results.length < 2;
    results.slice(this.tabs.children.length).forEach((result) => {
      const tab = button("tab", this.tabs, undefined, () => this.viewer.bringToFront(result));
      icon(tab, "dot", INK, { form: result.form });
      element("span", "", tab, result.name);
    });
    results.forEach((result, i) => (this.tabs.children[i].ariaPressed = String(result === this.result)));
  }

  writeAbout() {
    const { headline, explanation, details, groups } = this.result.scene;
    const phrases = headline.slice(1);
    this.about.replaceChildren();
    // A plan has many things to say, and gives each a line.
    for (const line of phrases.length > 3 ? phrases : [phrases.join(" · ")]) element("p", "phrase", this.about, line);
    if (explanation) element("p", "explanation", this.about, explanation);
    if (details) {
      const fold = element("details", "details", this.about);
      element("summary", "", fold, "Details");
      element("p", "", fold, details);
    }
    if (groups) this.writePicker(groups);
  }

  writePicker({ heading, names, captions }) {
    const label = element("label", "picker", this.about);
    element("span", "", label, heading);
    const picker = element("select", "", label);
    for (const name of [`All ${grouped(names.length)} together`, ...names]) element("option", "", picker, name);
    const caption = element("p", "phrase", this.about, captions[this.result.group] ?? "");
    picker.selectedIndex = (this.result.group ?? -1) + 1;
    picker.onchange = () => {
      const group = picker.selectedIndex ? picker.selectedIndex - 1 : null;
      caption.textContent = captions[group] ?? "";
      this.viewer.pickGroup(group);
    };
  }
}
