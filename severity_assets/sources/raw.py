"""What reading hands on to cleaning."""

from dataclasses import dataclass

import pandas as pd

GEOMETRY_X = "geometry_x"
GEOMETRY_Y = "geometry_y"
"""The columns that hold a feature's point: its longitude and latitude in WGS 84, or its numbers
as they stand where an ArcGIS answer does not state its reference system."""


@dataclass(frozen=True)
class RawFile:
    """One table as read: its own headers, in its own order, without title or blank rows."""

    name: str
    sha256: str
    table: pd.DataFrame
    """Cells are text, or missing where empty. Those of Parquet and DataFrames keep their types.

    The index is the row's position among the records after the header, from 0. It has gaps where
    blank records and repeats of the header were passed over. An empty line is no record.
    """
    notes: tuple[str, ...] = ()
    """What reading passed over or doubts, for the account."""


@dataclass(frozen=True)
class Raw:
    files: tuple[RawFile, ...]
    data_hash: str
    """Depends on the files' bytes alone: not on their names, order, times or second copies."""
    synthetic: bool
