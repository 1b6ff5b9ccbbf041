"""Great circles from sites to rows, in metres."""

from ..globe.sphere import metres_between
from ..runtime.arrays import Floats, Ints, Points
from .trips import Trips


class GlobeTrips(Trips):
    def __init__(self, rows: Points, sites: Points) -> None:
        self.rows, self.sites = rows, sites
        self.n_rows, self.n_sites = rows.shape[1], sites.shape[1]

    def take(self, rows: Ints | None = None, sites: Ints | None = None) -> "GlobeTrips":
        return GlobeTrips(
            self.rows if rows is None else self.rows.take(rows, axis=1),
            self.sites if sites is None else self.sites.take(sites, axis=1),
        )

    def matrix(self) -> Floats:
        return metres_between(self.rows[:, :, None], self.sites[:, None])
