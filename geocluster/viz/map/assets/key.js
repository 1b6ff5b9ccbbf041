/** What each symbol means, for the parts that are switched on. key.py has the words. */
function writeKey(box, result, shownResults) {
  box.replaceChildren();
  function write({ symbol, text, color }, { form, clusters }) {
    const line = element("li", symbol ? "meaning" : "key-heading", box);
    if (symbol) icon(line, symbol, color, { form, palette: clusters.palette });
    element("span", "", line, text);
  }
  for (const line of result.scene.key) {
    if (result.show[line.part] && (line.part !== "noise" || result.show.points)) write(line, result);
  }
  for (const other of shownResults.filter((own) => own !== result)) {
    if (other.show.points) write({ symbol: "dots", text: `Row of ${other.name}` }, other);
    if (other.show.outlines || other.show.reach) write({ symbol: "behind", text: `Area of ${other.name}`, color: INK }, other);
  }
}
