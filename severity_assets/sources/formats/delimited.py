"""CSV, TSV and their kin."""

import contextlib
import csv
import io
import math
from itertools import islice

import charset_normalizer
import clevercsv
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from severity_assets.datasets.description import Description
from severity_assets.errors import SeverityError
from severity_assets.sources import limits
from severity_assets.sources.formats.grid import HEADER_SEARCH_ROWS, find_header, to_table

_BLOCK_BYTES = 1 << 20
_SEPARATOR_SAMPLE_LINES = 25
_SEPARATOR_SAMPLE_CHARACTERS = 20_000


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
    n_lines = _count(text, b"\n") or _count(text, b"\r")
    limits.check_limit(name, n_lines - 1, limits.MAX_ROWS, "rows")
    separator, header, title_and_header = _read_head(name, text, description)
    limits.check_shape(name, n_lines - 1, len(header))
    start = sum(map(len, title_and_header))
    tail = text[-1000:]
    n_line_ends_at_the_end = len(tail[len(tail.rstrip(b"\r\n")) :].splitlines())
    n_body_lines = n_lines - n_line_ends_at_the_end + 1 - len(title_and_header)

    body = None
    quoted = b'"' in text
    if not (quoted and any(cell.startswith(" ") for cell in header)):
        with contextlib.suppress(pa.ArrowInvalid):
            body = _parse(memoryview(text)[start:], separator, len(header), quoted=quoted)
    # Arrow takes only even rows, and lets an unclosed quote swallow the lines after it.
    if body is None or (body.num_rows < n_body_lines and quoted):
        even = _even_rows(name, text[start:], separator, header, len(title_and_header))
        body = _parse(memoryview(even), separator, len(header), quoted=quoted)
    return to_table(body, header)


def _count(text: bytes, byte: bytes) -> int:
    """As `text.count(byte)`, several times faster."""
    blocks = np.array_split(np.frombuffer(text, "uint8"), len(text) // _BLOCK_BYTES + 1)
    return sum(int(np.count_nonzero(block == ord(byte))) for block in blocks)


def _read_head(
    name: str, text: bytes, description: Description | None
) -> tuple[str, list[str], list[bytes]]:
    """The separator, the header's cells, and the lines up to the header's end."""
    lines = text[:_BLOCK_BYTES].splitlines(keepends=True)[: 10 * HEADER_SEARCH_ROWS]
    decoded = [line.decode(errors="ignore") for line in lines]
    filled = (line.rstrip("\r\n") for line in decoded if line.strip())
    sample = "\n".join(islice(filled, _SEPARATOR_SAMPLE_LINES))[:_SEPARATOR_SAMPLE_CHARACTERS]
    try:
        dialect = clevercsv.Detector().detect(sample, delimiters=[",", ";", "\t", "|"])
        separator = (dialect and dialect.delimiter) or ","
        reader = csv.reader(decoded, delimiter=separator)
        rows = [(row, reader.line_num) for row in islice(reader, HEADER_SEARCH_ROWS)]
    except (csv.Error, clevercsv.Error) as error:
        raise SeverityError(f"{name}: is not a table ({error}). Save it again as CSV.") from error
    header, n_lines = rows[find_header([row for row, _ in rows], description)]
    if any(cell.startswith(' "') for cell in header):
        reader = csv.reader(decoded[n_lines - 1 :], delimiter=separator, skipinitialspace=True)
        header = [f" {cell}" if index else cell for index, cell in enumerate(next(reader))]
    return separator, header, lines[:n_lines]


def _parse(body: memoryview, separator: str, n_columns: int, *, quoted: bool) -> pa.Table:
    schema = pa.schema([(str(position), pa.large_string()) for position in range(n_columns)])
    if not body:
        return schema.empty_table()
    return pyarrow.csv.read_csv(
        pa.BufferReader(body),
        pyarrow.csv.ReadOptions(column_names=schema.names, block_size=_BLOCK_BYTES),
        pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=quoted),
        pyarrow.csv.ConvertOptions(
            column_types=schema, null_values=[""], strings_can_be_null=True, check_utf8=False
        ),
    )


def _even_rows(name: str, body: bytes, separator: str, header: list[str], n_above: int) -> bytes:
    """The rows written again at the header's width, or an error at the first broken one."""
    width = len(header)
    n_named = max((index + 1 for index, cell in enumerate(header) if cell.strip()), default=0)
    lines = io.TextIOWrapper(io.BytesIO(body), encoding="utf-8", newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    even = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", newline="")
    writer = csv.writer(even, delimiter=separator)
    line = n_above + 1
    try:
        for row in reader:
            is_filled = any(cell.strip(" \t\x1a") for cell in row)
            if is_filled or len(row) > 1:
                if is_filled and (len(row) < n_named or any(cell.strip() for cell in row[width:])):
                    raise SeverityError(
                        f"{name}: line {line:,} has {len(row)} fields where the header has "
                        f"{width}: {separator.join(row)[:60]!r}. Mend or remove that line, or "
                        "download the file again if it was cut short."
                    )
                writer.writerow(row[:width] + [""] * (width - len(row)))
            line = n_above + reader.line_num + 1
    except csv.Error as error:
        raise SeverityError(
            f"{name}: line {line:,} has a quotation mark that is not closed properly ({error}). "
            "Mend that line, or download the file again if it was cut short."
        ) from error
    return even.detach().getvalue()
