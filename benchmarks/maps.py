"""The size of a map, and how long it takes to write, open and use. It needs Chromium."""

import statistics
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

from tests.browser import Tab, chromium

from . import data
from .measure import measure

_REPEATS = 3
_PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def maps():
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        path = Path(folder, "map.html")
        for n in 100_000, 1_000_000:
            out = data.as_frame(data.urban(n)).cluster.hdbscan(15)
            out["brand"] = np.random.default_rng(0).choice([f"Brand {own}" for own in range(20)], n)
            for name, options in ("to_html", {}), ("to_html, color=", {"color": "brand"}):
                built = measure(partial(out.cluster.to_html, path, tiles=None, **options), _REPEATS)
                visits = [_visit(browser, path) for _ in range(_REPEATS)]
                medians = {key: statistics.median(own[key] for own in visits) for key in visits[0]}
                yield _row(n, name, built, path) | medians
            if n == 100_000:
                built = measure(partial(_geopandas_map, out, path), 1)
                yield _row(n, "GeoDataFrame.explore", built, path) | dict.fromkeys(medians, "")


def _geopandas_map(out, path):
    out[["geometry", "cluster_id"]].explore().save(path)


def _row(n, name, built, path):
    return {"rows": n, "map": name, "write, s": built.seconds, "MB": path.stat().st_size / 1e6}


def _visit(browser, path):
    """Each step ends once its frame is painted. Opening counts from the making of the tab."""
    ends = {"start": time.perf_counter()}

    def finish(step):
        tab.page.evaluate(_PAINTED)
        ends[f"{step}, s"] = time.perf_counter()

    tab = Tab(browser, path)
    finish("open")
    tab.on_map("void map.zoomIn(1, {animate: false})")
    finish("zoom")
    tab.page.fill(".geocluster-search", "brand 12")
    finish("search")
    tab.page.close()
    return dict(zip(list(ends)[1:], np.diff(list(ends.values())).tolist(), strict=True))
