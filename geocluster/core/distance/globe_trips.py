"""Great circles from sites to rows, in metres."""

from functools import cached_property

import numpy as np

from ..globe.balltree import MAX_DEPTH, BallTree, build_tree, is_leaf, nearest_sq
from ..globe.ordering import morton_keys
from ..globe.sphere import arc_metres, point_at, squared_chord, to_chord_sq, to_metres
from ..runtime.arrays import Floats, Ints, Points, Records, kernel_ready
from ..runtime.jit import inlined, kernel, local_array
from ..runtime.threads import in_parallel
from ..runtime.tolerances import INSIDE
from .lists import Lists
from .trips import Pairs, Trips


class _End:
    """The rows, or the sites. Trips that share them share their tree."""

    def __init__(self, points: Points) -> None:
        self.points = kernel_ready(points)

    @cached_property
    def indexed(self) -> tuple[BallTree, Ints]:
        """A tree of the points, and the number that each of its points has here."""
        keys = morton_keys(self.points)
        order = np.argsort(keys, kind="stable")
        points, bounds = self.points.take(order, axis=1), np.array([0, order.size])
        return build_tree(points, np.ones(order.size), keys[order], bounds), order

    def take(self, chosen: Ints | None) -> "_End":
        return self if chosen is None else _End(self.points.take(chosen, axis=1))


class GlobeTrips(Trips):
    def __init__(self, rows: Points | _End, sites: Points | _End) -> None:
        self._rows, self._sites = (e if isinstance(e, _End) else _End(e) for e in (rows, sites))
        self.n_rows, self.n_sites = self._rows.points.shape[1], self._sites.points.shape[1]

    def take(self, rows: Ints | None = None, sites: Ints | None = None) -> "GlobeTrips":
        return GlobeTrips(self._rows.take(rows), self._sites.take(sites))

    def matrix(self) -> Floats:
        metres, height = np.empty((self.n_rows, self.n_sites)), 1 + 100_000 // (self.n_sites + 1)
        ends = self._rows.points, self._sites.points
        in_parallel(_fill_matrix, self.n_rows, *ends, metres, chunk=height)
        return metres

    def cheapest(self, count: int) -> tuple[Ints, Floats]:
        sites, chord_sq = np.full((self.n_rows, count), -1), np.full((self.n_rows, count), np.inf)
        arguments = *self._sites.indexed, self._rows.points, sites, chord_sq
        in_parallel(_rank_sites, self.n_rows, *arguments, chunk=4096)
        return sites, to_metres(chord_sq)

    def within(self, limit: float) -> Pairs:
        return Pairs(*self.nearer(np.full(self.n_rows, limit + INSIDE)).transposed(self.n_rows))

    def nearer(self, limits: Floats) -> Lists:
        tree, order = self._rows.indexed
        # Turning metres into chords and back may lose the last digits.
        limits_sq = to_chord_sq(limits[order].clip(0) * (1 + 1e-14))
        widest_sq, counts = np.empty(tree.nodes.size), np.empty(self.n_sites, np.int64)
        _find_widest(tree.nodes, limits_sq, widest_sq)

        def search(starts: Ints) -> Lists:
            found = Lists(starts, np.empty(starts[-1], np.int64), np.empty(starts[-1]))
            arguments = tree, order, limits_sq, widest_sq, self._sites.points, counts, found
            in_parallel(
                _list_rows, self.n_sites, *arguments, chunk=1 + (1 << 20) // (tree.size + 1)
            )
            return found

        search(np.zeros(1, np.int64))
        return search(np.append(0, counts.cumsum()))


@kernel
def _fill_matrix(rows: Points, sites: Points, metres: Floats, start: int, stop: int) -> None:
    for row in range(start, stop):
        for site in range(sites.shape[1]):
            chord_sq = squared_chord(point_at(rows, row), point_at(sites, site))
            metres[row, site] = arc_metres(chord_sq)


@kernel
def _rank_sites(
    tree: BallTree, order: Ints, rows: Points, sites: Ints, chord_sq: Floats, start: int, stop: int
) -> None:
    """Walk down the sites' tree, nearer child first, keeping each row's best few in order."""
    stack, nodes, last = local_array(MAX_DEPTH, np.int64), tree.nodes, sites.shape[1] - 1
    for row in range(start, stop):
        point, stack[0], depth = point_at(rows, row), 0, 1
        while depth:
            depth -= 1
            n = stack[depth]
            if nearest_sq(nodes[n], point) > chord_sq[row, last]:
                continue
            if is_leaf(nodes[n]):
                for i in range(nodes[n].start, nodes[n].stop):
                    own_sq = squared_chord(point, point_at(tree.points, i))
                    if own_sq <= chord_sq[row, last]:
                        _insert(sites, chord_sq, row, order[i], own_sq)
                continue
            near, far = n + 1, nodes[n + 1].skip
            if nearest_sq(nodes[far], point) < nearest_sq(nodes[near], point):
                near, far = far, near
            stack[depth], stack[depth + 1], depth = far, near, depth + 2


@inlined
def _insert(sites: Ints, chord_sq: Floats, row: int, site: int, own_sq: float) -> None:
    """Put a site in its place in the row's ranking, from which the last then drops."""
    for slot in range(sites.shape[1]):
        held, held_sq = sites[row, slot], chord_sq[row, slot]
        if own_sq < held_sq or (own_sq == held_sq and site < held):
            sites[row, slot], chord_sq[row, slot], site, own_sq = site, own_sq, held, held_sq


@kernel
def _find_widest(nodes: Records, limits_sq: Floats, widest_sq: Floats) -> None:
    """The greatest limit of any row in each node."""
    for n in range(nodes.size - 1, -1, -1):
        if is_leaf(nodes[n]):
            widest_sq[n] = 0.0
            for i in range(nodes[n].start, nodes[n].stop):
                widest_sq[n] = max(widest_sq[n], limits_sq[i])
        else:
            widest_sq[n] = max(widest_sq[n + 1], widest_sq[nodes[n + 1].skip])


@kernel
def _list_rows(
    tree: BallTree,
    order: Ints,
    limits_sq: Floats,
    widest_sq: Floats,
    sites: Points,
    counts: Ints,
    found: Lists,
    start: int,
    stop: int,
) -> None:
    """Count the rows that each site is near enough for and, if there is room, list them."""
    for site in range(start, stop):
        point, n, count = point_at(sites, site), 0, 0
        while n < tree.nodes.size:
            node = tree.nodes[n]
            if nearest_sq(node, point) > widest_sq[n]:
                n = node.skip
                continue
            n += 1
            if not is_leaf(node):
                continue
            for i in range(np.uint64(node.start), np.uint64(node.stop)):
                chord_sq = squared_chord(point, point_at(tree.points, i))
                is_near = chord_sq <= limits_sq[i]
                if found.items.size and is_near:
                    entry = found.starts[site] + count
                    found.items[entry], found.values[entry] = order[i], arc_metres(chord_sq)
                count += is_near
        counts[site] = count
