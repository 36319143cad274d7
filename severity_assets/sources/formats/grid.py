"""From a grid of text, as CSV files and sheets hold it, to a table with a header."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from severity_assets.datasets.description import Description
from severity_assets.sources.text import fold_header

HEADER_SEARCH_ROWS = 50


def find_header(rows: Sequence[Sequence[str]], description: Description | None) -> int:
    """The row with the most described headers, or else the first that is wider than a title."""
    known = {fold_header(header) for header in description.headers()} if description else set()
    n_known = [len(known.intersection(map(fold_header, row))) for row in rows] if known else [0]
    if max(n_known):
        return n_known.index(max(n_known))
    n_filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    return next(index for index, n in enumerate(n_filled) if n >= 0.7 * max(n_filled))


def name_columns(header: Sequence[str]) -> list[str]:
    """Unique names, with those that pandas gives to blank and repeated headers."""
    names: dict[str, None] = {}
    for position, text in enumerate(header):
        name = stem = text if text.strip() else f"Unnamed: {position}"
        n_repeats = 0
        while name in names:
            n_repeats += 1
            name = f"{stem}.{n_repeats}"
        names[name] = None
    return list(names)


def to_table(body: pa.Table, header: Sequence[str]) -> pd.DataFrame:
    """The rows under their header, without the header's repeats that joining files leaves."""
    table: pd.DataFrame = body.rename_columns(name_columns(header)).to_pandas()
    return drop_rows_equal_to(table, header)


def drop_rows_equal_to(table: pd.DataFrame, texts: Sequence[str]) -> pd.DataFrame:
    """`table` without the rows that hold just these texts. An empty text is a blank cell."""
    rows = np.arange(len(table))
    for (_, column), text in zip(table.items(), texts, strict=True):
        cells = column if len(rows) == len(table) else column.iloc[rows]
        if cells.dtype == "str":
            is_equal = cells.fillna("").str.strip(" \t\u00a0\ufeff\x1a") == text.strip()
        else:
            is_equal = cells.isna() & (not text)
        rows = rows[is_equal.to_numpy(bool)]
        if not len(rows):
            return table
    return table.drop(index=table.index[rows])
