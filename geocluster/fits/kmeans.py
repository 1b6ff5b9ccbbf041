"""K-Means, and its relatives for placing facilities."""

from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal

import numpy as np

from ..core.globe.balltree import BallTree
from ..core.kmeans import kmeans
from ..core.kmeans.lloyd import Runs
from ..core.runtime.arrays import Ints, Points
from ..core.siting.medians import fit_medians
from ..core.siting.solver import Deadline
from ..errors import GeoclusterError, first_offenders
from ..frame.places import locate
from ..frame.rows import Rows
from . import options as kinds
from .blocks import Indexed
from .model import Found, cluster_counts
from .options import option
from .parameters import SEED, GradedParameters
from .serving import FIXED, SERVED, SITE_NAME, SiteModel
from .sites import Sites, check_fixed_count, check_site_name


@dataclass(repr=False, eq=False)
class KMeansParameters(GradedParameters):
    """Place a given number of centres, and give each row to one.

    The `n_clusters` centres are means on the sphere or, with `center`, medians or medoids. They
    may have a `capacity`, and some may be `fixed`.
    """

    algorithm, title = "kmeans", "K-Means"
    columns = SERVED

    n_clusters: int = field(
        default=8, metadata=option(kinds.count(), "The number of centres, fixed ones included.")
    )
    _: KW_ONLY
    center: Literal["mean", "median", "medoid"] = field(
        default="mean",
        metadata=option(
            kinds.choice("mean", "median", "medoid"),
            '"mean" minimises squared distance, "median" distance, and "medoid" distance with '
            "centres on input locations.",
        ),
    )
    init: Any = field(
        default="k-means++",
        metadata=option(
            kinds.places("k-means++", "random"), '"k-means++", "random", or the starting centres.'
        ),
    )
    n_init: int | Literal["auto"] = field(
        default="auto",
        metadata=option(
            kinds.count(1, "auto"),
            'How many starts to compare. "auto" tries more when they are cheap.',
        ),
    )
    max_iter: int = field(default=300, metadata=option(kinds.count(), "The most steps to take."))
    tol: float = field(
        default=1e-6,
        metadata=option(
            kinds.number("0 or more", lambda value: value >= 0),
            "Stop when the centres' squared shifts add up to less than this share of the variance.",
        ),
    )
    random_state: int | None = field(default=0, metadata=SEED)
    capacity: float | None = field(
        default=None,
        metadata=option(
            kinds.size(),
            "The most that one centre serves, in rows or in units of weight. No row is split.",
        ),
    )
    fixed: Any = field(default=None, metadata=FIXED)
    site_name: str | None = field(default=None, metadata=SITE_NAME)
    time_limit: float = field(
        default=30,
        metadata=option(
            kinds.SECONDS,
            "The seconds to spend on medoids or capacity before returning the best answer so far.",
        ),
    )

    def solve(self, indexed: Indexed) -> Found:
        rows, block, deadline = indexed.rows, indexed.distinct, Deadline(self.time_limit)
        check_site_name(self.site_name, self.fixed, rows.data if self.center == "medoid" else None)
        fixed = Sites.read(self.fixed, "fixed", rows, self.reading, self.site_name)
        n_fixed = np.bincount(fixed.groups, minlength=rows.n_groups)
        check_fixed_count(int(n_fixed.max()), self.n_clusters)
        counts, small = cluster_counts(rows, block.tree, self.n_clusters)
        outcome: dict[str, Any] = {}
        sites, labels, n_steps = fixed, None, np.zeros(1, np.int64)
        if block.tree.size:
            counts = np.maximum(counts, n_fixed)
            if self.capacity is not None:
                self._check_capacity(rows, block.tree, counts)
            blank = kmeans.blank_runs(counts, fixed.points, fixed.groups)
            runs, n_steps = self._place_centers(block.tree, blank, deadline)
            if self.capacity is not None:
                labels, outcome = self._allocate(indexed.apart.tree, runs, deadline)
            free = runs.centers[:, runs.movable], runs.owners[runs.movable]
            opened = Sites.at(*free)
            if self.center == "medoid":
                opened = Sites.on_locations(rows, block, *free, self.site_name)
            sites = fixed.joined(opened).take(np.argsort(runs.movable, kind="stable").argsort())
        if self.capacity is not None:
            block = indexed.apart
            sites = sites._replace(capacities=np.full(sites.size, float(self.capacity)))
        from_tables = self.fixed is not None or self.center == "medoid"
        outcome["n_iter"] = int(n_steps.max())
        model = SiteModel(sites, rows.n_groups, from_tables=from_tables, outcome=outcome)
        notes = (deadline.note(),) if deadline.was_hit else ()
        return Found(model, block, model.label(block.own, labels), notes, small)

    @property
    def optimises(self) -> str:
        return "squared_error_m2" if self.center == "mean" else "cost"

    @property
    def search(self) -> kmeans.Search:
        n_init = self.n_init
        if n_init == "auto":  # The fewer the centres, the more that one unlucky seed costs.
            n_init = 3 if self.by is not None else int(np.clip(400 // self.n_clusters, 2, 8))
        at_random = isinstance(self.init, str) and self.init == "random"
        return kmeans.Search(n_init, not at_random, self.tol, self.max_iter, self.random_state)

    def given_starts(self, count: int) -> Points:
        """The starting centres that `init` gives."""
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

    def _place_centers(self, tree: BallTree, runs: Runs, deadline: Deadline) -> tuple[Runs, Ints]:
        if seeded := not isinstance(self.init, str):
            runs.centers[:, runs.movable] = self.given_starts(int(runs.movable.sum()))
        if self.center == "mean":
            return kmeans.fit_means(tree, runs, self.search, seeded=seeded)
        return fit_medians(tree, runs, self.search, self.center, deadline, seeded=seeded)

    def _check_capacity(self, rows: Rows, tree: BallTree, counts: Ints) -> None:
        capacity = float(self.capacity or 0)
        if rows.weights is not None and (heavy := rows.shaping & (rows.weights > capacity)).any():
            raise GeoclusterError(
                f"No row is split, but {heavy.sum():,} alone weigh more than "
                f"capacity={capacity:,.10g} ({first_offenders(rows.weights, heavy, rows.index)}). "
                "Raise it, or divide those rows."
            )
        totals = tree.group_weights
        if (over := totals > counts * capacity * (1 + 1e-12)).any():
            total, count = totals[over][0], counts[over][0]
            where = "" if self.by is None else " in one group"
            raise GeoclusterError(
                f"The total of {total:,.10g}{where} is more than {count} centres of "
                f"capacity={capacity:,.10g} can serve. Raise n_clusters to "
                f"{np.ceil(total / capacity):.0f} or capacity to {np.ceil(total / count):,.10g}, "
                "at least."
            )

    def _allocate(
        self, tree: BallTree, runs: Runs, deadline: Deadline
    ) -> tuple[Ints, dict[str, Any]]:
        """Move the centres in place to suit their capacity, and label each row."""
        from ..core.siting.capacity import fit_capacity  # SciPy's optimisers are slow to import.

        capacity = float(self.capacity or 0)
        labels, bounds, cost, bound = np.empty(tree.size, np.int64), tree.bounds, 0.0, 0.0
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
            cost, bound = cost + found.cost, bound + found.bound
        gap = 1 - bound / cost if cost else 0.0
        return labels, {
            "optimal": False,
            "bound": float(bound),
            "gap": gap,
            "bound_of": "assignment",
        }
