// Base layers, as tiles.py describes them. Where tiles fail, the land beneath them shows.

/** A frame in a notebook has no address of its own, but it has its page's origin and referrer. */
const hasWebAddress = () => /^https?:/.test(window.origin);

/** The names and layers to offer. A user's own folium layer has shown itself already. */
function baseLayers(map, described) {
  const usable = described.filter(({ needsAddress }) => !needsAddress || hasWebAddress());
  if (usable[0] !== described[0]) {
    map.attributionControl.addAttribution("OpenStreetMap sends no tiles to a page that is opened as a file");
  }
  const bases = usable.map((tiles, i) => ({
    name: tiles.name,
    layer: tiles.layer ?? tileLayer(map, tiles),
    isFirstShown: !i && !tiles.layer,
  }));
  return bases.length ? [...bases, { name: "No tiles", layer: L.layerGroup() }] : [];
}

/** Under the user's own tiles; and place names over the rows, which would hide them in every town. */
function tileLayer(map, { url, namesUrl, options }) {
  const layerIn = (pane, zIndex, own) => {
    paneOf(map, pane, zIndex);
    return L.tileLayer(own, { ...options, pane, referrerPolicy: "strict-origin-when-cross-origin" });
  };
  const base = layerIn("geoclusterTiles", 190, url);
  return namesUrl ? L.layerGroup([base, layerIn("geoclusterNames", 355, namesUrl)]) : base;
}
