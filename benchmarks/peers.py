"""The whole accessor call against each peer. Peers get their input ready-made, as unit vectors."""

from functools import partial
from pathlib import Path

import numpy as np
from sklearn import cluster
from sklearn.metrics import adjusted_rand_score

import geocluster
from geocluster.core.globe import sphere

from . import data
from .measure import side_by_side

OWN_FILES = []


def _inputs():
    yield "cities", data.cities()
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
        "ours, s": ours.seconds,
        "peer, s": theirs.seconds,
        "times faster": theirs.seconds / ours.seconds,
        "ours, MB": ours.peak_mb,
        "peer, MB": theirs.peak_mb,
        "agreement": agreement,
    }


def _hdbscan_rs(vectors, size):
    import hdbscan_rs

    return hdbscan_rs.HDBSCAN(min_cluster_size=size, min_samples=size).fit_predict(vectors)


def hdbscan():
    import quitefastmst

    for name, points in _inputs():
        frame, vectors, n = data.as_frame(points), _vectors(points), len(points)
        tree = partial(quitefastmst.mst_euclid, vectors, M=14)
        ours, rs, mst = side_by_side(
            [partial(frame.cluster.hdbscan, 15), partial(_hdbscan_rs, vectors, 15), tree]
        )
        total = (
            geocluster.HDBSCAN(15).fit(points).minimum_spanning_tree_.to_pandas().distance_m.sum()
        )
        weight = total / sphere.to_metres(mst.result[0] ** 2).sum()
        yield _row(
            name, n, "15", "quitefastmst, tree only", ours, mst, f"tree weight × {weight:.6f}"
        )
        yield _row(name, n, "15", "hdbscan-rs", ours, rs, _ari(ours.result, rs.result))
    for name, points in [
        ("cities", data.cities(44_333)),
        *(own for own in _inputs() if len(own[1]) < 50_000),
    ]:
        size = len(points) // 50
        ours, rs = side_by_side(
            [
                partial(data.as_frame(points).cluster.hdbscan, size),
                partial(_hdbscan_rs, _vectors(points), size),
            ]
        )
        yield _row(
            name, len(points), "n // 50", "hdbscan-rs", ours, rs, _ari(ours.result, rs.result)
        )


def dbscan():
    from dbscan import DBSCAN

    for name, points in _inputs():
        frame, vectors = data.as_frame(points), _vectors(points)
        for eps in {"cities": [10_000], "urban": [100]}.get(name, [300, 1000]):
            peer = partial(DBSCAN, vectors, float(sphere.to_chord_sq(eps)) ** 0.5, 10)
            ours, theirs = side_by_side([partial(frame.cluster.dbscan, eps, 10), peer])
            agreement = _ari(ours.result, theirs.result[0])
            yield _row(name, len(points), f"{eps} m", "dbscan", ours, theirs, agreement)


def kmeans():
    from sklearnex.cluster import KMeans

    def fitter(kind, k, vectors, errors):
        def fit():  # Each call takes a new seed, for the median error of several.
            errors.append(kind(k, random_state=len(errors)).fit(vectors).inertia_)

        return fit

    for name, points in _inputs():
        frame, vectors = data.as_frame(points), _vectors(points)
        for k in 10, 100, 1000:
            errors = {"scikit-learn": [], "scikit-learn-intelex": []}
            fits = [
                fitter(kind, k, vectors, own)
                for kind, own in zip((cluster.KMeans, KMeans), errors.values(), strict=True)
            ]
            ours, *theirs = side_by_side([partial(frame.cluster.kmeans, k), *fits])
            while len(errors["scikit-learn"]) < 5:
                fits[0]()
            error = sphere.to_chord_sq(ours.result.cluster_distance_m.to_numpy()).sum()
            for (peer, own), measured in zip(errors.items(), theirs, strict=True):
                agreement = f"error × {error / np.median(own[:5]):.3f}"
                yield _row(name, len(points), f"k = {k}", peer, ours, measured, agreement)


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
            accessor = partial(getattr(frame.cluster, model.algorithm), **model.get_params())
            *ours, theirs = side_by_side(
                [accessor, partial(model.fit, points), partial(peer.fit_predict, given)], 51
            )
            for interface, measured in zip(("accessor", "estimator"), ours, strict=True):
                agreement = _ari(ours[0].result, theirs.result)
                setting = f"{model.algorithm}, {interface}"
                yield _row(name, 1000, setting, type(peer).__name__, measured, theirs, agreement)
