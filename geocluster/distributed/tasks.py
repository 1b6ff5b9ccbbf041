"""Dask's part: running functions as tasks, keeping results, and shuffling rows."""

import functools
import uuid
from collections.abc import Callable
from typing import Any, TypeAlias

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd

from ..core.runtime import threads

Lazy: TypeAlias = Any
"""A `dask.delayed` value. No task changes its arguments, so Dask can always make one again."""


def later(function: Callable[..., Any], *arguments: Any) -> Lazy:
    """A task that runs on one thread: how many run at once is for Dask to say."""
    key = f"{dask.utils.funcname(function).strip('_')}-{uuid.uuid4().hex}"
    return dask.delayed(functools.partial(_on_one_thread, function))(*arguments, dask_key_name=key)


def each(
    function: Callable[..., Any], *lists: list[Any], shared: tuple[Any, ...] = ()
) -> list[Lazy]:
    """`function(a, b, ..., *shared)` for the lists' items side by side."""
    return [later(function, *own, *shared) for own in zip(*lists, strict=True)]


def sealed(value: Any) -> Any:
    """An argument that Dask should not look into. It would take a dataclass apart."""
    return dask.delayed(value, traverse=False)


def kept(values: list[Lazy]) -> list[Lazy]:
    return list(dask.persist(*values))


def computed(values: list[Lazy]) -> list[Any]:
    return list(dask.compute(*values))


def meta_of(frame: Any) -> pd.DataFrame:
    """A frame of no rows with the same columns. `_meta` is how Dask's manual has it read."""
    return frame._meta


def as_frame(partitions: list[Lazy], meta: pd.DataFrame, divisions: Any = None) -> Any:
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_delayed(partitions, meta=meta, divisions=divisions, verify_meta=False)


def routed(tables: list[Lazy], meta: pd.DataFrame, count: int) -> list[Lazy]:
    """Send each row to the one of `count` tables that its `target` names, in no fixed order."""
    frame = as_frame(tables, meta)
    if count == 1:
        return [later(pd.concat, tables)]
    return list(frame.set_index("target", divisions=[*range(count), count - 1]).to_delayed())


def even_bounds(values: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
    """Up to `count - 1` of the values, which cut the total weight into even shares."""
    order = np.argsort(values, kind="stable")
    before = weights[order].cumsum() - weights[order]
    cuts = np.searchsorted(before, np.arange(1, count) * weights.sum() / count)
    return np.unique(values[order][cuts[cuts < values.size]])


def _on_one_thread(function: Callable[..., Any], *arguments: Any) -> Any:
    with threads.running(1):
        return function(*arguments)
