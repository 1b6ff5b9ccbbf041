"""Distances as people write them."""

import math
import re
from numbers import Real
from typing import TypeAlias

from .errors import GeoclusterError, shown

Distance: TypeAlias = float | str
"""Metres, or text with a unit: `"300 m"`, `"1.5km"`, `"2 mi"`, `"500 ft"`."""

_SPELLINGS = {
    1.0: "m metre metres meter meters",
    1000.0: "km kilometre kilometres kilometer kilometers",
    0.01: "cm",
    1609.344: "mi mile miles",
    0.9144: "yd yard yards",
    0.3048: "ft foot feet",
    1852.0: "nmi",
}
_METRES_PER = {name: metres for metres, names in _SPELLINGS.items() for name in names.split()}
_PATTERN = re.compile(r"\s*((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*([a-z]*)\s*")


def metres(distance: Distance, name: str = "distance", *, allow_zero: bool = False) -> float:
    """Read a distance. `name` is the parameter that held it, for messages."""
    number, unit = math.nan, ""
    if isinstance(distance, str) and (match := _PATTERN.fullmatch(distance.lower())):
        number, unit = float(match[1]), match[2]
    elif isinstance(distance, Real) and not isinstance(distance, bool):
        number = float(distance)
    in_range = 0 < number < math.inf or (allow_zero and number == 0)
    if not in_range or (unit and unit not in _METRES_PER):
        raise GeoclusterError(
            f"{name} must be a positive distance, not {shown(distance)}. "
            'Give metres, or text such as "300 m", "1.5 km", "2 mi" or "500 ft".'
        )
    if not unit and 0 < number < 1:
        raise GeoclusterError(
            f"{name}={shown(distance)} looks like radians or degrees, but a bare number is metres. "
            f'Write "{number * 6371.0088:.4g} km" for radians, "{number * 111.195:.4g} km" for '
            f'degrees, or "{number:g} m" if you mean it.'
        )
    return number * _METRES_PER.get(unit, 1.0)
