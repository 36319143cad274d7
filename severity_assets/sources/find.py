"""Which files a source names, and their content hashes. Imports only the standard library."""

import glob
import hashlib
import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePath

from severity_assets.errors import SeverityError
from severity_assets.sources import limits
from severity_assets.sources.foreign import explain_foreign, format_by_name

_REFUSED_SUFFIXES = {".ods", ".xlsb", ".7z", ".rar", ".zst", ".tar", ".tgz", ".feather"}
"""These count as data so that they are refused, not passed over in silence."""
_DATA_SUFFIXES = {
    *(".csv", ".tsv", ".tab", ".psv", ".txt"),
    *(".json", ".geojson", ".jsonl", ".ndjson"),
    *(".xlsx", ".xlsm", ".xls", ".parquet", ".pq"),
    *(".gz", ".bz2", ".xz", ".zip"),
    *_REFUSED_SUFFIXES,
}
_UNFINISHED_SUFFIXES = {".part", ".partial", ".crdownload", ".download", ".tmp"}
_PROSE = re.compile(r"(read_?me|licen[cs]e|changelog)(\W.*)?|notes?\.txt", re.IGNORECASE)


@dataclass(frozen=True)
class SourceFile:
    path: Path
    name: str
    """Unique within the source, and without the folders that all its files share."""
    sha256: str


def find_files(source: str, skip: Iterable[Path] = ()) -> list[Path]:
    """The data files of a file, folder or glob, sorted. There is at least one.

    The folders in `skip` are passed over, unless the source itself lies within one.
    """
    path = Path(source).expanduser()
    skipped = [each for each in map(Path.resolve, skip) if not path.resolve().is_relative_to(each)]
    with _reading(source):
        if source and path.is_file():
            return [path]
        if source and path.is_dir():
            files = data_files_in(path)
        elif source and (matches := glob.glob(str(path), recursive=True)):  # noqa: PTH207
            # A glob such as *.dat may ask for a suffix that a folder's listing would pass over.
            asked = {path.suffix.lower()} - {""}
            files = sorted({file for match in matches for file in _files_at(Path(match), asked)})
        else:
            raise SeverityError(f"{source}: no such file or folder. Check the source's path.")
        files = [file for file in files if not any(map(file.resolve().is_relative_to, skipped))]
    if not files:
        for other in sorted(path.glob("*")):
            if kind := format_by_name(other.name):
                raise SeverityError(explain_foreign(str(other), kind))
        raise SeverityError(
            f"{source}: holds no data file. Add a CSV, TSV, JSON, GeoJSON, Excel or Parquet file, "
            "plain or in a gzip or zip."
        )
    return files


def data_files_in(folder: Path) -> list[Path]:
    """The data files in a folder and the folders within it, sorted. There may be none."""
    with _reading(folder):
        if not folder.is_dir():
            return []
        visible = (path for path in folder.iterdir() if not _is_hidden(path.name))
        return sorted(file for path in visible for file in _files_at(path))


def is_data_file(path: PurePath) -> bool:
    """Judged by the name alone, so that it also serves for the members of an archive."""
    return (
        path.suffix.lower() in _DATA_SUFFIXES
        and not _is_hidden(path.name)
        and not _PROSE.fullmatch(path.name)
    )


def fingerprint(paths: Iterable[Path]) -> tuple[SourceFile, ...]:
    """Each file with its name and the hash of its bytes."""
    by_place = {Path(os.path.abspath(path)): path for path in paths}  # noqa: PTH100
    if not by_place:
        return ()
    shared_folder = os.path.commonpath([place.parent for place in by_place])
    files = []
    for place, path in by_place.items():
        name = place.relative_to(shared_folder).as_posix()
        with _reading(path), path.open("rb") as stream:
            limits.check_limit(name, path.stat().st_size, limits.MAX_BYTES, "bytes")
            files.append(SourceFile(path, name, hashlib.file_digest(stream, "sha256").hexdigest()))
    return tuple(files)


def read_bytes(file: SourceFile) -> bytes:
    """The very bytes that were fingerprinted."""
    with _reading(file.path):
        limits.check_limit(file.name, file.path.stat().st_size, limits.MAX_BYTES, "bytes")
        data = file.path.read_bytes()
    if hashlib.sha256(data).hexdigest() != file.sha256:
        raise SeverityError(
            f"{file.name}: changed while being read. Run again once it is completely written."
        )
    return data


def _files_at(path: Path, other_suffixes: Collection[str] = ()) -> list[Path]:
    if path.is_dir():
        # Safari keeps an unfinished download in a folder.
        return [] if path.suffix in _UNFINISHED_SUFFIXES else data_files_in(path)
    # Firefox keeps an empty file under the final name beside the unfinished one.
    unfinished = any(Path(f"{path}{suffix}").exists() for suffix in _UNFINISHED_SUFFIXES)
    is_asked_for = path.suffix.lower() in other_suffixes and not _is_hidden(path.name)
    if (is_data_file(path) or is_asked_for) and not (unfinished and path.stat().st_size == 0):
        return [path]
    return []


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$", "__MACOSX"))


@contextmanager
def _reading(path: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SeverityError(f"{path}: cannot be read ({error.strerror}).") from error
