"""Excel workbooks."""

import io
import re
import zipfile
from collections.abc import Sequence

import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

from severity_assets.datasets.description import Description
from severity_assets.errors import SeverityError
from severity_assets.sources import limits
from severity_assets.sources.formats.archives import UNPACKING_ERRORS, ZIP
from severity_assets.sources.formats.grid import HEADER_SEARCH_ROWS, find_header, to_table
from severity_assets.sources.text import fold_header

_WORKBOOK_ERRORS: tuple[type[Exception], ...] = (CalamineError, *UNPACKING_ERRORS)
_FILLED_CELL_PAST_Z = re.compile(rb' r="([A-Z]{2,3})\d+"[^>/]*>')
_ROW_NUMBER = re.compile(rb'row r="(\d+)"[^>/]*>')


def read_workbook(
    name: str, data: bytes, description: Description | None
) -> tuple[dict[str, pd.DataFrame], list[str]]:
    """The sheets that hold data, by name, and the names of the others.

    They are the main sheet, those with like headers, and those named for a described table.
    """
    try:
        if data.startswith(ZIP):
            _check_extent(name, data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        tables = {
            sheet.name: _read_sheet(name, rows, description)
            for sheet in book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet
            and (rows := book.get_sheet_by_name(sheet.name, load_merged_cells=False).to_python())
        }
    except _WORKBOOK_ERRORS as error:
        raise SeverityError(
            f"{name}: cannot be read as a workbook ({error}). Save it again, without a password."
        ) from error
    if not tables:
        raise SeverityError(f"{name}: is empty. Export it again.")
    known = {fold_header(header) for header in description.headers()} if description else set()
    headers = {sheet: set(map(fold_header, table.columns)) for sheet, table in tables.items()}
    main = headers[max(tables, key=lambda sheet: (len(headers[sheet] & known), tables[sheet].size))]
    wanted = main & known or main
    kept = {
        sheet: table
        for sheet, table in tables.items()
        if 2 * len(headers[sheet] & wanted) > len(wanted)
        or (description and description.table_of(sheet))
    }
    return kept, [sheet for sheet in tables if sheet not in kept]


def _check_extent(name: str, data: bytes) -> None:
    """A sheet is loaded as a full rectangle, so one far-off cell could exhaust memory."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        n_unpacked = sum(member.file_size for member in archive.infolist())
        limits.check_unpacked_size(name, n_unpacked, len(data))
        for member in archive.namelist():
            if "worksheets/" in member and member.endswith(".xml"):
                xml = archive.read(member)
                n_rows = max(map(int, _ROW_NUMBER.findall(xml)), default=0)
                n_columns = max(map(_column_number, {b"Z", *_FILLED_CELL_PAST_Z.findall(xml)}))
                limits.check_shape(name, n_rows, n_columns)
                limits.check_limit(
                    name, n_rows * n_columns, limits.MAX_SHEET_CELLS, "cells in a sheet"
                )


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number


def _read_sheet(
    name: str, rows: Sequence[Sequence[object]], description: Description | None
) -> pd.DataFrame:
    limits.check_shape(name, len(rows), len(rows[0]))
    head = [[_as_text(cell) or "" for cell in row] for row in rows[:HEADER_SEARCH_ROWS]]
    position = find_header(head, description)
    columns = []
    for cells in zip(*rows[position:], strict=True):
        texts = {cell: _as_text(cell) for cell in set(cells)}
        columns.append(pa.array(map(texts.get, cells[1:]), pa.large_string()))
    return to_table(pa.table(columns, names=head[position]), head[position])


def _as_text(cell: object) -> str | None:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell) or None
