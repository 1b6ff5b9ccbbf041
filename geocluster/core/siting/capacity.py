"""Centres that each serve no more than a given weight."""

from typing import NamedTuple

import numpy as np

from ..globe.locations import merge_locations
from ..kmeans import kmeans
from ..kmeans.lloyd import Cloud
from ..runtime.arrays import Bools, Floats, Ints, Points
from ..runtime.threads import stage
from .medians import recenter
from .pricing import Market
from .solver import Deadline
from .transport import CLOSE_ENOUGH, Demand, relax, round_flow

_SETTLED = 1e-3
_MOST_WHOLE_STEPS = 8


class Allocation(NamedTuple):
    centers: Points
    labels: Ints
    cost: float
    bound: float
    """No assignment to these centres costs less."""


def fit_capacity(
    points: Points,
    weights: Floats,
    capacity: float,
    start: Points,
    movable: Bools,
    center: str,
    max_iter: int,
    deadline: Deadline,
) -> Allocation | None:
    """Alternate between assigning and moving centres. None if the rows could not be packed."""
    if weights.min() == weights.max():  # Then the linear programme splits no row.
        capacity = np.floor(capacity / weights[0] * (1 + 1e-12)) * weights[0]
    demand = Demand(points, weights, capacity * (1 + 1e-12))
    market = Market(start.copy(), np.zeros(movable.size), center == "mean")

    stage("Balancing loads")
    cloud = Cloud(merge_locations(points, weights).tree)
    summary = kmeans.summarize(cloud, kmeans.summary_size(movable.size) // 2).tree
    rough, previous = Demand(summary.points, summary.weights, demand.capacity), np.inf
    first_half = deadline.share(0.5)
    for _ in range(max_iter):
        flow = relax(rough, market, first_half)
        market = flow.market
        if not movable.any() or flow.bound >= previous * (1 - _SETTLED) or first_half.has_passed():
            break
        parts = rough.points[:, flow.rows], rough.weights[flow.rows] * flow.shares
        recenter(market.centers, movable, *parts, flow.centers, center)
        previous = flow.bound
    deadline.was_hit |= first_half.was_hit

    stage("Assigning rows")
    labels, cost = None, np.inf
    for step in range(_MOST_WHOLE_STEPS + 1):
        flow = relax(demand, market, deadline)
        market, before = flow.market, cost
        if cost <= flow.bound * (1 + CLOSE_ENOUGH) or step == _MOST_WHOLE_STEPS:
            break
        trial = round_flow(demand, flow, deadline)
        if trial is None or demand.cost(market, trial) >= cost:
            break
        labels = trial
        recenter(market.centers, movable, points, weights, labels, center)
        cost = demand.cost(market, labels)
        if cost >= before * (1 - _SETTLED) or deadline.has_passed():
            flow = relax(demand, market, deadline)
            break
    if labels is None:
        return None
    return Allocation(market.centers, labels, cost, min(max(flow.bound, 0), cost))
