"""Blocks: the indexed rows that one task works on, and the way back from them to rows."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..core.globe import sphere
from ..core.globe.balltree import BallTree
from ..core.globe.locations import merge_locations
from ..core.globe.numbering import number_by_size, tally
from ..core.runtime.arrays import NOISE, Floats, Ints, Points
from ..frame.results import Columns, make_noise


class Block(NamedTuple):
    tree: BallTree
    guests: BallTree
    """Locations of rows with no weight. In results they come after the tree's."""


class Ledger(NamedTuple):
    """The key of each of a block's rows, and its position in the block's results."""

    keys: Ints
    slots: NDArray[np.int32]


class Tally(NamedTuple):
    """For each cluster in a block: its id, weight, first point and group."""

    ids: Ints
    weights: Floats
    points: Points
    groups: Ints


def index_rows(table: pd.DataFrame) -> tuple[Block, Ledger]:
    points = sphere.unit_vectors(table["lon"].to_numpy(), table["lat"].to_numpy())
    weights = table["weight"].to_numpy() if "weight" in table else None
    shaping = np.ones(len(table), bool) if weights is None else weights > 0
    if weights is None:
        shaped = merge_locations(points)
    else:
        shaped = merge_locations(points[:, shaping], weights[shaping])
    guests, slots = merge_locations(points[:, ~shaping]), np.empty(len(table), np.int32)
    slots[shaping], slots[~shaping] = shaped.of_row, shaped.tree.size + guests.of_row
    return Block(shaped.tree, guests.tree), Ledger(table["key"].to_numpy(copy=True), slots)


def joined(own: Columns, guests: Columns) -> Columns:
    return {name: np.append(values, guests[name]) for name, values in own.items()}


def tally_clusters(tree: BallTree, ids: Ints) -> Tally:
    codes, distinct = pd.factorize(ids[: tree.size])
    weights, firsts = tally(codes.astype(np.int64), tree.weights, distinct.size)
    real = distinct != NOISE
    firsts = firsts[real]
    return Tally(distinct[real], weights[real], tree.points[:, firsts], tree.groups[firsts])


def number_clusters(tallies: list[Tally]) -> pd.Series:
    """The final number of each id, as the estimators would give it."""
    ids, weights, points, groups = (
        np.concatenate(field, axis=-1) for field in zip(*tallies, strict=True)
    )
    pieces = merge_locations(points, weights, groups, groups.max(initial=0) + 1, keep_apart=True)
    codes, distinct = pd.factorize(ids[pieces.first_rows()])
    numbers, _ = number_by_size(codes.astype(np.int64), pieces.tree, distinct.size)
    return pd.Series(numbers[:-1], distinct)


def made_distinct(ids: Ints, block: int) -> Ints:
    """A block's ids, such that no other block has them."""
    return np.where(ids == NOISE, NOISE, block << 32 | ids)


def row_table(ledger: Ledger, columns: Columns, numbers: pd.Series) -> pd.DataFrame:
    """A block's results for each of its rows, addressed to the partition that it came from."""
    columns = {**columns, "id": np.append(numbers, NOISE)[numbers.index.get_indexer(columns["id"])]}
    rows = {name: values[ledger.slots] for name, values in columns.items()}
    make_noise(rows, rows["id"] == NOISE)
    source, position = ledger.keys >> 32, ledger.keys.astype(np.uint32)
    return pd.DataFrame(
        {**rows, "position": position, "target": source.astype(np.int32)}, copy=False
    )
