"""The largest files that are read. Past these, memory would run out slowly rather than at once."""

from pathlib import Path

from ..errors import GeoclusterError

MAX_BYTES = 2_000_000_000
"""Of any file, and of the text or sheets inside a compressed one."""


def too_large(path: Path, limit: int) -> GeoclusterError:
    return GeoclusterError(
        f"{path.name} holds more than {limit / 1e9:g} GB, the most that is read at once. "
        "Split it, or save it as Parquet and cluster it with Dask."
    )
