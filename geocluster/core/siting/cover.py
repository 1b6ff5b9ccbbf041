"""The fewest sites that cover every row, or the sites that cover the most weight."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, linprog, milp

from ..globe.balltree import BallTree
from ..globe.locations import merge_locations
from ..globe.nearest import nearest
from ..globe.ordering import one_per_cell
from ..globe.sphere import BEYOND_ANTIPODE
from ..globe.within import pairs_within, weight_within
from ..runtime.arrays import Bools, Floats, Ints, Points
from ..runtime.threads import stage
from . import covering
from .solver import Deadline

MOST_PAIRS = 12_000_000
"""Past this many pairs of a row and a site in range, candidates are thinned."""

_MOST_EXACT_PAIRS = 400_000
_MOST_EXACT_ROWS = 5000
_WORK_PER_CALL = 5_000_000


class Choice(NamedTuple):
    sites: Ints
    bound: float
    """The fewest sites that could do or, with a limit on sites, the most they could cover."""
    optimal: bool


def choose_sites(
    rows: BallTree, candidates: BallTree, radius_sq: float, most: int | None, deadline: Deadline
) -> Choice:
    """Every row must have some candidate in range."""
    if rows.size == 0 or most == 0:
        return Choice(np.empty(0, np.int64), 0, True)
    stage("Finding sites in range")
    kept = _affordable(rows, candidates, radius_sq)
    thinned = not kept.all()
    matrix = _in_range(candidates.subset(kept), rows.points, radius_sq)
    stage("Choosing sites")
    if most is None:
        choice = _cover_all(matrix, deadline)
        if thinned or not choice.optimal:
            bound = max(0 if thinned else choice.bound, _rows_far_apart(rows, radius_sq))
            choice = Choice(choice.sites, bound, bound == choice.sites.size)
    else:
        choice, total = _cover_most(matrix, rows.weights, most, deadline), float(rows.weights.sum())
        if matrix[:, choice.sites].sum(axis=1).all():  # Perhaps fewer would do as well.
            fewest = _cover_all(matrix, deadline).sites
            choice = Choice(min(fewest, choice.sites, key=len), total, True)
        elif thinned:
            choice = Choice(choice.sites, total, False)
    return choice._replace(sites=np.flatnonzero(kept)[choice.sites])


def _affordable(rows: BallTree, candidates: BallTree, radius_sq: float) -> Bools:
    """All the candidates or, if their pairs are too many, an even spread that reaches every row."""
    kept, level = np.ones(candidates.size, bool), 0
    probes = np.ascontiguousarray(rows.points[:, :: 1 + rows.size // 2000])
    groups = np.zeros(probes.shape[1], np.int64)
    while True:
        tree = candidates.subset(kept, np.ones(kept.sum()))
        per_row = weight_within(tree, probes, groups, radius_sq, np.inf).mean()
        if per_row * rows.size <= MOST_PAIRS or per_row < 8:
            break
        level += 1
        kept = one_per_cell(candidates.points, math.sqrt(radius_sq) / 64 * 1.25**level)
    if level:
        stranded = nearest(tree, rows.points, below_sq=radius_sq)[0] < 0
        kept[nearest(candidates, rows.points[:, stranded])[0]] = True
    return kept


def _in_range(tree: BallTree, queries: Points, radius_sq: float) -> Any:
    """A sparse matrix with a row for each query and a column for each of the tree's points."""
    size = queries.shape[1]
    starts, found = pairs_within(tree, queries, np.zeros(size, np.int64), np.full(size, radius_sq))
    return sparse.csr_array((np.ones(found.size, bool), found, starts), (size, tree.size))


def _lists(matrix: Any) -> tuple[covering.Lists, covering.Lists]:
    """The rows of each site, and the sites of each row."""
    forms = matrix.tocsc().sorted_indices(), matrix.tocsr().sorted_indices()
    by_site, by_row = (
        covering.Lists(m.indptr.astype(np.int64), m.indices.astype(np.int64)) for m in forms
    )
    return by_site, by_row


def _rows_far_apart(rows: BallTree, radius_sq: float) -> int:
    """Rows more than two radii apart need a site each."""
    thinned = one_per_cell(rows.points, math.sqrt(radius_sq) / 3)
    spread = merge_locations(rows.points[:, thinned]).tree
    diameter_sq = radius_sq * (4 - radius_sq) if radius_sq < 2 else BEYOND_ANTIPODE
    neighbours = _lists(_in_range(spread, spread.points, diameter_sq))[1]
    return covering.count_apart(neighbours, np.zeros(spread.size, bool))


def _reduce(matrix: Any, deadline: Deadline) -> tuple[Any, Ints, Ints]:
    """Take the sites that are forced, and drop dominated rows and sites, until nothing changes.

    Returns what is left of the matrix, the sites that its columns stand for, and those taken.
    """
    sites, taken, before = np.arange(matrix.shape[1]), [np.empty(0, np.int64)], np.inf
    while 0 < matrix.nnz < 0.99 * before and not deadline.has_passed():
        before = matrix.nnz
        useful = ~covering.dominated(*_lists(matrix), keep_larger=True)
        matrix, sites = matrix[:, useful], sites[useful]
        matrix = matrix[~covering.dominated(*_lists(matrix)[::-1], keep_larger=False)]
        forced = np.unique(matrix[np.diff(matrix.indptr) == 1].indices)
        taken.append(sites[forced])
        matrix = matrix[matrix[:, forced].sum(axis=1) == 0]
    return matrix, sites, np.concatenate(taken)


def _cover_all(matrix: Any, deadline: Deadline) -> Choice:
    matrix, sites, taken = _reduce(matrix, deadline)
    n_rows, n_sites = matrix.shape
    if n_rows == 0:
        return Choice(taken, taken.size, True)
    plan = covering.Plan.empty(*_lists(matrix), np.ones(n_rows))
    covering.open_greedily(plan, n_sites)
    walk, bound = covering.Walk.starting_from(plan), 1
    exact = matrix.nnz <= _MOST_EXACT_PAIRS and n_rows <= _MOST_EXACT_ROWS
    if exact and not deadline.has_passed():
        constraints = {"A_ub": -matrix.astype(float), "b_ub": -np.ones(n_rows)}
        relaxed = deadline.solve(linprog, c=np.ones(n_sites), options={}, **constraints)
        bound = math.ceil(relaxed.fun - 1e-6) if relaxed.success else bound
    for _ in range(min(4 + n_rows // 25, 400)):
        if walk.best.sum() <= bound or deadline.has_passed():
            break
        stage("Choosing sites")
        covering.shrink_cover(plan, walk, _WORK_PER_CALL)
    best = np.flatnonzero(walk.best)
    if exact and best.size > bound and not deadline.has_passed():
        # Asking for one site fewer either gives it or proves that there is nothing better.
        fewer = LinearConstraint(np.ones((1, n_sites)), ub=best.size - 1)
        result = deadline.solve(
            milp,
            c=np.ones(n_sites),
            integrality=1,
            bounds=Bounds(0, 1),
            constraints=[LinearConstraint(matrix.astype(float), lb=1), fewer],
            options={"mip_rel_gap": 0},
        )
        best = best if result.x is None else np.flatnonzero(result.x > 0.5)
        if result.status in (0, 2):
            bound = best.size
        elif result.mip_dual_bound is not None:
            bound = math.ceil(np.clip(result.mip_dual_bound - 1e-6, bound, best.size))
    return Choice(np.append(taken, sites[best]), taken.size + bound, best.size == bound)


def _cover_most(matrix: Any, weights: Floats, most: int, deadline: Deadline) -> Choice:
    sites = np.flatnonzero(~covering.dominated(*_lists(matrix), keep_larger=True))
    matrix = matrix[:, sites]
    n_rows, n_sites = matrix.shape
    plan = covering.Plan.empty(*_lists(matrix), weights)
    bound = min(weights.sum(), np.sort(plan.scores)[-most:].sum())
    covering.open_greedily(plan, most)
    moves = 1
    while moves and not deadline.has_passed():
        batches = np.array_split(np.flatnonzero(plan.is_open), 1 + most // 200)
        moves = sum(covering.relocate(plan, batch, 1e-9 * bound) for batch in batches)
    best, covered = np.flatnonzero(plan.is_open), weights[plan.n_covering > 0].sum()
    exact = matrix.nnz <= _MOST_EXACT_PAIRS and n_rows <= _MOST_EXACT_ROWS
    if exact and covered < bound * (1 - 1e-9) and not deadline.has_passed():
        unit, is_site = weights.mean(), np.arange(n_sites + n_rows) < n_sites
        only_if_in_range = sparse.hstack([matrix.astype(float), -sparse.eye_array(n_rows)])
        result = deadline.solve(
            milp,
            c=np.append(np.zeros(n_sites), -weights / unit),
            integrality=is_site,
            bounds=Bounds(0, 1),
            constraints=[
                LinearConstraint(only_if_in_range, lb=0),
                LinearConstraint(is_site, ub=most),
            ],
            options={"mip_rel_gap": 0},
        )
        if result.x is not None:
            found = np.flatnonzero(result.x[:n_sites] > 0.5)
            if (gained := weights[matrix[:, found].sum(axis=1) > 0].sum()) > covered:
                best, covered = found, gained
            bound = covered if result.success else min(bound, -result.mip_dual_bound * unit)
    return Choice(sites[best], float(max(bound, covered)), bool(covered >= bound * (1 - 1e-9)))
