"""Words that describe a result."""

from dataclasses import MISSING, fields
from typing import Any

from ..core.runtime.arrays import NO_LOCATION, NOISE, count_true
from ..frame.labels import Labelled
from ..parameters import PARAMETERS

_TITLES = {"kmeans": "K-Means", "cover": "Cover", "assign": "Assigned to clusters"}
_PLUMBING = {"prefix", "lon", "lat", "n_jobs", "progress"}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def describe_rows(labelled: Labelled) -> str:
    """Such as `12 clusters · 1,750 rows · 23% noise`."""
    codes = labelled.codes
    noise, missing = count_true(codes == NOISE), count_true(codes == NO_LOCATION)
    parts = [counted(len(labelled.ids), "cluster"), counted(codes.size, "row")]
    if noise:
        parts.append(f"{noise:,} noise ({noise / (codes.size - missing):.0%})")
    if missing:
        parts.append(f"{missing:,} with no location or label")
    return " · ".join(parts)


def describe_run(run: dict[str, Any]) -> str:
    """The algorithm, its leading parameter, and those that are not at their defaults."""
    if not run:
        return ""
    algorithm = str(run.get("algorithm"))
    known = fields(PARAMETERS[algorithm]) if algorithm in PARAMETERS else ()
    defaults = {field.name: field.default if field.kw_only else MISSING for field in known}
    given = run["parameters"].items()
    leading_first = sorted(given, key=lambda item: defaults.get(item[0]) is not MISSING)
    settings = [
        f"{name}={value:.10g}" if isinstance(value, float) else f"{name}={value}"
        for name, value in leading_first
        if name not in _PLUMBING and value not in (None, defaults.get(name))
    ]
    parts = [_TITLES.get(algorithm, algorithm.upper()), ", ".join(settings)]
    if run.get("optimal"):
        parts.append("proven optimal")
    elif "optimal" in run:
        parts.append(f"not proven optimal (bound {run['bound']:,.6g})")
    return " · ".join(filter(None, parts))
