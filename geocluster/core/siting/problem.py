"""What is asked of siting, and what comes back: a solution, or the reason that there is none."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from ..distance.trips import Trips
from ..runtime.arrays import Bools, Floats, Ints, Points


@dataclass(frozen=True)
class Problem:
    """Every row that some site can reach has to be served, unless the objective says otherwise.

    The arrays after `places` have a value for each site.
    """

    trips: Trips
    weights: Floats
    places: Points
    """Where the rows are. It only guides the search of large problems."""
    fixed: Bools
    capacities: Floats
    min_loads: Floats
    opening_costs: Floats
    objective: Literal["total", "worst", "fewest", "most"] = "total"
    """The least cost, the shortest longest trip, the fewest sites, or the most weight served.

    The last two look only at reach, and take no capacities, least loads or opening costs.
    """
    n_sites: int | None = None
    """Fixed ones included. It is exact, but for "most", where it is a limit."""
    rate: float = 1.0
    """The cost of a unit of weight over a unit of trip."""
    max_distance: float = np.inf
    share: float | None = None
    """With "fewest": the share of all the weight that is enough."""


class Solution(NamedTuple):
    sites: Ints
    """Those that are open, in rising order."""
    labels: Ints
    """The site of each row, or -1."""
    value: float
    """Of the objective."""
    bound: float
    """No solution of the whole problem has a better value."""
    is_cut_off: Bools
    """The rows that no site at all can reach."""

    @property
    def optimal(self) -> bool:
        return self.value == self.bound


Constraint = Literal[
    "fixed", "candidates", "clash", "heavy", "capacity", "min_load", "reach", "share", "packing",
    "filling", "loads", "time",
]  # fmt: skip


@dataclass
class Infeasible(Exception):
    """A constraint cannot be met. What `needed` and `available` count depends on which.

    fixed, candidates: sites, against those allowed or on offer
    clash: the least load of a site that has to open, against its capacity
    heavy: the greatest weight among `rows`, against the greatest capacity
    capacity, min_load, share: weight
    reach: sites that do reach every row, against those allowed
    packing, filling: a factor on every capacity, or on every least load, that works; against 1
    loads, time: nothing; no single change was found to work, or there was no time to look
    """

    constraint: Constraint
    needed: float = np.nan
    available: float = np.nan
    n_sites: float = np.nan
    """The fewest sites that could do or, for "min_load", the most."""
    rows: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    proven: bool = True
    """False if the search merely found no solution."""
