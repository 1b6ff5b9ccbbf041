"""The whole accessor call against each peer. Peers get their input ready-made, as unit vectors."""

from functools import partial
from pathlib import Path

import numpy as np
from sklearn import cluster
from sklearn.metrics import adjusted_rand_score

import geocluster
from geocluster.core.globe import sphere

from . import data
from .measure import compared, each_once, measure, side_by_side

OWN_FILES = []


def _inputs():
    yield "cities", data.cities()
    yield "scatter", data.scatter(1_000_000)
    yield "urban", data.urban(1_000_000)
    for path in OWN_FILES:
        yield Path(path).name.partition(".")[0], data.from_csv(path)


def _vectors(points):
    return np.ascontiguousarray(sphere.unit_vectors(*points.T).T)


def _labels(out):
    return out.cluster_id.to_numpy(int)


def _ari(out, labels):
    return f"ARI {adjusted_rand_score(_labels(out), labels):.3f}"


def _row(name, n, setting, peer, ours, theirs, agreement):
    return {
        "data": name,
        "rows": n,
        "setting": setting,
        "peer": peer,
        **compared(ours, theirs),
        "agreement": agreement,
    }


def _hdbscan_rs(vectors, size):
    import hdbscan_rs

    return hdbscan_rs.HDBSCAN(min_cluster_size=size, min_samples=size).fit_predict(vectors)


def _fast_hdbscan(vectors, size):
    import fast_hdbscan

    return fast_hdbscan.HDBSCAN(min_cluster_size=size, min_samples=size - 1).fit_predict(vectors)


def _fast_plscan(vectors, size):
    """A relative that picks its own cluster size from the same spanning tree, in float32."""
    import fast_plscan

    return fast_plscan.PLSCAN(min_samples=size - 1).fit_predict(vectors)


def spanning_tree():
    """All of our HDBSCAN against its costliest half alone. The peer's M leaves the point out."""
    import quitefastmst

    for name, points in _inputs():
        tree = partial(quitefastmst.mst_euclid, _vectors(points), M=14)
        ours, mst = side_by_side([partial(data.as_frame(points).cluster.hdbscan, 15), tree], 3)
        edges = geocluster.HDBSCAN(15).fit(points).minimum_spanning_tree_.to_pandas()
        weight = edges.distance_m.sum() / sphere.to_metres(mst.result[0] ** 2).sum()
        agreement = f"tree weight × {weight:.6f}"
        yield _row(name, len(points), "15", "quitefastmst, tree only", ours, mst, agreement)


def hdbscan():
    peers = {"hdbscan-rs": _hdbscan_rs, "fast_hdbscan": _fast_hdbscan, "fast-plscan": _fast_plscan}
    for peer in peers.values():  # So that none is timed while it compiles.
        peer(_vectors(data.urban(5000)), 15)
    for name, points in _inputs():
        frame, vectors, n = data.as_frame(points), _vectors(points), len(points)
        calls = [partial(peer, vectors, 15) for peer in peers.values()]
        ours, *theirs = side_by_side([partial(frame.cluster.hdbscan, 15), *calls], 3)
        for peer, own in zip(peers, theirs, strict=True):
            yield _row(name, n, "15", peer, ours, own, _ari(ours.result, own.result))
    points = data.cities(44_333)
    size, frame = len(points) // 50, data.as_frame(points)
    calls = [partial(frame.cluster.hdbscan, size), partial(_hdbscan_rs, _vectors(points), size)]
    ours, rs = side_by_side(calls, 3)
    agreement = _ari(ours.result, rs.result)
    yield _row("cities", len(points), "n // 50", "hdbscan-rs", ours, rs, agreement)


def dbscan():
    from dbscan import DBSCAN

    for name, points in _inputs():
        frame, vectors = data.as_frame(points), _vectors(points)
        for eps in {"cities": [10_000], "scatter": [300], "urban": [100]}.get(name, [300, 1000]):
            peer = partial(DBSCAN, vectors, float(sphere.to_chord_sq(eps)) ** 0.5, 10)
            ours, theirs = side_by_side([partial(frame.cluster.dbscan, eps, 10), peer])
            agreement = _ari(ours.result, theirs.result[0])
            yield _row(name, len(points), f"{eps} m", "dbscan", ours, theirs, agreement)


def _squared_error(vectors, labels):
    """Of a partition, in chords from its means on the sphere: one measure for every tool."""
    sums = np.column_stack([np.bincount(labels, axis) for axis in vectors.T])
    centers = sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(1e-300)
    return ((vectors - centers[labels]) ** 2).sum()


def kmeans():
    """Our default against the median time of one start, and the least error of ten."""
    from sklearnex.cluster import KMeans

    peers = {"scikit-learn": cluster.KMeans, "scikit-learn-intelex": KMeans}
    for name, points in _inputs():
        frame, vectors = data.as_frame(points), _vectors(points)
        for k in (10, 100, 1000) if len(points) < 50_000 else (10, 100):
            ours = measure(partial(frame.cluster.kmeans, k))
            error = _squared_error(vectors, _labels(ours.result))
            for peer, kind in peers.items():
                starts = each_once(
                    partial(kind(k, random_state=seed).fit_predict, vectors) for seed in range(10)
                )
                least = min(_squared_error(vectors, start.result) for start in starts)
                typical = sorted(starts, key=lambda start: start.seconds)[4]
                agreement = f"error × {error / least:.4f} of the best of ten"
                yield _row(name, len(points), f"k = {k}", peer, ours, typical, agreement)


def cure():
    from pyclustering.cluster.cure import cure as pyclustering_cure

    def peer(vectors):
        model = pyclustering_cure(vectors.tolist(), 10, 10, 0.3)
        model.process()
        labels = np.empty(len(vectors), int)
        for label, members in enumerate(model.get_clusters()):
            labels[members] = label
        return labels

    points = data.cities(20_000)
    plain = partial(data.as_frame(points).cluster.cure, 10, sample_size=None, remove_outliers=False)
    ours, theirs = side_by_side([plain, partial(peer, _vectors(points))])
    agreement = _ari(ours.result, theirs.result)
    yield _row("cities", 20_000, "k = 10, unsampled", "pyclustering", ours, theirs, agreement)
    frame = data.as_frame(data.urban(1_000_000))
    ours, theirs = side_by_side([frame.cluster.cure, frame.cluster.hdbscan])
    yield _row("urban", len(frame), "defaults", "our HDBSCAN", ours, theirs, "")


def small():
    for name in "cities", "dense_city":
        points = data.KINDS[name](1000)
        frame, vectors = data.as_frame(points), _vectors(points)
        radians = np.radians(points[:, ::-1])
        eps = 300_000 if name == "cities" else 300
        pairs = [
            (geocluster.HDBSCAN(15), cluster.HDBSCAN(15, metric="haversine"), radians),
            (
                geocluster.DBSCAN(eps),
                cluster.DBSCAN(eps / sphere.EARTH_RADIUS_M, metric="haversine"),
                radians,
            ),
            (geocluster.KMeans(8), cluster.KMeans(8, random_state=0), vectors),
            (geocluster.CURE(8), cluster.AgglomerativeClustering(8), vectors),
        ]
        for model, peer, given in pairs:
            algorithm = type(model).__name__.lower()
            accessor = partial(getattr(frame.cluster, algorithm), **model.get_params())
            *ours, theirs = side_by_side(
                [accessor, partial(model.fit, points), partial(peer.fit_predict, given)], 51
            )
            for interface, measured in zip(("accessor", "estimator"), ours, strict=True):
                agreement = _ari(ours[0].result, theirs.result)
                setting = f"{algorithm}, {interface}"
                yield _row(name, 1000, setting, type(peer).__name__, measured, theirs, agreement)
