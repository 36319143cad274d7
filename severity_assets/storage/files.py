"""Writes that happen whole or not at all, and locks that end with the process that holds them."""

import fcntl
import os
import re
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from severity_assets.errors import SeverityError

SCRATCH_PREFIX = ".unfinished-"
_SCRATCH_NAME = re.compile(rf"{re.escape(SCRATCH_PREFIX)}[0-9a-f]{{32}}")
LEFTOVER_SECONDS = 60


@contextmanager
def explain_disk_errors(place: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        is_named = error.filename and SCRATCH_PREFIX not in str(error.filename)
        raise SeverityError(
            f"{error.filename if is_named else place}: {error.strerror or error}. Check that "
            f"{place} is writable and its disk has room, then run again. Earlier results are "
            "untouched."
        ) from error


@contextmanager
def locked(folder: Path, how: int = fcntl.LOCK_EX) -> Iterator[None]:
    """Raises FileNotFoundError if the folder is gone by the time that the lock is ours."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, how)
        if not os.path.samestat(os.fstat(descriptor), folder.stat()):
            raise FileNotFoundError(folder)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """A folder to fill and rename into place. Its shared lock goes with it, until the block ends.

    Those that killed runs left behind are cleared away first.
    """
    parent.mkdir(parents=True, exist_ok=True)
    for leftover in parent.glob(f"{SCRATCH_PREFIX}*"):
        with suppress(FileNotFoundError):
            # A new one may not be locked yet, and a folder of the user's may start alike.
            is_old = time.time() - leftover.stat().st_mtime > LEFTOVER_SECONDS
            if is_old and _SCRATCH_NAME.fullmatch(leftover.name):
                remove_unless_locked(leftover)
    folder = parent / f"{SCRATCH_PREFIX}{uuid.uuid4().hex}"
    folder.mkdir()
    try:
        with locked(folder, fcntl.LOCK_SH):
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def remove_unless_locked(folder: Path) -> bool:
    with suppress(OSError), locked(folder, fcntl.LOCK_EX | fcntl.LOCK_NB):
        shutil.rmtree(folder)
        return True
    return False


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a path to write, which then takes the place and permissions of `path` in one step."""
    with scratch_folder(path.parent) as folder:
        draft = folder / path.name
        yield draft
        if not draft.is_symlink():
            flush(draft)
            if path.is_file():
                shutil.copymode(path, draft)
        draft.replace(path)


def flush(path: Path) -> None:
    """Writes the file to the disk, so that a power cut cannot leave a new name on an empty file."""
    with path.open("rb") as file:
        os.fsync(file.fileno())


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")
