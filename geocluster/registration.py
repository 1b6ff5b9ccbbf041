"""Adds `df.cluster` to frames without hiding anyone's column of that name.

With pandas' own registration, `df.cluster == 0` would be silently False on every such frame.
"""

from typing import Any, NoReturn

import geopandas as gpd
import pandas as pd

USE_BRACKETS = (
    'df.cluster is geocluster\'s accessor. For a column of that name, write df["cluster"].'
)


class NotAColumn:
    """A base for accessors, so that using one as a column fails loudly."""

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError(USE_BRACKETS)

    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = _refuse
    __getitem__ = __setitem__ = __iter__ = __len__ = __contains__ = __array__ = _refuse
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = _refuse
    __and__ = __or__ = __invert__ = __neg__ = __hash__ = _refuse

    def __bool__(self) -> bool:
        return True

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"There is no df.cluster.{name}. {USE_BRACKETS}")


class _OnDataFrames:
    def __get__(self, frame: Any, owner: type | None = None) -> Any:
        if frame is not None and not isinstance(frame, gpd.GeoDataFrame) and "cluster" in frame:
            raise AttributeError("cluster")  # pandas then looks among the columns.
        from .accessor import ClusterAccessor

        return ClusterAccessor if frame is None else ClusterAccessor(frame)


class _OnGeoDataFrames(_OnDataFrames):
    def __set__(self, frame: Any, value: Any) -> NoReturn:
        raise TypeError(USE_BRACKETS)


def register() -> None:
    pd.DataFrame.cluster = _OnDataFrames()
    gpd.GeoDataFrame.cluster = _OnGeoDataFrames()
