"""Trying many settings of one algorithm on one index."""

import inspect
import itertools
from typing import Any

import numpy as np
import pandas as pd

from ..core.globe.locations import merge_locations
from ..core.globe.spread import mean_directions, metres_to_centers
from ..core.runtime import threads
from ..core.runtime.arrays import Floats, compacted
from ..errors import GeoclusterError, listed, warn
from ..estimators import ALGORITHMS
from ..estimators.base import Clusterer
from ..estimators.rows import Rows
from ..parameters import NOT_SWEPT, require_choice
from ..progress import working
from .scores import COSTLY, cheap_scores


def sweep(
    frame: pd.DataFrame, algorithm: str, costly: list[str], parameters: dict[str, Any]
) -> pd.DataFrame:
    axes = _axes(algorithm, parameters)
    combinations = itertools.product(*axes.values())
    settings = [dict(zip(axes, values, strict=True)) for values in combinations]
    models: list[Any] = [ALGORITHMS[algorithm](**parameters | setting) for setting in settings]
    for model in models:
        model._check(weighted=model.weight is not None)

    with working(models[0].n_jobs, models[0].progress):
        rows, notes = Rows.read(frame, models[0]), list[str]()
        counts = np.bincount(rows.distinct.of_row).astype(float)
        results: list[Any] = [None] * len(models)

        def run(batch: list[int], start: int, stop: int) -> None:
            for i in batch[start:stop]:
                model, models[i] = models[i], None  # A fitted model holds arrays for every row.
                results[i] = _measure(model, rows, counts, costly, notes)

        for first, *others in _sharing_a_spanning_tree(models):
            run([first], 0, 1)
            threads.in_parallel(run, len(others), others, chunk=1)
    if notes:
        warn(" ".join(sorted(set(notes))))
    table = pd.concat([pd.DataFrame(settings), pd.DataFrame(results)], axis=1)
    if "n_clusters" in axes:  # The setting keeps its name.
        table.columns = [*axes, "n_found", *table.columns[len(axes) + 1 :]]
    table.attrs["geocluster"] = {"algorithm": algorithm, "swept": list(axes)}
    return table


def _axes(algorithm: str, parameters: dict[str, Any]) -> dict[str, list[Any]]:
    """The parameters that are given as lists."""
    require_choice("algorithm", algorithm, *ALGORITHMS)
    known = inspect.signature(ALGORITHMS[algorithm]).parameters
    if unknown := parameters.keys() - known.keys():
        raise GeoclusterError(
            f"{algorithm} has no parameter {listed(sorted(unknown))}. It takes {listed(known)}."
        )
    for name, parameter in known.items():
        if parameter.default is parameter.empty and name not in parameters:
            raise GeoclusterError(f"{algorithm} needs {name}.")
    axes = {
        name: list(values)
        for name, values in parameters.items()
        if name not in NOT_SWEPT and pd.api.types.is_list_like(values)
    }
    if not axes or not all(axes.values()):
        leading = next(iter(known))
        raise GeoclusterError(f"Give a list of values to try, as in {leading}=[10, 25, 50].")
    return axes


def _sharing_a_spanning_tree(models: list[Any]) -> list[list[int]]:
    batches: dict[Any, list[int]] = {}
    for i, model in enumerate(models):
        samples = model.algorithm == "hdbscan" and (model.min_samples or model.min_cluster_size)
        batches.setdefault(samples or f"alone {i}", []).append(i)
    return list(batches.values())


def _measure(
    model: Clusterer, rows: Rows, counts: Floats, costly: list[str], notes: list[str]
) -> dict[str, float]:
    found = model._without_weak(model._fit(rows, notes))
    notes += rows.small.notes(rows.n_groups)
    tree, labels = rows.locations.tree, found["id"]
    counts = counts if tree.size == counts.size else np.ones(tree.size)
    metres = found.get("distance_m")
    if metres is None:
        centers = mean_directions(tree.points, tree.weights, labels, model._n_ids())
        metres = metres_to_centers(tree.points, labels, centers)
    scores = cheap_scores(labels, counts, tree.weights, metres, counts.sum())
    if costly:
        inside = labels >= 0
        ids, codes = compacted(labels[inside])
        clusters = merge_locations(tree.points[:, inside], counts[inside], codes, ids.size).tree
        scores |= {name: COSTLY[name](clusters, counts.sum()) for name in costly}
    return scores
