"""Tables as CSV files and Excel workbooks, in which users' text stays text.

Both write straight to `path`, without the index. A caller that replaces a file writes a draft.
"""

import math
from collections.abc import Mapping
from datetime import date, datetime
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from xlsxwriter import Workbook
from xlsxwriter.format import Format
from xlsxwriter.worksheet import Worksheet

from severity_assets.errors import SeverityError

FORMULA = r"^(\s*[=+\-@]|[\t\r])"
NUMBER = r"^\s*[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?\s*$"

EXCEL_MAX_ROWS = 1_048_575  # below the header
EXCEL_MAX_COLUMNS = 16_384
EXCEL_MAX_CHARACTERS = 32_767
EXCEL_MAX_EXACT_INTEGER = 10**15 - 1
EXCEL_FIRST_YEAR = 1900
MAX_COLUMN_WIDTH = 60


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    names = _defuse(pa.array(map(str, frame.columns), pa.string())).to_pylist()
    columns = [_defuse(_to_arrow(column)) for _, column in frame.items()]
    pyarrow.csv.write_csv(pa.table(columns, names), path)


def _to_arrow(column: pd.Series) -> pa.Array:
    # A column of objects can hold lists, or both text and numbers.
    cells = pa.array(column.astype("str") if column.dtype == "object" else column)
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells


def _defuse(column: pa.Array) -> pa.Array:
    if pa.types.is_primitive(column.type):
        return column
    encoded = column if pa.types.is_dictionary(column.type) else column.dictionary_encode()
    text = encoded.dictionary.cast(pa.string())
    risky = pc.and_not(
        pc.match_substring_regex(text, FORMULA), pc.match_substring_regex(text, NUMBER)
    )
    return pc.if_else(risky, pc.binary_join_element_wise("'", text, ""), text).take(encoded.indices)


def check_workbook_size(name: str, n_rows: int, n_columns: int) -> None:
    """Lets a caller refuse a table that Excel cannot hold before it computes the table."""
    if n_rows > EXCEL_MAX_ROWS or n_columns > EXCEL_MAX_COLUMNS:
        raise SeverityError(
            f"{name}: the table has {n_rows:,} rows and {n_columns:,} columns, and an Excel sheet "
            f"holds {EXCEL_MAX_ROWS:,} and {EXCEL_MAX_COLUMNS:,}. Write CSV or Parquet instead."
        )


def write_workbook(sheets: Mapping[str, pd.DataFrame], path: Path) -> None:
    """One sheet for each table, with its header frozen. Times keep their local clock time."""
    for frame in sheets.values():
        check_workbook_size(path.name, *frame.shape)
    options = {"constant_memory": True, "remove_timezone": True, "use_zip64": True}
    with path.open("wb") as file, Workbook(file, options) as workbook:
        bold = workbook.add_format({"bold": True, "bottom": 1})
        dated = workbook.add_format({"num_format": "yyyy-mm-dd hh:mm"})
        for name, frame in sheets.items():
            sheet = workbook.add_worksheet(name)
            sheet.freeze_panes(1, 0)
            sheet.set_row(0, None, bold)
            for position, (title, column) in enumerate(frame.head(100).items()):
                longest = max(len(str(cell)) for cell in (title, *column))
                sheet.set_column(position, position, min(longest + 2, MAX_COLUMN_WIDTH))
                _write_text(sheet, 0, position, str(title))
            for row, cells in enumerate(frame.itertuples(index=False, name=None), start=1):
                for position, cell in enumerate(cells):
                    _write_cell(sheet, row, position, cell, dated)


def _write_cell(sheet: Worksheet, row: int, column: int, cell: object, dated: Format) -> None:
    """What Excel would change, such as a key of 18 digits or infinity, is written as text."""
    if isinstance(cell, str):
        _write_text(sheet, row, column, cell)
    elif isinstance(cell, float) and math.isfinite(cell):
        sheet.write_number(row, column, cell)
    elif pd.isna(cell) is True:
        return
    elif pd.api.types.is_bool(cell):
        sheet.write_boolean(row, column, cell)
    elif pd.api.types.is_number(cell) and abs(cell) <= EXCEL_MAX_EXACT_INTEGER:  # type: ignore[arg-type]
        sheet.write_number(row, column, cell)
    elif isinstance(cell, date | datetime) and cell.year >= EXCEL_FIRST_YEAR:
        sheet.write_datetime(row, column, cell, dated)
    else:
        _write_text(sheet, row, column, str(cell))


def _write_text(sheet: Worksheet, row: int, column: int, text: str) -> None:
    if len(text) > EXCEL_MAX_CHARACTERS:
        raise SeverityError(
            f"Sheet {sheet.get_name()}, row {row + 1}, column {column + 1}: the text has "
            f"{len(text):,} characters, and an Excel cell holds {EXCEL_MAX_CHARACTERS:,}. "
            "Write CSV or Parquet instead."
        )
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter copies such a string into the file as XML, unless it comes in pieces.
        sheet.write_rich_string(row, column, "<", "r", text[2:])
    else:
        sheet.write_string(row, column, text)
