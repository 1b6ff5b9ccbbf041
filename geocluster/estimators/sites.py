"""What K-Means and `cover` share: clusters that are served by a site."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..core.globe import sphere
from ..core.globe.balltree import BallTree
from ..core.globe.locations import merge_locations
from ..core.globe.nearest import nearest
from ..core.globe.prototypes import Prototypes
from ..core.runtime.arrays import NOISE, Bools, Floats, Ints, Points
from ..errors import GeoclusterError, first_offenders
from ..frame.places import locate
from ..frame.results import Columns, make_noise
from ..frame.values import index_of, key_columns
from .base import Clusterer
from .rows import Rows


class Sites(NamedTuple):
    points: Points
    groups: Ints
    lon: Floats
    lat: Floats
    labels: np.ndarray
    """The index label of the row that each came from, or None."""
    fixed: Bools

    @classmethod
    def at(cls, points: Points, groups: Ints) -> "Sites":
        size = groups.size
        return cls(
            points, groups, *sphere.lon_lat(points), np.full(size, None), np.zeros(size, bool)
        )

    @classmethod
    def on_rows(cls, rows: Rows, points: Points, groups: Ints) -> "Sites":
        """Sites at input locations, with the rows' own coordinates and labels."""
        tree, of_row = rows.distinct
        location = nearest(tree, points, groups)[0]
        there = np.flatnonzero(np.isin(of_row, location))
        positions = np.flatnonzero(rows.shaping)[there]
        order = _by_label(rows.index[positions])
        places, first = np.unique(of_row[there][order], return_index=True)
        chosen = positions[order[first[np.searchsorted(places, location)]]]
        labels = rows.index[chosen].to_numpy(object)
        degrees = rows.places.lon[chosen], rows.places.lat[chosen]
        return cls(tree.points[:, location], groups, *degrees, labels, np.zeros(groups.size, bool))

    @classmethod
    def read(cls, data: Any, name: str, rows: Rows, model: Clusterer) -> "Sites":
        """The sites that a parameter gives, by group and then in canonical order."""
        if data is None:
            return cls.at(np.empty((3, 0)), np.empty(0, np.int64))
        try:
            places = locate(data, *model._coordinate_names(data))
            groups = np.zeros(places.lon.size, np.int64)
            if rows.grouping is not None:
                groups = rows.grouping.number(key_columns(data, model.by))
        except GeoclusterError as error:
            raise GeoclusterError(f"In {name}: {error}") from None
        index = index_of(data)
        if name != "candidates" and not places.located.all():
            evidence = first_offenders(places.lon, ~places.located, index)
            raise GeoclusterError(
                f"Every row of {name} needs a location ({evidence}). Drop those without."
            )
        kept = _by_label(index)
        kept = kept[(places.located & (groups >= 0))[kept]]
        points = places.points(kept)
        by_label = np.arange(kept.size) + 1.0
        apart = merge_locations(points, by_label, groups[kept], rows.n_groups, keep_apart=True)
        order = apart.first_rows()
        kept, fixed = kept[order], np.full(kept.size, name == "fixed")
        degrees = places.lon[kept], places.lat[kept]
        return cls(
            points.take(order, axis=1), groups[kept], *degrees, index[kept].to_numpy(object), fixed
        )

    def take(self, chosen: Any) -> "Sites":
        return Sites._make(field[..., chosen] for field in self)

    def joined(self, other: "Sites") -> "Sites":
        return Sites._make(np.concatenate(pair, axis=-1) for pair in zip(self, other, strict=True))


def _by_label(index: pd.Index) -> Ints:
    """Of rows at one place the lowest label names the site, whatever order the rows are in."""
    return np.argsort(pd.factorize(index, sort=True)[0], kind="stable")


class SitedClusterer(Clusterer):
    _names_sites = False
    _reach_m = np.inf

    @staticmethod
    def _check_fixed(n_fixed: int, n_clusters: int) -> None:
        if n_fixed > n_clusters:
            raise GeoclusterError(
                f"n_clusters={n_clusters} includes the fixed sites, of which there are "
                f"{n_fixed:,}. Raise it."
            )

    def _serve(self, sites: Sites, tree: BallTree, labels: Ints | None = None) -> Columns:
        """Fit to these sites: each location goes to its nearest, unless `labels` says otherwise."""
        self._adopt(sites, tree.roots.size)
        return self._predict(tree, labels)

    def _adopt(self, sites: Sites, n_groups: int) -> None:
        self._sites = self._ranked = sites
        ids = np.arange(sites.groups.size)
        self._prototypes = Prototypes.of(sites.points, ids, sites.groups, n_groups)

    def _predict(self, queries: BallTree, labels: Ints | None = None) -> Columns:
        found = self._prototypes.match(queries.points, queries.groups, labels)
        columns = {
            "id": found.labels,
            "probability": found.probabilities,
            "distance_m": found.metres,
        }
        if self._reach_m < np.inf:
            make_noise(columns, found.metres > self._reach_m)
        return columns

    def _anchors(self) -> tuple[Points, Ints, Ints]:
        return self._sites.points, self._numbers[:-1], self._sites.groups

    def _n_ids(self) -> int:
        return self._sites.groups.size

    def _number(self, ids: Ints, tree: BallTree) -> None:
        super()._number(ids, tree)
        # A site that serves no row comes last. A new row may still be nearest to it.
        idle = np.flatnonzero(self._numbers[:-1] == NOISE)
        self._numbers[idle] = self.n_clusters_ + np.arange(idle.size)
        self._ranked = self._sites.take(self._numbers[:-1].argsort())
        self.cluster_centers_ = np.column_stack([self._ranked.lon, self._ranked.lat])

    def _presented(self, columns: Columns) -> Columns:
        sites, ids = self._ranked, columns["id"]

        def of_site(values: np.ndarray, blank: Any) -> np.ndarray:
            return np.append(values, [blank, blank])[ids]  # For ids -2 and -1.

        shown = {"id": ids, "probability": columns["probability"]}
        shown |= {
            "center_lon": of_site(sites.lon, np.nan),
            "center_lat": of_site(sites.lat, np.nan),
        }
        shown["distance_m"] = columns["distance_m"]
        if self._names_sites:
            labels = pd.Series(sites.labels, dtype=object).convert_dtypes().array
            shown["site"] = labels.take(ids.clip(NOISE), allow_fill=True)
            shown["fixed"] = of_site(sites.fixed, False)
        return shown
