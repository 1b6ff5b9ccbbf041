"""The K-Means estimator, with its medians, fixed sites and capacities."""

from typing import Any

import numpy as np

from ..core.globe.balltree import BallTree
from ..core.kmeans import kmeans
from ..core.kmeans.lloyd import Runs
from ..core.runtime.arrays import Ints, Points
from ..core.siting.medians import fit_medians
from ..core.siting.solver import Deadline
from ..errors import GeoclusterError, first_offenders
from ..frame.places import locate
from ..frame.results import Columns
from ..parameters import KMeansParameters
from .rows import Rows
from .sites import SitedClusterer, Sites


class KMeans(KMeansParameters, SitedClusterer):
    """K-Means on the sphere, and its relatives for placing facilities.

    Attributes
    ----------
    labels_, probabilities_
        For each row. Label -2 is a row with no location.
    n_clusters_
        The number of centres that serve some row.
    cluster_centers_
        The longitude and latitude of each centre, in the order of the labels.
    inertia_
        The weighted sum of squared great-circle metres from rows to their centres.
    n_iter_
        The number of steps taken on all the rows.
    optimal_, bound_
        With `capacity`: whether no assignment to these centres costs less, and the least that
        one could cost, in weighted metres (squared for `center="mean"`).
    """

    _excess = 0.0

    def _fit(self, rows: Rows, notes: list[str]) -> Columns:
        tree, deadline = rows.distinct.tree, Deadline(self.time_limit)
        self._names_sites = self.fixed is not None or self.center == "medoid"
        fixed = Sites.read(self.fixed, "fixed", rows, self)
        counts = self._center_counts(rows, fixed)
        if tree.size == 0:
            self.inertia_, self.n_iter_ = 0.0, 0
            return self._serve(fixed, tree)
        rows.keep_apart(self.capacity is not None)
        if self.capacity is not None:
            self._check_capacity(rows, counts)
        blank = kmeans.blank_runs(counts, fixed.points, fixed.groups)
        runs, n_steps = self._place_centers(tree, blank, deadline)
        labels = None if self.capacity is None else self._allocate(rows, runs, deadline)

        free = runs.centers[:, runs.movable], runs.owners[runs.movable]
        opened = Sites.on_rows(rows, *free) if self.center == "medoid" else Sites.at(*free)
        sites = fixed.joined(opened)
        sites = sites.take(np.argsort(runs.movable, kind="stable").argsort())
        columns = self._serve(sites, rows.locations.tree, labels)
        metres = columns["distance_m"]
        self.inertia_ = float(np.einsum("i,i,i", rows.locations.tree.weights, metres, metres))
        self.n_iter_ = int(n_steps.max())
        if deadline.was_hit:
            excess = f"it costs {self._excess:.1%} more than the bound for its centres"
            notes.append(deadline.note(excess if 0 < self._excess < np.inf else ""))
        return columns

    def _place_centers(self, tree: BallTree, runs: Runs, deadline: Deadline) -> tuple[Runs, Ints]:
        if seeded := not isinstance(self.init, str):
            runs.centers[:, runs.movable] = self._given_starts(int(runs.movable.sum()))
        if self.center == "mean":
            return kmeans.fit_means(tree, runs, self._search(), seeded=seeded)
        return fit_medians(tree, runs, self._search(), self.center, deadline, seeded=seeded)

    def _search(self) -> kmeans.Search:
        n_init = self.n_init
        if n_init == "auto":  # The fewer the centres, the more that one unlucky seed costs.
            n_init = 3 if self.by is not None else int(np.clip(400 // self.n_clusters, 2, 8))
        at_random = isinstance(self.init, str) and self.init == "random"
        return kmeans.Search(int(n_init), not at_random, self.tol, self.max_iter, self.random_state)

    def _center_counts(self, rows: Rows, fixed: Sites) -> Ints:
        n_fixed = np.bincount(fixed.groups, minlength=rows.n_groups)
        self._check_fixed(int(n_fixed.max()), self.n_clusters)
        return np.maximum(rows.cluster_counts(self.n_clusters), n_fixed)

    def _given_starts(self, count: int) -> Points:
        starts = locate(self.init)
        if self.by is not None:
            raise GeoclusterError(
                'Starting centres cannot be given with by=. Use init="k-means++".'
            )
        if starts.located.sum() != count:
            raise GeoclusterError(
                f"init must hold {count} starting centres, not {starts.located.sum()}. "
                "Make it agree with n_clusters, less any fixed sites."
            )
        return starts.points(starts.located)

    def _check_capacity(self, rows: Rows, counts: Ints) -> None:
        capacity = float(self.capacity or 0)
        if rows.weights is not None and (heavy := rows.weights > capacity).any():
            index = np.asarray(rows.index, object)[rows.shaping]
            raise GeoclusterError(
                f"No row is split, but {heavy.sum():,} alone weigh more than "
                f"capacity={capacity:,.10g} ({first_offenders(rows.weights, heavy, index)}). "
                "Raise it, or divide those rows."
            )
        totals = rows.distinct.tree.group_weights
        if (over := totals > counts * capacity * (1 + 1e-12)).any():
            total, count = totals[over][0], counts[over][0]
            where = "" if self.by is None else " in one group"
            raise GeoclusterError(
                f"The total of {total:,.10g}{where} is more than {count} centres of "
                f"capacity={capacity:,.10g} can serve. Raise n_clusters to "
                f"{np.ceil(total / capacity):.0f} or capacity to {np.ceil(total / count):,.10g}, "
                "at least."
            )

    def _allocate(self, rows: Rows, runs: Runs, deadline: Deadline) -> Ints:
        """Move the centres in place to suit their capacity, and label each row."""
        from ..core.siting.capacity import fit_capacity  # SciPy's optimisers are slow to import.

        tree, capacity = rows.locations.tree, float(self.capacity or 0)
        labels, bounds, cost, self.bound_ = np.empty(tree.size, np.int64), tree.bounds, 0.0, 0.0
        for group in runs.groups:
            own, sites = slice(*bounds[group : group + 2]), slice(*runs.starts[group : group + 2])
            demand = np.ascontiguousarray(tree.points[:, own]), tree.weights[own], capacity
            start = runs.centers[:, sites], runs.movable[sites]
            found = fit_capacity(*demand, *start, self.center, self.max_iter, deadline)
            if found is None:
                raise GeoclusterError(
                    f"Found no way to pack whole rows into {start[1].size} centres of "
                    f"capacity={capacity:,.10g}, although their total fits. "
                    "Raise capacity or n_clusters."
                )
            runs.centers[:, sites], labels[own] = found.centers, found.labels + sites.start
            cost, self.bound_ = cost + found.cost, self.bound_ + found.bound
        self._excess = cost / self.bound_ - 1 if self.bound_ else np.inf if cost else 0.0
        self.optimal_ = self._excess < 1e-6
        return labels

    def _record(self) -> dict[str, Any]:
        if self.capacity is None or not hasattr(self, "bound_"):
            return super()._record()
        return super()._record() | {"optimal": bool(self.optimal_), "bound": float(self.bound_)}
