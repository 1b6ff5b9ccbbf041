const PALEST = 0.4;
const REACH_PX = 12;

/** Every row as a dot, blended straight into pixels: a million paths would take seconds. */
class Points {
  constructor(scene) {
    Object.assign(this, scene.points);
    this.boxes = boxesOf(this);
    const colors = [scene.palette.length - 1, ...scene.clusters.colors];
    const channels = scene.palette.map((hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16)));
    this.colors = colors.map((color) => channels[color]);
  }

  /** The boxes to show at first. A few far strays would shrink all the clusters to a speck. */
  overview(withNoise) {
    const clusters = this.boxes.slice(1);
    if (!withNoise || !clusters.length) return withNoise ? this.boxes : clusters;
    const edge = (side, pick) => clusters.reduce((best, box) => pick(best, box[side]), clusters[0][side]);
    const [left, top, right, bottom] = [edge(0, Math.min), edge(1, Math.min), edge(2, Math.max), edge(3, Math.max)];
    const reach = Math.max(right - left, bottom - top) / 4;
    let strays = 0;
    for (let i = 0; i < this.ends[0]; i++) {
      strays += Math.max(left - this.x[i], this.x[i] - right, top - this.y[i], this.y[i] - bottom) > reach;
    }
    return strays && strays < this.x.length / 50 ? clusters : this.boxes;
  }

  /** Call back for each run of points in sight. Run 0 is noise, and run c + 1 is cluster c. */
  eachRun(view, withNoise, visit) {
    for (let run = withNoise ? 0 : 1; run < this.ends.length; run++) {
      if (view.sees(this.boxes[run])) visit(run, run ? this.ends[run - 1] : 0, this.ends[run]);
    }
  }

  /** Dots shrink as more of them come into sight. */
  radiusFor(view, withNoise) {
    const stride = Math.ceil(this.x.length / 20000);
    let seen = 1;
    for (let i = withNoise ? 0 : this.ends[0]; i < this.x.length; i += stride) {
      const [x, y] = [view.x(this.x[i]), view.y(this.y[i])];
      if (x >= 0 && x < view.width && y >= 0 && y < view.height) seen += stride;
    }
    return Math.min(4.5, Math.max(0.9, 0.72 * ((view.width * view.height) / seen) ** 0.22));
  }

  paint(context, view, withNoise) {
    const { width, height } = context.canvas;
    if (!width || !height) return;
    const image = context.getImageData(0, 0, width, height);
    const pixels = new Uint32Array(image.data.buffer);
    const radius = this.radiusFor(view, withNoise) * view.ratio;
    const stamps = (factor) =>
      Array.from({ length: 16 }, (_, size) => stamp(factor * radius * (this.size ? 0.6 + size / 5 : 1), width));
    const [noiseStamps, memberStamps] = [stamps(0.8), stamps(1)];
    const [scale, left, top] = [view.scale * view.ratio, view.left * view.ratio, view.top * view.ratio];

    this.eachRun(view, withNoise, (run, start, end) => {
      const shades = shadesOf(this.colors[run]);
      for (let i = start; i < end; i++) {
        const { reach, offsets, coverage } = (run ? memberStamps : noiseStamps)[this.size ? this.size[i] : 0];
        const x = Math.floor(this.x[i] * scale - left);
        const y = Math.floor(this.y[i] * scale - top);
        if (x < reach || y < reach || x >= width - reach || y >= height - reach) continue;
        const color = shades[run && this.percent ? this.percent[i] : 100];
        for (let k = 0, at = y * width + x; k < offsets.length; k++) {
          pixels[at + offsets[k]] = coverage[k] === 255 ? color : over(color, coverage[k], pixels[at + offsets[k]]);
        }
      }
    });
    context.putImageData(image, 0, 0);
  }

  /** The topmost of the points nearest to a position on the canvas, or null. */
  find(view, withNoise, atX, atY) {
    let [found, least] = [null, REACH_PX ** 2];
    this.eachRun(view, withNoise, (run, start, end) => {
      for (let i = start; i < end; i++) {
        const dx = this.x[i] * view.scale - view.left - atX;
        if (dx * dx > least) continue;
        const distance = dx * dx + (view.y(this.y[i]) - atY) ** 2;
        if (distance <= least) [found, least] = [{ row: i, cluster: run - 1 }, distance];
      }
    });
    return found;
  }
}

/** The pixels of a disc, as offsets from its middle, and how much of each it covers. */
function stamp(radius, width) {
  const reach = Math.ceil(radius);
  const [offsets, coverage] = [[], []];
  for (let dy = -reach; dy <= reach; dy++) {
    for (let dx = -reach; dx <= reach; dx++) {
      const share = Math.min(1, radius + 0.5 - Math.hypot(dx, dy));
      if (share > 0.1) {
        offsets.push(dy * width + dx);
        coverage.push(Math.round(255 * share));
      }
    }
  }
  return { reach, offsets: Int32Array.from(offsets), coverage: Uint8Array.from(coverage) };
}

/** A colour as a pixel for each probability in percent. Paler is whiter, so overlaps stay pale. */
function shadesOf(channels) {
  channels.shades ??= Uint32Array.from({ length: 101 }, (_, percent) => {
    const strength = PALEST + ((1 - PALEST) * percent) / 100;
    const [r, g, b] = channels.map((value) => Math.round(255 + (value - 255) * strength));
    return (255 << 24) | (b << 16) | (g << 8) | r;
  });
  return channels.shades;
}

function over(color, coverage, below) {
  const alpha = coverage + (((below >>> 24) * (255 - coverage) * 257 + 32768) >> 16);
  const own = ((coverage << 8) / alpha) | 0;
  const redBlue = (((color & 0xff00ff) * own + (below & 0xff00ff) * (256 - own)) >>> 8) & 0xff00ff;
  const green = (((color & 0xff00) * own + (below & 0xff00) * (256 - own)) >>> 8) & 0xff00;
  return (alpha << 24) | redBlue | green;
}
