"""Choosing flat clusters from the condensed tree, and grading their members."""

from typing import NamedTuple

import numpy as np

from .arrays import NOISE, Bools, Floats, Ints, Records
from .hierarchy import CondensedTree
from .jit import kernel
from .threads import in_parallel
from .within import SLACK

STRAY_GAP = 3.0
"""A lone cluster ends where the next member is this many times farther out than the last."""

_VERDICT = np.dtype(
    [(name, np.float64) for name in ("weight", "stability", "below", "densest_m", "reach_m")]
    + [("n_children", np.int64), ("label", np.int64)]
)


class Rules(NamedTuple):
    leaves_only: bool
    epsilon_m: float
    max_size: float
    allow_single: bool


class Selection(NamedTuple):
    condensed: CondensedTree
    verdicts: Records
    """For each cluster: `label`, the selected cluster that holds it or -1; `weight`; `stability`;
    `densest_m`, the lowest level below it; and `reach_m`, the level that members stay under."""

    def grade(self, cluster_of: Ints, level_m: Floats) -> tuple[Ints, Floats, Floats]:
        """The label, probability and GLOSH score of points that leave clusters at these levels."""
        size = cluster_of.size
        results = np.empty(size, np.int64), np.empty(size), np.empty(size)
        clusters = self.condensed.clusters
        in_parallel(_grade, size, clusters, self.verdicts, cluster_of, level_m, *results)
        return results


def select(condensed: CondensedTree, weights: Floats, rules: Rules) -> Selection:
    clusters = condensed.clusters
    verdicts = np.zeros(clusters.size, _VERDICT)
    _measure(clusters, condensed.cluster_of, condensed.exit_m, weights, verdicts)
    _choose(clusters, verdicts, np.zeros(clusters.size, np.bool_), *rules)
    selected = verdicts["label"] == np.arange(clusters.size)
    lone, too_large = clusters["parent"] < 0, verdicts["weight"] * SLACK > rules.max_size
    if (trimmed := selected & (lone | too_large)).any():
        labels = np.append(verdicts["label"], NOISE)[condensed.cluster_of]
        members = np.flatnonzero(np.append(trimmed, False)[labels])
        level_m = np.maximum(condensed.exit_m[members], clusters["death_m"][labels[members]])
        order = np.lexsort((level_m, labels[members]))
        members, level_m = members[order], level_m[order]
        starts = np.searchsorted(labels[members], np.arange(clusters.size + 1))
        _trim(
            clusters, verdicts, starts, level_m, weights[members], rules.epsilon_m, rules.max_size
        )
    return Selection(condensed, verdicts)


@kernel
def _measure(
    clusters: Records, cluster_of: Ints, exit_m: Floats, weights: Floats, verdicts: Records
) -> None:
    """Stability is weight times the span of lambda, 1 / metres, spent in the cluster."""
    for i in range(cluster_of.size):
        if cluster_of[i] >= 0:
            verdicts[cluster_of[i]].weight += weights[i]
            verdicts[cluster_of[i]].stability += weights[i] / exit_m[i]
    for c in range(clusters.size):
        verdicts[c].densest_m, verdicts[c].reach_m = clusters[c].death_m, clusters[c].birth_m
    for c in range(clusters.size - 1, -1, -1):
        own = verdicts[c]
        own.stability -= own.weight / clusters[c].birth_m
        if clusters[c].parent >= 0:
            parent = verdicts[clusters[c].parent]
            parent.weight += own.weight
            parent.stability += own.weight / clusters[c].birth_m
            parent.densest_m = min(parent.densest_m, own.densest_m)
            parent.n_children += 1


@kernel
def _choose(
    clusters: Records,
    verdicts: Records,
    eligible: Bools,
    leaves_only: bool,
    epsilon_m: float,
    max_size: float,
    allow_single: bool,
) -> None:
    """Select the highest cluster of each branch that is better than its descendants."""
    for c in range(clusters.size - 1, -1, -1):
        own, parent = verdicts[c], clusters[c].parent
        fits = own.weight * SLACK <= max_size
        more_stable = fits and not leaves_only and own.stability >= own.below * SLACK
        splits_too_fine = fits and clusters[c].death_m < epsilon_m
        wanted = own.n_children == 0 or more_stable
        if parent >= 0:
            verdicts[parent].below += own.stability if wanted else own.below
        eligible[c] = (wanted or splits_too_fine) and (parent >= 0 or allow_single)
    for c in range(clusters.size):
        parent = clusters[c].parent
        inherited = verdicts[parent].label if parent >= 0 else NOISE
        verdicts[c].label = c if inherited == NOISE and eligible[c] else inherited


@kernel
def _trim(
    clusters: Records,
    verdicts: Records,
    starts: Ints,
    level_m: Floats,
    weights: Floats,
    epsilon_m: float,
    max_size: float,
) -> None:
    """Lower the reach of clusters that are too large, and of roots, which have no natural end."""
    for c in range(clusters.size):
        own, weight, last = verdicts[c], 0.0, starts[c + 1] - 1
        for i in range(starts[c], last + 1):
            weight += weights[i]
            if weight * SLACK > max_size:
                own.reach_m = level_m[i]
                break
            if clusters[c].parent < 0 and weight > own.weight / 2:
                reach_m = max(STRAY_GAP * level_m[i], epsilon_m / SLACK)
                if i == last or level_m[i + 1] >= reach_m:
                    own.reach_m = reach_m
                    break


@kernel
def _grade(
    clusters: Records,
    verdicts: Records,
    cluster_of: Ints,
    level_m: Floats,
    labels: Ints,
    probabilities: Floats,
    outlier_scores: Floats,
    start: int,
    stop: int,
) -> None:
    for i in range(start, stop):
        labels[i], probabilities[i], outlier_scores[i] = NOISE, 0.0, 0.0
        if cluster_of[i] < 0:
            continue
        own = verdicts[cluster_of[i]]
        outlier_scores[i] = max(1 - own.densest_m / level_m[i], 0.0)
        if own.label != NOISE:
            highest_m = clusters[own.label].death_m
            if max(level_m[i], highest_m) < verdicts[own.label].reach_m:
                labels[i], probabilities[i] = own.label, min(highest_m / level_m[i], 1.0)
