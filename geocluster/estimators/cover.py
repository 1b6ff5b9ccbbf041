"""The estimator behind `cover`."""

from typing import Any

import numpy as np

from ..core.globe.balltree import BallTree
from ..core.globe.locations import merge_locations
from ..core.globe.nearest import nearest
from ..core.globe.sphere import limit_sq, to_metres
from ..core.runtime.arrays import NOISE, Bools, Points
from ..core.siting.solver import Deadline
from ..frame.results import Columns
from ..parameters import CoverParameters
from ..units import metres
from .rows import Rows
from .sites import SitedClusterer, Sites


class Cover(CoverParameters, SitedClusterer):
    """The fewest sites within a radius of every row, or those that cover the most weight.

    Attributes
    ----------
    labels_, probabilities_
        For each row. Label -1 is a row that no site covers, and -2 a row with no location.
    n_clusters_
        The number of sites that serve some row.
    cluster_centers_
        The longitude and latitude of each site, in the order of the labels.
    optimal_
        Whether the answer is proven to be the best.
    bound_
        The fewest sites that could do or, with `n_clusters`, the most weight they could cover.
    """

    _advice_for_noise = "Try a larger radius, or other candidates."
    _names_sites = True

    def _fit(self, rows: Rows, notes: list[str]) -> Columns:
        tree, deadline = rows.locations.tree, Deadline(self.time_limit)
        radius_sq = limit_sq(metres(self.radius))
        self._reach_m = float(to_metres(radius_sq))
        fixed = Sites.read(self.fixed, "fixed", rows, self)
        if self.candidates is None:
            offered = Sites.at(tree.points, tree.groups)
        else:
            offered = Sites.read(self.candidates, "candidates", rows, self)
        opened, unreachable = self._open(tree, offered, fixed, radius_sq, deadline)
        if self.candidates is None:
            opened = Sites.on_rows(rows, opened.points, opened.groups)
        columns = self._serve(fixed.joined(opened), tree)
        if unreachable.any():
            notes.append(
                f"{unreachable[rows.locations.of_row].sum():,} rows have no candidate within "
                f"radius={self.radius!r}, and are noise. Add candidates, or raise the radius."
            )
        if deadline.was_hit and not self.optimal_:
            notes.append(deadline.note(self._shortfall(tree.weights[columns["id"] != NOISE].sum())))
        return columns

    def _open(
        self, tree: BallTree, offered: Sites, fixed: Sites, radius_sq: float, deadline: Deadline
    ) -> tuple[Sites, Bools]:
        """The offered sites to open, group by group, and the locations that none can reach."""
        from ..core.siting.cover import choose_sites  # SciPy's optimisers are slow to import.

        chosen, unreachable = [np.empty(0, np.int64)], np.zeros(tree.size, bool)
        self.optimal_, self.bound_, bounds = True, 0.0, tree.bounds
        for group in range(tree.roots.size):
            own = slice(*bounds[group : group + 2])
            points, weights = tree.points[:, own], tree.weights[own]
            existing = fixed.points[:, fixed.groups == group]
            first, last = np.searchsorted(offered.groups, [group, group + 1])
            candidates = merge_locations(offered.points[:, first:last])
            served = _reached(merge_locations(existing).tree, points, radius_sq)
            reachable = _reached(candidates.tree, points, radius_sq)
            unreachable[own], waiting = ~served & ~reachable, ~served & reachable
            demand = merge_locations(points[:, waiting], weights[waiting]).tree
            most = self._new_sites(existing.shape[1])
            choice = choose_sites(demand, candidates.tree, radius_sq, most, deadline)
            chosen.append(first + candidates.first_rows()[np.sort(choice.sites)])
            from_fixed = existing.shape[1] if most is None else weights[served].sum()
            self.optimal_ &= bool(choice.optimal)
            self.bound_ += float(choice.bound + from_fixed)
        return offered.take(np.concatenate(chosen)), unreachable

    def _shortfall(self, covered: float) -> str:
        if self.n_clusters is None:
            return (
                f"{self._sites.groups.size:,} sites, where at least {self.bound_:,.0f} are needed"
            )
        return f"{covered:,.10g} covered, of at most {self.bound_:,.10g}"

    def _new_sites(self, n_fixed: int) -> int | None:
        if self.n_clusters is None:
            return None
        self._check_fixed(n_fixed, self.n_clusters)
        return int(self.n_clusters) - n_fixed

    def _record(self) -> dict[str, Any]:
        return super()._record() | {"optimal": self.optimal_, "bound": self.bound_}


def _reached(sites: BallTree, points: Points, radius_sq: float) -> Bools:
    return nearest(sites, points, below_sq=np.nextafter(radius_sq, np.inf))[0] >= 0
