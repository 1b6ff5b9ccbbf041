"""Colouring clusters so that neighbours differ, to colour-blind eyes too."""

import functools

import numpy as np
from scipy.spatial import KDTree

from ..core.globe.balltree import BallTree
from ..core.globe.prototypes import Prototypes
from ..core.runtime.arrays import Floats, Ints
from .drawing import PALETTE

_MOST_PROBES = 30_000
_CLEARLY_DIFFERENT = 0.3

# Full protanopia and deuteranopia in linear RGB (Machado, Oliveira and Fernandes 2009).
_VISIONS = np.array(
    [
        np.eye(3),
        [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
        [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    ]
)


def cluster_colors(tree: BallTree, centers: Floats) -> Ints:
    """A position in the palette for each of the tree's groups. The largest choose first."""
    count = tree.roots.size
    if count <= 1:
        return np.zeros(count, np.int64)
    owners, neighbours, closeness = _neighbours(tree, centers)
    starts = np.searchsorted(owners, np.arange(count + 1))
    clashes, colors, uses = _clashes(), np.full(count, len(PALETTE)), np.zeros(len(PALETTE))
    unused_first = 1e3 if count <= len(PALETTE) else 1 / count
    for cluster in np.argsort(-np.diff(tree.bounds), kind="stable"):
        own = slice(starts[cluster], starts[cluster + 1])
        harm = closeness[own] @ clashes[colors[neighbours[own]]]
        colors[cluster] = (harm + unused_first * uses).argmin()
        uses[colors[cluster]] += 1
    return colors


def _neighbours(tree: BallTree, centers: Floats) -> tuple[Ints, Ints, Floats]:
    """Pairs that face each other somewhere, or whose centres are near, and how much they matter."""
    count, groups = tree.roots.size, tree.groups
    probes = np.union1d(np.arange(0, tree.size, 1 + tree.size // _MOST_PROBES), tree.bounds[:-1])
    points = tree.points[:, probes]
    facing = Prototypes.of(points, groups[probes]).match(points, np.zeros(probes.size, np.int64))
    borders = np.unique(facing.labels * count + facing.rivals)
    nearby = KDTree(centers.T).query(centers.T, list(range(2, min(count, 8) + 1)))[1]
    a = np.append(borders // count, np.repeat(np.arange(count), nearby.shape[1]))
    b = np.append(borders % count, nearby)
    closeness = np.append(
        np.ones(borders.size), np.tile(1 / np.arange(1, nearby.shape[1] + 1) ** 2, count)
    )
    owners = np.append(a, b)
    order = np.argsort(owners, kind="stable")
    return owners[order], np.append(b, a)[order], np.tile(closeness, 2)[order]


@functools.cache
def _clashes() -> Floats:
    """How alike each two colours look to someone. The last row is for no colour yet."""
    linear = (np.array([list(bytes.fromhex(color[1:])) for color in PALETTE]) / 255) ** 2.2
    seen = (linear @ _VISIONS.transpose(0, 2, 1)).clip(0, 1) ** (1 / 2.2)
    distances = np.linalg.norm(seen[:, :, None] - seen[:, None], axis=-1).min(axis=0)
    alike = np.where(distances == 0, 4, (1 - distances / _CLEARLY_DIFFERENT).clip(0))
    return np.vstack([alike, np.zeros(len(PALETTE))])
