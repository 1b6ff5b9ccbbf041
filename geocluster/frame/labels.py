"""Cluster labels read from a column, whichever tool wrote it."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..core.globe import sphere
from ..core.runtime.arrays import NO_LOCATION, NOISE, Floats, Ints, Points, first_positions
from ..errors import GeoclusterError, listed
from .finder import existing
from .places import Places, locate
from .text import is_blank


@dataclass
class Labelled:
    frame: pd.DataFrame
    column: Hashable
    places: Places
    ids: pd.Index
    """The clusters' labels, sorted."""
    codes: Ints
    """Each row's position in `ids`; -1 for noise, -2 for no label or no location."""

    @classmethod
    def read(
        cls, frame: pd.DataFrame, column: Hashable, lon: Hashable = None, lat: Hashable = None
    ) -> "Labelled":
        if column not in frame.columns:
            raise GeoclusterError(
                f"There is no column {column!r} of labels. Cluster first, as in out = "
                f"df.cluster.hdbscan(), or name one with column=. "
                f"The columns are {listed(frame.columns)}."
            )
        places = locate(frame, lon, lat)
        labels = frame[existing(frame, column, "column")]
        codes, ids = encode(labels if places.located.all() else labels.where(places.located))
        return cls(frame, column, places, ids.rename(column), codes)

    @cached_property
    def members(self) -> Ints:
        """The positions of the rows that are in a cluster."""
        return np.flatnonzero(self.codes >= 0)

    @cached_property
    def member_codes(self) -> Ints:
        return self.codes[self.members]

    @cached_property
    def points(self) -> Points:
        """Of the members."""
        return self.places.points(self.members)

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.member_codes, minlength=len(self.ids))

    @cached_property
    def firsts(self) -> Ints:
        """The position of each cluster's first row."""
        return self.members[first_positions(self.member_codes, len(self.ids))]

    @property
    def prefix(self) -> str | None:
        is_ours = isinstance(self.column, str) and self.column.endswith("_id")
        return str(self.column).removesuffix("_id") if is_ours else None

    @property
    def run(self) -> dict[str, Any]:
        """The algorithm and parameters behind these labels, if the frame remembers them."""
        run = self.frame.attrs.get("geocluster")
        describes = isinstance(run, dict) and run.get("parameters", {}).get("prefix") == self.prefix
        return dict(run or {}) if describes else {}

    def beside(self, name: str) -> pd.Series | None:
        """Another result column of the same run, such as `"probability"`."""
        return self.frame.get(f"{self.prefix}_{name}") if self.prefix else None

    def numbers_beside(self, name: str) -> Floats | None:
        if (column := self.beside(name)) is None:
            return None
        return pd.to_numeric(column, "coerce").to_numpy(float, na_value=np.nan)

    @cached_property
    def fitted_degrees(self) -> tuple[Floats, Floats] | None:
        """Each cluster's centre, if the frame carries one that is the same in all its rows."""
        lon, lat = self.numbers_beside("center_lon"), self.numbers_beside("center_lat")
        if lon is None or lat is None:
            return None
        own = self.firsts[self.member_codes]
        constant = all((values[self.members] == values[own]).all() for values in (lon, lat))
        return (lon[self.firsts], lat[self.firsts]) if constant else None

    @property
    def fitted_centers(self) -> Points | None:
        return None if self.fitted_degrees is None else sphere.unit_vectors(*self.fitted_degrees)


def encode(labels: pd.Series) -> tuple[Ints, pd.Index]:
    """Codes and sorted ids. Negative numbers are noise; blanks and infinities are no label."""
    codes, seen = pd.factorize(labels)
    values = pd.Series(np.asarray(seen, object))
    numbers = pd.to_numeric(values.astype(str), "coerce").to_numpy(float)
    blank = np.isinf(numbers) | (values.astype(str).str.strip() == "").to_numpy()
    noise = numbers < 0
    # Among numbers, a word such as "NA" is a blank. Among names it is a name.
    if not (np.isnan(numbers) & ~is_blank(values)).any() and not np.isnan(numbers).all():
        blank |= np.isnan(numbers)
    real = ~blank & ~noise
    ids = values[real].infer_objects()
    # A trip through CSV turns whole numbers into floats or text.
    plain = ids.astype(str).str.fullmatch(r"(0|[1-9][0-9]{0,14})(\.0)?").all()
    ranks, ids = pd.factorize(pd.Series(numbers[real], dtype="int64") if plain else ids, sort=True)
    table = np.append(np.where(blank, NO_LOCATION, NOISE), NO_LOCATION)
    table[np.flatnonzero(real)] = ranks
    return table[codes], pd.Index(ids)


def decode(codes: Ints, ids: pd.Index) -> Any:
    """A column of labels, the inverse of `encode`."""
    if ids.dtype.kind in "iuf":
        labels = pd.array([*ids, NOISE], "Float64" if ids.dtype.kind == "f" else "Int64")
    else:
        labels = pd.array([*map(str, ids), str(NOISE)], "string")
    return labels.take(np.where(codes == NOISE, len(ids), codes.clip(-1)), allow_fill=True)
