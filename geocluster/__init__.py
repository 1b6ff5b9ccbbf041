"""Exact, fast clustering of places on the globe. Importing this adds `df.cluster` to frames."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from . import registration
from .errors import GeoclusterError, GeoclusterWarning

if TYPE_CHECKING:
    from . import datasets
    from .estimators import CURE, DBSCAN, HDBSCAN, Cover, KMeans
    from .io.reader import read
    from .viz.plots.diagnostics import plot_sweep

__version__ = "0.1.0"
__all__ = [
    "CURE",
    "DBSCAN",
    "HDBSCAN",
    "Cover",
    "GeoclusterError",
    "GeoclusterWarning",
    "KMeans",
    "datasets",
    "plot_sweep",
    "read",
]

_HOMES = {"read": ".io.reader", "plot_sweep": ".viz.plots.diagnostics"}

registration.register()


def __getattr__(name: str) -> Any:
    """Import on first use: Numba, scikit-learn and matplotlib take a second each."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if name == "datasets":
        return import_module(".datasets", __name__)
    return getattr(import_module(_HOMES.get(name, ".estimators"), __name__), name)


def __dir__() -> list[str]:
    return __all__
