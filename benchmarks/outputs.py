"""Files against geopandas and pandas."""

import tempfile
from functools import partial
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd

import geocluster

from . import data
from .measure import measure, side_by_side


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
