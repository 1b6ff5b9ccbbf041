/** A dot's radius is stored as a level. This is the level of one ordinary row. */
const ONE_ROW = 8;
const LEVELS = 40;
const LEAST_RIMMED_PX = 3;

/** The dots of a result's shown rows, in the order of painting: members last, and the large first. */
class Dots {
  constructor(result) {
    const { rows, scene, clusters } = result;
    this.rows = rows;
    this.form = DOT_FORMS[result.form];
    this.shades = (scene.rowColors ?? clusters.palette).map(shadesOf);
    this.colorOf = rows.color ? (row) => rows.color[row] : (row) => clusters.colors[rows.entry[row]];
    this.outsideScale = rows.color ? 0.6 : clusters.areSites || rows.size ? 1 : 0.8;
    /** 0 for a row that another's dot stands for. */
    this.levels = new Uint8Array(rows.x.length);
    this.isInner = new Uint8Array(rows.x.length);
    for (let start = 0, end; start < rows.shown.length; start = end) {
      end = pileEnd(rows, rows.shown, start);
      this.sizePile(start, end);
    }
    this.order = this.paintingOrder();
  }

  /** A pile is one larger dot. Each further colour in it is an inner dot, with its share of the area. */
  sizePile(start, end) {
    const { rows } = this;
    const count = end - start;
    let weight = count - 1;
    if (rows.size) for (let i = start; i < end; i++) weight += rows.size[rows.shown[i]] ** 2;
    const scale = rows.size ? 0.6 + Math.sqrt(weight) / 5 : count > 1 ? Math.min(2.6, 1.1 + Math.log2(count) / 4) : 1;
    const whole = ONE_ROW * scale * (rows.isMember(rows.shown[end - 1]) ? 1 : this.outsideScale);
    for (let i = start; i < end; i++) {
      const row = rows.shown[i];
      if (i > start && this.colorOf(row) === this.colorOf(rows.shown[i - 1])) continue;
      this.levels[row] = Math.max(1, Math.min(LEVELS - 1, Math.round(whole * Math.sqrt((end - i) / count))));
      this.isInner[row] = i > start;
    }
  }

  paintingOrder() {
    const { rows, levels } = this;
    const turnOf = (row) => (rows.isMember(row) ? 2 * LEVELS : LEVELS) - levels[row];
    const next = new Int32Array(2 * LEVELS + 1);
    const drawn = rows.shown.filter((row) => levels[row]);
    for (let i = 0; i < drawn.length; i++) next[turnOf(drawn[i]) + 1]++;
    for (let turn = 1; turn < next.length; turn++) next[turn] += next[turn - 1];
    const order = new Int32Array(drawn.length);
    for (let i = 0; i < drawn.length; i++) order[next[turnOf(drawn[i])]++] = drawn[i];
    return order;
  }

  /** Of one ordinary row. Dots shrink as more of them come into sight. */
  radiusFor(view, copies) {
    const { rows, order, levels } = this;
    const stride = Math.ceil(order.length / 20000);
    let seen = 1;
    for (const shift of copies) {
      for (let i = 0; i < order.length; i += stride) {
        const row = order[i];
        const isSeen = !this.isInner[row] && holds(view.box, rows.x[row] + shift, rows.y[row]);
        if (isSeen) seen += stride * Math.max(1, (levels[row] / ONE_ROW) ** 2);
      }
    }
    return Math.min(4.5, Math.max(0.9, 0.62 * ((view.width * view.height) / seen) ** 0.23));
  }

  paint(context, view) {
    const { rows, order, levels, isInner, shades, form } = this;
    const { width, height } = context.canvas;
    const image = context.getImageData(0, 0, width, height);
    const pixels = new Int32Array(image.data.buffer);
    const copies = view.copiesOf([0, 0, WORLD, WORLD]);
    const radius = this.radiusFor(view, copies);
    const radii = Array.from({ length: LEVELS }, (_, level) => (radius * level) / ONE_ROW);
    const stamps = radii.map((own) => stampOf(own, form, view.ratio, width));
    // A white rim keeps large dots of one colour apart.
    const rims = radii.map((own) => own >= LEAST_RIMMED_PX && !form.extraPx && stampOf(own + 0.7, form, view.ratio, width));
    const [scale, edge] = [view.scale * view.ratio, Math.ceil((radii.at(-1) + form.extraPx + 2) * view.ratio)];
    const certainty = rows.color ? null : rows.certainty;

    for (const shift of copies) {
      const [left, top] = [view.canvasBox[0] - shift, view.canvasBox[1]];
      for (let i = 0; i < order.length; i++) {
        const row = order[i];
        const x = Math.floor((rows.x[row] - left) * scale);
        const y = Math.floor((rows.y[row] - top) * scale);
        if (x < edge || y < edge || x >= width - edge || y >= height - edge) continue;
        const shade = shades[this.colorOf(row)][certainty && rows.isMember(row) ? certainty[row] : 100];
        if (rims[levels[row]] && !isInner[row]) press(pixels, y * width + x, rims[levels[row]], WHITE);
        press(pixels, y * width + x, stamps[levels[row]], shade);
      }
    }
    context.putImageData(image, 0, 0);
  }
}
