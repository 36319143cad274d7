"""What reading hands on to cleaning."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class RawFile:
    """One table as read: its own headers, in its own order, without title or blank rows."""

    name: str
    sha256: str
    table: pd.DataFrame
    """Cells are text, or missing where empty. Only Parquet's keep their own types."""
    notes: tuple[str, ...] = ()
    """What reading passed over or doubts, for the account."""


@dataclass(frozen=True)
class Raw:
    files: tuple[RawFile, ...]
    data_hash: str
    """Depends on the files' bytes alone: not on their names, order, times or second copies."""
    synthetic: bool
