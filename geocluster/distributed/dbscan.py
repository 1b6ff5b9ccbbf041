"""DBSCAN across regions: cluster each with a halo, and join clusters that share a core point."""

import copy
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ..core.globe.sphere import limit_sq
from ..core.runtime.arrays import NOISE, Ints
from ..estimators import DBSCAN
from ..frame.results import Columns
from ..units import metres
from .blocks import Block, joined, made_distinct
from .halos import Queries, Regions, Widened
from .parts import Census
from .tasks import Lazy, each, kept, later, sealed


class _Local(NamedTuple):
    columns: Columns
    shared_cores: Ints
    shared_labels: Ints


def fit(model: DBSCAN, blocks: list[Lazy], census: Census) -> tuple[list[Lazy], Lazy]:
    regions = Regions([block[0] for block in blocks])
    # Twice eps settles which of the points within eps are core points.
    queries = each(_everyone, blocks, shared=(4 * limit_sq(metres(model.eps)),))
    found = regions.with_halos(
        _cluster, queries, blocks, list(range(len(blocks))), shared=(sealed(model),)
    )
    joins = later(_join, [local[1:] for local in found])
    return kept(each(_relabel, found, shared=(joins,))), []


def _everyone(block: Block, radius_sq: float) -> Queries:
    points = np.hstack([block.tree.points, block.guests.points])
    return points, np.full(points.shape[1], radius_sq)


def _cluster(widened: Widened, block: Block, number: int, model: DBSCAN) -> _Local:
    model = copy.copy(model)
    found = model._fit_tree(widened.tree)
    shared = np.ones(widened.ids.size, bool)
    shared[widened.own] = False
    shared[np.searchsorted(widened.ids, widened.lent)] = True
    shared &= found["core"]
    own = {name: values[widened.own] for name, values in found.items()}
    columns = model._without_weak(joined(own, model._predict(block.guests)))
    columns["id"] = made_distinct(columns["id"], number)
    return _Local(columns, widened.ids[shared], made_distinct(found["id"][shared], number))


def _join(shared: list[tuple[Ints, Ints]]) -> pd.Series:
    """For each label that meets another, the one that they all take."""
    cores, labels = (np.concatenate(field) for field in zip(*shared, strict=True))
    codes, distinct = pd.factorize(labels)
    order = np.argsort(cores)
    same = np.flatnonzero(np.diff(cores[order]) == 0)
    links = sparse.coo_array(
        (np.ones(same.size), (codes[order[same]], codes[order[same + 1]])), (distinct.size,) * 2
    )
    components = connected_components(links, directed=False)[1]
    return pd.Series(distinct, distinct).groupby(components).transform("min")


def _relabel(local: _Local, joins: pd.Series) -> Columns:
    ids = local.columns["id"]
    slots = joins.index.get_indexer(ids)
    return {**local.columns, "id": np.where(slots < 0, ids, np.append(joins, NOISE)[slots])}
