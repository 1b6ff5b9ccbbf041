"""Figures as a reader should see them: rounded, with their unit, and never rounded into a lie."""

import math

from .units import METRES_PER


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(share: float, *, up: bool = False) -> str:
    """Only all is 100%, and only none is 0%. With `up`, as for a gap, it is never understated."""
    if up:
        return f"{math.ceil(share * 1e4 - 1e-6) / 100:.4g}%"
    value = 100 * share
    if 1e-10 < value < 0.05 or 99.95 <= value < 100 - 1e-10:
        return "under 0.1%" if value < 1 else "over 99.9%"
    return f"{value:.0f}%" if 1 <= value <= 95 else f"{round(value, 1):g}%"


def amount(value: float) -> str:
    """Three figures, or all those before the point."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def length(value: float, unit: str = "m", units: str = "km") -> str:
    """A figure with its unit. Metres become m or km or, with `units="mi"`, ft or mi."""
    if unit != "m":
        return f"{amount(value)} {unit}"
    small, large, least = ("ft", "mi", 0.1) if units == "mi" else ("m", "km", 0.9995)
    shown = large if value >= least * METRES_PER[large] else small
    return f"{amount(value / METRES_PER[shown])} {shown}"
