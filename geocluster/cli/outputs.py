"""Delivering a result: files by their extension, and the summary on stdout."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd
import pyarrow as pa
from pyogrio.errors import DataLayerError, DataSourceError

from ..errors import GeoclusterError
from ..frame.crs import WGS84
from ..frame.finder import existing
from ..frame.labels import Labelled
from ..frame.places import locate
from ..io.atomic import replacing, writable
from ..io.tables import flat_table, write_csv
from ..viz.captions import describe_rows, describe_run
from .terminal import say, show

_SUFFIXES = ".html", ".png", ".csv", ".xlsx", ".parquet", ".gpkg", ".geojson"


@dataclass(frozen=True)
class Report:
    paths: list[Path]
    tooltip: list[str] | None
    name: str | None
    agg: list[str]
    title: str | None
    tiles: str
    as_json: bool
    weight: str | None = None
    column: str = "cluster_id"

    @property
    def aggregates(self) -> dict[Any, list[str]]:
        aggregates: dict[Any, list[str]] = {}
        for entry in self.agg:
            column, colon, function = entry.rpartition(":")
            if not colon:
                raise GeoclusterError(
                    f"--agg takes a column and a function, as in rooms:sum, not {entry!r}."
                )
            aggregates.setdefault(column, []).append(function)
        return aggregates

    def check_paths(self, inputs: list[Path]) -> None:
        check_paths(self.paths, inputs, _SUFFIXES)

    def check_frame(self, frame: pd.DataFrame) -> None:
        """Find now what would otherwise fail after the clustering."""
        named = [("--tooltip", column) for column in self.tooltip or []]
        named += [("--agg", column) for column in self.aggregates]
        named += [("--name", self.name)] if self.name else []
        for option, column in named:
            existing(frame, column, option)
        suffixes = {path.suffix.lower() for path in self.paths}
        if ".xlsx" in suffixes:
            from ..io.workbook import check_fits

            check_fits(frame)
        if ".html" in suffixes:
            from ..viz.map.page import base_layers
            from ..viz.map.scene import check_drawable

            check_drawable(len(frame))
            base_layers(self._tiles)

    def deliver(self, result: gpd.GeoDataFrame) -> None:
        table = result.cluster.summary(agg=self.aggregates, **self._labels)
        labelled = Labelled.read(result, self.column)
        say(f"{describe_run(labelled.run)} · {describe_rows(labelled)}")
        for path in self.paths:
            self._write(result, path)
            say(f"Wrote {path}")
        self.show(table)

    def show(self, summary: gpd.GeoDataFrame) -> None:
        show(pd.DataFrame(summary.drop(columns="geometry")).reset_index(), self.as_json)

    @property
    def _labels(self) -> dict[str, Any]:
        return {"name": self.name, "weight": self.weight, "column": self.column}

    @property
    def _tiles(self) -> str | None:
        return None if self.tiles.lower() == "none" else self.tiles

    def _write(self, result: gpd.GeoDataFrame, path: Path) -> None:
        suffix = path.suffix.lower()
        if suffix == ".html":
            return result.cluster.to_html(
                path, self.tooltip, title=self.title, tiles=self._tiles, **self._labels
            )
        if suffix == ".xlsx":
            return result.cluster.to_excel(path, agg=self.aggregates, **self._labels)
        with replacing(path) as draft:
            try:
                if suffix == ".png":
                    save_plot(lambda ax: result.cluster.plot(ax, **self._labels), draft)
                elif suffix == ".csv":
                    write_csv(flat_table(result, locate(result)), draft)
                elif suffix == ".parquet":
                    result.to_parquet(draft)
                elif suffix == ".gpkg":
                    # The columns that GeoPackage keeps for itself must not take the user's names.
                    own = {"FID": _unused("fid", result), "GEOMETRY_NAME": _unused("geom", result)}
                    result.to_file(draft, driver="GPKG", layer="points", layer_options=own)
                else:
                    in_degrees = result.to_crs(WGS84) if result.crs else result
                    in_degrees.to_file(draft, driver="GeoJSON")
            except (DataLayerError, DataSourceError, pa.ArrowException) as error:
                raise GeoclusterError(f"Cannot write {path}: {error}") from None
        return None


def _unused(name: str, frame: pd.DataFrame) -> str:
    while name in {str(column).lower() for column in frame.columns}:
        name += "_"
    return name


def check_paths(outputs: list[Path], inputs: list[Path], suffixes: Sequence[str]) -> None:
    for path in outputs:
        if path.suffix.lower() not in suffixes:
            raise GeoclusterError(
                f"Cannot write {str(path)!r}: its name must end in {', '.join(suffixes)}."
            )
        target = writable(path)
        if any(_overwrites(target, source.expanduser()) for source in inputs):
            raise GeoclusterError(f"{str(path)!r} would overwrite the input. Choose another name.")


def _overwrites(target: Path, source: Path) -> bool:
    if not source.exists():
        return False
    return (target.exists() and target.samefile(source)) or source.resolve() in target.parents


def save_plot(draw: Callable[[Any], Any], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((9, 6), layout="constrained")
    draw(figure.add_subplot())
    figure.savefig(path, format="png", dpi=160, bbox_inches="tight")
