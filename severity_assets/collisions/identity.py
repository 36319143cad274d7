"""Which rows are one record (the key), and which belong to one collision (the group)."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from severity_assets.collisions.columns import DescribedFile, comparable
from severity_assets.collisions.tables import UNKNOWN


def read_keys(file: DescribedFile) -> pd.Series:
    """Each row's key, as a text to compare."""
    return read_references(file, file.description.key)


def read_references(file: DescribedFile, names: Sequence[str]) -> pd.Series:
    """A text that is equal in rows that agree in these columns, and missing if any is blank."""
    parts = [_read_reference(file, name) for name in names]
    return _join(parts) if parts else _blank(file.n_rows)


def read_groups(file: DescribedFile, label: str) -> pd.Series:
    """A text that is equal within one collision, or missing. `label` is unique to the file."""
    group = file.description.group
    if group is None or not file.n_rows:
        return _blank(file.n_rows)
    for name in group.columns:
        if not file.has(name):
            raise file.lacks(name, "the rows of one collision")
    parts = [_read_reference(file, name) for name in group.columns]
    is_filled = np.any([part.notna() for part in parts], axis=0)
    references = _join([part.fillna("") for part in parts])
    if group.neighbours:
        references = label + (references != references.shift()).cumsum().astype("str")
    return references.where(is_filled)


def number_groups(references: pd.Series) -> np.ndarray:
    """The position of the first row of each row's collision."""
    codes, _ = pd.factorize(references)
    groups = np.arange(len(codes), dtype="int64")
    grouped = np.flatnonzero(codes >= 0)
    _, first = np.unique(codes[grouped], return_index=True)
    groups[grouped] = grouped[first][codes[grouped]]
    return groups


def _read_reference(file: DescribedFile, name: str) -> pd.Series:
    parts = []
    for column in file.columns(name, missing=[UNKNOWN]):
        # A spreadsheet drops a reference's leading zeros, and may mark its thousands.
        texts = comparable(pc.utf8_normalize(column.values, "NFKC"))
        is_number = pc.match_substring_regex(texts, r"^\d{1,3}([, ]\d{3})+$|^0\d+$")
        if pc.any(is_number).as_py():
            bare = pc.replace_substring_regex(texts, r"^0+\B|\D", "")
            texts = pc.if_else(is_number, bare, texts)
        parts.append(texts.take(column.codes).to_pandas().set_axis(column.rows))
    return pd.concat(parts).reindex(range(file.n_rows)) if parts else _blank(file.n_rows)


def _join(parts: Sequence[pd.Series]) -> pd.Series:
    joined = parts[0]
    for part in parts[1:]:
        joined = joined + " | " + part
    return joined


def _blank(n_rows: int) -> pd.Series:
    return pa.nulls(n_rows, pa.large_string()).to_pandas()
