"""Results as flat tables, for CSV and workbooks."""

from typing import Any

import numpy as np
import pandas as pd
import shapely

from ..frame.finder import named_sources
from ..frame.places import Places, has_geometry
from ..frame.text import Axis, parse_numbers

_FORMULA = r"^\s*[=+\-@]|^[\t\r]"
_NUMBER = r"[-+]?[0-9]*[.,]?[0-9]+(?:[eE][-+]?[0-9]+)?"


def flat_table(frame: pd.DataFrame, places: Places) -> pd.DataFrame:
    """The frame with a meaningful index as columns, and points as `lon` and `lat`."""
    table = pd.DataFrame(frame).copy(deep=False)
    table.attrs = {}
    if has_geometry(frame) and (shapely.get_type_id(frame.geometry.array) <= 0).all():
        del table[frame.geometry.name]
    if not _has_own_degrees(table, places):
        names = "lon", "lat"
        while any(name in table.columns for name in names):
            names = f"point_{names[0]}", f"point_{names[1]}"
        table[names[0]], table[names[1]] = places.lon, places.lat
    if any(table.index.names) or table.index.dtype.kind not in "iu":
        table = table.reset_index(allow_duplicates=True)
    return table


def _has_own_degrees(table: pd.DataFrame, places: Places) -> bool:
    def holds(name: Any, axis: Axis) -> bool:
        numbers, degrees = parse_numbers(table[name], axis), getattr(places, axis)
        return np.allclose(numbers[places.located], degrees[places.located], rtol=0, atol=1e-9)

    pairs = named_sources(table.columns, planar=False) if table.columns.is_unique else []
    return any(holds(lon, "lon") and holds(lat, "lat") for _, (lon, lat) in pairs)


def write_csv(table: pd.DataFrame, target: Any, encoding: str = "utf-8-sig") -> None:
    """Write CSV in which no text can run as a formula. Excel needs the BOM to see UTF-8."""
    safe = table.copy(deep=False)
    for position, (_, column) in enumerate(table.items()):
        if column.dtype.kind == "O":
            safe.isetitem(position, _defused(column))
    safe.columns = _defused(pd.Series(table.columns, dtype=object))
    safe.to_csv(target, index=False, encoding=encoding)


def _defused(column: pd.Series) -> pd.Series:
    text = pd.Series(column.to_numpy(object), index=column.index, dtype=object).astype("string")
    risky = (text.str.contains(_FORMULA) & ~text.str.fullmatch(_NUMBER)).fillna(False)
    return text.mask(risky, "'" + text)
