"""Writing a file so that a failure leaves the older one whole."""

import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..errors import GeoclusterError

_ENDING_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
_open_folders: set[str] = set()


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
    with scratch_folder(target.parent) as folder:
        draft = folder / target.name
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """A folder that is gone after the block, even if a signal ends the process."""
    with _tidying_on_signals(), tempfile.TemporaryDirectory(None, ".geocluster-", parent) as folder:
        _open_folders.add(folder)
        try:
            yield Path(folder)
        finally:
            _open_folders.remove(folder)


@contextmanager
def _tidying_on_signals() -> Iterator[None]:
    """By default these signals run no cleanup. A handler of the program's own is left alone."""
    may_handle = threading.current_thread() is threading.main_thread()
    free = [n for n in _ENDING_SIGNALS if may_handle and signal.getsignal(n) == signal.SIG_DFL]
    for number in free:
        signal.signal(number, _tidy_and_end)
    try:
        yield
    finally:
        for number in free:
            signal.signal(number, signal.SIG_DFL)


def _tidy_and_end(number: int, _: Any) -> None:
    for folder in list(_open_folders):
        shutil.rmtree(folder, ignore_errors=True)
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    os._exit(128 + number)  # The first process of a container outlives its own signal.
