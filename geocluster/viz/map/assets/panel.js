const ROWS_PER_PAGE = 200;
const NARROW_PX = 640;

/** All text reaches the page here, as textContent, so it is never taken for markup. */
function element(tag, className, parent, text) {
  const made = L.DomUtil.create(tag, className, parent);
  if (text !== undefined) made.textContent = text;
  return made;
}

function factTable(parent, facts) {
  const table = element("table", "geocluster-facts", parent);
  for (const [heading, text] of facts) {
    const row = element("tr", "", table);
    element("th", "", row, heading);
    element("td", "", row, text);
  }
  return table;
}

function swatch(parent, color) {
  element("span", "geocluster-swatch", parent).style.background = color;
}

function summaryOf(scene, cluster) {
  const known = scene.clusters.facts.filter(({ values }) => values[cluster] !== null);
  const facts = known.map(({ heading, values, metres, percent }) => {
    const value = values[cluster];
    if (typeof value === "string") return [heading, value];
    if (metres) return [heading, value < 1000 ? `${formatNumber(value)} m` : `${formatNumber(value / 1000)} km`];
    return [heading, percent ? `${formatNumber(100 * value)}%` : formatNumber(value)];
  });
  return [["Id", scene.clusters.ids[cluster]], ["Rows", formatNumber(countOf(scene, cluster))], ...facts];
}

function tooltipOf(scene, { row, cluster }) {
  const box = element("div", "geocluster-tip");
  const heading = element("div", "geocluster-tip-heading", box);
  swatch(heading, scene.palette.at(cluster < 0 ? -1 : scene.clusters.colors[cluster]));
  element("span", "", heading, cluster < 0 ? "Noise" : scene.clusters.names[cluster]);
  const facts = scene.tooltips.map(({ heading, texts, codes }) => [heading, texts[codes[row]] ?? "–"]);
  if (scene.points.percent) facts.push(["Probability", (scene.points.percent[row] / 100).toFixed(2)]);
  factTable(box, facts);
  return box;
}

/** The title, the caption and the list of clusters, which is filled as it scrolls. */
function createPanel(map, scene, order, onSelect) {
  const { names, colors, fixed, areSites, loads } = scene.clusters;
  const panel = element("details", "geocluster-panel");
  panel.open = map.getSize().x > NARROW_PX;
  const header = element("summary", "", panel);
  element("span", "geocluster-title", header, scene.title ?? (areSites ? "Sites" : "Clusters"));
  for (const caption of scene.captions.filter(Boolean)) {
    const line = element("span", "geocluster-caption", header);
    for (const phrase of caption.split(/(?<=[·,] )/)) element("span", "", line, phrase);
  }
  if (fixed.includes(1)) element("span", "geocluster-caption", header, "◆ new site   ■ fixed site");
  const search = order.length > 20 && element("input", "geocluster-search", panel);
  const list = element("div", "geocluster-list", panel);
  let [waiting, opened] = [order.slice(), null];

  function addRow(cluster) {
    const row = element("button", "geocluster-row", list);
    swatch(row, scene.palette[colors[cluster]]);
    element("span", "geocluster-name", row, names[cluster]);
    if (fixed[cluster]) element("span", "geocluster-tag", row, "fixed");
    element("span", "geocluster-count", row, formatNumber(countOf(scene, cluster)));
    if (loads) element("span", "geocluster-load", row, formatLoad(loads[cluster]));
    row.onclick = () => {
      const again = opened?.previousSibling === row;
      opened?.remove();
      opened = again ? null : factTable(undefined, summaryOf(scene, cluster));
      if (opened) row.after(opened);
      opened?.scrollIntoView({ block: "nearest" });
      onSelect(again ? null : cluster);
    };
  }
  const addPage = () => waiting.splice(0, ROWS_PER_PAGE).forEach(addRow);
  list.onscroll = () => list.scrollTop + 3 * list.clientHeight > list.scrollHeight && addPage();
  addPage();
  if (search) {
    Object.assign(search, { type: "search", placeholder: "Find by name", ariaLabel: "Find a cluster by name" });
    search.oninput = () => {
      waiting = order.filter((cluster) => names[cluster].toLowerCase().includes(search.value.toLowerCase()));
      list.replaceChildren();
      addPage();
    };
  }

  function fitToMap() {
    const { x, y } = map.getSize();
    panel.style.width = `${Math.min(290, x - 76)}px`;
    list.style.maxHeight = `${Math.max(80, x > NARROW_PX ? y - (search ? 210 : 170) : 0.35 * y)}px`;
  }
  map.on("resize", fitToMap);
  fitToMap();
  L.DomEvent.disableClickPropagation(panel).disableScrollPropagation(panel).on(panel, "mousemove", L.DomEvent.stopPropagation);
  Object.assign(L.control({ position: "topright" }), { onAdd: () => panel }).addTo(map);
  return panel;
}
