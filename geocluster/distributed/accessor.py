"""`ddf.cluster`: the same calls as in memory, for those that distribute."""

from collections.abc import Hashable
from typing import Any, Literal, NoReturn

from .. import estimators
from ..accessor import ClusterAccessor, algorithm_method
from ..analysis.summary import Aggregates
from ..errors import GeoclusterError
from ..parameters import require_choice
from ..progress import working
from ..registration import NotAColumn
from . import analysis
from .fitting import fit_frame

_ONLY_IN_MEMORY = {"center": "mean", "capacity": None, "fixed": None, "n_jobs": -1}
_INSTEAD = "Call it on ddf.compute(), or on a part that fits in memory."


class DaskClusterAccessor(NotAColumn):
    """Cluster a Dask frame. The work is done at the call; the frame that it returns is lazy."""

    def __init__(self, frame: Any) -> None:
        self._frame = frame

    hdbscan = algorithm_method(estimators.HDBSCAN)
    dbscan = algorithm_method(estimators.DBSCAN)
    kmeans = algorithm_method(estimators.KMeans)
    cure = algorithm_method(estimators.CURE)

    def centroids(
        self,
        method: Literal["mean", "median", "medoid"] | None = None,
        weight: Hashable = None,
        *,
        column: Hashable = "cluster_id",
        lon: str | None = None,
        lat: str | None = None,
    ) -> Any:
        """As in memory, as a Dask frame of one partition."""
        require_choice("method", method, None, "mean", "median", "medoid")
        _require_names(weight=weight)
        return analysis.centroids(self._frame, analysis.Reading(column, lon, lat, weight), method)

    def summary(
        self,
        name: Hashable = None,
        agg: Aggregates | None = None,
        weight: Hashable = None,
        *,
        column: Hashable = "cluster_id",
        lon: str | None = None,
        lat: str | None = None,
    ) -> Any:
        """As in memory, as a Dask frame of one partition. Each cluster must fit on a worker."""
        _require_names(weight=weight)
        return analysis.summary(self._frame, analysis.Reading(column, lon, lat, weight), name, agg)

    def __getattr__(self, name: str) -> NoReturn:
        if not name.startswith("_") and name in vars(ClusterAccessor):
            raise GeoclusterError(f"{name}() does not run on Dask. {_INSTEAD}")
        super().__getattr__(name)

    def _run(self, model: Any) -> Any:
        model._check(weighted=model.weight is not None)
        for name, usual in _ONLY_IN_MEMORY.items():
            value = getattr(model, name, usual)
            if not isinstance(value, type(usual)) or value != usual:
                advice = "Dask sets the number of threads." if name == "n_jobs" else _INSTEAD
                raise GeoclusterError(f"{name}= does not run on Dask. {advice}")
        _require_names(weight=model.weight)
        for key in model.by if isinstance(model.by, list | tuple) else [model.by]:
            _require_names(by=key)
        with working(-1, model.progress):
            return fit_frame(model, self._frame)


def _require_names(**given: Any) -> None:
    for parameter, value in given.items():
        if not isinstance(value, str | int | None):
            raise GeoclusterError(
                f"On Dask, {parameter}= takes the name of a column. Add one with assign()."
            )
