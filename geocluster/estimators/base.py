"""What all estimators share: reading input, numbering clusters and spreading results to rows."""

import inspect
from dataclasses import fields
from numbers import Real
from typing import Any, Self

import geopandas as gpd
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted

from ..core.globe.balltree import BallTree
from ..core.globe.locations import Locations, merge_locations
from ..core.globe.numbering import number_by_size
from ..core.globe.prototypes import Prototypes
from ..core.runtime.arrays import NOISE, Bools, Floats, Ints, Points, count_true
from ..core.runtime.threads import in_parallel, stage
from ..errors import warn
from ..frame.places import Places, locate
from ..frame.results import Columns, attach, blank_columns, check_free, make_noise
from ..frame.values import key_columns
from ..parameters import CommonParameters, described
from ..progress import working
from .rows import Rows


class Clusterer(ClusterMixin, BaseEstimator, CommonParameters):
    """A subclass clusters distinct, weighted locations, and labels new ones."""

    _advice_for_noise = "Try a lower min_probability."

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        own, _, attributes = inspect.cleandoc(cls.__doc__ or "").partition("Attributes\n")
        if attributes:
            parameters = f"Parameters\n----------\n{described(cls)[1]}"
            cls.__doc__ = f"{own}{parameters}\n\nAttributes\n{attributes}"

    def _fit(self, rows: Rows, notes: list[str]) -> Columns:
        """Results for `rows.locations`, with any non-negative ids. `notes` become one warning."""
        raise NotImplementedError

    def _predict(self, queries: BallTree) -> Columns:
        """Results for new locations in the fitted groups, with the ids that `_fit` used."""
        raise NotImplementedError

    def fit(self, X: Any, y: None = None, sample_weight: Any = None) -> Self:
        """Cluster a GeoDataFrame, a table, or an (n, 2) array of longitude and latitude.

        `y` is ignored. `sample_weight` is another way to give `weight`.
        """
        self._check(weighted=self.weight is not None or sample_weight is not None)
        with working(self.n_jobs, self.progress):
            self._fit_rows(X, Rows.read(X, self, sample_weight))
        return self

    def fit_predict(self, X: Any, y: None = None, sample_weight: Any = None) -> Ints:
        """Fit, and return `labels_`: -1 is noise and -2 is a row with no location."""
        return self.fit(X, y, sample_weight).labels_

    def fit_frame(self, frame: pd.DataFrame) -> gpd.GeoDataFrame:
        """Fit, and return a copy of the frame with the result columns, as the accessor does."""
        self._check(weighted=self.weight is not None)
        check_free(frame.columns, self.prefix)
        with working(self.n_jobs, self.progress):
            rows = Rows.read(frame, self)
            columns = self._presented(self._fit_rows(frame, rows))
            return attach(frame, rows.places, columns, self.prefix, self._record())

    def predict(self, X: Any) -> Ints:
        """The cluster that each new row would join. On the fitted rows this is `labels_`."""
        return self._predict_all(X, locate(X, *self._coordinate_names(X)))["id"]

    def _assignment(self, data: Any, places: Places) -> tuple[Ints, Ints, Floats]:
        """For each new row: its predicted cluster, the nearest cluster, and the metres to that."""
        labels = self._predict_all(data, places)["id"]
        points, ids, groups = self._anchors()
        anchors = Prototypes.of(
            points[:, ids >= 0], ids[ids >= 0], groups[ids >= 0], self._n_groups
        )
        known, (queries, of_row) = self._index_new(data, places, places.located)
        nearest, metres = np.minimum(labels, NOISE), np.full(labels.size, np.nan)
        found = anchors.nearest(queries.points, queries.groups)
        nearest[known], metres[known] = (values[of_row] for values in found)
        return labels, nearest, metres

    def _anchors(self) -> tuple[Points, Ints, Ints]:
        """The points that distances to a cluster are measured to, their ids and their groups."""
        return self._tree.points, self._location_ids, self._tree.groups

    def _coordinate_names(self, data: Any) -> tuple[str | None, str | None]:
        """New rows need not keep their coordinates where the fitted ones did."""
        has_them = self.lon in getattr(data, "columns", ())
        return (self.lon, self.lat) if has_them else (None, None)

    def _fit_rows(self, data: Any, rows: Rows) -> Columns:
        notes: list[str] = []
        columns = self._fit_quietly(data, rows, notes)
        notes += rows.small.notes(rows.n_groups)
        if not isinstance(data, pd.DataFrame | pd.Series) and _could_be_radians(*rows.places[:2]):
            notes.append(
                "All coordinates are within the range of radians, but are read as degrees of "
                "longitude and latitude. If they are radians, pass np.degrees(X), longitude first."
            )
        self._warn(notes, count_true(rows.places.located), rows.places.count_at_zero())
        return columns

    def _warn(self, notes: list[str], n_located: int, n_at_zero: int) -> None:
        """Give all that there is to say as one warning."""
        if n_at_zero > 1:
            notes.append(
                f"{n_at_zero:,} rows are at exactly (0, 0), which often stands for an unknown "
                "location. Drop them, or make their coordinates missing."
            )
        if self.n_clusters_ == 0 and n_located:
            notes.append(f"All {n_located:,} rows are noise. {self._advice_for_noise}")
        if notes:
            warn(" ".join(notes))

    def _fit_quietly(self, data: Any, rows: Rows, notes: list[str]) -> Columns:
        self._grouping, self._n_groups = rows.grouping, rows.n_groups
        found = self._without_weak(self._fit(rows, notes))
        tree, of_row = rows.locations
        stage("Labelling")
        self._number(found["id"], tree)
        self._tree, self._location_ids = tree, self._numbers[found["id"]]
        self._template = blank_columns(found, 0)
        columns = _taken({**found, "id": self._location_ids}, of_row)
        if not rows.shaping.all():
            weightless = rows.places.located & ~rows.shaping
            shaped, columns = columns, self._predict_some(data, rows.places, weightless)
            for name, values in shaped.items():
                columns[name][rows.shaping] = values
        self.labels_, self.probabilities_ = columns["id"], columns["probability"]
        self._keep(columns)
        return columns

    def _predict_all(self, data: Any, places: Places) -> Columns:
        check_is_fitted(self, "labels_")
        with working(self.n_jobs, self.progress):
            return self._predict_some(data, places, places.located)

    def _predict_some(self, data: Any, places: Places, wanted: Bools) -> Columns:
        """Columns for all the rows, blank but for those wanted."""
        columns = blank_columns(self._template, wanted.size)
        make_noise(columns, wanted)
        if "outlier_score" in columns:
            columns["outlier_score"][wanted] = 0.0
        if wanted.any() and self._tree.size:
            wanted, (queries, of_row) = self._index_new(data, places, wanted)
            found = self._without_weak(self._predict(queries))
            found["id"] = self._numbers[found["id"]]
            make_noise(found, found["id"] == NOISE)
            for name, values in _taken(found, of_row).items():
                columns[name][wanted] = values
        return columns

    def _index_new(self, data: Any, places: Places, wanted: Bools) -> tuple[Bools, Locations]:
        """Those of the wanted rows that are in a fitted group, and their locations."""
        stage("Labelling")
        groups = None
        if self._grouping is not None:
            groups = self._grouping.number(key_columns(data, self.by))
            wanted = wanted & (groups >= 0)
            groups = groups[wanted]
        return wanted, merge_locations(places.points(wanted), None, groups, self._n_groups)

    def _without_weak(self, found: Columns) -> Columns:
        if least := getattr(self, "min_probability", 0):
            found = {name: values.copy() for name, values in found.items()}
            make_noise(found, found["probability"] < least)
        return found

    def _number(self, ids: Ints, tree: BallTree) -> None:
        self._numbers, self.n_clusters_ = number_by_size(ids, tree, self._n_ids())

    def _n_ids(self) -> int:
        """One more than the highest id that `_fit` or `_predict` can give."""
        raise NotImplementedError

    def _keep(self, columns: Columns) -> None:
        """Set the fitted attributes that depend on the rows or on the final numbering."""

    def _presented(self, columns: Columns) -> Columns:
        """The columns as a frame should show them."""
        return columns

    def _record(self) -> dict[str, Any]:
        """The run as plain JSON, for captions."""
        parameters = {field.name: _plain(getattr(self, field.name)) for field in fields(self)}
        return {"algorithm": self.algorithm, "parameters": parameters}


def _taken(columns: Columns, positions: Ints) -> Columns:
    taken = {name: np.empty(positions.size, values.dtype) for name, values in columns.items()}

    def take(start: int, stop: int) -> None:
        for name, values in columns.items():
            values.take(positions[start:stop], out=taken[name][start:stop], mode="clip")

    in_parallel(take, positions.size)
    return taken


def _plain(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, str | int | None):
        return value
    if isinstance(value, Real):
        return float(value) if np.isfinite(float(value)) else str(value)
    if isinstance(value, list | tuple) and all(isinstance(name, str) for name in value):
        return list(value)
    return f"{len(value):,} given" if hasattr(value, "__len__") else str(value)


def _could_be_radians(lon: Floats, lat: Floats) -> bool:
    widest = [np.fmax.reduce(np.abs(values), initial=0) for values in (lon, lat)]
    return bool(0 < max(widest) <= np.pi and min(widest) <= np.pi / 2)
