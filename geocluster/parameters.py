"""Every parameter's one definition, default, description and check.

The estimators inherit these classes; the accessor, Dask and the command line read them. Nothing
heavy is imported here, so that `geocluster --help` stays quick.
"""

import inspect
import math
from dataclasses import KW_ONLY, dataclass
from numbers import Integral, Real
from typing import Any, ClassVar, Literal

from .errors import GeoclusterError, listed, shown
from .units import Distance, metres

DEFAULT_TILES = "Esri.WorldGrayCanvas"

NOT_SWEPT = frozenset("weight by prefix lon lat n_jobs progress init fixed candidates".split())
"""Parameters for which a list is one value."""


def require(holds: object, name: str, value: Any, rule: str) -> None:
    if not holds:
        raise GeoclusterError(f"{name} must be {rule}, not {shown(value)}.")


def require_choice(name: str, value: Any, *choices: Any) -> None:
    is_scalar = value is None or isinstance(value, str | Real) or getattr(value, "ndim", 1) == 0
    require(is_scalar and value in choices, name, value, f"one of {listed(choices)}")


def require_count(name: str, value: Any, least: int = 1, *words: str | None) -> None:
    if not (isinstance(value, str | None) and value in words):
        rule = " or ".join([f"a whole number of {least} or more", *map(repr, words)])
        require(_is_number(value, Integral) and value >= least, name, value, rule)


def _require_fraction(name: str, value: Any) -> None:
    require(_is_number(value) and 0 <= value <= 1, name, value, "a number from 0 to 1")


def _require_size(name: str, value: Any, weighted: bool, least: int = 1) -> None:
    """A size is a count of rows or, with weights, any positive amount."""
    if weighted:
        require(_is_number(value) and value > 0, name, value, "a positive amount of weight")
    else:
        rule = f"a whole number of rows, {least} or more (such as len(df) // 50)"
        require(_is_number(value) and value >= least and value % 1 == 0, name, value, rule)


def _is_number(value: Any, kind: type[Any] = Real) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool) and math.isfinite(value)


@dataclass(repr=False, eq=False, kw_only=True)
class CommonParameters:
    """What every algorithm takes.

    Parameters
    ----------
    weight
        A column, or an array, of what each row counts for. Sizes are then in its units.
    by
        One or more columns. Each group is clustered apart, and ids are unique across groups.
    prefix
        How the names of the result columns begin.
    lon
        The longitude column of a plain table. By default it is found by name.
    lat
        The latitude column of a plain table. By default it is found by name.
    n_jobs
        The number of threads; -1 is all cores. It never changes the result.
    progress
        Whether to show a progress bar. "auto" shows one after two seconds, unless piped.
    """

    algorithm: ClassVar[str]

    weight: Any = None
    by: Any = None
    prefix: str = "cluster"
    lon: str | None = None
    lat: str | None = None
    n_jobs: int | None = -1
    progress: bool | Literal["auto"] = "auto"

    def _check(self, weighted: bool) -> None:
        require(isinstance(self.prefix, str) and self.prefix, "prefix", self.prefix, "a name")
        usable = self.n_jobs is None or (_is_number(self.n_jobs, Integral) and self.n_jobs != 0)
        require(usable, "n_jobs", self.n_jobs, "a number of threads, or -1 for all cores")
        require_choice("progress", self.progress, "auto", True, False)


@dataclass(repr=False, eq=False, kw_only=True)
class _GradedParameters(CommonParameters):
    """For algorithms whose members can be weak.

    Parameters
    ----------
    min_probability
        Members with a lower probability become noise.
    """

    min_probability: float = 0

    def _check(self, weighted: bool) -> None:
        super()._check(weighted)
        _require_fraction("min_probability", self.min_probability)


@dataclass(repr=False, eq=False)
class HDBSCANParameters(_GradedParameters):
    """Find dense districts of any shape and density, leaving the rest as noise.

    Parameters
    ----------
    min_cluster_size
        The least that counts as a cluster. For n rows it defaults to n // 50, but no more than
        the square root of n and no less than 5.
    min_samples
        How many rows, itself included, measure a point's density. More gives more noise. It
        defaults to min_cluster_size, or to at most 15 if that is not given either.
    max_cluster_size
        A larger cluster gives way to its sub-clusters, or keeps only its densest members.
    cluster_selection_method
        "eom" picks the most stable clusters, and "leaf" the finest.
    cluster_selection_epsilon
        Clusters closer than this distance are not split.
    allow_single_cluster
        Whether one cluster may be the whole answer.
    """

    algorithm = "hdbscan"

    min_cluster_size: float | None = None
    min_samples: float | None = None
    _: KW_ONLY
    max_cluster_size: float | None = None
    cluster_selection_method: Literal["eom", "leaf"] = "eom"
    cluster_selection_epsilon: Distance = 0
    allow_single_cluster: bool = False

    @property
    def _epsilon_m(self) -> float:
        return metres(self.cluster_selection_epsilon, "cluster_selection_epsilon", allow_zero=True)

    def _check(self, weighted: bool) -> None:
        super()._check(weighted)
        for name, least in ("min_cluster_size", 2), ("min_samples", 1), ("max_cluster_size", 2):
            if getattr(self, name) is not None:
                _require_size(name, getattr(self, name), weighted, least)
        if self.max_cluster_size and self.min_cluster_size:
            ordered = self.max_cluster_size >= self.min_cluster_size
            rule = f"at least min_cluster_size ({self.min_cluster_size})"
            require(ordered, "max_cluster_size", self.max_cluster_size, rule)
        require_choice("cluster_selection_method", self.cluster_selection_method, "eom", "leaf")
        require_choice("allow_single_cluster", self.allow_single_cluster, True, False)
        _ = self._epsilon_m


@dataclass(repr=False, eq=False)
class DBSCANParameters(_GradedParameters):
    """Chain together the rows that have enough neighbours within a fixed distance.

    Parameters
    ----------
    eps
        The distance within which rows are neighbours: metres, or text such as "300 m".
    min_samples
        How many neighbours, itself included, make a row a core point.
    """

    algorithm = "dbscan"

    eps: Distance
    min_samples: float = 5

    def _check(self, weighted: bool) -> None:
        super()._check(weighted)
        metres(self.eps, "eps")
        _require_size("min_samples", self.min_samples, weighted)


@dataclass(repr=False, eq=False)
class KMeansParameters(_GradedParameters):
    """Place a given number of centres, and give each row to one.

    Parameters
    ----------
    n_clusters
        The number of centres, fixed ones included.
    center
        "mean" minimises squared distance, "median" distance, and "medoid" distance with centres
        on input locations.
    init
        "k-means++", "random", or the starting centres as a frame or as longitudes and latitudes.
    n_init
        How many starts to compare. "auto" tries more when they are cheap.
    max_iter
        The most steps to take.
    tol
        Stop when the centres' squared shifts add up to less than this share of the variance.
    random_state
        The seed for the starts.
    capacity
        The most that one centre serves, in rows or in units of weight. No row is split.
    fixed
        Existing sites, which stay where they are.
    time_limit
        The seconds to spend on medoids or capacity before returning the best answer so far.
    """

    algorithm = "kmeans"

    n_clusters: int = 8
    _: KW_ONLY
    center: Literal["mean", "median", "medoid"] = "mean"
    init: Any = "k-means++"
    n_init: int | Literal["auto"] = "auto"
    max_iter: int = 300
    tol: float = 1e-6
    random_state: int | None = 0
    capacity: float | None = None
    fixed: Any = None
    time_limit: float = 30

    def _check(self, weighted: bool) -> None:
        super()._check(weighted)
        require_count("n_clusters", self.n_clusters)
        require_choice("center", self.center, "mean", "median", "medoid")
        if isinstance(self.init, str | None):
            require_choice("init", self.init, "k-means++", "random")
        require_count("n_init", self.n_init, 1, "auto")
        require_count("max_iter", self.max_iter)
        require(_is_number(self.tol) and self.tol >= 0, "tol", self.tol, "0 or more")
        require_count("random_state", self.random_state, 0, None)
        if self.capacity is not None:
            _require_size("capacity", self.capacity, weighted)
        _require_seconds(self.time_limit)


@dataclass(repr=False, eq=False)
class CUREParameters(_GradedParameters):
    """Merge rows into a given number of clusters of any shape and size.

    Parameters
    ----------
    n_clusters
        The number of clusters.
    n_representatives
        How many scattered points stand for each cluster.
    shrink
        How far representatives move toward the mean: 0 follows any shape, 1 finds round ones.
    sample_size
        How many rows to merge. "auto" is all up to 20,000, then a sample; None is always all.
    n_partitions
        Into how many parts the sample is split for the first merges.
    remove_outliers
        Whether to drop stray points while merging, and label far rows as noise.
    random_state
        The seed for the sample.
    """

    algorithm = "cure"

    n_clusters: int = 8
    _: KW_ONLY
    n_representatives: int = 10
    shrink: float = 0.3
    sample_size: int | Literal["auto"] | None = "auto"
    n_partitions: int | Literal["auto"] = "auto"
    remove_outliers: bool = True
    random_state: int | None = 0

    def _check(self, weighted: bool) -> None:
        super()._check(weighted)
        require_count("n_clusters", self.n_clusters)
        require_count("n_representatives", self.n_representatives)
        _require_fraction("shrink", self.shrink)
        require_count("sample_size", self.sample_size, self.n_clusters, "auto", None)
        require_count("n_partitions", self.n_partitions, 1, "auto")
        require_choice("remove_outliers", self.remove_outliers, True, False)
        require_count("random_state", self.random_state, 0, None)


@dataclass(repr=False, eq=False)
class CoverParameters(CommonParameters):
    """Choose the fewest sites that bring every row within a radius.

    Parameters
    ----------
    radius
        How far a site serves: metres, or text such as "150 km".
    candidates
        The places where a site may open. By default, the rows themselves.
    fixed
        Existing sites, which stay open.
    n_clusters
        Open at most this many sites, fixed ones included, and cover the most weight.
    time_limit
        The seconds to search before returning the best answer so far.
    """

    algorithm = "cover"

    radius: Distance
    _: KW_ONLY
    candidates: Any = None
    fixed: Any = None
    n_clusters: int | None = None
    time_limit: float = 30

    def _check(self, weighted: bool) -> None:
        super()._check(weighted)
        metres(self.radius, "radius")
        require_count("n_clusters", self.n_clusters, 1, None)
        _require_seconds(self.time_limit)


def _require_seconds(time_limit: Any) -> None:
    positive = time_limit == math.inf or (_is_number(time_limit) and time_limit > 0)
    require(positive, "time_limit", time_limit, "a positive number of seconds")


PARAMETERS: dict[str, type[CommonParameters]] = {
    cls.algorithm: cls
    for cls in (
        HDBSCANParameters,
        DBSCANParameters,
        KMeansParameters,
        CUREParameters,
        CoverParameters,
    )
}

_HEADING = "Parameters\n----------\n"


def described(parameters: type[CommonParameters]) -> tuple[str, str]:
    """The summary line of a class here, and the entries of all its parameters."""
    docs = [inspect.getdoc(cls) or "" for cls in parameters.__mro__ if cls.__module__ == __name__]
    return docs[0].partition("\n")[0], "\n".join(doc.partition(_HEADING)[2] for doc in docs)
