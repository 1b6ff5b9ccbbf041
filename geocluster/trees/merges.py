"""The spanning tree between rows, where the core has it between distinct locations."""

from functools import cached_property

import numpy as np

from ..core.distance.space import MERGE, Density
from ..core.globe.locations import Locations
from ..core.runtime.arrays import Bools, Floats, Records


class RowMerges:
    def __init__(
        self, locations: Locations, density: Density, shaping: Bools, weights: Floats | None
    ) -> None:
        self.locations, self.density, self.n_input_rows = locations, density, shaping.size
        self.positions = np.flatnonzero(shaping)
        """Of the rows that have a location and some weight, which the merges number from 0."""
        self.weights = np.ones(self.positions.size) if weights is None else weights

    @cached_property
    def merges(self) -> Records:
        """Shortest first. Rows at one location are joined at its core distance."""
        between, of_row = self.density.merges, self.locations.of_row
        firsts, cores = self.locations.first_rows(), self.density.cores[of_row]
        repeats = np.flatnonzero((firsts[of_row] != np.arange(of_row.size)) & np.isfinite(cores))
        merges = np.empty(between.size + repeats.size, MERGE)
        merges["a"] = firsts[np.append(of_row[repeats], between["a"])]
        merges["b"] = np.append(repeats, firsts[between["b"]])
        merges["distance"] = np.append(cores[repeats], between["distance"])
        return merges[np.argsort(merges["distance"], kind="stable")]
