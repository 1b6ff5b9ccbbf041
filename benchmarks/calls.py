"""Every public call, through every interface, at three sizes."""

import io
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import geocluster

from . import data
from .distributed import ESTIMATORS, two_workers
from .measure import measure, side_by_side

SIZES = 1000, 100_000, 1_000_000
ALGORITHMS = {
    "hdbscan": {"min_cluster_size": 15},
    "dbscan": {"eps": 1000},
    "kmeans": {"n_clusters": 10},
    "cure": {"n_clusters": 10},
}


def interfaces():
    import dask_geopandas

    import geocluster.distributed  # noqa: F401

    with tempfile.TemporaryDirectory() as folder, two_workers():
        for n in SIZES:
            points, path = data.urban(n), Path(folder, "in.csv")
            frame = data.as_frame(points)
            lazy = dask_geopandas.from_geopandas(frame, npartitions=2).persist()
            data.to_csv(points, path)
            for algorithm, options in ALGORITHMS.items():
                flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
                command = [sys.executable, "-m", "geocluster", algorithm, path, *flags]
                model = ESTIMATORS[algorithm](**options)
                ways = {
                    "accessor": partial(getattr(frame.cluster, algorithm), **options),
                    "estimator": partial(model.fit, points),
                    "predict": partial(model.predict, points),
                    "command line": partial(
                        subprocess.run, command, check=True, capture_output=True
                    ),
                    "Dask": partial(_on_dask, lazy, algorithm, options),
                }
                ways["Dask"]()  # The workers' imports would pass for one long call.
                yield {"rows": n, "call": algorithm} | {
                    f"{way}, s": measure(call, 1).seconds for way, call in ways.items()
                }


def _on_dask(lazy, algorithm, options):
    return getattr(lazy.cluster, algorithm)(**options).cluster_id.max().compute()


def _drawn(plot):
    figure = Figure()
    plot(ax=figure.add_subplot())
    figure.savefig(io.BytesIO(), format="png")


def study():
    """What follows clustering, in seconds and as a multiple of the HDBSCAN call."""
    with tempfile.TemporaryDirectory() as folder:
        for n, k in (1000, 10), (100_000, 100), (1_000_000, 10), (1_000_000, 10_000):
            frame = data.as_frame(data.urban(n))
            out = frame.cluster.kmeans(k)[["geometry", "cluster_id", "cluster_probability"]]
            model = geocluster.HDBSCAN(15).fit(frame)
            new = frame.translate(0.001, 0.001).to_frame("geometry")
            calls = {
                "centroids": out.cluster.centroids,
                "centroids, median": partial(out.cluster.centroids, "median"),
                "centroids, medoid": partial(out.cluster.centroids, "medoid"),
                "summary": out.cluster.summary,
                "outlines": out.cluster.outlines,
                "outlines, convex": partial(out.cluster.outlines, "convex"),
                "assign": partial(new.cluster.assign, out),
                "score": out.cluster.score,
                "to_html": partial(out.cluster.to_html, Path(folder, "map.html")),
                "plot": partial(_drawn, out.cluster.plot),
            }
            if k < 10_000:  # These do not depend on the clusters.
                calls |= {
                    "sweep of 20 sizes": partial(
                        frame.cluster.sweep,
                        "hdbscan",
                        min_cluster_size=range(15, 215, 10),
                        min_samples=15,
                    ),
                    "to_excel": partial(out.cluster.to_excel, Path(folder, "study.xlsx")),
                    "plot_k_distance": partial(_drawn, frame.cluster.plot_k_distance),
                    "spanning tree plot": partial(_drawn, model.minimum_spanning_tree_.plot),
                    "linkage plot": partial(_drawn, model.single_linkage_tree_.plot),
                    "condensed tree plot": partial(_drawn, model.condensed_tree_.plot),
                }
            for name, call in calls.items():
                own, unit = side_by_side(
                    [call, partial(frame.cluster.hdbscan, 15)], 3 if "plot" not in name else 1
                )
                yield {
                    "rows": n,
                    "clusters": k,
                    "call": name,
                    "s": own.seconds,
                    "× HDBSCAN": own.seconds / unit.seconds,
                    "MB": own.peak_mb,
                }


def evidence():
    """The default HDBSCAN, and what is asked of it against a year with a tenth of other rows."""
    with tempfile.TemporaryDirectory() as folder:
        for n in SIZES:
            both, path = data.scatter(n + n // 10), Path(folder, "in.csv")
            data.to_csv(both[-n:], path)
            frame, stored = data.as_frame(both[-n:]), Path(folder, "earlier.parquet")
            out, earlier = frame.cluster.hdbscan(), data.as_frame(both[:n]).cluster.hdbscan()
            earlier.cluster.to_file(stored)
            used = out.attrs["geocluster"]["parameters"]
            command = [sys.executable, "-m", "geocluster", "hdbscan", path]
            run = partial(subprocess.run, check=True, capture_output=True)
            calls = {
                "hdbscan()": frame.cluster.hdbscan,
                "its sizes given": partial(
                    frame.cluster.hdbscan, used["min_cluster_size"], used["min_samples"]
                ),
                "match": partial(out.cluster.match, earlier),
                "changes": partial(out.cluster.changes, earlier),
                "assign to 100 sites": partial(frame.cluster.assign, frame.head(100)),
                "to Parquet": partial(out.cluster.to_file, Path(folder, "out.parquet")),
            }
            runs = dict(zip(calls, side_by_side(list(calls.values()), 5), strict=True))
            slow = {
                "to GeoPackage": partial(out.cluster.to_file, Path(folder, "out.gpkg")),
                "stability": out.cluster.stability,
                "--match": partial(run, [*command, "--match", stored]),
                "--stability": partial(run, [*command, "--stability"]),
            }
            runs |= {name: measure(call, 1) for name, call in slow.items()}
            yield {"rows": n} | {f"{name}, s": own.seconds for name, own in runs.items()}


def scores():
    """Every score of a million labelled rows, the silhouette and DBCV included."""
    for kind in "urban", "scatter":
        frame = data.as_frame(data.KINDS[kind](1_000_000))
        for algorithm in "hdbscan", "kmeans":
            out = getattr(frame.cluster, algorithm)(**ALGORITHMS[algorithm])
            run = measure(out.cluster.score, 3)
            count = int(run.result.n_clusters)
            yield {"data": kind, "labels": algorithm, "clusters": count, "s": run.seconds}


def groups():
    for n in 200_000, 1_000_000:
        frame = data.as_frame(data.urban(n)).assign(
            key=np.random.default_rng(0).integers(10_000, size=n)
        )
        for algorithm, options in {
            "hdbscan": {},
            "dbscan": {"eps": 1000},
            "kmeans": {},
            "cure": {},
        }.items():
            call = partial(getattr(frame.cluster, algorithm), **options)
            whole, grouped = side_by_side([call, partial(call, by="key")], 3)
            yield {
                "rows": n,
                "call": algorithm,
                "one call, s": whole.seconds,
                "10,000 groups, s": grouped.seconds,
                "ratio": grouped.seconds / whole.seconds,
            }
