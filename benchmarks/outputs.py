"""Maps and files against geopandas and pandas."""

import tempfile
import time
from functools import partial
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd

import geocluster
from tests.browser import Tab, chromium, find_chromium

from . import data
from .measure import measure, side_by_side


def maps():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "map.html")
        for n in 100_000, 1_000_000:
            out = data.as_frame(data.urban(n)).cluster.hdbscan(15)
            built = measure(partial(out.cluster.to_html, path), 3)
            row = {
                "rows": n,
                "map": "to_html",
                "build, s": built.seconds,
                "MB": path.stat().st_size / 1e6,
            }
            yield row | (_in_browser(path) if find_chromium() else {"open, s": "", "zoom, s": ""})
            if n == 100_000:
                built = measure(
                    lambda out=out: out[["geometry", "cluster_id"]].explore().save(path), 1
                )
                yield row | {
                    "map": "GeoDataFrame.explore",
                    "build, s": built.seconds,
                    "MB": path.stat().st_size / 1e6,
                    "open, s": "",
                    "zoom, s": "",
                }


def _in_browser(path):
    with chromium() as browser:
        start = time.perf_counter()
        tab = Tab(browser, path)
        opened = time.perf_counter()
        tab.on_map("void map.zoomIn(1, {animate: false})")
        zoomed = time.perf_counter()
        tab.page.wait_for_timeout(1000)  # Let the blocked requests for tiles end.
        return {"open, s": opened - start, "zoom, s": zoomed - opened}


def read():
    def plain(path):
        table = pd.read_csv(path)
        return gpd.points_from_xy(table.lon, table.lat)

    rng, n = np.random.default_rng(0), 1_000_000
    narrow = pd.DataFrame(data.urban(n).round(6), columns=["lon", "lat"])
    wide = narrow.assign(
        id=np.arange(n),
        name=rng.choice(["Inn, The", "Hotel", "Lodge"], n),
        rooms=rng.integers(500, size=n),
        price=rng.lognormal(4, 1, n).round(2),
    )
    with tempfile.TemporaryDirectory() as folder:
        for table in narrow, wide:
            table.to_csv(path := Path(folder, "rows.csv"), index=False)
            ours, theirs = side_by_side([partial(geocluster.read, path), partial(plain, path)])
            yield {
                "columns": table.shape[1],
                "read, s": ours.seconds,
                "read_csv and points_from_xy, s": theirs.seconds,
                "ratio": ours.seconds / theirs.seconds,
            }


def excel():
    def plain(out, path):
        table = pd.DataFrame(out.drop(columns="geometry")).join(out.get_coordinates())
        table.to_excel(path, index=False, engine="xlsxwriter")

    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = Path(folder, "ours.xlsx"), Path(folder, "theirs.xlsx")
        for n in 100_000, 1_000_000:
            out = data.as_frame(data.urban(n)).cluster.hdbscan(15)
            out[:1000].cluster.to_excel(ours)  # A long call is measured once, so compile first.
            written = measure(partial(out.cluster.to_excel, ours), 3)
            # pandas takes over a minute for a million rows.
            peer = measure(partial(plain, out, theirs), 1).seconds if n == 100_000 else ""
            yield {
                "rows": n,
                "to_excel, s": written.seconds,
                "MB": ours.stat().st_size / 1e6,
                "pandas with XlsxWriter, s": peer,
            }
