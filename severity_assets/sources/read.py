"""Reads a source's files into tables, whatever their format."""

import hashlib
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from severity_assets.datasets.description import SYNTHETIC_COLUMN, SYNTHETIC_VALUE, Description
from severity_assets.errors import SeverityError, Tell, stay_quiet
from severity_assets.progress import word_time_left
from severity_assets.sources.find import SourceFile, read_bytes
from severity_assets.sources.foreign import explain_foreign, format_by_content, format_by_name
from severity_assets.sources.formats.archives import ZIP, unpack
from severity_assets.sources.formats.delimited import read_delimited, to_utf8
from severity_assets.sources.formats.frames import hash_table, read_frame
from severity_assets.sources.formats.grid import drop_rows_equal_to
from severity_assets.sources.formats.json_records import read_json
from severity_assets.sources.raw import Raw, RawFile
from severity_assets.sources.text import fold_header, fold_text

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_PARQUET = b"PAR1"
_BINARY = re.compile(rb"(?s)(?!\xff\xfe|\xfe\xff).{0,1000}\x00{3}")
"""Zero bytes in a row stand in no text but that with the mark of UTF-16 or UTF-32."""


def read_files(
    files: Sequence[SourceFile],
    description: Description | None = None,
    *,
    keep_blank_rows: bool = False,
    tell: Tell = stay_quiet,
) -> Raw:
    """One table per file, archive member or sheet. A description helps to find the header."""
    if not files:
        raise SeverityError("There is no file to read. Give a file, a folder or a glob.")
    tables, started = [], time.monotonic()
    for n_done, file in enumerate(files, start=1):
        tables += _read_file(file, description)
        if n_done < len(files):
            left = word_time_left(time.monotonic() - started, n_done, len(files))
            tell(f"Reading: file {n_done} of {len(files)}{left}")
    return _gather(tables, {file.sha256 for file in files}, keep_blank_rows)


def read_frames(frames: Mapping[str, pd.DataFrame], *, keep_blank_rows: bool = False) -> Raw:
    """One table per DataFrame, under its key's name. The DataFrames are left as they are."""
    if not frames:
        raise SeverityError("There is no table to read. Give at least one DataFrame.")
    tables = []
    for name, frame in frames.items():
        table = read_frame(name, frame)
        tables.append(RawFile(name, hash_table(table), table))
    return _gather(tables, {table.sha256 for table in tables}, keep_blank_rows)


def _gather(tables: Sequence[RawFile], hashes: set[str], keep_blank_rows: bool) -> Raw:
    filled = [
        replace(file, table=drop_rows_equal_to(file.table, [""] * file.table.shape[1]))
        for file in tables
    ]
    data_hash = _sha256("\n".join(sorted(hashes)).encode())
    return Raw(tuple(tables if keep_blank_rows else filled), data_hash, _all_synthetic(filled))


def _read_file(file: SourceFile, description: Description | None) -> list[RawFile]:
    tables = []
    for name, data in unpack(file.name, read_bytes(file)):
        sha256 = file.sha256 if name == file.name else _sha256(data)
        try:
            tables += _read_content(name, sha256, data, description)
        except SeverityError:
            # Cleaning leaves out, with a note, a code list or the like beside linked tables.
            if not (description and description.main_table and not description.table_of(name)):
                raise
            tables.append(RawFile(name, sha256, pd.DataFrame()))
    return tables


def _read_content(
    name: str, sha256: str, data: bytes, description: Description | None
) -> list[RawFile]:
    if kind := format_by_name(name) or format_by_content(data):
        raise SeverityError(explain_foreign(name, kind))
    if data.startswith((ZIP, _OLD_EXCEL)):
        return _read_sheets(name, sha256, data, description)
    if data.startswith(_PARQUET):
        from severity_assets.sources.formats.parquet import read_parquet

        return [RawFile(name, sha256, read_parquet(name, data))]
    if _BINARY.match(data) and not (description and description.encoding):
        raise SeverityError(explain_foreign(name, "unknown binary"))
    text = to_utf8(name, data, description)
    if not text or text.isspace():
        raise SeverityError(f"{name}: is empty. Export or download it again.")
    if re.match(rb"\s*<(!doctype|html|\?xml)", text, re.IGNORECASE):
        raise SeverityError(f"{name}: is a web page or XML, not a table. Download it again as CSV.")
    if name.lower().endswith("json") or re.match(rb'\s*(\{\s*["}]|\[\s*[{\[\]])', text):
        return [RawFile(name, sha256, *read_json(name, text))]
    return [RawFile(name, sha256, read_delimited(name, text, description))]


def _read_sheets(
    name: str, sha256: str, data: bytes, description: Description | None
) -> list[RawFile]:
    from severity_assets.sources.formats.workbook import read_workbook

    tables, others = read_workbook(name, data, description)
    notes = tuple(
        f"Sheet {sheet!r} of {name} was left out: its headers differ." for sheet in others
    )
    if len(tables) == 1 and not (description and description.table_of(*tables)):
        return [RawFile(name, sha256, table, notes) for table in tables.values()]
    return [
        RawFile(f"{name}/{sheet}", _sha256(f"{sha256}/{sheet}".encode()), table, notes)
        for sheet, table in tables.items()
    ]


def _all_synthetic(files: Sequence[RawFile]) -> bool:
    synthetic = [file.name for file in files if _is_synthetic(file)]
    real = [file.name for file in files if file.name not in synthetic]
    if synthetic and real:
        raise SeverityError(
            f"{synthetic[0]}: is a synthetic sample, but {real[0]} is not. "
            "Remove the sample from the source."
        )
    return bool(synthetic)


def _is_synthetic(file: RawFile) -> bool:
    for header in file.table.columns:
        if fold_header(header) == fold_header(SYNTHETIC_COLUMN):
            marks = {fold_text(str(mark)) for mark in file.table[header].unique()}
            if SYNTHETIC_VALUE in marks and len(marks) > 1:
                raise SeverityError(
                    f"{file.name}: mixes synthetic rows with others. "
                    f"Remove the rows that say {SYNTHETIC_VALUE!r} under {header}."
                )
            return SYNTHETIC_VALUE in marks
    return False


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
