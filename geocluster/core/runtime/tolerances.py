"""How much rounding is forgiven. Distances are in their own unit, such as metres or minutes."""

TIE = 1e-7
"""Distances this close are equal: coordinates in degrees carry errors of some nanometres."""

INSIDE = 1e-6
"""A distance this far past a limit is within it, so that rounding breaks no chain of steps."""

SLACK = 1 - 1e-10
"""Sizes are multiplied by this before comparing, so that ten weights of 0.1 reach 1."""
