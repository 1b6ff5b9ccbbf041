"""The fewest sites within a radius of every row, or those that cover the most weight."""

from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np

from ..core.globe.balltree import BallTree
from ..core.globe.locations import merge_locations
from ..core.globe.nearest import nearest
from ..core.globe.sphere import limit_sq
from ..core.runtime.arrays import NOISE, Bools, Points
from ..core.siting.solver import Deadline
from ..errors import GeoclusterError
from ..frame.rows import Reading
from ..frame.travel import Travel
from ..units import Distance
from . import options as kinds
from .blocks import Indexed
from .model import Found
from .options import option
from .parameters import Parameters
from .serving import CANDIDATES, FIXED, SERVED, SITE_NAME, TIME_LIMIT, TRIPS, SiteModel
from .sites import Sites, check_fixed_count, check_site_name


@dataclass(repr=False, eq=False)
class CoverParameters(Parameters):
    """Choose the fewest sites that bring every row within a radius.

    With `share`, they need only reach that share of the weight. With `n_clusters`, that many sites
    reach the most weight. Sites come from `candidates`, and those that are `fixed` stay open.
    """

    algorithm, title = "cover", "Cover"
    columns = SERVED
    advice_for_noise = None

    radius: Distance | None = field(
        default=None,
        metadata=option(
            kinds.distance(), 'How far a site serves: metres, or text such as "150 km".'
        ),
    )
    _: KW_ONLY
    candidates: Any = field(default=None, metadata=CANDIDATES)
    fixed: Any = field(default=None, metadata=FIXED)
    n_clusters: int | None = field(
        default=None,
        metadata=option(
            kinds.count(),
            "Open at most this many sites, fixed ones included, and cover the most weight.",
        ),
    )
    share: float | None = field(
        default=None,
        metadata=option(kinds.SHARE, "Open the fewest sites that reach this share of the weight."),
    )
    site_name: str | None = field(default=None, metadata=SITE_NAME)
    travel: Travel | None = field(default=None, metadata=TRIPS)
    time_limit: float = field(default=30, metadata=TIME_LIMIT)

    def check_together(self) -> None:
        if self.radius is None:
            raise GeoclusterError(
                'cover needs radius, as in cover("50 km"). For the shortest trips to a number of '
                'sites use locate(8), and for the smallest radius locate(8, objective="worst").'
            )

    @property
    def reading(self) -> Reading:
        covers_all = self.n_clusters is None and self.share is None
        return super().reading._replace(weightless_shape=covers_all)

    @property
    def optimises(self) -> str:
        return "n_clusters" if self.n_clusters is None else "served_share"

    def solve(self, indexed: Indexed) -> Found:
        rows, block, deadline = indexed.rows, indexed.distinct, Deadline(self.time_limit)
        tree, reach = block.tree, self.measure.limit(self.radius or 0, "radius")
        offered = rows.data if self.candidates is None else self.candidates
        check_site_name(self.site_name, self.fixed, offered)
        fixed = Sites.read(self.fixed, "fixed", rows, self.reading, self.site_name)
        if self.candidates is None:
            offered = Sites.at(tree.points, tree.groups)
        else:
            offered = Sites.read(self.candidates, "candidates", rows, self.reading, self.site_name)
        opened, outcome = self._open(tree, offered, fixed, limit_sq(reach), deadline)
        if self.candidates is None:
            opened = Sites.on_locations(rows, block, opened.points, opened.groups, self.site_name)
        model = SiteModel(fixed.joined(opened), rows.n_groups, self.measure, reach, True, outcome)
        columns, notes = model.label(block.own), []
        if self.n_clusters is None and (unserved := columns["id"] == NOISE).any():
            notes.append(
                f"{np.isin(block.slots, np.flatnonzero(unserved)).sum():,} rows have no candidate "
                f"within radius={self.radius!r}, and are not served. Add candidates, or raise it."
            )
        if deadline.was_hit and not outcome["optimal"]:
            notes.append(deadline.note(f"at least {outcome['bound']:,.10g}"))
        return Found(model, block, columns, (*notes,))

    def _open(
        self, tree: BallTree, offered: Sites, fixed: Sites, radius_sq: float, deadline: Deadline
    ) -> tuple[Sites, dict[str, Any]]:
        """The offered sites to open, group by group, and what is proven of them."""
        from ..core.siting.cover import choose_sites  # SciPy's optimisers are slow to import.

        chosen, optimal, bound, bounds = [np.empty(0, np.int64)], True, 0.0, tree.bounds
        for group in range(tree.roots.size):
            own = slice(*bounds[group : group + 2])
            points, weights = tree.points[:, own], tree.weights[own]
            existing = fixed.points[:, fixed.groups == group]
            first, last = np.searchsorted(offered.groups, [group, group + 1])
            candidates = merge_locations(offered.points[:, first:last])
            served = _reached(merge_locations(existing).tree, points, radius_sq)
            waiting = ~served & _reached(candidates.tree, points, radius_sq)
            demand = merge_locations(points[:, waiting], weights[waiting]).tree
            most = self.n_clusters
            if most is not None:
                check_fixed_count(existing.shape[1], most)
                most -= existing.shape[1]
            choice = choose_sites(demand, candidates.tree, radius_sq, most, deadline)
            chosen.append(first + candidates.first_rows()[np.sort(choice.sites)])
            optimal &= bool(choice.optimal)
            bound += float(
                choice.bound + (existing.shape[1] if most is None else weights[served].sum())
            )
        bound_of = "sites" if self.n_clusters is None else "served"
        outcome = {"optimal": optimal, "bound": bound, "bound_of": bound_of}
        return offered.take(np.concatenate(chosen)), outcome


def _reached(sites: BallTree, points: Points, radius_sq: float) -> Bools:
    return nearest(sites, points, below_sq=np.nextafter(radius_sq, np.inf))[0] >= 0
