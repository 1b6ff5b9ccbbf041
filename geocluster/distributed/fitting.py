"""From a Dask frame to blocks, through an algorithm, and back to the frame's own partitions."""

import copy
import math
from typing import Any

import numpy as np
import pandas as pd

from ..core.globe.ordering import morton_keys
from ..core.globe.sphere import unit_vectors
from ..core.runtime.arrays import Ints
from ..core.runtime.threads import stage
from ..errors import GeoclusterError
from ..estimators.base import Clusterer
from ..estimators.rows import Rows
from ..frame.finder import find_source
from ..frame.results import Columns, blank_columns, check_free, make_noise, put_columns
from ..frame.values import Grouping, read_weights
from . import dbscan, groups, hdbscan, prototypes
from .blocks import Block, Tally, index_rows, number_clusters, row_table, tally_clusters
from .parts import Census, Part
from .tasks import Lazy, as_frame, computed, each, even_bounds, kept, later, routed, sealed

ROWS_PER_BLOCK = 1_000_000

_ALGORITHMS: dict[str, Any] = {
    "hdbscan": hdbscan.fit,
    "dbscan": dbscan.fit,
    "kmeans": prototypes.fit_kmeans,
    "cure": prototypes.fit_cure,
}


def fit_frame(model: Clusterer, frame: Any) -> Any:
    template = _template(model, frame._meta)
    partitions, parameters = frame.to_delayed(), sealed(copy.copy(model))
    grouping = None if model.by is None else groups.learn_grouping(partitions, model)
    reading = parameters, sealed(grouping)
    stage("Reading coordinates")
    parts = kept(each(Part.read, partitions, shared=reading))
    census = Census.total(computed(each(Census.of, parts)))
    results, notes, model.n_clusters_ = [None] * len(parts), list[str](), 0
    if census.n_shaping:
        results, notes, model.n_clusters_ = _fit(model, parts, census, grouping, template)
    model._warn(census.notes + notes, census.n_located, census.n_at_zero)
    run = model._record()
    labelled = each(_attach, partitions, parts, results, shared=(*reading, template, run))
    meta = put_columns(frame._meta, template, model.prefix, run)
    return as_frame(labelled, meta, frame.divisions if frame.known_divisions else None)


def _template(model: Clusterer, meta: pd.DataFrame) -> Columns:
    """Check all that an empty frame can show, and give the result columns with no rows."""
    check_free(meta.columns, model.prefix)
    if model.lon is not None or model.lat is not None:
        find_source(meta, model.lon, model.lat)
    read_weights(meta, model.weight, np.empty(0, bool))
    trial = copy.copy(model).set_params(weight=None, by=None, lon=None, lat=None)
    nothing = np.empty((0, 2))
    return trial._presented(trial._fit_quietly(nothing, Rows.read(nothing, trial), []))


def _fit(
    model: Clusterer,
    parts: list[Lazy],
    census: Census,
    grouping: Grouping | None,
    template: Columns,
) -> tuple[list[Lazy], list[str], int]:
    tables = each(Part.table, parts, list(range(len(parts))))
    shuffled = grouping is not None or model.algorithm in ("hdbscan", "dbscan")
    if shuffled:
        stage("Shuffling")
        count = max(
            math.ceil(census.n_located / ROWS_PER_BLOCK),
            min(len(parts), 16 if census.n_located < 10**5 else 4),
        )
        bounds = even_bounds(census.keys, census.rows_per_key, count)
        tables = each(_addressed, tables, shared=(bounds,))
        tables = routed(tables, _row_meta(model), bounds.size + 1)
    if grouping is not None:
        fitted = kept(
            each(groups.fit_groups, tables, list(range(len(tables))), shared=(sealed(model),))
        )
        ledgers, columns, tallies = ([own[field] for own in fitted] for field in range(3))
        notes = groups.notes_of(fitted, grouping.size)
    else:
        indexed = each(index_rows, tables)
        both = kept([own[0] for own in indexed] + [own[1] for own in indexed])
        blocks, ledgers = both[: len(tables)], both[len(tables) :]
        columns, notes = _ALGORITHMS[model.algorithm](model, blocks, census)
        tallies = each(_tally, blocks, columns)
    stage("Labelling")
    (numbers,) = kept([later(number_clusters, tallies)])
    n_clusters, notes = computed([later(len, numbers), notes])
    results = each(row_table, ledgers, columns, shared=(numbers,))
    if shuffled:
        meta = pd.DataFrame(
            {**template, "position": np.empty(0, np.uint32), "target": np.empty(0, np.int32)}
        )
        results = routed(results, meta, len(parts))
    return kept(results), notes, n_clusters


def _row_meta(model: Clusterer) -> pd.DataFrame:
    none = np.empty(0)
    weights = None if model.weight is None else none
    part = Part(none, none, weights, None if model.by is None else none.astype(np.int64), [])
    return _addressed(part.table(0), none)


def _addressed(table: pd.DataFrame, bounds: Any) -> pd.DataFrame:
    """Send each row to the block for its group or its Morton key, so equal places stay together."""
    if "group" in table:
        keys = table["group"]
    else:
        keys = morton_keys(unit_vectors(table["lon"].to_numpy(), table["lat"].to_numpy()))
    return table.assign(target=np.searchsorted(bounds, keys, "right").astype(np.int32))


def _tally(block: Block, columns: Columns) -> Tally:
    return tally_clusters(block.tree, columns["id"])


def _attach(
    frame: pd.DataFrame,
    part: Part,
    results: pd.DataFrame | None,
    model: Clusterer,
    grouping: Grouping | None,
    template: Columns,
    run: dict[str, Any],
) -> pd.DataFrame:
    columns = blank_columns(template, len(frame))
    positions = _positions(part, Part.read(frame, model, grouping))
    make_noise(columns, positions[part.places.located] if results is None else [])
    if results is not None:
        rows = positions[results["position"]]
        for name, values in columns.items():
            values[rows] = results[name].to_numpy()
    return put_columns(frame, columns, model.prefix, run)


def _positions(before: Part, now: Part) -> Ints:
    """Where each row is now. Dask makes a partition afresh, and after a shuffle in a new order."""
    old, new = before.identity(), now.identity()
    if all(np.array_equal(a, b, equal_nan=True) for a, b in zip(old, new, strict=True)):
        return np.arange(now.lon.size)
    old_order, new_order = np.lexsort(old), np.lexsort(new)
    if not all(
        np.array_equal(a[old_order], b[new_order], equal_nan=True)
        for a, b in zip(old, new, strict=True)
    ):
        raise GeoclusterError(
            "The frame's rows changed after it was clustered. Call persist() on it first."
        )
    return new_order[old_order.argsort()]
