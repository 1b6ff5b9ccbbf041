// All text reaches the page through here, so it is never taken for markup.

/** A new element. `kind` is its class, less the prefix that all ours have. */
function element(tag, kind, parent, text) {
  const made = L.DomUtil.create(tag, kind ? `geocluster-${kind}` : "", parent);
  if (text !== undefined) made.textContent = text;
  return made;
}

function button(kind, parent, text, onclick) {
  return Object.assign(element("button", kind, parent, text), { type: "button", onclick });
}

/** For the places where Leaflet takes HTML. */
function escaped(text) {
  return element("span", "", null, text).innerHTML;
}

function factTable(parent, facts) {
  const table = element("table", "facts", parent);
  for (const [heading, text] of facts) {
    const row = element("tr", "", table);
    element("th", "", row, heading);
    element("td", "", row, text);
  }
  return table;
}

/** Keep the map from panning, zooming or pointing at rows through an element that lies on it. */
function shield(box) {
  L.DomEvent.disableClickPropagation(box).disableScrollPropagation(box);
  L.DomEvent.on(box, "click mousemove keydown keypress", L.DomEvent.stopPropagation);
  return box;
}

/** A field's text for one row, or undefined. See fields.py. */
function textOf(field, row) {
  return field.texts[field.codes[row]];
}

function counted(count, noun) {
  return `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
}

function grouped(count) {
  return count.toLocaleString("en-US");
}
