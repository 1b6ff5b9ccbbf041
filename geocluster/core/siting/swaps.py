"""Local search for the p-median: swap a centre for a point while that shortens the total trip.

Knowing each point's nearest two centres prices all the swaps for one point in a single pass
(Resende and Werneck 2007; Schubert and Rousseeuw 2021).
"""

import numpy as np

from ..globe.balltree import BallTree
from ..globe.sphere import BEYOND_ANTIPODE, arc_metres, point_at, put_point, squared_chord
from ..kmeans.lloyd import Runs
from ..runtime.arrays import Floats, Ints, Points, Records
from ..runtime.jit import helper, kernel
from ..runtime.threads import in_parallel

_SERVICE = np.dtype(
    [("center", np.int64)]
    + [(name, np.float64) for name in ("metres", "second_metres", "second_sq")]
)


def swap_centers(tree: BallTree, runs: Runs) -> Floats:
    """Improve the runs in place, and return each one's total weighted metres."""
    totals, bounds = np.empty(runs.groups.size), tree.bounds
    most_points = int(np.diff(bounds).max())

    def search(start: int, stop: int) -> None:
        closing_cost, change = np.empty((2, runs.movable.size))
        scratch = np.empty(most_points, _SERVICE), closing_cost, change
        _search(tree.points, tree.weights, bounds, runs, *scratch, totals, start, stop)

    in_parallel(search, totals.size, chunk=1 + 50_000 // most_points**2, slow=most_points > 1000)
    return totals


@kernel
def _search(
    points: Points,
    weights: Floats,
    bounds: Ints,
    runs: Runs,
    service: Records,
    closing_cost: Floats,
    change: Floats,
    totals: Floats,
    start: int,
    stop: int,
) -> None:
    for run in range(start, stop):
        first, last = bounds[runs.groups[run]], bounds[runs.groups[run] + 1]
        size, own = last - first, range(runs.starts[run], runs.starts[run + 1])
        total = _serve(points, weights, first, last, runs, run, service, closing_cost)
        trial = since_swap = 0
        while since_swap < size:
            # A large prime stride visits every point, and not its neighbours next.
            trial, since_swap = (trial + 1_000_003) % size, since_swap + 1
            candidate, saving = point_at(points, first + trial), 0.0
            for c in own:
                change[c] = closing_cost[c]
            for i in range(size):
                chord_sq, now = squared_chord(candidate, point_at(points, first + i)), service[i]
                if chord_sq < now.second_sq:
                    metres, weight = arc_metres(chord_sq), weights[first + i]
                    saving += weight * max(now.metres - metres, 0.0)
                    change[now.center] -= weight * (now.second_metres - max(metres, now.metres))
            best, best_change = -1, saving - 1e-9 * total - 1e-6 * weights[first + trial]
            for c in own:
                if runs.movable[c] and change[c] < best_change:
                    best, best_change = c, change[c]
            if best >= 0:
                previous = point_at(runs.centers, best)
                put_point(runs.centers, best, candidate)
                after = _serve(points, weights, first, last, runs, run, service, closing_cost)
                if after < total:
                    total, since_swap = after, 0
                else:  # The saving was rounding error.
                    put_point(runs.centers, best, previous)
                    _serve(points, weights, first, last, runs, run, service, closing_cost)
        totals[run] = total


@helper
def _serve(
    points: Points,
    weights: Floats,
    first: int,
    last: int,
    runs: Runs,
    run: int,
    service: Records,
    closing_cost: Floats,
) -> float:
    """Find each point's nearest two centres and the cost of closing each. Returns the total."""
    total = 0.0
    for c in range(runs.starts[run], runs.starts[run + 1]):
        closing_cost[c] = 0.0
    for i in range(first, last):
        now, point = service[i - first], point_at(points, i)
        best_sq = second_sq = BEYOND_ANTIPODE
        for c in range(runs.starts[run], runs.starts[run + 1]):
            chord_sq = squared_chord(point, point_at(runs.centers, c))
            second_sq = min(second_sq, max(chord_sq, best_sq))
            if chord_sq < best_sq:
                now.center, best_sq = c, chord_sq
        now.metres, now.second_metres = arc_metres(best_sq), arc_metres(second_sq)
        now.second_sq = second_sq
        total += weights[i] * now.metres
        closing_cost[now.center] += weights[i] * (now.second_metres - now.metres)
    return total
