"""The circles to report: the strongest, then the strongest that shares no place with it, ..."""

import heapq
from typing import NamedTuple

import numpy as np

from ..globe.balltree import BallTree
from ..globe.within import pairs_within
from ..runtime.arrays import Bools, Floats, Ints
from ..runtime.jit import kernel
from ..runtime.tolerances import SLACK
from .circles import TOGETHER, Circles, for_circles, steps_of
from .family import Family
from .likelihood import Question, log_ratio, may_reach, totals_of

_MOST_REGROWN = 1 << 14


class Strongest(NamedTuple):
    """The strongest circle around each location. A ratio of 0 means that it has none."""

    ratios: Floats
    chords: Floats
    cases: Floats
    populations: Floats


class Contest:
    """The real cases. First `weigh` all the circles, then ask for the `winners`."""

    def __init__(self, tree: BallTree, family: Family, question: Question, cases: Floats) -> None:
        self._tree, self._family, self._question, self._cases = tree, family, question, cases
        self._best, self._taken = Strongest(*np.zeros((4, tree.size))), np.zeros(tree.size, bool)

    def weigh(self, circles: Circles) -> None:
        """Note the strongest circle around each of these centres."""
        _weigh(circles, self._question, self._cases, self._taken, self._best)

    def winners(self, floor: float) -> tuple[Ints, Strongest]:
        """The centres of the disjoint circles above the floor, strongest first, and their figures.

        Taking places only weakens the other circles. So a centre keeps its turn in the queue, and
        is grown again, up to the first place that is taken, only when it comes to the front.
        """
        tree, best, taken = self._tree, self._best, self._taken
        no_wider = self._family._replace(chords=best.chords)
        chosen: list[int] = []
        n_chosen_when_grown, n_regrown = np.zeros(tree.size, np.int64), 1
        queue = _turns(np.arange(tree.size), best, floor)
        heapq.heapify(queue)
        while queue:
            center = queue[0][2]
            if taken[center]:
                heapq.heappop(queue)
            elif n_chosen_when_grown[center] == len(chosen):
                taken[_members(tree, no_wider, center)] = True
                chosen.append(center)
                n_regrown = 1
            else:
                turns = [heapq.heappop(queue) for _ in range(min(n_regrown, len(queue)))]
                stale = np.sort([center for *_, center in turns if not taken[center]])
                for_circles(tree, no_wider, stale, self.weigh)
                n_chosen_when_grown[stale] = len(chosen)
                for turn in _turns(stale, best, floor):
                    heapq.heappush(queue, turn)
                n_regrown = min(4 * n_regrown, _MOST_REGROWN)
        centers = np.array(chosen, np.int64)
        return centers, Strongest(*(figures[centers] for figures in best))


def _turns(centers: Ints, best: Strongest, floor: float) -> list[tuple[float, float, int]]:
    """Of circles that are equally strong, as those with the same places are, the tightest leads."""
    centers = centers[best.ratios[centers] * SLACK > floor]
    fraction, exponent = np.frexp(-best.ratios[centers])
    rounded = np.ldexp(fraction.round(10), exponent)  # Sums differ in their last digits.
    return list(zip(rounded.tolist(), best.chords[centers].tolist(), centers.tolist(), strict=True))


def _members(tree: BallTree, family: Family, center: int) -> Ints:
    radius_sq = (family.chords[[center]] + TOGETHER / 2) ** 2
    middle = tree.points.take([center], axis=1)
    return pairs_within(tree, middle, family.groups[[center]], radius_sq)[1]


@kernel
def _weigh(
    circles: Circles, question: Question, cases: Floats, taken: Bools, best: Strongest
) -> None:
    """Write each centre's strongest circle that holds no taken place."""
    for circle in range(circles.centers.size):
        center, totals = circles.centers[circle], totals_of(question, circles.groups[circle])
        inside, to_beat, best.ratios[center] = 0.0, 0.0, 0.0
        for step in steps_of(circles, circle):
            place, population = circles.places[step], circles.populations[step]
            if taken[place]:
                break
            inside += cases[place]
            if population > 0 and may_reach(to_beat, inside, population, totals):
                ratio = log_ratio(inside, population, totals)
                if ratio * SLACK > to_beat:
                    to_beat, best.ratios[center] = ratio, ratio
                    best.chords[center], best.cases[center] = circles.chords[step], inside
                    best.populations[center] = population
