/** What part of the world a canvas shows. Data is in map units, and drawing in CSS pixels. */
class View {
  constructor(map, world, margin) {
    const size = map.getSize();
    const corner = map.getPixelBounds().min;
    this.zoom = map.getZoom();
    this.world = world;
    this.scale = (256 * 2 ** this.zoom) / world;
    this.margin = margin;
    [this.left, this.top] = [corner.x - margin, corner.y - margin];
    [this.width, this.height] = [size.x + 2 * margin, size.y + 2 * margin];
  }

  x(units) {
    return units * this.scale - this.left;
  }

  y(units) {
    return units * this.scale - this.top;
  }

  sees([left, top, right, bottom], pad = 20) {
    return this.x(right) > -pad && this.x(left) < this.width + pad && this.y(bottom) > -pad && this.y(top) < this.height + pad;
  }
}

/** A canvas that is painted afresh after each move, and stretched during a zoom. */
const CanvasLayer = L.Layer.extend({
  initialize(pane, world, paint, options) {
    Object.assign(this, { pane, world, paint });
    L.setOptions(this, options);
  },

  onAdd(map) {
    const pane = map.getPane(this.pane.name) ?? map.createPane(this.pane.name);
    Object.assign(pane.style, { zIndex: this.pane.zIndex, pointerEvents: "none" });
    this.canvas = L.DomUtil.create("canvas", "leaflet-zoom-animated", pane);
    this.redraw();
  },

  onRemove() {
    this.canvas.remove();
  },

  getEvents() {
    return {
      moveend: this.redraw,
      zoomanim: (event) => this.stretch(event.center, event.zoom),
      zoom: () => this.stretch(this._map.getCenter(), this._map.getZoom()),
    };
  },

  stretch(center, zoom) {
    const map = this._map;
    const offset = map._latLngToNewLayerPoint(this.corner, zoom, center);
    L.DomUtil.setTransform(this.canvas, offset, map.getZoomScale(zoom, this.view.zoom));
  },

  redraw() {
    const map = this._map;
    if (!map) return;
    const view = (this.view = new View(map, this.world, 80));
    const ratio = (view.ratio = Math.min(window.devicePixelRatio, 2));
    this.corner = map.unproject([view.left, view.top]);
    L.DomUtil.setPosition(this.canvas, L.point(view.left, view.top).subtract(map.getPixelOrigin()));
    Object.assign(this.canvas, { width: Math.round(view.width * ratio), height: Math.round(view.height * ratio) });
    Object.assign(this.canvas.style, { width: `${view.width}px`, height: `${view.height}px` });
    const context = this.canvas.getContext("2d", { willReadFrequently: true });
    context.scale(ratio, ratio);
    this.paint(context, view);
  },
});
