"""Result columns: their names, and how they join a frame without harming it."""

from typing import Any, TypeAlias

import geopandas as gpd
import numpy as np
import pandas as pd

from ..core.runtime.arrays import NO_LOCATION, NOISE
from ..errors import GeoclusterError, listed
from .places import Places, with_geometry

Columns: TypeAlias = dict[str, Any]
"""Arrays by the end of their column's name: `"id"`, `"probability"` and so on."""

_ALWAYS_OURS = "id probability outlier_score center_lon center_lat distance_m nearest_id".split()
_BLANKS = {"id": NO_LOCATION, "core": False}


def blank_columns(like: Columns, size: int) -> Columns:
    """Columns for rows with no location."""
    return {name: np.full(size, _BLANKS.get(name, np.nan)) for name in like}


def make_noise(columns: Columns, rows: Any) -> None:
    """Take rows out of their clusters. What does not depend on the cluster stays."""
    for name in columns.keys() - {"outlier_score", "core"}:
        columns[name][rows] = {"id": NOISE, "probability": 0.0}.get(name, _BLANKS.get(name, np.nan))


def earlier_run(present: pd.Index, prefix: str) -> list[str]:
    """The columns that an earlier run with this prefix left."""

    def has(name: str) -> bool:
        return f"{prefix}_{name}" in present

    if not (has("id") and (has("probability") or has("distance_m"))):
        return []
    # These could as well be the user's, unless the run was of the kind that writes them.
    perhaps = ["site", "fixed"] if has("center_lon") else [] if has("outlier_score") else ["core"]
    return [f"{prefix}_{name}" for name in _ALWAYS_OURS + perhaps if has(name)]


def check_free(present: pd.Index, prefix: str, names: Any = ("id", "probability")) -> None:
    """Refuse to overwrite a column of the user's."""
    replaceable = earlier_run(present, prefix)
    wanted = [f"{prefix}_{name}" for name in names]
    if taken := [column for column in wanted if column in present and column not in replaceable]:
        raise GeoclusterError(
            f"The frame already has {listed(taken)}, which is not from an earlier run and will not "
            'be overwritten. Rename it, or give the results other names with prefix="district".'
        )


def attach(
    frame: pd.DataFrame, places: Places, columns: Columns, prefix: str, run: dict[str, Any]
) -> gpd.GeoDataFrame:
    """A copy of the frame with these results in place of an earlier run's."""
    return put_columns(with_geometry(frame, places), columns, prefix, run)


def put_columns(frame: pd.DataFrame, columns: Columns, prefix: str, run: dict[str, Any]) -> Any:
    """Like `attach`, but a plain table stays plain."""
    check_free(frame.columns, prefix, columns)
    if earlier := earlier_run(frame.columns, prefix):
        frame = frame.loc[:, ~frame.columns.get_level_values(0).isin(earlier)]
    named = {f"{prefix}_{name}": values for name, values in as_pandas(columns).items()}
    if padding := ("",) * (frame.columns.nlevels - 1):
        result = frame.copy()
        for name, values in named.items():
            result[name, *padding] = values
    else:  # Joining is quicker than assigning, which copies each column.
        result = pd.concat([frame, pd.DataFrame(named, frame.index, copy=False)], axis=1)
    result.columns.names, result.attrs = frame.columns.names, {**frame.attrs, "geocluster": run}
    return result


def as_pandas(columns: Columns) -> Columns:
    """Turn the labels of rows with no location into NA."""
    ids = columns["id"]
    if not isinstance(ids, np.ndarray):
        return columns
    return {**columns, "id": pd.arrays.IntegerArray(ids, ids == NO_LOCATION)}
