"""The coordinates, weights and group of each input partition's rows."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..core.globe.ordering import morton_keys
from ..core.runtime.arrays import Floats, Ints, count_true
from ..errors import holding_warnings
from ..frame.places import Places, locate
from ..frame.values import Grouping, key_columns, read_weights
from ..parameters import CommonParameters

_SAMPLE = 2000


class Part(NamedTuple):
    lon: Floats
    lat: Floats
    weights: Floats | None
    groups: Ints | None
    notes: list[str]

    @classmethod
    def read(
        cls, frame: pd.DataFrame, model: CommonParameters, grouping: Grouping | None
    ) -> "Part":
        with holding_warnings() as notes:
            places = locate(frame, model.lon, model.lat)
        weights = read_weights(frame, model.weight, places.located)
        groups = None if grouping is None else grouping.number(key_columns(frame, model.by))
        return cls(places.lon, places.lat, weights, groups, notes)

    @property
    def places(self) -> Places:
        return Places(self.lon, self.lat)

    def table(self, number: int) -> pd.DataFrame:
        """The located rows, each with a key that says where it came from."""
        rows = np.flatnonzero(self.places.located)
        fields = {"lon": self.lon, "lat": self.lat, "weight": self.weights, "group": self.groups}
        columns = {name: values[rows] for name, values in fields.items() if values is not None}
        return pd.DataFrame({**columns, "key": number << 32 | rows}, copy=False)

    def identity(self) -> list[Any]:
        """All that a row's result depends on."""
        fields = self.lon, self.lat, self.weights, self.groups
        return [values for values in fields if values is not None]


class Census(NamedTuple):
    n_located: int
    n_shaping: int
    n_at_zero: int
    weight: float
    keys: Ints
    """A sample of Morton keys, or every group."""
    rows_per_key: Floats
    notes: list[str]

    @classmethod
    def of(cls, part: Part) -> "Census":
        rows = np.flatnonzero(part.places.located)
        weights = np.ones(rows.size) if part.weights is None else part.weights[rows]
        if part.groups is None:
            sample = np.random.default_rng(0).choice(rows, min(rows.size, _SAMPLE), replace=False)
            keys = morton_keys(part.places.points(sample))
            counts = np.full(sample.size, rows.size / max(sample.size, 1))
        else:
            keys, counts = np.unique(part.groups[rows], return_counts=True)
        totals = rows.size, count_true(weights), part.places.count_at_zero(), weights.sum()
        return cls(*totals, keys, counts, part.notes)

    @classmethod
    def total(cls, parts: list["Census"]) -> "Census":
        *counts, keys, rows_per_key, notes = zip(*parts, strict=True)
        n_located, n_shaping, n_at_zero, weight = map(sum, counts)
        sample = np.concatenate(keys), np.concatenate(rows_per_key)
        distinct = list(dict.fromkeys(note for own in notes for note in own))[:3]
        return cls(n_located, n_shaping, n_at_zero, weight, *sample, distinct)
