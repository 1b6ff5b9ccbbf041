"""Giving rows to centres of limited capacity: a linear programme, then whole rows."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, linprog, milp

from ..globe.sphere import metres_between
from ..runtime.arrays import Floats, Ints, Points, count_true
from .pricing import Market, cheapest, pack
from .solver import Deadline

CLOSE_ENOUGH = 0.005
"""The share above the lower bound at which the search for whole rows stops."""

_CHOICES = 4
_MOST_LINEAR_ROWS = 6000
_MOST_INTEGER_ROWS = 600
_MOST_ROUNDS = 30


class Flow(NamedTuple):
    """A fractional assignment: the `share` of each of `rows` goes to the centre beside it."""

    rows: Ints
    centers: Ints
    shares: Floats
    market: Market
    bound: float
    """No assignment to these centres costs less."""


class Demand(NamedTuple):
    points: Points
    weights: Floats
    capacity: float

    def unit_costs(self, market: Market, rows: Any, centers: Ints) -> Floats:
        metres = metres_between(self.points[:, rows], market.centers[:, centers])
        return metres * metres if market.squared else metres

    def cost(self, market: Market, labels: Ints) -> float:
        return float(self.weights @ self.unit_costs(market, slice(None), labels))

    def fits(self, labels: Ints) -> bool:
        return bool(labels.min() >= 0 and np.bincount(labels, self.weights).max() <= self.capacity)


def relax(demand: Demand, market: Market, deadline: Deadline) -> Flow:
    """The best assignment that may split rows, starting from the market's prices.

    The programme holds only the arcs that the prices make plausible, and takes in more until no
    row wants one that it lacks.
    """
    size, n_centers = demand.weights.size, market.prices.size
    choices, costs = cheapest(market, demand.points, _CHOICES)
    home, everyone = choices[:, 0], np.arange(size)
    flow = Flow(everyone, home, np.ones(size), market, _dual_bound(demand, market, costs))
    undecided = _least(costs[:, min(1, n_centers - 1)] - costs[:, 0], _MOST_LINEAR_ROWS)
    arcs = np.empty(0, np.int64)
    for _ in range(_MOST_ROUNDS):
        arcs = np.union1d(arcs, undecided[:, None] * n_centers + choices[undecided])
        rows, centers = np.divmod(arcs, n_centers)
        away = centers != home[rows]
        rows, centers = rows[away], centers[away]
        if rows.size == 0 or deadline.has_passed():
            break
        moves = _Moves(demand, market, home, rows, centers)
        if (solution := moves.solve_linear(deadline)) is None:
            break
        shares, market = solution
        stays = 1 - np.bincount(rows, shares, size)
        rows, centers = np.append(everyone, rows), np.append(home, centers)
        shares = np.append(stays, shares)
        used = shares > 1e-7
        choices, costs = cheapest(market, demand.points, _CHOICES)
        bound = max(flow.bound, _dual_bound(demand, market, costs))
        flow = Flow(rows[used], centers[used], shares[used], market, bound)
        paid = demand.unit_costs(market, flow.rows, flow.centers) + market.prices[flow.centers]
        regret = np.bincount(flow.rows, flow.shares * (paid - costs[flow.rows, 0]), size)
        if regret @ demand.weights <= 1e-3 * abs(bound):
            break
        n_regretful = count_true(regret > 1e-9 * regret.max())
        undecided = _least(-regret, min(n_regretful, _MOST_LINEAR_ROWS))
    return flow


def round_flow(demand: Demand, flow: Flow, deadline: Deadline) -> Ints | None:
    """Whole rows within capacity, as near the flow's cost as can be found, or None."""
    market, weights = flow.market, demand.weights
    by_share = np.argsort(flow.shares, kind="stable")
    wishes = np.empty(weights.size, np.int64)
    wishes[flow.rows[by_share]] = flow.centers[by_share]
    choices, costs = cheapest(market, demand.points, _CHOICES)
    attachment = costs[:, min(1, costs.shape[1] - 1)] - costs[:, 0]
    room = np.full(market.prices.size, demand.capacity)
    labels = pack(market, demand.points, weights, np.lexsort((-attachment, -weights)), wishes, room)
    if demand.fits(labels) and demand.cost(market, labels) <= flow.bound * (1 + CLOSE_ENOUGH):
        return labels

    displaced = np.flatnonzero(labels != wishes)
    free = np.unique(
        np.r_[displaced, _least(attachment, _MOST_INTEGER_ROWS), _least(-weights, 2 * room.size)]
    )
    if weights.size * room.size <= _CHOICES * _MOST_INTEGER_ROWS:
        free, options = np.arange(weights.size), np.tile(np.arange(room.size), (weights.size, 1))
    else:
        options = np.c_[choices[free], labels[free].clip(0)]
    rows, centers = np.divmod(np.unique(free[:, None] * room.size + options), room.size)
    away = centers != wishes[rows]
    found = [labels]
    if 0 < away.sum() <= 20 * _MOST_INTEGER_ROWS and not deadline.has_passed():
        found += _Moves(demand, market, wishes, rows[away], centers[away]).solve_whole(deadline)
    if not any(map(demand.fits, found)):  # Forget distance: first fit, heaviest first.
        ordered = market._replace(prices=np.arange(room.size, dtype=np.float64) * 1e30)
        found = [pack(ordered, demand.points, weights, np.argsort(-weights), wishes * 0, room)]
    return min(filter(demand.fits, found), key=lambda x: demand.cost(market, x), default=None)


def _least(values: np.ndarray, count: int) -> Ints:
    return np.argsort(values, kind="stable")[:count]


def _dual_bound(demand: Demand, market: Market, costs: Floats) -> float:
    return float(demand.weights @ costs[:, 0] - demand.capacity * market.prices.sum())


class _Moves:
    """A programme with one variable for each move of a row from its home to another centre."""

    def __init__(
        self, demand: Demand, market: Market, home: Ints, rows: Ints, centers: Ints
    ) -> None:
        self.market, self.home, self.rows, self.centers = market, home, rows, centers
        n_centers, arcs = market.prices.size, np.arange(rows.size)
        self.weights = weights = demand.weights / demand.weights.mean()
        at_home = demand.unit_costs(market, slice(None), home)
        extra = demand.unit_costs(market, rows, centers) - at_home[rows]
        # HiGHS likes numbers near 1.
        self.unit = float(at_home.mean() or np.abs(extra).mean() or 1.0)
        self.extra, self.base_cost = extra / self.unit, float(weights @ at_home) / self.unit
        movers, mover_of_arc = np.unique(rows, return_inverse=True)
        self.mover_weights = weights[movers]
        self.once = sparse.csc_array((np.ones(rows.size), (mover_of_arc, arcs)))
        places = np.append(centers, home[rows]), np.append(arcs, arcs)
        self.loads = sparse.csc_array(
            (np.repeat([1.0, -1.0], rows.size), places), (n_centers, rows.size)
        )
        self.room = demand.capacity / demand.weights.mean() - np.bincount(home, weights, n_centers)

    def solve_linear(self, deadline: Deadline) -> tuple[Floats, Market] | None:
        """The share that makes each move, and the prices. Overflow is allowed, but dear."""
        n_centers = self.room.size
        longest_chain = np.abs(self.extra).max() * np.sqrt(n_centers)
        penalty = 4 * (longest_chain + 1) + self.market.prices.max() / self.unit
        overflow = -sparse.eye_array(n_centers)
        result = deadline.solve(
            linprog,
            c=np.append(self.extra, np.full(n_centers, penalty)),
            A_ub=sparse.block_array([[self.loads, overflow], [self.once, None]]),
            b_ub=np.append(self.room, self.mover_weights),
            method="highs-ds",
            options={"presolve": False},
        )
        if not result.success:
            return None
        prices = (-result.ineqlin.marginals[:n_centers]).clip(0) * self.unit
        return result.x[:-n_centers] / self.weights[self.rows], self.market._replace(prices=prices)

    def solve_whole(self, deadline: Deadline) -> list[Ints]:
        """The best labels found, if any."""
        weights = self.weights[self.rows]
        # The last variable is 1, so that the gap is measured against the whole cost.
        matrix = sparse.block_array(
            [[self.loads * weights, sparse.csc_array((self.room.size, 1))], [self.once, None]]
        )
        result = deadline.solve(
            milp,
            c=np.append(self.extra * weights, self.base_cost),
            integrality=1,
            bounds=Bounds(np.append(np.zeros(weights.size), 1), 1),
            constraints=LinearConstraint(
                matrix, ub=np.append(self.room, np.ones(self.once.shape[0]))
            ),
            options={"mip_rel_gap": CLOSE_ENOUGH, "node_limit": 200},
        )
        if result.x is None:
            return []
        labels, moved = self.home.copy(), result.x[:-1] > 0.5
        labels[self.rows[moved]] = self.centers[moved]
        return [labels]
