"""Distances along the roads between a tree's locations, with one-way rules ignored."""

from functools import cached_property

import numpy as np

from ..distance.space import MERGE, Density, Hosts
from ..globe.balltree import BallTree
from ..globe.piles import neighbour_rank
from ..runtime.arrays import Bools, Floats, Ints, Records, compacted, first_positions
from ..runtime.sorting import sort_order
from ..runtime.threads import stage
from ..runtime.tolerances import SLACK
from .network import Network
from .places import Places
from .twins import final_leaders, same_place


class RoadSpace:
    """A `Space`, whose methods are described there.

    Locations within a centimetre are one place, and the searches run on places.
    """

    def __init__(self, network: Network, tree: BallTree, leaders: Ints, spots: Records) -> None:
        """Each location has the number and the spot of the first at its place."""
        self.network, self.tree, self._spots = network, tree, spots
        used, self._place_of = compacted(leaders)
        self._firsts = first_positions(self._place_of, used.size)

    @classmethod
    def snapped(cls, network: Network, tree: BallTree) -> "RoadSpace":
        leaders = final_leaders(tree)
        return cls(network, tree, leaders, network.snap(tree.points).take(leaders))

    @cached_property
    def places(self) -> Places:
        firsts, weights = self._firsts, np.bincount(self._place_of, self.tree.weights)
        spots = self._spots if firsts.size == self.tree.size else self._spots.take(firsts)
        groups, n_groups = self.tree.groups[firsts], self.tree.roots.size
        return Places(self.network, spots, weights.astype(np.float64), groups, n_groups)

    @property
    def stranded(self) -> Ints:
        return np.flatnonzero(self._spots["edge"] < 0)

    def at(self, tree: BallTree) -> "RoadSpace":
        return RoadSpace.snapped(self.network, tree)

    def subset(self, keep: Bools, weights: Floats | None = None) -> "RoadSpace":
        tree = self.tree.subset(keep, weights)
        return RoadSpace(self.network, tree, self._place_of[keep], self._spots[keep])

    def measure_density(self, min_samples: Floats) -> Density:
        places, place_of, per_unit = self.places, self._place_of, self.network.ticks_per_unit
        stage("Core distances")
        cores = places.fill(places, places.everyone, min_samples[places.groups] * SLACK)["radius"]
        is_pile, cores = cores == 0, cores.copy()
        if is_pile.any():
            cores[is_pile] = _pile_cores(places, is_pile, min_samples)
        stage("Spanning tree")
        merges = self._among_locations(places.spanning_forest(cores), cores)
        merges["distance"] /= per_unit
        piles = np.flatnonzero(is_pile[place_of])
        leaders, tree = self._firsts[place_of[piles]], self.tree
        return Density(
            tree.weights, tree.bounds, cores[place_of] / per_unit, merges, piles, leaders
        )

    def hang(self, queries: "RoadSpace", min_samples: Floats) -> Hosts:
        asking, twins = queries.places, queries.twins_in(self)
        nearest = self.places.nearest(asking, twins)
        cores = self.places.fill(asking, twins, min_samples[asking.groups] * SLACK)["radius"]
        reach = np.maximum(nearest["radius"], cores) / self.network.ticks_per_unit
        hosts = np.append(self._firsts, -1)[nearest["last"]]
        place_of = queries._place_of
        return Hosts(hosts[place_of], reach[place_of], twins[place_of] >= 0)

    def weight_within(self, queries: "RoadSpace", limit: float, enough: float) -> Floats:
        twins, ticks = queries.twins_in(self), self.network.ticks_within(limit)
        balls = self.places.fill(queries.places, twins, np.full(twins.size, enough), ticks)
        return balls["weight"][queries._place_of]

    def nearest(self, queries: "RoadSpace", asking: Ints, limit: float) -> tuple[Ints, Floats]:
        wanted, slots = compacted(queries._place_of[asking])
        twins, ticks = queries.twins_in(self, wanted), self.network.ticks_within(limit)
        balls = self.places.nearest(queries.places.take(wanted), twins, ticks)[slots]
        found = np.append(self._firsts, -1)[balls["last"]]
        return found, balls["radius"] / self.network.ticks_per_unit

    def chains(self, limit: float) -> Ints:
        return self.places.chains(self.network.ticks_within(limit))[self._place_of]

    def twins_in(self, other: "RoadSpace", wanted: Ints | None = None) -> Ints:
        """For each of our places, or those that are wanted, the other's that it is at, or -1."""
        wanted = self.places.everyone if wanted is None else wanted
        if other is self:
            return wanted
        points = self.tree.points.take(self._firsts[wanted], axis=1)
        found = same_place(other.tree, points, self.places.groups[wanted])
        on_roads = np.where(other._spots["edge"] < 0, -1, other._place_of)
        return np.append(on_roads, -1)[found]

    def _among_locations(self, merges: Records, cores: Floats) -> Records:
        """Turn merges of places into merges of locations. A place's own join at its core."""
        if self._firsts.size == self.tree.size:
            return merges
        merges["a"], merges["b"] = self._firsts[merges["a"]], self._firsts[merges["b"]]
        leaders, own_cores = self._firsts[self._place_of], cores[self._place_of]
        followers = np.flatnonzero((leaders != np.arange(leaders.size)) & np.isfinite(own_cores))
        inner = np.empty(followers.size, MERGE)
        inner["a"], inner["b"] = leaders[followers], followers
        inner["distance"] = own_cores[followers]
        merges = np.concatenate([merges, inner])
        return merges[
            sort_order(merges["distance"].astype(np.int64), self.tree.groups[merges["a"]])[0]
        ]


def _pile_cores(places: Places, is_pile: Bools, min_samples: Floats) -> Floats:
    """The reach to a number of places from each pile or, if less, from its nearest neighbours."""
    joined, ones = places.spots["edge"] >= 0, np.ones(is_pile.size)
    groups = places.groups
    total = np.bincount(groups, np.where(joined, places.weights, 0))[groups]
    count = np.bincount(groups, joined)[groups].astype(np.float64)
    rank = neighbour_rank(min_samples[groups], np.where(joined, total, 1.0), count)
    rank = np.minimum(rank, places.island_totals(places, ones))

    def count_to(asking: Ints, needs: Floats) -> Records:
        return places.fill(places.take(asking), asking, needs, weights=ones)

    # A pile is the first place in its own ball. Its nearest neighbours follow, while they tie.
    piles = np.flatnonzero(is_pile)
    owners, around, tied = [piles], [piles], piles
    balls = count_to(piles, np.full(piles.size, 2.0))
    nearest = balls["radius"]
    while (goes_on := (balls["radius"] == nearest) & (balls["last"] >= 0)).any():
        tied, nearest = tied[goes_on], nearest[goes_on]
        owners.append(tied)
        around.append(balls["last"][goes_on])
        balls = count_to(tied, np.full(tied.size, len(owners) + 1.0))

    measured, slots = compacted(np.concatenate(around))
    cores = np.full(is_pile.size, np.inf)
    np.minimum.at(
        cores, np.concatenate(owners), count_to(measured, rank[measured])["radius"][slots]
    )
    return np.maximum(cores[piles], 1)
