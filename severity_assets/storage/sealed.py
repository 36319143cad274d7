"""Checksummed folders, put in place whole: cache entries, evaluations and saved models.

Each is filled in a `scratch_folder`, and holds one manifest that lists the others' checksums.
"""

from pathlib import Path

from severity_assets.storage.files import flush
from severity_assets.storage.versions import hash_file

Checksums = dict[str, str]
"""By path within the folder."""


def checksum_files(folder: Path) -> Checksums:
    """Of every file in the folder and its sub-folders. Call it before writing the manifest."""
    return {path.relative_to(folder).as_posix(): hash_file(path) for path in _files_in(folder)}


def files_match(folder: Path, checksums: Checksums) -> bool:
    return all(
        (folder / name).is_file() and hash_file(folder / name) == checksum
        for name, checksum in checksums.items()
    )


def put_in_place(draft: Path, folder: Path, manifest: str) -> None:
    """Renames the draft to `folder`. The caller holds a lock that keeps other writers out.

    A folder that is already there is mended file by file and keeps its other files. The manifest
    goes last, so that the folder never passes for whole before it is.
    """
    paths = sorted(_files_in(draft), key=lambda path: path == draft / manifest)
    for path in paths:
        flush(path)
    if not folder.exists():
        draft.rename(folder)
        return
    for path in paths:
        target = folder / path.relative_to(draft)
        target.parent.mkdir(exist_ok=True)
        path.replace(target)


def _files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())
