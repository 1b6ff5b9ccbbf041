"""`df.cluster`: thin and stateless. Each method reads the frame and hands over."""

import inspect
import os
from collections.abc import Callable, Hashable, Mapping
from typing import TYPE_CHECKING, Any, Concatenate, Literal, ParamSpec

import geopandas as gpd
import pandas as pd

from . import estimators
from .analysis import assign, clusters, outlines, scores, summary, sweep
from .analysis.summary import Aggregates
from .errors import listed
from .frame.labels import Labelled
from .parameters import DEFAULT_TILES, described
from .progress import working
from .registration import NotAColumn
from .units import Distance

if TYPE_CHECKING:
    import folium
    from matplotlib.axes import Axes

Parameters = ParamSpec("Parameters")

_RETURNS = """

Returns
-------
A copy of the frame with `cluster_id` (0 is the largest, -1 is noise, NA has no location),
`cluster_probability`, and the algorithm's own columns."""


def algorithm_method(
    estimator: Callable[Parameters, Any],
) -> Callable[Concatenate[Any, Parameters], Any]:
    """An accessor method with the estimator's own signature and description."""
    model_class: Any = estimator
    signature = inspect.signature(estimator)

    def method(self: Any, /, *args: Parameters.args, **kwargs: Parameters.kwargs) -> Any:
        if unknown := sorted(kwargs.keys() - signature.parameters.keys()):
            raise TypeError(
                f"{method.__name__}() has no parameter {listed(unknown)}. "
                f"It takes {listed(signature.parameters)}."
            )
        return self._run(estimator(*args, **kwargs))

    first_line, entries = described(model_class)
    method.__name__ = method.__qualname__ = model_class.algorithm
    method.__doc__ = f"{first_line}\n\nParameters\n----------\n{entries}{_RETURNS}"
    parameters = sorted(
        signature.parameters.values(), key=lambda p: (p.kind, entries.index(f"{p.name}\n    "))
    )
    own = inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)
    vars(method)["__signature__"] = inspect.Signature(
        [own, *parameters], return_annotation="GeoDataFrame"
    )
    return method


class ClusterAccessor(NotAColumn):
    """Cluster the rows of a frame by where they are, and study the result.

    The methods that read labels take `column=`, which may hold labels from any tool, and for a
    plain table `lon=` and `lat=`.
    """

    def __init__(self, frame: pd.DataFrame) -> None:
        self._frame = frame

    hdbscan = algorithm_method(estimators.HDBSCAN)
    dbscan = algorithm_method(estimators.DBSCAN)
    kmeans = algorithm_method(estimators.KMeans)
    cure = algorithm_method(estimators.CURE)
    cover = algorithm_method(estimators.Cover)

    def centroids(
        self,
        method: Literal["mean", "median", "medoid"] | None = None,
        weight: Any = None,
        *,
        column: Hashable = "cluster_id",
        lon: str | None = None,
        lat: str | None = None,
    ) -> gpd.GeoDataFrame:
        """One point for each cluster, in the frame's CRS, with `n`, `lon` and `lat`.

        With no arguments: the fitted centres if the frame carries them, else the spherical means.

        Parameters
        ----------
        method
            "mean" is the normalised sum of unit vectors, "median" the point of least total
            distance, and "medoid" the member of least total distance.
        weight
            A column or an array of what each row counts for.
        """
        return clusters.centroids(Labelled.read(self._frame, column, lon, lat), method, weight)

    def summary(
        self,
        name: Hashable = None,
        agg: Aggregates | None = None,
        weight: Any = None,
        *,
        column: Hashable = "cluster_id",
        lon: str | None = None,
        lat: str | None = None,
    ) -> gpd.GeoDataFrame:
        """A row for each cluster: its name, size, centre, radii, convex area and density.

        Parameters
        ----------
        name
            A column to name clusters by: its commonest value, or the heaviest member's.
        agg
            More columns: `{"rooms": ["sum", "mean"]}` gives `rooms_sum` and `rooms_mean`.
        weight
            Adds its sum, and weighs the name, the mean distance and centres that were not fitted.
        """
        return summary.summary(self._clusters(column, lon, lat, weight), name, agg)

    def outlines(
        self,
        kind: Literal["concave", "convex"] = "concave",
        buffer: Distance = 0,
        *,
        column: Hashable = "cluster_id",
        lon: str | None = None,
        lat: str | None = None,
    ) -> gpd.GeoDataFrame:
        """A valid polygon around each cluster, in the frame's CRS, with `n` and `area_km2`.

        `buffer` grows each by a distance. Polygons are split at the antimeridian.
        """
        return outlines.outlines(self._clusters(column, lon, lat), kind, buffer)

    def assign(
        self,
        source: Any,
        max_distance: Distance | None = None,
        *,
        column: Hashable = "cluster_id",
        prefix: str | None = None,
        lon: str | None = None,
        lat: str | None = None,
    ) -> gpd.GeoDataFrame:
        """Give these rows to the clusters of `source`.

        Adds `cluster_id`, `cluster_nearest_id` and `cluster_distance_m`.

        Parameters
        ----------
        source
            A clustered frame, whose nearest member or nearest fitted centre decides, or a fitted
            estimator, whose `predict` does.
        max_distance
            Rows that are farther than this get `cluster_id` -1.
        column, prefix
            The labels in `source`, and the start of the new names, by default the same.
        """
        return assign.assign(self._frame, source, max_distance, column, prefix, lon, lat)

    def score(
        self,
        truth: Any = None,
        *,
        weight: Any = None,
        column: Hashable = "cluster_id",
        lon: str | None = None,
        lat: str | None = None,
    ) -> pd.Series:
        """Counts, shares, squared error, silhouette and DBCV, on great-circle distance.

        `truth`, a column of known labels, adds `ari` and `v_measure`. `weight` weighs the
        centres, the squared error and the mean distance.
        """
        with working(-1, "auto"):
            return scores.score(self._clusters(column, lon, lat, weight), truth)

    def sweep(
        self, algorithm: str, /, *, silhouette: bool = False, dbcv: bool = False, **parameters: Any
    ) -> pd.DataFrame:
        """Score every combination of the parameters that are given as lists.

        For example `sweep("hdbscan", min_cluster_size=[10, 25, 50], min_samples=10)`. Settings
        with the same `min_samples` share one spanning tree. `plot_sweep` draws the table.
        """
        costly = [name for name, wanted in (("silhouette", silhouette), ("dbcv", dbcv)) if wanted]
        return sweep.sweep(self._frame, algorithm, costly, parameters)

    def explore(
        self,
        tooltip: Any = None,
        *,
        name: Hashable = None,
        weight: Any = None,
        title: str | None = None,
        tiles: Any = DEFAULT_TILES,
        m: "folium.Map | None" = None,
        outlines: bool = True,
        centroids: bool = True,
        noise: bool = True,
        column: Hashable = "cluster_id",
        lon: str | None = None,
        lat: str | None = None,
    ) -> "folium.Map":
        """An interactive map of every row. Only the columns named here go into it.

        Parameters
        ----------
        tooltip
            One or more columns to show when a point is hovered or tapped.
        name
            A column to name clusters by, as in `summary`.
        weight
            A column that sets the size of points and the load of sites.
        tiles
            An xyzservices provider or its name, a URL, a `folium.TileLayer`, or None for no
            requests at all.
        m
            A map of your own to draw on.
        outlines, centroids, noise
            Whether to show them.
        """
        from .viz.map import page as maps
        from .viz.map import scene

        scene.check_drawable(len(self._frame))
        look = scene.Look(tooltip, name, title, outlines, centroids, noise)
        with working(-1, "auto"):
            return maps.explore(self._clusters(column, lon, lat, weight), look, tiles, m)

    def to_file(
        self, path: str | os.PathLike[str], *, overwrite: bool = False, **options: Any
    ) -> None:
        """Write by the ending: parquet, gpkg, geojson, csv, xlsx, html or png.

        `options` are those of `to_excel`, `to_html` and `plot`. Each format takes what it can use.
        """
        self._write(path, None, overwrite, options)

    def to_html(self, path: str | os.PathLike[str], tooltip: Any = None, **options: Any) -> None:
        """Write `explore(tooltip, **options)` as one file that needs no network but for tiles."""
        self._write(path, ".html", False, {"tooltip": tooltip, **options})

    def to_excel(
        self,
        path: str | os.PathLike[str],
        name: Any = None,
        agg: Aggregates | None = None,
        weight: Any = None,
        *,
        sheets: Mapping[str, pd.DataFrame | pd.Series] | None = None,
        units: Literal["km", "mi"] = "km",
        stability: bool = False,
        overwrite: bool = False,
        column: Hashable = "cluster_id",
        lon: str | None = None,
        lat: str | None = None,
    ) -> None:
        """Write the sheets `clusters`, `points` and `parameters`. Most arguments are `summary`'s.

        Parameters
        ----------
        sheets
            Your own tables, by the name of their sheet.
        units
            "mi" gives the clusters' distances and areas in miles.
        overwrite
            Replace a workbook even if it has sheets that geocluster did not write.
        """
        summarised = {"name": name, "agg": agg, "weight": weight, "stability": stability}
        options = {"sheets": sheets, "units": units, "column": column, "lon": lon, "lat": lat}
        self._write(path, ".xlsx", overwrite, summarised | options)

    def plot(
        self,
        ax: "Axes | None" = None,
        *,
        name: Hashable = None,
        weight: Any = None,
        representatives: gpd.GeoDataFrame | None = None,
        legend: bool = True,
        column: Hashable = "cluster_id",
        lon: str | None = None,
        lat: str | None = None,
    ) -> "Axes":
        """Draw the clusters with matplotlib. `representatives` takes CURE's `representatives_`."""
        from .viz.plots.clusters import plot_clusters

        return plot_clusters(
            self._clusters(column, lon, lat, weight), ax, name, representatives, legend
        )

    def plot_k_distance(
        self,
        min_samples: float = 5,
        ax: "Axes | None" = None,
        *,
        weight: Any = None,
        by: Any = None,
        lon: str | None = None,
        lat: str | None = None,
    ) -> "Axes":
        """Plot the `eps` at which each share of the rows would be core points of DBSCAN."""
        from .viz.plots.diagnostics import plot_k_distance

        return plot_k_distance(self._frame, min_samples, ax, weight=weight, by=by, lon=lon, lat=lat)

    def _write(
        self,
        path: str | os.PathLike[str],
        ending: str | None,
        overwrite: bool,
        options: dict[str, Any],
    ) -> None:
        from .io import writer

        writer.write(self._frame, path, ending, overwrite, options)

    def _run(self, model: Any) -> gpd.GeoDataFrame:
        return model.fit_frame(self._frame)

    def _clusters(
        self, column: Hashable, lon: Hashable, lat: Hashable, weight: Any = None
    ) -> clusters.Clusters:
        return clusters.Clusters(Labelled.read(self._frame, column, lon, lat), weight)
