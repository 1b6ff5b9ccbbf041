"""Writing a file so that a failure leaves the older one whole."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import GeoclusterError


def writable(path: str | os.PathLike[str]) -> Path:
    """Check a path before the work starts. A link is followed, so that it stays a link."""
    target = Path(path).expanduser().resolve()
    problem = None
    if target.is_dir():
        problem = "it is a folder"
    elif not target.parent.is_dir():
        problem = f"there is no folder {str(target.parent)!r}"
    elif not all(os.access(part, os.W_OK) for part in (target.parent, target) if part.exists()):
        problem = "it is read-only"
    elif target.exists() and not target.is_file():
        problem = "it is not an ordinary file"
    if problem:
        raise GeoclusterError(f"Cannot write {os.fspath(path)!r}: {problem}.")
    return target


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Give a path beside the target, and rename it into place if the block succeeds."""
    target = writable(path)
    with tempfile.TemporaryDirectory(prefix=".geocluster-", dir=target.parent) as folder:
        draft = Path(folder, target.name)
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
