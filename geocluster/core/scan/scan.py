"""Kulldorff's (1997) scan: the circles that are stronger than the strongest of random worlds."""

from typing import NamedTuple

import numpy as np

from ..globe.balltree import BallTree
from ..globe.sphere import to_metres
from ..runtime.arrays import Floats, Ints
from ..runtime.threads import stage
from ..runtime.tolerances import SLACK
from .chance import Chance
from .circles import for_circles
from .family import Family
from .likelihood import Question
from .selection import Contest

MOST_CASES = 2**31 - 1

_ROUNDING = 1e-9
"""A ratio this small is a circle with just the expected cases."""


class Findings(NamedTuple):
    """The circles beyond chance, strongest first."""

    centers: Ints
    radii_m: Floats
    cases: Floats
    expected: Floats
    relative_risks: Floats
    log_ratios: Floats
    p_values: Floats

    @classmethod
    def none(cls) -> "Findings":
        return cls(np.empty(0, np.int64), *np.empty((6, 0)))


class Test(NamedTuple):
    alpha: float
    n_worlds: int
    seed: int

    @property
    def n_ranks(self) -> int:
        """How many of the top ranks, among the worlds and the real one, have p at most alpha."""
        return int(self.alpha * (self.n_worlds + 1) / SLACK)


def scan(tree: BallTree, family: Family, question: Question, cases: Floats, test: Test) -> Findings:
    """The tree's weights are the populations. A p-value is against circles of all the groups."""
    chance = Chance(tree, family, question, test.n_worlds, min(test.n_ranks, test.n_worlds))
    contest = Contest(tree, family, question, cases)
    for batch, _ in enumerate(chance.batches(test.seed)):
        users = [chance.weigh] if batch else [chance.weigh, contest.weigh]
        for_circles(tree, family, np.arange(tree.size), *users)
    stage("Choosing circles")
    by_chance = np.sort(chance.highest)
    centers, best = contest.winners(max(np.append(0, by_chance)[-test.n_ranks], _ROUNDING))

    groups = family.groups[centers]
    all_cases = question.cases[groups]
    expected = best.populations * (all_cases / question.population[groups])
    with np.errstate(divide="ignore"):  # A circle may hold every case.
        risks = (best.cases / expected) / ((all_cases - best.cases) / (all_cases - expected))
    n_as_strong = test.n_worlds - np.searchsorted(by_chance, best.ratios * SLACK)
    p_values = (1 + n_as_strong) / (1 + test.n_worlds)
    radii_m = to_metres(best.chords**2)
    return Findings(centers, radii_m, best.cases, expected, risks, best.ratios, p_values)
