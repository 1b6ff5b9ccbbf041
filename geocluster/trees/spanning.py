"""The minimum spanning tree under mutual reachability."""

from typing import TYPE_CHECKING

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..core.globe import sphere
from ..frame.crs import WGS84
from ..viz.drawing import NOISE_COLOR, Ground, axes_or_new, label_metres, scatter
from .merges import RowMerges

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class SpanningTree:
    """The lightest edges that connect all rows, under mutual reachability distance."""

    def __init__(self, rows: RowMerges) -> None:
        self._rows = rows

    def to_pandas(self) -> pd.DataFrame:
        """An edge in each row, shortest first: row positions `from` and `to`, and `distance_m`."""
        merges, positions = self._rows.merges, self._rows.positions
        ends = {"from": positions[merges["a"]], "to": positions[merges["b"]]}
        return pd.DataFrame(ends | {"distance_m": merges["distance"]})

    def to_geopandas(self) -> gpd.GeoDataFrame:
        """The same with a line for each edge, in EPSG:4326 and split at the antimeridian."""
        merges, (tree, of_row) = self._rows.merges, self._rows.locations
        degrees = np.column_stack(sphere.lon_lat(tree.points))
        ends = degrees[of_row[np.column_stack([merges["a"], merges["b"]])]]
        lines = shapely.linestrings(ends)
        for edge in np.flatnonzero(np.ptp(ends[..., 0], axis=1) > 180):
            west, east = sorted(ends[edge].tolist())
            lat = np.interp(180, [east[0], west[0] + 360], [east[1], west[1]])
            lines[edge] = shapely.MultiLineString([[east, (180, lat)], [(-180, lat), west]])
        return gpd.GeoDataFrame(
            self.to_pandas(), geometry=gpd.array.GeometryArray(lines, crs=WGS84)
        )

    def plot(self, ax: "Axes | None" = None, max_edges: int = 20_000) -> "Axes":
        """Draw the longest edges, coloured by distance, over the locations."""
        from matplotlib.collections import LineCollection
        from matplotlib.colors import LogNorm

        ax, merges = axes_or_new(ax, (8, 6)), self._rows.density.merges
        degrees = sphere.lon_lat(self._rows.locations.tree.points)
        ground = Ground(*degrees)
        xy, shown = ground.project(*degrees), merges[np.argsort(-merges["distance"])[:max_edges]]
        size = np.clip(4000 / (len(xy) + 1), 0.3, 6)
        scatter(ax, xy, s=size, color=NOISE_COLOR, linewidths=0, rasterized=True)
        if shown.size:
            segments = list(np.stack([xy[shown["a"]], xy[shown["b"]]], axis=1))
            width = 1.2 if shown.size < 5000 else 0.6
            lines = LineCollection(segments, array=shown["distance"], norm=LogNorm(), lw=width)
            ax.add_collection(lines)
            bar = ax.figure.colorbar(lines, ax=ax, label="Mutual reachability", shrink=0.8)
            label_metres(bar.ax.yaxis)
        ground.dress(ax)
        title = "Minimum spanning tree"
        if shown.size < merges.size:
            title += f": the longest {shown.size:,} of {merges.size:,} edges"
        ax.set_title(title)
        return ax
