"""Centroids and summaries of a Dask frame."""

import math
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..analysis import summary as summaries
from ..analysis.clusters import Clusters, point_table
from ..analysis.clusters import centroids as centroids_in_memory
from ..core.globe import sphere
from ..core.globe.centers import CANCELLED
from ..core.runtime.arrays import NOISE, count_true
from ..frame.crs import WGS84
from ..frame.finder import existing
from ..frame.labels import Labelled
from ..frame.places import crs_of
from .fitting import ROWS_PER_BLOCK
from .tasks import as_frame, computed, each, even_bounds, routed, sealed

_RESULTS = "probability", "center_lon", "center_lat", "site", "fixed"
_LON, _LAT = "geocluster lon", "geocluster lat"


class Reading(NamedTuple):
    column: Hashable
    lon: Hashable
    lat: Hashable
    weight: Hashable

    def clusters(self, frame: pd.DataFrame) -> Clusters:
        return Clusters(Labelled.read(frame, self.column, self.lon, self.lat), self.weight)


class Totals(NamedTuple):
    sums: pd.DataFrame
    """For each cluster: its rows, weight, summed vectors, and the range of its fitted centres."""
    n_rows: int


def centroids(frame: Any, reading: Reading, method: str | None) -> Any:
    """Means and fitted centres need only sums. The others need each cluster in one place."""
    sums, crs = _totals(frame, reading).sums, crs_of(frame._meta)
    vectors = sums[["x", "y", "z"]].to_numpy().T
    have_means = (np.linalg.norm(vectors, axis=0) > CANCELLED * sums["weight"]).all()
    if method is None and reading.weight is None and _has_fitted_centers(sums):
        lon, lat = sums["lon_min"].to_numpy(), sums["lat_min"].to_numpy()
    elif method in (None, "mean") and have_means:
        lon, lat = sphere.lon_lat(vectors)
    else:
        work = partial(_centroids, method=method or "mean")
        return _lazy(_by_cluster(frame, reading, sums, [], work), crs)
    columns = {"n": sums["n"].to_numpy(), "lon": lon, "lat": lat}
    return _lazy(point_table(sums.index, columns, WGS84), crs)


def summary(frame: Any, reading: Reading, name: Hashable, agg: summaries.Aggregates | None) -> Any:
    sums, n_rows = _totals(frame, reading)
    named = [
        column for _, column, _ in summaries.aggregate_plan(frame._meta, {} if agg is None else agg)
    ]
    named += [] if name is None else [existing(frame._meta, name, "name")]
    table = _by_cluster(frame, reading, sums, named, partial(summaries.figures, name=name, agg=agg))
    return _lazy(summaries.completed(table, n_rows), crs_of(frame._meta))


def _centroids(clusters: Clusters, method: str) -> pd.DataFrame:
    return centroids_in_memory(clusters.labelled, method, clusters.weight)


def _lazy(table: Any, crs: Any) -> Any:
    table = table.set_crs(None, allow_override=True) if crs is None else table.to_crs(crs)
    return as_frame([sealed(table)], table.iloc[:0])


def _has_fitted_centers(sums: pd.DataFrame) -> bool:
    return bool(((sums["lon_min"] == sums["lon_max"]) & (sums["lat_min"] == sums["lat_max"])).all())


def _totals(frame: Any, reading: Reading) -> Totals:
    parts = computed(each(_partition_totals, frame.to_delayed(), shared=(sealed(reading),)))
    sums = pd.concat([part.sums for part in parts if len(part.sums)] or [parts[0].sums])
    rules = {name: name[-3:] if name[-3:] in ("min", "max") else "sum" for name in sums}
    return Totals(sums.groupby(level=0).agg(rules), sum(part.n_rows for part in parts))


def _partition_totals(frame: pd.DataFrame, reading: Reading) -> Totals:
    clusters = reading.clusters(frame)
    labelled, weights = clusters.labelled, 1.0 if clusters.weights is None else clusters.weights
    sums = {"n": labelled.counts, "weight": clusters.total_weights}
    for axis, values in zip("xyz", labelled.points, strict=True):
        sums[axis] = np.bincount(labelled.member_codes, values * weights, len(clusters))
    lon, lat = labelled.fitted_degrees or (np.full(len(clusters), np.inf),) * 2
    # Without fitted centres the range is left open.
    sums |= {
        "lon_min": np.where(lon < np.inf, lon, -np.inf),
        "lon_max": lon,
        "lat_min": lat,
        "lat_max": lat,
    }
    return Totals(pd.DataFrame(sums, index=labelled.ids), count_true(labelled.codes >= NOISE))


def _by_cluster(
    frame: Any,
    reading: Reading,
    sums: pd.DataFrame,
    named: list[Hashable],
    work: Callable[[Clusters], Any],
) -> Any:
    """Bring each cluster's rows together, with only the columns that are needed."""
    prefix = str(reading.column).removesuffix("_id")
    results = [
        f"{prefix}_{name}"
        for name in _RESULTS
        if _has_fitted_centers(sums) or not name.startswith("center")
    ]
    columns = [
        column
        for column in frame.columns
        if column in (reading.column, reading.weight, *named, *results)
    ]
    count = math.ceil(sums["n"].sum() / ROWS_PER_BLOCK)
    bounds = even_bounds(
        np.arange(len(sums)), sums["n"].to_numpy(), max(count, min(frame.npartitions, 4))
    )
    targets = pd.Series(np.searchsorted(bounds, np.arange(len(sums)), "right"), sums.index)
    tables = each(_members, frame.to_delayed(), shared=(sealed(reading), columns, sealed(targets)))
    meta = _table(frame._meta[columns], np.empty(0), np.empty(0), np.empty(0, np.int64))
    tables = routed(tables, meta, bounds.size + 1)
    found = computed(each(_on_members, tables, shared=(columns, sealed(reading), sealed(work))))
    return pd.concat([table for table in found if len(table)] or found[:1])


def _table(values: pd.DataFrame, lon: Any, lat: Any, targets: Any) -> pd.DataFrame:
    """The user's columns are wrapped in names of our own, so that none can clash."""
    own = {f"user {position}": column.array for position, (_, column) in enumerate(values.items())}
    return pd.DataFrame({**own, _LON: lon, _LAT: lat, "target": targets})


def _members(
    frame: pd.DataFrame, reading: Reading, columns: list[Hashable], targets: pd.Series
) -> pd.DataFrame:
    labelled = Labelled.read(frame, reading.column, reading.lon, reading.lat)
    rows, (lon, lat, _) = labelled.members, labelled.places
    target = targets.reindex(labelled.ids).to_numpy(np.int64)[labelled.member_codes]
    return _table(frame[columns].iloc[rows], lon[rows], lat[rows], target)


def _on_members(
    table: pd.DataFrame, columns: list[Hashable], reading: Reading, work: Callable[[Clusters], Any]
) -> Any:
    table = table.reset_index(drop=True).rename(
        columns={f"user {i}": name for i, name in enumerate(columns)}
        | {"target": "geocluster target"}
    )
    return work(reading._replace(lon=_LON, lat=_LAT).clusters(table))
