// What the page calls. folium writes all of a map's calls in one script, so they are gathered first.

const gathered = new WeakMap();

function gatheredFor(map) {
  if (!gathered.has(map)) {
    gathered.set(map, { results: [] });
    Promise.resolve().then(() => start(map, gathered.get(map)));
  }
  return gathered.get(map);
}

/** Returns the layer that switches this result on and off. */
function addClusters(map, packed, name, findUsersSwitch) {
  const handle = L.layerGroup();
  Object.assign(gatheredFor(map), { findUsersSwitch }).results.push({ packed, name, handle });
  return handle;
}

function addGround(map, packed, tiles, options) {
  gatheredFor(map).ground = { packed, tiles, ...options };
}

async function start(map, { results, ground, findUsersSwitch }) {
  if (!window.DecompressionStream) return;
  try {
    const scenes = await Promise.all(results.map(({ packed }) => unpack(packed)));
    const unpacked = results.map(({ name, handle }, number) => new Result(scenes[number], name, handle, number));
    new Viewer(map, unpacked, ground && { ...ground, shapes: await unpack(ground.packed) }, findUsersSwitch());
  } catch (error) {
    document.documentElement.classList.remove("geocluster-runs");
    throw error;
  }
}

function addControls(map, units) {
  map.attributionControl.setPrefix(false); // On a phone, the credits that are owed need its room.
  L.control.zoom({ position: "topright" }).addTo(map);
  L.control.scale({ metric: units === "km", imperial: units === "mi" }).addTo(map);
}

// Until this line runs, the page shows plain.py's table in place of the map.
if (window.DecompressionStream) document.documentElement.classList.add("geocluster-runs");
