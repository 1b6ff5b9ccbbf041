"""Hot spots: circles in which cases are commoner, or rarer, than chance allows."""

from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal

from ..frame.columns import CENTER, ID, PROBABILITY, Column, Declared
from ..units import Distance
from . import options as kinds
from .options import option
from .parameters import SEED, Parameters


@dataclass(repr=False, eq=False)
class HotspotsParameters(Parameters):
    """Find the circles in which cases are commoner, or rarer, than chance allows.

    This is Kulldorff's (1997) circular scan. `cases` is a boolean column, for those rows against
    all rows, or a column of counts, with `weight` as the population.
    """

    algorithm, title = "hotspots", "Hot spots"
    columns = Declared(
        ID,
        PROBABILITY,
        *CENTER,
        Column("radius_m"),
        Column("relative_risk"),
        Column("p_value", "fractions"),
    )
    advice_for_noise = None

    cases: Any = field(
        metadata=option(
            kinds.COLUMN, "A boolean column, or a column of counts with weight as the population."
        )
    )
    _: KW_ONLY
    direction: Literal["high", "low"] = field(
        default="high",
        metadata=option(kinds.choice("high", "low"), '"low" finds where cases are rare.'),
    )
    max_share: float = field(
        default=0.1,
        metadata=option(kinds.SHARE, "The most of the population that one circle holds."),
    )
    max_radius: Distance | None = field(
        default=None, metadata=option(kinds.distance(), "The largest radius to try.")
    )
    alpha: float = field(
        default=0.05, metadata=option(kinds.SHARE, "The highest p-value that makes a cluster.")
    )
    n_simulations: int = field(
        default=999,
        metadata=option(kinds.count(), "How many random worlds the p-values are measured against."),
    )
    random_state: int | None = field(default=0, metadata=SEED)
