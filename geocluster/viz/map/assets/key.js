/** What each symbol means, for the parts that are switched on. key.py has the words. */
function writeKey(box, result) {
  const { key, clusters } = result.scene;
  box.replaceChildren();
  for (const { part, symbol, text, color } of key) {
    if (!result.show[part] || (part === "noise" && !result.show.points)) continue;
    const line = element("li", symbol ? "meaning" : "key-heading", box);
    if (symbol) icon(line, symbol, color, { form: result.form, palette: clusters.palette });
    element("span", "", line, text);
  }
}
