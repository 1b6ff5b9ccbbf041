"""How cost changes with the kind of data, its size and the threads."""

import statistics
from functools import partial

from . import data
from .calls import ALGORITHMS, SIZES
from .measure import measure, side_by_side


def _call(frame, algorithm, **options):
    return partial(getattr(frame.cluster, algorithm), **ALGORITHMS[algorithm] | options)


def kinds():
    for n in SIZES:
        seconds = {algorithm: {} for algorithm in ALGORITHMS}
        for kind, make in data.KINDS.items():
            frame = data.as_frame(make(n))
            for algorithm, own in seconds.items():
                own[kind] = measure(_call(frame, algorithm), 3).seconds
        for algorithm, own in seconds.items():
            typical, worst = statistics.median(own.values()), max(own, key=own.get)
            yield {
                "rows": n,
                "call": algorithm,
                "median kind, s": typical,
                "worst kind": worst,
                "worst, s": own[worst],
                "ratio": own[worst] / typical,
            }


def sizes():
    frames = [data.as_frame(data.urban(n)) for n in (100_000, 1_000_000, 10_000_000)]
    for algorithm in ALGORITHMS:
        runs = [measure(_call(frame, algorithm), 3)._replace(result=None) for frame in frames]
        for frame, smaller, run in zip(frames[1:], runs, runs[1:], strict=False):
            yield _growth(algorithm, frame, smaller, run)
    smaller, run = (
        measure(_call(frame, "hdbscan", min_cluster_size=len(frame) // 50), 1)
        for frame in frames[:2]
    )
    yield _growth("hdbscan, n // 50", frames[1], smaller, run)
    smaller, run = (measure(_call(frame, "dbscan", eps="1000 km"), 3) for frame in frames[:2])
    yield _growth("dbscan, all within eps", frames[1], smaller, run)


def _growth(name, frame, smaller, run):
    ratios = {
        "time × of a tenth": run.seconds / smaller.seconds,
        "memory ×": run.peak_mb / smaller.peak_mb,
    }
    return {"call": name, "rows": len(frame), "s": run.seconds, "MB": run.peak_mb, **ratios}


def threads():
    frame = data.as_frame(data.urban(1_000_000))
    for algorithm in ALGORITHMS:
        one, two = side_by_side([_call(frame, algorithm, n_jobs=jobs) for jobs in (1, 2)], 9)
        yield {
            "call": algorithm,
            "one thread, s": one.seconds,
            "two, s": two.seconds,
            "ratio": one.seconds / two.seconds,
        }
