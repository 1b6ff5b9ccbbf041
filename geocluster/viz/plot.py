"""A still picture of a result."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import numpy as np

from ..analysis.clusters import Clusters
from ..analysis.summary import cluster_names, made_unique
from ..core import sphere
from ..core.arrays import NOISE
from ..drawing import INK, NOISE_COLOR, PALETTE, Ground, axes_or_new, literal
from ..frame.places import locate
from .captions import describe_rows, describe_run
from .colors import cluster_colors
from .scene import is_fixed

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SHADES = np.array([0.35, 0.55, 0.78, 1.0])
_MOST_IN_LEGEND = 12


def plot_clusters(
    clusters: Clusters, ax: "Axes | None", name: Hashable, representatives: Any, legend: bool
) -> "Axes":
    labelled, places = clusters.labelled, clusters.labelled.places
    names, ax = made_unique(cluster_names(clusters, name)), axes_or_new(ax, (9, 6))
    ground = Ground(places.lon[places.located], places.lat[places.located])
    colors = cluster_colors(clusters.locations.tree, sphere.unit_vectors(*clusters.center_degrees))
    dots = {
        "s": np.clip(20_000 / (labelled.codes.size + 1), 0.5, 16),
        "linewidths": 0,
        "rasterized": labelled.codes.size > 20_000,
    }

    noise = np.flatnonzero(places.located & (labelled.codes < 0))
    if noise.size:
        ax.scatter(
            *ground.project(places.lon[noise], places.lat[noise]).T,
            color=NOISE_COLOR,
            alpha=0.6,
            **dots,
        )
    # matplotlib draws points of one colour many times faster than points that each have their own.
    probability = labelled.numbers_beside("probability")
    strength = (
        np.ones(labelled.members.size)
        if probability is None
        else np.nan_to_num(probability[labelled.members], nan=1)
    )
    inks = (strength * _SHADES.size).clip(0, _SHADES.size - 1).astype(int) * len(PALETTE) + colors[
        labelled.member_codes
    ]
    xy = ground.project(places.lon[labelled.members], places.lat[labelled.members])
    for ink in np.unique(inks):
        shade, color = divmod(ink, len(PALETTE))
        ax.scatter(*xy[inks == ink].T, color=PALETTE[color], alpha=_SHADES[shade], **dots)

    centers, fixed = ground.project(*clusters.center_degrees), is_fixed(labelled)
    size = np.clip(1500 / (len(clusters) + 1), 6, 50)
    marks = [
        ax.scatter(
            *centers[~fixed].T,
            s=size,
            marker="x",
            color=INK,
            linewidths=size**0.5 / 5,
            label="Centre",
        )
    ]
    if fixed.any():
        marks.append(
            ax.scatter(*centers[fixed].T, s=size, marker="s", color=INK, label="Fixed site")
        )
    if representatives is not None:
        style = {
            "s": 22,
            "marker": "D",
            "facecolors": "white",
            "edgecolors": INK,
            "linewidths": 0.8,
        }
        marks.append(
            ax.scatter(
                *ground.project(*locate(representatives)[:2]).T, label="Representative", **style
            )
        )
    largest = np.argsort(-labelled.counts, kind="stable")[:_MOST_IN_LEGEND]
    if len(clusters) > len(PALETTE):  # Colours repeat, so the legend alone would not tell.
        for c in largest:
            ax.annotate(
                literal(labelled.ids[c]),
                centers[c],
                (5, 4),
                textcoords="offset points",
                size="small",
                weight="bold",
            )
    ground.dress(ax)
    ax.set_title(
        literal(f"{describe_run(labelled.run)}\n{describe_rows(labelled)}".strip()), size="medium"
    )
    if legend:
        numbered = name is not None and len(clusters) > len(PALETTE)
        entries = [
            (
                PALETTE[colors[c]],
                f"{labelled.ids[c]}: " * numbered + f"{names[c]} ({labelled.counts[c]:,})",
            )
            for c in largest
        ]
        entries += [("none", f"and {len(clusters) - largest.size:,} more")] * (
            len(clusters) > largest.size
        )
        entries += [(NOISE_COLOR, f"Noise ({np.count_nonzero(labelled.codes == NOISE):,})")] * bool(
            noise.size
        )
        _add_legend(ax, entries, marks)
    return ax


def _add_legend(ax: "Axes", entries: list[tuple[str, str]], marks: list[Any]) -> None:
    from matplotlib.lines import Line2D

    handles = [Line2D([], [], color=color, marker="o", linestyle="") for color, _ in entries]
    labels = [literal(text) for _, text in entries] + [mark.get_label() for mark in marks]
    ax.legend(
        handles + marks,
        labels,
        loc="upper left",
        bbox_to_anchor=(1.01, 1),
        frameon=False,
        fontsize="small",
    )
