"""Sites: read from a table, or put on rows or free centres."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..core.globe import sphere
from ..core.globe.locations import merge_locations
from ..core.globe.nearest import nearest
from ..core.runtime.arrays import Bools, Floats, Ints, Points
from ..errors import GeoclusterError, first_offenders, warn
from ..frame.rows import Reading, Rows
from ..frame.travel import Stops
from ..frame.values import key_columns, name_column
from .blocks import Block


class Sites(NamedTuple):
    points: Points
    groups: Ints
    lon: Floats
    lat: Floats
    labels: np.ndarray
    """The index label of the row that each came from, or None for a free centre."""
    names: np.ndarray
    """Text, or None."""
    fixed: Bools
    capacities: Floats
    opening_costs: Floats

    @classmethod
    def at(cls, points: Points, groups: Ints) -> "Sites":
        """Free centres."""
        size = groups.size
        unknown = np.full(size, None), np.full(size, None)
        terms: Any = (
            np.zeros(size, bool),
            np.full(size, np.inf),
            np.zeros(size),
        )
        return cls(points, groups, *sphere.lon_lat(points), *unknown, *terms)

    @classmethod
    def of_rows(cls, rows: Rows, positions: Ints, site_name: Hashable) -> "Sites":
        """Sites at these rows, with their own coordinates, labels and names."""
        groups = (
            np.zeros(positions.size, np.int64) if rows.groups is None else rows.groups[positions]
        )
        sites = cls.at(rows.places.points(positions), groups)._replace(
            lon=rows.places.lon[positions],
            lat=rows.places.lat[positions],
            labels=rows.index[positions].to_numpy(object),
        )
        if (names := name_column(rows.data, site_name)) is None:
            return sites
        text = names.iloc[positions].astype("string").str.strip().replace("", None)
        return sites._replace(names=text.to_numpy(object, na_value=None))

    @classmethod
    def on_locations(
        cls, rows: Rows, block: Block, points: Points, groups: Ints, site_name: Hashable
    ) -> "Sites":
        """Sites at some of a block's locations. Of the rows at one, the lowest label is it."""
        location = nearest(block.tree, points, groups)[0]
        there = np.flatnonzero(np.isin(block.slots, location))
        there = there[np.argsort(rows.label_ranks(there), kind="stable")]
        places, first = np.unique(block.slots[there], return_index=True)
        return cls.of_rows(rows, there[first[np.searchsorted(places, location)]], site_name)

    @classmethod
    def read(
        cls, data: Any, parameter: str, demand: Rows, reading: Reading, site_name: Hashable
    ) -> "Sites":
        """The sites that a parameter gives, by group and then in canonical order."""
        if data is None:
            return cls.at(np.empty((3, 0)), np.empty(0, np.int64))
        try:
            rows = Rows.read(data, reading.for_other(data), demand.grouping)
        except GeoclusterError as error:
            raise GeoclusterError(f"In {parameter}: {error}") from None
        is_fixed = parameter != "candidates"
        _check_usable(rows, parameter, reading.by, every_one=is_fixed)
        kept = np.flatnonzero(rows.usable)
        sites = cls.of_rows(rows, kept, site_name)._replace(fixed=np.full(kept.size, is_fixed))
        ranks = rows.label_ranks(kept)
        apart = merge_locations(
            sites.points, None, sites.groups, demand.n_groups, keep_apart=True, ranks=ranks
        )
        return sites.take(apart.first_rows())

    @property
    def size(self) -> int:
        return self.groups.size

    @property
    def stops(self) -> Stops:
        return Stops(self.points, pd.Index(self.labels.tolist()))

    def take(self, chosen: Any) -> "Sites":
        return Sites._make(np.ascontiguousarray(field[..., chosen]) for field in self)

    def joined(self, other: "Sites") -> "Sites":
        return Sites._make(np.concatenate(pair, axis=-1) for pair in zip(self, other, strict=True))


def check_site_name(site_name: Hashable, *tables: Any) -> None:
    """A column that was asked for by name must be in one of the tables that sites come from."""
    if site_name is not None and all(name_column(table, site_name) is None for table in tables):
        raise GeoclusterError(f"site_name={site_name!r} is not a column of any table of sites.")


def check_fixed_count(n_fixed: int, n_clusters: int) -> None:
    if n_fixed > n_clusters:
        raise GeoclusterError(
            f"n_clusters={n_clusters} includes the fixed sites, of which there are "
            f"{n_fixed:,}. Raise it."
        )


def _check_usable(rows: Rows, parameter: str, by: Any, *, every_one: bool) -> None:
    located = rows.places.located
    if every_one and not located.all():
        evidence = first_offenders(rows.places.lon, ~located, rows.index)
        raise GeoclusterError(
            f"Every row of {parameter} needs a location ({evidence}). Drop those without."
        )
    if (unknown := located & ~rows.usable).any():
        evidence = first_offenders(key_columns(rows.data, by)[0].array, unknown, rows.index)
        warn(
            f"{unknown.sum():,} of the {unknown.size:,} rows of {parameter} have a key that no "
            f"group of rows has, and are left out ({evidence}). Check the keys' spelling and "
            "type: 1 is not '1'."
        )
