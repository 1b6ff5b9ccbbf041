"""An estimator's input, as the core wants it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..core.distance.globe_space import GlobeSpace
from ..core.distance.space import Density
from ..core.globe.locations import Locations, merge_locations
from ..core.runtime.arrays import Bools, Floats, Ints, count_true
from ..core.runtime.threads import stage
from ..errors import GeoclusterError
from ..frame.places import Places, locate
from ..frame.values import Grouping, index_of, key_columns, read_weights
from ..parameters import CommonParameters


class SmallGroups(NamedTuple):
    n_groups: int = 0
    n_rows: int = 0
    outcome: str = ""

    def notes(self, n_groups: int) -> list[str]:
        counts = f"{self.n_groups:,} of {n_groups:,} groups ({self.n_rows:,} rows)"
        note = f"{counts} are too small for these parameters, and {self.outcome}."
        return [note] if self.n_groups else []


@dataclass
class Rows:
    places: Places
    index: pd.Index
    shaping: Bools
    """The rows that have a location and some weight. The fields below are of these alone."""
    weights: Floats | None
    groups: Ints | None
    grouping: Grouping | None
    small: SmallGroups = field(default_factory=SmallGroups)
    _apart: Locations | None = None
    _density: tuple[Floats, Density] | None = None

    @classmethod
    def read(cls, data: Any, parameters: CommonParameters, sample_weight: Any = None) -> "Rows":
        if sample_weight is not None and parameters.weight is not None:
            raise GeoclusterError("Give weight= or sample_weight=, not both.")
        stage("Reading coordinates")
        places = locate(data, parameters.lon, parameters.lat)
        shaping = places.located
        weight = parameters.weight if sample_weight is None else sample_weight
        if (weights := read_weights(data, weight, shaping)) is not None:
            shaping &= weights > 0
            weights = weights[shaping]
        grouping = groups = None
        if parameters.by is not None:
            keys = [key[shaping] for key in key_columns(data, parameters.by)]
            grouping, groups = Grouping.learn(keys)
        return cls(places, index_of(data), shaping, weights, groups, grouping)

    @property
    def n_groups(self) -> int:
        return 1 if self.grouping is None else self.grouping.size

    @property
    def group_sizes(self) -> Ints:
        if self.groups is None:
            return np.array([count_true(self.shaping)])
        return np.bincount(self.groups, minlength=self.n_groups)

    @cached_property
    def distinct(self) -> Locations:
        return self._index(keep_apart=False)

    @property
    def locations(self) -> Locations:
        """What gets a label: the distinct locations, unless rows were kept apart."""
        return self._apart or self.distinct

    def keep_apart(self, apart: bool) -> None:
        """Let rows at one location have different labels."""
        self._apart = (self._apart or self._index(keep_apart=True)) if apart else None

    def _index(self, *, keep_apart: bool) -> Locations:
        stage("Indexing")
        points = self.places.points(slice(None) if self.shaping.all() else self.shaping)
        return merge_locations(
            points, self.weights, self.groups, self.n_groups, keep_apart=keep_apart
        )

    def cluster_counts(self, n_clusters: int) -> Ints:
        """How many of `n_clusters` each group can have."""
        n_locations = np.diff(self.distinct.tree.bounds)
        if self.grouping is None:
            check_enough_locations(n_clusters, int(n_locations[0]))
        self.too_small(n_locations < n_clusters, "have one cluster for each location")
        return np.minimum(n_locations, n_clusters)

    def density(self, min_samples: Floats) -> Density:
        """HDBSCAN's spanning tree. The last one is kept, for the next setting of a sweep."""
        if self._density is None or not np.array_equal(self._density[0], min_samples):
            self._density = (
                min_samples,
                GlobeSpace(self.locations.tree).measure_density(min_samples),
            )
        return self._density[1]

    def too_small(self, groups: Bools, outcome: str) -> None:
        """Note the groups that are too small for the algorithm."""
        if self.grouping is not None:
            sizes = self.group_sizes[groups]
            self.small = SmallGroups(count_true(sizes), int(sizes.sum()), outcome)


def check_enough_locations(n_clusters: int, n_locations: int) -> None:
    if 0 < n_locations < n_clusters:
        raise GeoclusterError(
            f"n_clusters={n_clusters} is more than the {n_locations:,} distinct locations. "
            f"Ask for {n_locations:,} or fewer."
        )
