const LINES_PER_PAGE = 100;
const FIRST_MATCHES = 20;

/** The table of clusters, or of what a search found. Long ones are written a page at a time. */
class List {
  constructor(parent, viewer) {
    this.viewer = viewer;
    this.box = element("div", "list", parent);
  }

  /** Show what `search` gives for the text. */
  write(result, text) {
    Object.assign(this, { result, sets: search(result, text), lines: new Map(), facts: null });
    this.box.replaceChildren();
    this.box.scrollTop = 0;
    if (!this.sets.length) element("p", "nothing", this.box, `Nothing matches “${text.trim()}”.`).role = "status";
    for (const { source, indices } of this.sets) {
      if (source) this.writeMatches(source, indices);
      else if (indices.length) this.writeEntries(indices);
    }
  }

  /** Go to the first thing listed. */
  jump() {
    const [{ source, indices } = {}] = this.sets;
    if (source) this.viewer.visit(source, indices);
    else if (indices?.length) this.viewer.open(this.result, indices[0]);
  }

  /** A table with its headings, a first page, and a button for the next. */
  writeTable(headings, items, firstPage, writeLine) {
    const table = element("table", "table", this.box);
    const head = element("tr", "", element("thead", "", table));
    for (const heading of headings) element("th", "", head, heading).scope = "col";
    const more = button("more", this.box, "", () => writePage(LINES_PER_PAGE)?.querySelector("button").focus());
    let written = 0;

    function writePage(count) {
      const page = Array.from(items.slice(written, written + count), (item, i) => {
        const line = element("tbody", "line", table);
        writeLine(line, item, written + i);
        return line;
      });
      written += page.length;
      Object.assign(more, { hidden: written === items.length, textContent: `${grouped(items.length - written)} more` });
      return page[0];
    }
    writePage(firstPage);
  }

  writeEntries(entries) {
    const { heading, columns } = this.result.scene.list;
    const headings = [heading, ...columns.map((column) => column.heading)];
    this.writeEntry = (line, entry) => this.lines.set(entry, entryLine(line, this.result, entry, this.viewer));
    this.writeTable(headings, entries, LINES_PER_PAGE, this.writeEntry);
    this.markChosen(false);
  }

  writeMatches(source, indices) {
    const heading = source === this.result ? `${counted(indices.length, "row")} found` : source.title;
    this.writeTable([heading], indices, FIRST_MATCHES, (line, index, position) => {
      const { symbol, color, title, facts } = source.describe(index);
      const values = facts.slice(0, source === this.result ? source.rows.named.length : undefined).map(([, text]) => text);
      const [name, note] = source === this.result ? [values.join(" · "), title] : [title, values.join(" · ")];
      const label = nameCell(element("tr", "", line), symbol, color, name, this.result.form);
      element("span", "note", label.lastChild, note);
      line.onclick = () => this.viewer.visit(source, indices, position);
    });
  }

  /** Open the facts under the chosen entry. One that is on no page yet is written at the top. */
  markChosen(scrolls = true) {
    const { result } = this;
    if (this.facts) this.facts.parentNode.querySelector("button").ariaExpanded = "false";
    this.facts?.remove();
    this.facts = null;
    if (result.chosen === null) return;
    if (!this.lines.has(result.chosen) && scrolls) {
      const line = element("tbody", "line");
      this.box.querySelector("thead").after(line);
      this.writeEntry(line, result.chosen);
    }
    const line = this.lines.get(result.chosen);
    if (!line) return;
    this.facts = factsLine(line, result, this.viewer);
    line.querySelector("button").ariaExpanded = "true";
    if (scrolls) scrollWithinPanel(line);
  }
}

/** The whole line is clicked, and the button in it is for the keyboard. */
function nameCell(row, symbol, color, name, form) {
  const label = button("row", element("td", "", row));
  icon(label, symbol, color, { form });
  element("span", "name", label, name);
  return label;
}

function entryLine(line, result, entry, viewer) {
  const { clusters, scene } = result;
  const row = element("tr", "", line);
  const label = nameCell(row, clusters.idle[entry] ? result.symbolOf(entry) : "dot", result.colorOf(entry), clusters.names[entry], result.form);
  label.ariaExpanded = "false";
  const tags = [clusters.fixed[entry] && clusters.fixed.includes(0) && "existing", clusters.idle[entry] && "serves nobody"];
  if (result.group === null && result.isCluster(entry)) tags.push(scene.groups?.names[scene.groups.ofCluster[entry]]);
  for (const tag of tags.filter(Boolean)) label.lastChild.append(" ", element("span", "tag", null, tag));
  const figures = scene.list.columns.map((column) => textOf(column, entry) ?? "");
  if (figures.some(Boolean)) figures.forEach((figure) => element("td", "figure", row, figure));
  else label.parentNode.colSpan = figures.length + 1;
  row.onclick = () => viewer.open(result, entry === result.chosen ? null : entry);
  if (scene.list.bars.codes[entry] >= 0) barLine(line, result, entry).onclick = row.onclick;
  return line;
}

/** A site's load as a bar, whose whole length is its capacity. */
function barLine(line, result, entry) {
  const { bars } = result.scene.list;
  const load = element("div", "load", wideCell(line));
  const used = element("span", "", element("span", "bar", load));
  Object.assign(used.style, { width: `${Math.min(100, bars.percent[entry])}%`, background: result.colorOf(entry) });
  element("span", bars.percent[entry] > 100 ? "overfull" : "", load, textOf(bars, entry));
  return line.lastChild;
}

function factsLine(line, result, viewer) {
  const cell = Object.assign(wideCell(line), { className: "geocluster-opened" });
  factTable(cell, knownFacts(result.scene.list.facts, result.chosen));
  const entry = result.chosen;
  if (result.rows.of(entry).length) button("link", cell, "Go through its rows", () => viewer.tourEntry(result, entry));
  return line.lastChild;
}

function wideCell(line) {
  return Object.assign(element("td", "", element("tr", "", line)), { colSpan: line.parentNode.tHead.firstChild.children.length });
}

/** Unlike scrollIntoView, this leaves a page or notebook around the map where it is. */
function scrollWithinPanel(line) {
  const scroller = [".geocluster-list", ".geocluster-body"].map((own) => line.closest(own)).find((own) => own.scrollHeight > own.clientHeight);
  if (!scroller) return;
  const [inner, outer, head] = [line, scroller, line.parentNode.tHead].map((own) => own.getBoundingClientRect());
  const [toTop, toBottom] = [inner.top - outer.top - head.height, inner.bottom - outer.bottom];
  scroller.scrollTop += Math.min(toTop, Math.max(0, toBottom));
}
