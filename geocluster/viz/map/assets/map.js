// Below the tiles, and between the tiles and whatever the user adds.
const LAND_PANE = { name: "geoclusterLand", zIndex: 150 };
const CLUSTER_PANE = { name: "geoclusterPoints", zIndex: 350 };

async function addLand(map, packed, attribution) {
  const land = await unpack(packed);
  new CanvasLayer(LAND_PANE, land.world, (context, view) => paintLand(context, view, land), { attribution }).addTo(map);
}

/** Resolves, once the clusters are drawn, to their layer. */
async function addClusters(map, packed, baseLayers) {
  const scene = await unpack(packed);
  const points = new Points(scene);
  const show = { ...scene.show, points: true, labels: true, circles: true };
  const order = scene.clusters.names.map((_, cluster) => cluster).sort((a, b) => loadOf(scene, b) - loadOf(scene, a));
  let selected = null;

  const layer = new CanvasLayer(CLUSTER_PANE, scene.world, (context, view) => {
    if (scene.outlines && show.outlines) paintOutlines(context, view, scene, selected);
    if (scene.serviceRadius && show.circles) paintServiceCircles(context, view, scene);
    if (show.points) points.paint(context, view, show.noise);
    const selectedFirst = selected === null ? order : [selected, ...order.filter((c) => c !== selected)];
    const [outer, inner] = [map.getContainer(), panel].map((part) => part.getBoundingClientRect());
    const panelBox = [inner.x - outer.x + view.margin, inner.y - outer.y + view.margin, inner.width, inner.height];
    paintMarks(context, view, scene, selectedFirst, show, panelBox);
  });
  const panel = createPanel(map, scene, order, (cluster) => {
    selected = cluster;
    if (cluster !== null) zoomTo([points.boxes[cluster + 1]]);
    else layer.redraw();
  });

  function zoomTo(boxes) {
    const corners = boxes.filter(([left]) => left < Infinity).flatMap((box) => [box.slice(0, 2), box.slice(2)]);
    const places = corners.map((corner) => map.unproject(L.point(corner).multiplyBy(256 / scene.world), 0));
    if (!places.length) return;
    const beside = map.getSize().x > NARROW_PX;
    map.fitBounds(L.latLngBounds(places), {
      paddingTopLeft: [30, 30 + (beside ? 0 : panel.offsetHeight)],
      paddingBottomRight: [30 + (beside && panel.open ? panel.offsetWidth : 0), 30],
      maxZoom: 18,
      animate: false,
    });
  }

  if (scene.fit) {
    // A frame that is hidden at first, as in a notebook tab, has no size to fit to yet.
    if (map.getSize().x) zoomTo(points.overview(show.noise));
    else map.once("resize", () => zoomTo(points.overview(show.noise)));
  }
  layer.addTo(map);
  let drawnOpen = panel.open;
  panel.ontoggle = () => {
    // Opening the panel at the start fires this too, and the points are already drawn.
    if (panel.open !== drawnOpen) layer.redraw();
    drawnOpen = panel.open;
  };
  addSwitches(map, scene, show, baseLayers, () => layer.redraw());
  addTooltip(map, scene, layer, (x, y) => show.points && points.find(layer.view, show.noise, x, y));
  return layer;
}

function addSwitches(map, scene, show, baseLayers, redraw) {
  const titles = {
    points: "Points",
    noise: scene.points.ends[0] > 0 && "Noise",
    outlines: scene.outlines && "Outlines",
    circles: scene.serviceRadius && "Service circles",
    centroids: scene.clusters.areSites ? "Sites" : "Centroids",
    labels: "Labels",
  };
  const overlays = {};
  for (const [part, title] of Object.entries(titles).filter(([, title]) => title)) {
    overlays[title] = L.layerGroup();
    if (show[part]) overlays[title].addTo(map);
    overlays[title].on("add remove", ({ type }) => {
      show[part] = type === "add";
      redraw();
    });
  }
  const bases = Object.fromEntries(baseLayers.length ? [...baseLayers, ["No tiles", L.layerGroup()]] : []);
  L.control.layers(bases, overlays, { position: "topleft" }).addTo(map);
}

function addTooltip(map, scene, layer, find) {
  const tooltip = L.tooltip({ opacity: 1, className: "geocluster-tooltip" });
  const hide = () => map.closeTooltip(tooltip);

  function showAt({ containerPoint: at }) {
    const found = find(at.x + layer.view.margin, at.y + layer.view.margin);
    if (!found) return hide();
    const position = L.point(scene.points.x[found.row], scene.points.y[found.row]).multiplyBy(256 / scene.world);
    const size = map.getSize();
    const sideways = size.x > NARROW_PX || Math.abs(at.x - size.x / 2) > size.x / 5;
    const side = at.x > size.x / 2 ? -1 : 1;
    tooltip.options.direction = sideways ? (side > 0 ? "right" : "left") : "top";
    tooltip.options.offset = sideways ? [6 * side, 0] : [0, -6];
    tooltip.setLatLng(map.unproject(position, 0)).setContent(tooltipOf(scene, found)).openOn(map);
  }
  map.on({ mousemove: showAt, click: showAt, mouseout: hide, movestart: hide });
}
