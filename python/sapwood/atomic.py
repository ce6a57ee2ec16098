"""Writes a file so that a reader, or a crash, finds either all of the old one or all of the new."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Give a temporary path to write, which takes the place of `path` if the block ends well.

    Parameters
    ----------
    path : str or path
        The file to make or replace. A link is followed, and an existing file keeps its permissions. A device
        or a pipe cannot be replaced, so it is written directly.

    Yields
    ------
    pathlib.Path
        An empty file in the same folder, with the same suffix.
    """
    if os.path.exists(path) and not os.path.isfile(path):
        yield Path(path)
        return
    target = Path(os.path.realpath(path))
    temporary = target.with_name(f".{uuid.uuid4().hex}{target.suffix}")
    try:
        temporary.touch(exist_ok=False)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    try:
        if target.exists():
            shutil.copymode(target, temporary)
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)
