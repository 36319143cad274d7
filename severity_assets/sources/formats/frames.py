"""DataFrames that a program hands over."""

import hashlib

import pandas as pd

from severity_assets.errors import SeverityError
from severity_assets.sources import limits
from severity_assets.sources.formats.grid import name_columns


def read_frame(name: str, frame: pd.DataFrame) -> pd.DataFrame:
    """A new table, indexed by position, with unique text headers and a named index as columns."""
    if not isinstance(frame, pd.DataFrame):
        raise SeverityError(f"{name}: is a {type(frame).__name__}. Give a pandas DataFrame.")
    limits.check_shape(name, *frame.shape)
    columns = [(_as_header(label), column) for label, column in frame.items()]
    headers = {header for header, _ in columns}
    for level, label in enumerate(frame.index.names):
        if label is not None and str(label) not in headers:
            columns.append((str(label), frame.index.get_level_values(level).to_series()))
    names = name_columns([header for header, _ in columns])
    return pd.DataFrame(
        {name: _plain(column) for name, (_, column) in zip(names, columns, strict=True)},
        index=pd.RangeIndex(len(frame)),
        copy=False,
    )


def hash_table(table: pd.DataFrame) -> str:
    """A SHA-256 of the headers and the cells."""
    digest = hashlib.sha256(repr(list(table.columns)).encode())
    for _, column in table.items():
        digest.update(pd.util.hash_pandas_object(column, index=False).to_numpy().tobytes())
    return digest.hexdigest()


def _as_header(label: object) -> str:
    return " ".join(map(str, label)).strip() if isinstance(label, tuple) else str(label)


def _plain(column: pd.Series) -> pd.Series:
    """Numbers, booleans and moments keep their types, and all else becomes text."""
    column = column.reset_index(drop=True)
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    if column.dtype.kind in "iufbM":
        return column
    try:
        return column.astype("str")
    except ValueError:  # Bytes that are no text, such as a geometry's.
        return column.astype(object).map(repr, na_action="ignore").astype("str")
