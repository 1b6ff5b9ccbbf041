"""Facility location: which sites to open, and whom each serves."""

from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal

from ..frame.travel import Travel
from ..units import Distance
from . import options as kinds
from .options import option
from .parameters import Parameters
from .serving import CANDIDATES, FIXED, SERVED, SITE_NAME, TIME_LIMIT, TRIPS


@dataclass(repr=False, eq=False)
class LocateParameters(Parameters):
    """Choose the sites that serve the rows at the least cost.

    Opens `n_clusters` sites, or as many as `opening_cost` makes worthwhile, among `candidates`
    and beside those that are `fixed`. Each may have a `capacity` and a `min_load`.
    """

    algorithm, title = "locate", "Locate"
    columns = SERVED
    advice_for_noise = None

    n_clusters: int | None = field(
        default=None,
        metadata=option(
            kinds.count(), "Sites to open, fixed ones included. Without it, opening costs decide."
        ),
    )
    _: KW_ONLY
    candidates: Any = field(default=None, metadata=CANDIDATES)
    fixed: Any = field(default=None, metadata=FIXED)
    objective: Literal["total", "worst"] = field(
        default="total",
        metadata=option(
            kinds.choice("total", "worst"),
            '"total" is the least weighted travel plus opening costs, and "worst" the shortest '
            "longest trip.",
        ),
    )
    capacity: float | str | None = field(
        default=None,
        metadata=option(
            kinds.AMOUNT,
            "The most that a site serves: a number or a column of site tables. No row is split.",
        ),
    )
    min_load: float | str | None = field(
        default=None,
        metadata=option(kinds.AMOUNT, "The least that an open site serves: a number or a column."),
    )
    opening_cost: float | str | None = field(
        default=None,
        metadata=option(
            kinds.AMOUNT,
            "What a site costs to open: a number or a column. A fixed site costs nothing unless "
            "its table says so.",
        ),
    )
    rate: float | None = field(
        default=None,
        metadata=option(
            kinds.number("a positive number", lambda value: value > 0),
            "The cost of one unit of weight over one km, one minute or one unit of a table. It "
            "defaults to 1, but opening costs need it, except with a table.",
        ),
    )
    max_distance: Distance | None = field(
        default=None,
        metadata=option(
            kinds.distance(), "No row goes farther. Rows that no site can reach are not served."
        ),
    )
    site_name: str | None = field(default=None, metadata=SITE_NAME)
    travel: Travel | None = field(default=None, metadata=TRIPS)
    time_limit: float = field(default=30, metadata=TIME_LIMIT)

    @property
    def optimises(self) -> str:
        return "cost"
