"""Reading each input partition, by decisions that are made once for the whole frame."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..core.globe.ordering import morton_keys
from ..core.runtime.arrays import Floats, Ints, count_true
from ..errors import GeoclusterError, holding_warnings
from ..frame.finder import SAMPLE_ROWS, Source, find_source
from ..frame.places import Places, has_geometry, locate, locate_table
from ..frame.rows import Reading, Rows
from ..frame.values import Grouping, read_weights
from .tasks import computed, each, meta_of

_SAMPLED_KEYS = 2000


class Reader(NamedTuple):
    reading: Reading
    source: Source | None
    """None for the frame's geometry."""
    grouping: Grouping | None = None

    @classmethod
    def of(cls, frame: Any, reading: Reading) -> "Reader":
        meta = meta_of(frame)
        read_weights(meta, reading.weight, np.empty(0, bool))
        return cls(reading, _source_of(frame, reading.lon, reading.lat))

    def locate(self, partition: pd.DataFrame) -> Places:
        return locate(partition) if self.source is None else locate_table(partition, self.source)

    def places_need_columns(self, meta: pd.DataFrame) -> bool:
        """Whether a later call that names no coordinates would find others than these."""
        if self.reading.lon is None or has_geometry(meta):
            return self.source is not None and has_geometry(meta)
        try:
            return find_source(meta).columns != (self.reading.lon, self.reading.lat)
        except GeoclusterError:  # It would ask.
            return False


def _source_of(frame: Any, lon: Hashable, lat: Hashable) -> Source | None:
    meta = meta_of(frame)
    if lon is None and lat is None and has_geometry(meta):
        return None
    if lon is not None or lat is not None or all(kind.kind != "O" for kind in meta.dtypes):
        return find_source(meta, lon, lat)
    heads = computed(each(pd.DataFrame.head, frame.to_delayed(), shared=(SAMPLE_ROWS,)))
    return find_source(pd.concat(heads))


class Part(NamedTuple):
    rows: Rows
    """Without the partition itself, or its geometry."""
    notes: tuple[str, ...] = ()

    @classmethod
    def read(cls, partition: pd.DataFrame, reader: Reader) -> "Part":
        with holding_warnings() as notes:
            lon, lat, _ = reader.locate(partition)
        rows = Rows.read(partition, reader.reading, reader.grouping, Places(lon, lat))
        return cls(Rows(rows.places, rows.weights, rows.groups), (*notes,))

    def table(self, number: int) -> pd.DataFrame:
        """The located rows, each with a key that says where it came from."""
        located = np.flatnonzero(self.rows.places.located)
        columns = {name: values[located] for name, values in self._arrays().items()}
        return pd.DataFrame({**columns, "key": number << 32 | located}, copy=False)

    def identity(self) -> list[Any]:
        """All that a row's result depends on."""
        return list(self._arrays().values())

    def _arrays(self) -> dict[str, Any]:
        rows, (lon, lat, _) = self.rows, self.rows.places
        fields = {"lon": lon, "lat": lat, "weight": rows.weights, "group": rows.groups}
        return {name: values for name, values in fields.items() if values is not None}


class Census(NamedTuple):
    n_located: int
    n_shaping: int
    n_at_zero: int
    weight: float
    keys: Ints
    """A sample of Morton keys, or every group."""
    rows_per_key: Floats
    said: tuple[str, ...]

    @classmethod
    def of(cls, part: Part) -> "Census":
        rows, located = part.rows, np.flatnonzero(part.rows.places.located)
        weights = np.ones(located.size) if rows.weights is None else rows.weights[located]
        if rows.groups is None:
            size = min(located.size, _SAMPLED_KEYS)
            sample = np.random.default_rng(0).choice(located, size, replace=False)
            keys = morton_keys(rows.places.points(sample))
            counts = np.full(size, located.size / max(size, 1))
        else:
            keys, counts = np.unique(rows.groups[located], return_counts=True)
        totals = located.size, count_true(weights), rows.places.count_at_zero(), weights.sum()
        return cls(*totals, keys, counts, part.notes)

    @classmethod
    def total(cls, parts: list["Census"]) -> "Census":
        *counts, keys, rows_per_key, said = zip(*parts, strict=True)
        n_located, n_shaping, n_at_zero, weight = map(sum, counts)
        sample = np.concatenate(keys), np.concatenate(rows_per_key)
        return cls(n_located, n_shaping, n_at_zero, weight, *sample, sum(said, ()))

    def notes(self) -> list[str]:
        return list(dict.fromkeys(self.said))[:3]
