"""CSV, TSV and their kin."""

import csv
import functools
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice

import charset_normalizer
import clevercsv
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from severity_assets.datasets.description import Description
from severity_assets.errors import SeverityError
from severity_assets.sources import limits
from severity_assets.sources.formats.grid import HEADER_SEARCH_ROWS, find_header, to_table

_SEPARATORS = [",", ";", "\t", "|"]
_SAMPLE_LINES = 25
_SAMPLE_CHARACTERS = 20_000
_BATCH_ROWS = 2_000
_MAX_CELL_CHARACTERS = 1 << 21

_Record = tuple[int, list[str]]
"""The number of the line on which a record starts, and its cells."""


def to_utf8(name: str, data: bytes, description: Description | None) -> bytes:
    """A few accents cannot tell single-byte encodings apart, so only one is a candidate."""
    if data.isascii():
        return data
    stated = description.encoding if description else None
    encodings = ["utf_8", "utf_16", stated or "cp1252"]
    matches = charset_normalizer.from_bytes(
        data, cp_isolation=encodings, threshold=math.inf, preemptive_behaviour=False
    )
    text = min(matches, key=lambda match: match.encoding not in encodings[:2], default=None)
    if text is None:
        raise SeverityError(
            f"{name}: is not a table in a known format, nor text in {', '.join(encodings)}. "
            "Save it as CSV in UTF-8, or set `encoding` in the dataset description."
        )
    return data if text.encoding == "utf_8" and not text.bom else str(text).encode()


def read_delimited(name: str, text: bytes, description: Description | None) -> pd.DataFrame:
    """The table in UTF-8 `text`."""
    n_lines = text.count(b"\n") or text.count(b"\r")
    limits.check_limit(name, n_lines - 1, limits.MAX_ROWS, "rows")
    lines = text.splitlines(keepends=True)
    separator = _find_separator(name, lines)
    is_spaced = f'{separator} "'.encode() in text
    with _long_cells():
        records = _parse(name, lines, separator, is_spaced)
        head = list(islice(records, HEADER_SEARCH_ROWS))
        position = find_header([cells for _, cells in head], description)
        header = head[position][1]
        limits.check_shape(name, n_lines - 1, len(header))
        below = head[position + 1 :]
        body = None
        if below and not is_spaced:
            body = _read_regular(lines[below[0][0] - 1 :], len(header), separator)
        if body is None:
            rows = _fit_to_header(name, chain(below, records), header, separator)
            body = _to_arrow(rows, len(header))
        return to_table(body, header)


def _read_regular(lines: Sequence[bytes], width: int, separator: str) -> pa.Table | None:
    """Arrow is several times faster than the csv module, but only if each line is one whole row.

    Otherwise this gives None, since Arrow can neither mend such a file nor name the faulty line.
    """
    schema = _text_schema(width)
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(b"".join(lines)),
            pyarrow.csv.ReadOptions(column_names=schema.names, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(
                column_types=schema, null_values=[""], strings_can_be_null=True
            ),
        )
    except pa.ArrowInvalid:
        return None
    return table if len(table) == len(lines) else None


def _text_schema(width: int) -> pa.Schema:
    return pa.schema([(str(position), pa.large_string()) for position in range(width)])


def _find_separator(name: str, lines: Sequence[bytes]) -> str:
    filled = (line.decode().rstrip("\r\n") for line in lines if line.strip())
    sample = "\n".join(islice(filled, _SAMPLE_LINES))[:_SAMPLE_CHARACTERS]
    try:
        dialect = clevercsv.Detector().detect(sample, delimiters=_SEPARATORS)
    except clevercsv.Error as error:
        raise SeverityError(f"{name}: is not a table ({error}). Save it again as CSV.") from error
    return dialect.delimiter if dialect and dialect.delimiter else ","


@contextmanager
def _long_cells() -> Iterator[None]:
    """The csv module's limit on a cell is too low for an outline, and holds for the process."""
    usual = csv.field_size_limit(_MAX_CELL_CHARACTERS)
    try:
        yield
    finally:
        csv.field_size_limit(usual)


def _parse(name: str, lines: Sequence[bytes], separator: str, is_spaced: bool) -> Iterator[_Record]:
    read = functools.partial(csv.reader, delimiter=separator, skipinitialspace=is_spaced)
    reader, n_done = read(map(bytes.decode, lines)), 0
    try:
        for cells in reader:
            # A stray quotation mark does no harm, unless it swallows the lines after it.
            if reader.line_num > n_done + 1:
                next(read(map(bytes.decode, lines[n_done : reader.line_num]), strict=True))
            if cells:
                yield n_done + 1, cells
            n_done = reader.line_num
    except csv.Error as error:
        raise SeverityError(
            f"{name}: line {n_done + 1:,} has a quotation mark that is not closed properly "
            f"({error}). Mend that line, or download the file again if it was cut short."
        ) from error


def _fit_to_header(
    name: str, records: Iterator[_Record], header: Sequence[str], separator: str
) -> Iterator[list[str]]:
    """Each record at the header's width. Only blank cells, or unnamed ones, may differ from it."""
    width = len(header)
    n_named = max((index + 1 for index, cell in enumerate(header) if cell.strip()), default=0)
    for line, cells in records:
        if len(cells) == width:
            yield cells
            continue
        is_filled = any(cell.strip(" \t\x1a") for cell in cells)
        if is_filled and (len(cells) < n_named or any(cell.strip() for cell in cells[width:])):
            raise SeverityError(
                f"{name}: line {line:,} has {len(cells)} fields where the header has {width}: "
                f"{separator.join(cells)[:60]!r}. Mend or remove that line, or download the file "
                "again if it was cut short."
            )
        if is_filled or len(cells) > 1:
            yield cells[:width] + [""] * (width - len(cells))


def _to_arrow(rows: Iterator[list[str]], width: int) -> pa.Table:
    """In batches, since a cell takes several times more memory as a Python string."""
    schema = _text_schema(width)
    batches = []
    while texts := list(chain.from_iterable(islice(rows, _BATCH_ROWS))):
        cells = pa.array(texts, pa.large_string())
        cells = pc.if_else(pc.equal(cells, ""), None, cells)
        columns = [cells.take(np.arange(first, len(cells), width)) for first in range(width)]
        batches.append(pa.record_batch(columns, schema))
    return pa.Table.from_batches(batches, schema)
