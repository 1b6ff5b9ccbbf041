"""Parquet to Parquet on two workers of 2 GB each."""

import logging
import shutil
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

import geocluster

from . import data
from .measure import reset_peak, status_mb

JOBS = {
    "dbscan": {"eps": 50, "min_samples": 10},
    "kmeans": {"n_clusters": 100},
    "hdbscan": {"min_cluster_size": 100, "min_samples": 15},
}
ESTIMATORS = {
    kind.__name__.lower(): kind
    for kind in (geocluster.HDBSCAN, geocluster.DBSCAN, geocluster.KMeans, geocluster.CURE)
}


@contextmanager
def two_workers():
    from distributed import Client

    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "memory_limit": "2GB",
        "silence_logs": logging.ERROR,
    }
    with Client(host="127.0.0.1", dashboard_address=None, **options) as client:
        yield client


def _write_input(folder, millions):
    folder.mkdir()
    for part in range(millions):
        points = data.urban(1_000_000, seed=part)
        pd.DataFrame(points, columns=["lon", "lat"]).to_parquet(folder / f"part.{part:03}.parquet")


def _on_dask(folder, algorithm):
    """Seconds, and the higher worker's peak memory."""
    import dask.dataframe as dd

    import geocluster.distributed  # noqa: F401

    with two_workers() as client:
        warm_up = dd.from_pandas(
            pd.DataFrame(data.urban(20_000), columns=["lon", "lat"]), npartitions=4
        )
        getattr(warm_up.cluster, algorithm)(**JOBS[algorithm]).compute()
        start = time.perf_counter()
        getattr(dd.read_parquet(folder / "in").cluster, algorithm)(**JOBS[algorithm]).to_parquet(
            folder / "out"
        )
        seconds, peak = time.perf_counter() - start, max(client.run(status_mb, "VmHWM").values())
    return seconds, peak


def _take_labels(folder):
    """Read back what Dask wrote, in the order of the rows, and remove it."""
    parts = sorted((folder / "out").iterdir(), key=lambda path: int(path.suffixes[0][1:]))
    labels = [pd.read_parquet(path, columns=["cluster_id"]).to_numpy("int32") for path in parts]
    shutil.rmtree(folder / "out")
    return np.concatenate(labels).ravel()


def against_memory():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _write_input(folder / "in", 10)
        for algorithm, options in JOBS.items():
            ESTIMATORS[algorithm](**options).fit(data.urban(20_000))
            # Like Dask, this side builds no geometry, which would make it much slower.
            start = time.perf_counter()
            table = pd.read_parquet(folder / "in")
            model = ESTIMATORS[algorithm](**options).fit(table)
            table.assign(id=model.labels_, probability=model.probabilities_).to_parquet(
                folder / "all.parquet"
            )
            estimator, expected = time.perf_counter() - start, model.labels_
            del table, model
            start = time.perf_counter()
            getattr(pd.read_parquet(folder / "in").cluster, algorithm)(**options).to_parquet(
                folder / "all.parquet"
            )
            accessor = time.perf_counter() - start
            seconds, peak = _on_dask(folder, algorithm)
            labels = _take_labels(folder)
            times = {
                "Dask, s": seconds,
                "× accessor": seconds / accessor,
                "× estimator": seconds / estimator,
            }
            yield {
                "call": algorithm,
                **times,
                "worker peak, MB": peak,
                "rows with another label": int(np.count_nonzero(labels != expected)),
                "ARI": adjusted_rand_score(expected, labels),
            }


def large():
    for millions, algorithms in (30, ["dbscan", "kmeans"]), (12, ["hdbscan"]):
        with tempfile.TemporaryDirectory() as name:
            _write_input(Path(name, "in"), millions)
            for algorithm in algorithms:
                reset_peak()
                seconds, peak = _on_dask(Path(name), algorithm)
                yield {
                    "call": algorithm,
                    "rows": millions * 10**6,
                    "s": seconds,
                    "worker peak, MB": peak,
                    "client peak, MB": status_mb("VmHWM"),
                    "clusters": int(_take_labels(Path(name)).max()) + 1,
                }
