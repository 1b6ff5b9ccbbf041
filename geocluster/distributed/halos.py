"""Borrowing points from other regions: as many as a region's own queries can reach."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..core.globe import borders
from ..core.globe.balltree import BallTree, build_tree
from ..core.globe.core_distance import core_distances
from ..core.globe.ordering import morton_keys
from ..core.runtime.arrays import Floats, Ints, Points, Records
from .tasks import Lazy, computed, each, kept, later

Queries = tuple[Points, Floats]
"""Points, and the squared radius that each has to see."""


class Widened(NamedTuple):
    """A region's tree with its halo. Regions are ranges of the canonical order, so this is too."""

    tree: BallTree
    ids: Ints
    """The position of each point among those of all regions."""
    own: slice
    asked: Ints
    """The queries whose radius reaches another region."""
    lent: Ints
    """The ids of own points that are in another region's halo."""


class Regions:
    def __init__(self, trees: list[Lazy]) -> None:
        self.trees = trees
        self.sketches = kept([later(list, each(borders.sketch, trees))])[0]
        self.offsets = np.append(0, np.cumsum(computed(each(_size, trees))))

    def __len__(self) -> int:
        return len(self.trees)

    def with_halos(
        self,
        work: Callable[..., Any],
        queries: list[Lazy],
        *lists: list[Any],
        shared: tuple[Any, ...] = (),
        enough: float = np.inf,
        stretch: float = 1.0,
    ) -> list[Lazy]:
        """Run `work(widened, ...)` for each region.

        A lender gives no more than lies within `stretch` times the distance at which it alone
        holds `enough` weight, so that a far stray does not borrow a whole city.
        """
        numbers = list(range(len(self)))
        requests = kept(each(_requests, queries, numbers, shared=(self.sketches,)))
        lenders = computed(each(list, requests))
        asking = [{i: requests[i] for i in numbers if j in lenders[i]} for j in numbers]
        loans = each(_loans, self.trees, numbers, asking, shared=(enough, stretch))
        borrowed = [{j: loans[j] for j in [i, *lenders[i]]} for i in numbers]
        arguments = [[items[i] for items in lists] for i in numbers]
        common = work, self.offsets, shared
        return kept(each(_work, self.trees, numbers, requests, borrowed, arguments, shared=common))


def _size(tree: BallTree) -> int:
    return tree.size


def _requests(
    queries: Queries, number: int, sketches: list[Records]
) -> dict[int, tuple[Ints, Points, Floats]]:
    points, radius_sq = queries[0], np.minimum(queries[1], 5.0)
    beyond_sq, requests = np.nextafter(radius_sq, np.inf), {}
    for lender, boxes in enumerate(sketches):
        if lender == number:
            continue
        asking = np.flatnonzero(borders.gaps_sq(boxes, points, beyond_sq) < beyond_sq)
        if asking.size:
            requests[lender] = asking, points.take(asking, axis=1), radius_sq[asking]
    return requests


def _loans(
    tree: BallTree, number: int, requests: dict[int, Any], enough: float, stretch: float
) -> dict[int, tuple[Ints, Points, Floats]]:
    loans = {}
    for borrower, request in requests.items():
        _, points, radius_sq = request[number]
        if enough < np.inf:
            own_sq = core_distances(
                tree, points, np.zeros(radius_sq.size, np.int64), np.array([enough])
            )
            radius_sq = np.minimum(radius_sq, stretch**2 * own_sq)
        lent = borders.reached(tree, points, radius_sq)
        loans[borrower] = lent, tree.points.take(lent, axis=1), tree.weights[lent]
    return loans


def _work(
    tree: BallTree,
    number: int,
    requests: dict[int, Any],
    loans: dict[int, Any],
    own_arguments: list[Any],
    work: Callable[..., Any],
    offsets: Ints,
    shared: tuple[Any, ...],
) -> Any:
    pieces = {lender: loans[lender][number] for lender in requests}
    pieces[number] = np.arange(tree.size), tree.points, tree.weights
    ids = np.concatenate([offsets[region] + pieces[region][0] for region in sorted(pieces)])
    if requests:
        points, weights = (
            np.concatenate([pieces[region][field] for region in sorted(pieces)], axis=-1)
            for field in (1, 2)
        )
        tree = build_tree(points, weights, morton_keys(points), np.array([0, ids.size]))
    own = slice(*np.searchsorted(ids, offsets[number : number + 2]))
    asked = _union([request[0] for request in requests.values()])
    lent = _union([loan[0] for loan in loans[number].values()])
    return work(Widened(tree, ids, own, asked, offsets[number] + lent), *own_arguments, *shared)


def _union(arrays: list[Ints]) -> Ints:
    return np.unique(np.concatenate([np.empty(0, np.int64), *arrays]))
