"""A still picture of a result."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import numpy as np

from ...analysis.clusters import Clusters
from ...analysis.summary import cluster_names, made_unique
from ...core.globe import sphere
from ...core.runtime.arrays import NOISE, Bools, Floats, Ints
from ...frame.labels import Labelled
from ...frame.places import locate
from ..captions import describe_rows, describe_run
from ..colors import cluster_colors
from ..drawing import INK, NOISE_COLOR, PALETTE, Ground, axes_or_new, literal, scatter
from ..map.scene import is_fixed

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SHADES = np.array([0.35, 0.55, 0.78, 1.0])
_MOST_IN_LEGEND = 12
_REPRESENTATIVE = {"s": 22, "marker": "D", "facecolors": "white", "edgecolors": INK, "lw": 0.8}
_NUMBER: dict[str, Any] = {"textcoords": "offset points", "size": "small", "weight": "bold"}


def plot_clusters(
    clusters: Clusters, ax: "Axes | None", name: Hashable, representatives: Any, legend: bool
) -> "Axes":
    labelled, places = clusters.labelled, clusters.labelled.places
    names, ax = made_unique(cluster_names(clusters, name)), axes_or_new(ax, (9, 6))
    ground = Ground(places.lon[places.located], places.lat[places.located])
    colors = cluster_colors(clusters.locations.tree, sphere.unit_vectors(*clusters.center_degrees))
    centers = ground.project(*clusters.center_degrees)

    _draw_points(ax, labelled, ground, colors)
    marks = _draw_centers(ax, centers, is_fixed(labelled))
    if representatives is not None:
        xy = ground.project(*locate(representatives)[:2])
        marks.append(scatter(ax, xy, label="Representative", **_REPRESENTATIVE))
    largest = np.argsort(-labelled.counts, kind="stable")[:_MOST_IN_LEGEND]
    if len(clusters) > len(PALETTE):  # Colours repeat, so the legend alone would not tell.
        for c in largest:
            ax.annotate(literal(labelled.ids[c]), centers[c], (5, 4), **_NUMBER)
            names[c] = names[c] if name is None else f"{labelled.ids[c]}: {names[c]}"
    ground.dress(ax)
    title = f"{describe_run(labelled.run)}\n{describe_rows(labelled)}".strip()
    ax.set_title(literal(title), size="medium")
    if legend:
        entries = [(PALETTE[colors[c]], f"{names[c]} ({labelled.counts[c]:,})") for c in largest]
        if len(clusters) > largest.size:
            entries.append(("none", f"and {len(clusters) - largest.size:,} more"))
        if n_noise := np.count_nonzero(labelled.codes == NOISE):
            entries.append((NOISE_COLOR, f"Noise ({n_noise:,})"))
        _add_legend(ax, entries, marks)
    return ax


def _draw_points(ax: "Axes", labelled: Labelled, ground: Ground, colors: Ints) -> None:
    """One ink at a time, which matplotlib draws many times faster than a colour for each."""
    places, members, size = labelled.places, labelled.members, labelled.codes.size
    dots = {"s": np.clip(20_000 / (size + 1), 0.5, 16), "lw": 0, "rasterized": size > 20_000}
    if (noise := places.located & (labelled.codes < 0)).any():
        xy = ground.project(places.lon[noise], places.lat[noise])
        scatter(ax, xy, color=NOISE_COLOR, alpha=0.6, **dots)
    strength = np.ones(members.size)
    if (probability := labelled.numbers_beside("probability")) is not None:
        strength = np.nan_to_num(probability[members], nan=1)
    shades = (strength * _SHADES.size).clip(0, _SHADES.size - 1).astype(int)
    inks = shades * len(PALETTE) + colors[labelled.member_codes]
    xy = ground.project(places.lon[members], places.lat[members])
    for ink in np.unique(inks):
        shade, color = divmod(ink, len(PALETTE))
        scatter(ax, xy[inks == ink], color=PALETTE[color], alpha=_SHADES[shade], **dots)


def _draw_centers(ax: "Axes", centers: Floats, fixed: Bools) -> list[Any]:
    size = np.clip(1500 / (fixed.size + 1), 6, 50)
    style = {"s": size, "color": INK, "lw": size**0.5 / 5}
    marks = [scatter(ax, centers[~fixed], marker="x", label="Centre", **style)]
    if fixed.any():
        marks.append(scatter(ax, centers[fixed], marker="s", label="Fixed site", **style))
    return marks


def _add_legend(ax: "Axes", entries: list[tuple[str, str]], marks: list[Any]) -> None:
    from matplotlib.lines import Line2D

    handles = [Line2D([], [], color=color, marker="o", linestyle="") for color, _ in entries]
    labels = [literal(text) for _, text in entries] + [mark.get_label() for mark in marks]
    beside: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1.01, 1)}
    ax.legend(handles + marks, labels, frameon=False, fontsize="small", **beside)
