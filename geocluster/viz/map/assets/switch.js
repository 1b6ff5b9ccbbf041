/** One layer switch for tiles, results and their parts. If the user has added one, that is it. */
function addSwitch(viewer, bases, usersSwitch) {
  const { map, results } = viewer;
  const control = usersSwitch ?? L.control.layers(null, null, { position: "topright" }).addTo(map);
  const isListed = (layer) => control._layers.some((listed) => listed.layer === layer);
  for (const { name, layer } of bases) if (!isListed(layer)) control.addBaseLayer(layer, escaped(name));
  for (const { name, handle } of results.length > 1 ? results : []) {
    if (!isListed(handle)) control.addOverlay(handle, escaped(name));
  }

  const handles = new Map(); // Parts of several results that have one name are switched together.
  for (const result of results) {
    for (const { part, title, shown } of result.scene.parts) {
      const name = `${part} ${title} ${shown}`;
      if (!handles.has(name)) {
        handles.set(name, shown ? L.layerGroup().addTo(map) : L.layerGroup());
        control.addOverlay(handles.get(name), escaped(title));
      }
      handles.get(name).on("add remove", ({ type }) => viewer.showPart(result, part, type === "add"));
    }
  }
}
