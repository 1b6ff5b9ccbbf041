"""DBSCAN (Ester, Kriegel, Sander and Xu 1996), without ever listing neighbours."""

from typing import NamedTuple

import numpy as np

from ..distance.space import Space
from ..runtime.arrays import NOISE, Floats, Ints
from ..runtime.threads import stage
from ..runtime.tolerances import SLACK


class Memberships(NamedTuple):
    labels: Ints
    fullness: Floats
    """The weight around each location as a share of `min_samples`: exactly 1 for core points."""


class Chains(NamedTuple):
    """The core points of a space, and the chain that each belongs to."""

    space: Space
    cores: Space
    core_labels: Ints
    eps: float
    min_samples: float

    def label(self, queries: Space) -> Memberships:
        """Label new points, which themselves weigh nothing."""
        fullness = _fullness(self.space, queries, self.eps, self.min_samples)
        return Memberships(self.nearest_chain(queries, np.arange(fullness.size)), fullness)

    def nearest_chain(self, queries: Space, asking: Ints) -> Ints:
        """The label of the nearest core point in range of each of these queries."""
        return np.append(self.core_labels, NOISE)[self.cores.nearest(queries, asking, self.eps)[0]]


def find_chains(space: Space, eps: float, min_samples: float) -> tuple[Chains, Memberships]:
    """Connect the core points, and give each border point to its nearest."""
    fullness = _fullness(space, space, eps, min_samples)
    is_core = fullness == 1
    cores = space if is_core.all() else space.subset(is_core)
    stage("Connecting")
    chains = Chains(space, cores, cores.chains(eps), eps, min_samples)

    labels = np.full(is_core.size, NOISE)
    labels[is_core] = chains.core_labels
    accompanied = np.flatnonzero(~is_core & (fullness > space.tree.weights / min_samples))
    labels[accompanied] = chains.nearest_chain(space, accompanied)
    return chains, Memberships(labels, fullness)


def _fullness(space: Space, queries: Space, eps: float, min_samples: float) -> Floats:
    stage("Neighbours")
    enough = min_samples * SLACK
    weight = space.weight_within(queries, eps, enough)
    weight[weight >= enough] = min_samples
    return np.divide(weight, min_samples, out=weight)
