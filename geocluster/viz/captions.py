"""Words that describe a result."""

from dataclasses import MISSING, fields
from typing import Any

import numpy as np

from ..core.arrays import NO_LOCATION, NOISE
from ..frame.labels import Labelled
from ..parameters import PARAMETERS

_TITLES = {"kmeans": "K-Means", "cover": "Cover", "assign": "Assigned to clusters"}
_PLUMBING = {"prefix", "lon", "lat", "n_jobs", "progress"}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def describe_rows(labelled: Labelled) -> str:
    """Such as `12 clusters · 1,750 rows · 23% noise`."""
    codes = labelled.codes
    noise, missing = np.count_nonzero(codes == NOISE), np.count_nonzero(codes == NO_LOCATION)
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
    shown = [
        f"{name}={f'{value:.10g}' if isinstance(value, float) else value}"
        for name, value in sorted(
            run["parameters"].items(), key=lambda item: defaults.get(item[0]) is not MISSING
        )
        if name not in _PLUMBING and value is not None and value != defaults.get(name)
    ]
    parts = [_TITLES.get(algorithm, algorithm.upper()), ", ".join(shown)]
    if "optimal" in run:
        parts.append(
            "proven optimal"
            if run["optimal"]
            else f"not proven optimal (bound {run['bound']:,.6g})"
        )
    return " · ".join(filter(None, parts))
