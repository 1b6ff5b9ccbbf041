"""Choosing among centres that charge a price for each unit of weight, as full ones do."""

from typing import NamedTuple

import numpy as np

from ..globe.sphere import metres_to, point_at
from ..runtime.arrays import Floats, Ints, Points, Vector
from ..runtime.jit import inlined, kernel
from ..runtime.threads import in_parallel


class Market(NamedTuple):
    centers: Points
    prices: Floats
    squared: bool
    """Whether a trip costs its metres squared, rather than its metres."""


def cheapest(market: Market, points: Points, count: int) -> tuple[Ints, Floats]:
    """Each point's `count` cheapest centres, best first, and their costs with the price."""
    shape = points.shape[1], min(count, market.prices.size)
    choices, costs = np.zeros(shape, np.int64), np.full(shape, np.inf)
    chunk = 1 + 500_000 // market.prices.size
    in_parallel(_rank, shape[0], market, points, choices, costs, chunk=chunk)
    return choices, costs


def pack(
    market: Market, points: Points, weights: Floats, order: Ints, wishes: Ints, room: Floats
) -> Ints:
    """In order, give each point its wish or else the cheapest centre with room, or -1."""
    labels = wishes.copy()
    _pack(market, points, weights, order, room.copy(), labels)
    return labels


@inlined
def _cost(market: Market, point: Vector, c: int) -> float:
    metres = metres_to(market.centers, c, point)
    return market.prices[c] + (metres * metres if market.squared else metres)


@kernel
def _rank(
    market: Market, points: Points, choices: Ints, costs: Floats, start: int, stop: int
) -> None:
    for i in range(start, stop):
        for c in range(market.prices.size):
            cost, slot = _cost(market, point_at(points, i), c), costs.shape[1] - 1
            if cost < costs[i, slot]:
                while slot > 0 and cost < costs[i, slot - 1]:
                    costs[i, slot], choices[i, slot] = costs[i, slot - 1], choices[i, slot - 1]
                    slot -= 1
                costs[i, slot], choices[i, slot] = cost, c


@kernel
def _pack(
    market: Market, points: Points, weights: Floats, order: Ints, room: Floats, labels: Ints
) -> None:
    for position in range(order.size):
        i = order[position]
        if room[labels[i]] < weights[i]:
            labels[i], best_cost = -1, np.inf
            for c in range(room.size):
                cost = _cost(market, point_at(points, i), c) if room[c] >= weights[i] else np.inf
                if cost < best_cost:
                    labels[i], best_cost = c, cost
        if labels[i] >= 0:
            room[labels[i]] -= weights[i]
