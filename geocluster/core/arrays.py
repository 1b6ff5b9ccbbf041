"""Names for the array types of the core. One dtype each keeps one signature per kernel."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]
Records: TypeAlias = NDArray[Any]
Record: TypeAlias = Any

Points: TypeAlias = NDArray[np.float64]
"""Unit vectors with shape (3, n), so that each coordinate is contiguous."""

Vector: TypeAlias = tuple[float, float, float]
"""One point, held in registers. Functions of one also take a point in each of eight lanes."""

NOISE = -1
NO_LOCATION = -2
