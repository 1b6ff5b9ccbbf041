"""Letting some of a tree's locations stand for them all."""

import numpy as np

from ..runtime.arrays import Floats, Ints
from .balltree import BallTree


def thinned(tree: BallTree, most: int, least: int) -> tuple[Ints, Floats]:
    """About `most` locations, evenly along the curve, but at least `least` of each group.

    Each has the weight of those up to the next. Every group must have a location.
    """
    bounds = tree.bounds
    sizes = np.diff(bounds)
    steps = np.minimum(sizes // least, 1 + tree.size // most).clip(1)
    counts = -(-sizes // steps)
    turns = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
    chosen = np.repeat(bounds[:-1], counts) + turns * np.repeat(steps, counts)
    return chosen, np.add.reduceat(tree.weights, chosen)
