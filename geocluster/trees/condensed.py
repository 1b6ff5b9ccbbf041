"""The condensed tree of clusters."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..core.arrays import NOISE, Floats, Ints
from ..core.selection import Selection
from ..drawing import INK, NOISE_COLOR, PALETTE, axes_or_new, label_metres
from .merges import RowMerges

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class CondensedTree:
    """The clusters that reach `min_cluster_size`, and how they shrink and split."""

    def __init__(self, rows: RowMerges, selection: Selection, numbers: Ints) -> None:
        self._rows, self._condensed, self._verdicts = rows, selection.condensed, selection.verdicts
        labels = selection.verdicts["label"]
        self._ids = np.where(labels == NOISE, NOISE, numbers[labels])
        self._is_selected = (labels == np.arange(labels.size)) & (self._ids != NOISE)

    def to_pandas(self) -> pd.DataFrame:
        """A row for each `child` that leaves a `parent`, at `distance_m`, with its `child_size`.

        A child below n is a row's position; clusters are numbered from n. `cluster_id` is set
        for the clusters that were selected.
        """
        n, of_row = self._rows.n_input_rows, self._rows.locations.of_row
        clusters, cluster_of, exit_m = self._condensed
        branches = {
            "parent": n + clusters["parent"],
            "child": n + np.arange(clusters.size),
            "distance_m": clusters["birth_m"],
            "child_size": self._verdicts["weight"],
            "cluster_id": pd.arrays.IntegerArray(self._ids, ~self._is_selected),
        }
        leaves = {
            "parent": n + cluster_of[of_row],
            "child": self._rows.positions,
            "distance_m": exit_m[of_row],
            "child_size": self._rows.weights,
            "cluster_id": pd.arrays.IntegerArray(of_row, np.ones(of_row.size, bool)),
        }
        table = pd.concat([pd.DataFrame(branches), pd.DataFrame(leaves)])
        return table[table["parent"] >= n].reset_index(drop=True)

    def plot(
        self, ax: "Axes | None" = None, select_clusters: bool = True, max_clusters: int = 150
    ) -> "Axes":
        """Draw the largest clusters as icicles: width is size, and distance falls downward.

        With `select_clusters`, the selected ones are coloured, ringed and numbered.
        """
        ax = axes_or_new(ax, (9, 5.5))
        clusters, weights = self._condensed.clusters, self._verdicts["weight"]
        shown = np.sort(np.argsort(-weights, kind="stable")[:max_clusters])  # Parents are larger.
        title = "Condensed tree"
        if shown.size < clusters.size:
            title += f": the largest {shown.size:,} of {clusters.size:,} clusters"
        ax.set(yscale="log", ylabel="Mutual reachability", title=title)
        ax.set(xticks=[], xlabel="Width is size")
        if shown.size == 0:
            return ax
        middles = self._lay_out(shown)
        order = np.argsort(self._condensed.cluster_of, kind="stable")
        starts = np.searchsorted(self._condensed.cluster_of[order], np.arange(clusters.size + 1))
        for c in shown:
            levels, widths = self._profile(c, order[starts[c] : starts[c + 1]])
            x, parent, label = middles[c], clusters["parent"][c], self._ids[c]
            is_colored = select_clusters and label != NOISE
            color = PALETTE[label % len(PALETTE)] if is_colored else NOISE_COLOR
            left, right = x - widths / 2, x + widths / 2
            ax.fill_betweenx(levels, left, right, step="post", color=color, linewidth=0.5)
            if parent >= 0:
                ax.plot([x, middles[parent]], [levels[0]] * 2, color=INK, linewidth=0.6)
            if select_clusters and self._is_selected[c]:
                has_room = weights[c] > weights[0] / 60
                self._ring(ax, x, widths[0], levels, label if has_room else None)
        label_metres(ax.yaxis)
        return ax

    def _lay_out(self, shown: Ints) -> dict[int, float]:
        """The middle of each cluster, inside a span that is its share of its parent's."""
        parents, weights = self._condensed.clusters["parent"], self._verdicts["weight"]
        gap = weights[shown[parents[shown] < 0]].sum() / 150
        below = dict.fromkeys([-1, *shown], 0.0)
        spans = {}
        for c in shown[::-1]:
            spans[c] = max(below[c], weights[c] + gap)
            below[parents[c]] += spans[c]
        middles, cursors = {}, {-1: 0.0}
        for c in shown:
            middles[c] = cursors[parents[c]] + spans[c] / 2
            cursors[parents[c]] += spans[c]
            cursors[c] = middles[c] - below[c] / 2
        return middles

    def _profile(self, c: int, leaving: Ints) -> tuple[Floats, Floats]:
        """Falling distances, and the cluster's size just below each."""
        cluster, exits = self._condensed.clusters[c], self._condensed.exit_m[leaving]
        top = cluster["birth_m"]
        if cluster["parent"] < 0:
            top = 1.3 * exits.max(initial=cluster["death_m"])
        levels = np.geomspace(top, cluster["death_m"], 60)
        weights = self._rows.density.weights[leaving]
        gone = np.bincount(np.searchsorted(-levels, -exits), weights, 61)
        return levels, self._verdicts["weight"][c] - gone[:60].cumsum()

    @staticmethod
    def _ring(ax: "Axes", x: float, width: float, levels: Floats, label: int | None) -> None:
        angle, (top, bottom) = np.linspace(0, 2 * np.pi, 60), np.log(levels[[0, -1]])
        heights = np.exp((top + bottom) / 2 + (0.6 * (top - bottom) + 0.03) * np.sin(angle))
        across = x + 0.62 * width * np.cos(angle)
        ax.plot(across, heights, color=INK, linewidth=0.7, label="_selected")
        if label is not None:
            style: Any = {"textcoords": "offset points", "ha": "center", "va": "top"}
            ax.annotate(str(label), (x, heights.min()), (0, -2), size="small", **style)
