"""Unpacks gzip, bzip2, xz and zip files, within the limits."""

import bz2
import io
import lzma
import shutil
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath
from typing import Any, cast

from isal import igzip, isal_zlib

from severity_assets.errors import SeverityError
from severity_assets.sources import limits
from severity_assets.sources.find import is_data_file
from severity_assets.sources.foreign import explain_foreign, format_by_name

ZIP = b"PK\x03\x04"
_OPENERS: dict[bytes, Callable[[io.BytesIO], Any]] = {
    b"\x1f\x8b": igzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_CHUNK_BYTES = 1 << 18
# zipfile raises RuntimeError for a password or an unknown method.
UNPACKING_ERRORS: tuple[type[Exception], ...] = (
    OSError,
    EOFError,
    RuntimeError,
    zlib.error,
    cast(type[Exception], isal_zlib.error),  # Its stub calls the class an instance.
    lzma.LZMAError,
    zipfile.BadZipFile,
)


def unpack(name: str, data: bytes) -> Iterator[tuple[str, bytes]]:
    """The name and bytes of each data file within. Any other file is its own only member."""
    try:
        if not data.startswith(ZIP):
            yield name, _decompress(name, data, len(data))
            return
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            n_unpacked = sum(member.file_size for member in archive.infolist())
            limits.check_unpacked_size(name, n_unpacked, len(data))
            if "[Content_Types].xml" in archive.namelist() or format_by_name(name):
                yield name, data
                return
            members = sorted({n for n in archive.namelist() if is_data_file(PurePosixPath(n))})
            if not members:
                for member in archive.namelist():
                    if kind := format_by_name(member):
                        raise SeverityError(explain_foreign(f"{name}/{member}", kind))
                raise SeverityError(
                    f"{name}: holds no CSV, JSON, Excel or Parquet file. Save the table as one."
                )
            n_unpacked = 0
            for member in members:
                with archive.open(member) as stream:
                    content = stream.read(archive.getinfo(member).file_size)
                content = _decompress(name, content, len(data))
                n_unpacked += len(content)
                limits.check_unpacked_size(name, n_unpacked, len(data))
                yield f"{name}/{member}", content
    except UNPACKING_ERRORS as error:
        raise SeverityError(
            f"{name}: cannot be unpacked ({error}). Download it again, or unpack it yourself."
        ) from error


def _decompress(name: str, data: bytes, n_packed: int) -> bytes:
    opener = next((opener for magic, opener in _OPENERS.items() if data.startswith(magic)), None)
    if opener is None:
        return data
    # A large content is only measured at first, so that a bomb is never held in memory.
    kept, n_unpacked = io.BytesIO(), 0
    with opener(io.BytesIO(data)) as stream:
        while chunk := stream.read(_CHUNK_BYTES):
            n_unpacked += len(chunk)
            limits.check_unpacked_size(name, n_unpacked, n_packed)
            if n_unpacked <= limits.SMALL_BYTES:
                kept.write(chunk)
    if n_unpacked > kept.tell():
        kept.seek(0)
        with opener(io.BytesIO(data)) as stream:
            shutil.copyfileobj(stream, kept)
    return kept.getvalue()
