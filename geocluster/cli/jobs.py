"""What each subcommand does: check, read, cluster, write, and give the table to print."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import geopandas as gpd
import pandas as pd

from ..io.atomic import replacing
from ..io.pictures import write_plot
from ..io.reader import read
from ..io.tables import write_csv
from ..parameters import DEFAULT_TILES, PARAMETERS
from .options import PLACE_FILES
from .outputs import Report, check_paths
from .terminal import say

__all__ = ["Input", "Report", "cluster", "demo", "sweep"]


class Input(NamedTuple):
    path: Path
    crs: str | None
    sheet: str | None
    encoding: str

    def paths(self, parameters: dict[str, Any]) -> list[Path]:
        """Every file that is read."""
        return [self.path, *(Path(parameters[name]) for name in _place_files(parameters))]

    def load(self, parameters: dict[str, Any]) -> gpd.GeoDataFrame:
        """Read the rows. Parameters that name files or coordinate columns are dealt with here."""
        lon, lat = parameters.pop("lon", None), parameters.pop("lat", None)
        frame = read(self.path, lon, lat, self.crs, self.sheet, self.encoding)
        for name in _place_files(parameters):
            parameters[name] = read(parameters[name], crs=self.crs, encoding=self.encoding)
        return frame


def _place_files(parameters: dict[str, Any]) -> list[str]:
    return [
        name for name in PLACE_FILES if parameters.get(name) not in (None, "k-means++", "random")
    ]


def cluster(
    algorithm: str, parameters: dict[str, Any], source: Input, report: Report, scheduler: str | None
) -> pd.DataFrame:
    files = _place_files(parameters)
    named = {name: value for name, value in parameters.items() if name not in files}
    checked = PARAMETERS[algorithm](**named)
    checked._check(weighted=checked.weight is not None)
    report = replace(report, weight=checked.weight, column=f"{checked.prefix}_id")
    if scheduler is not None:
        from .remote import cluster_on_dask

        return cluster_on_dask(algorithm, parameters, source, report, scheduler)
    report.check_paths(source.paths(parameters))
    frame = source.load(parameters)
    report.check_frame(frame)
    return report.deliver(getattr(frame.cluster, algorithm)(**parameters))


def sweep(
    algorithm: str,
    parameters: dict[str, Any],
    costly: dict[str, bool],
    source: Input,
    outputs: list[Path],
) -> pd.DataFrame:
    check_paths(outputs, source.paths(parameters), (".csv", ".png"))
    frame = source.load(parameters)
    table = frame.cluster.sweep(algorithm, **costly, **parameters)
    for path in outputs:
        if path.suffix.lower() == ".csv":
            with replacing(path) as draft:
                write_csv(table, draft)
        else:
            from ..viz.plots.diagnostics import plot_sweep

            write_plot(lambda ax: plot_sweep(table, ax=ax), path)
        say(f"Wrote {path}")
    return table


def demo(outputs: list[Path] | None, overwrite: bool) -> pd.DataFrame:
    from .. import datasets

    report = Report(
        paths=outputs or [Path("geocluster-demo.html")],
        tooltip=["name", "population"],
        name="name",
        agg=[],
        title="Yangtze delta towns (GeoNames, CC BY 4.0)",
        tiles=DEFAULT_TILES,
        overwrite=overwrite,
        weight="population",
    )
    report.check_paths([])
    say(f"Clustering the towns of the Yangtze delta. Data: {datasets.CREDIT}.")
    return report.deliver(datasets.places().cluster.hdbscan(min_cluster_size=15, min_samples=5))
