"""Reads collisions that are to be scored: every row, cleaned as for an evaluation."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from severity_assets.collisions.columns import DescribedFile
from severity_assets.collisions.join import join_tables
from severity_assets.collisions.place import read_points
from severity_assets.collisions.predictors import merge_levels, read_predictor, select_predictors
from severity_assets.collisions.worst import read_worst
from severity_assets.datasets.description import Description
from severity_assets.errors import SeverityError
from severity_assets.sources.raw import Raw, RawFile


@dataclass(frozen=True)
class ScoringInput:
    """One file of the main table. The tables here have its rows in order, indexed by position."""

    file: RawFile
    predictors: pd.DataFrame
    """Those that the file has, joined and cleaned."""
    points: pd.DataFrame
    """`longitude` and `latitude`, NaN where they are unknown."""
    severity: pd.Series | None
    """An ordered categorical of the described classes, or None if the file tells of none."""
    notes: tuple[str, ...]


def read_for_scoring(
    raw: Raw, description: Description, names: Sequence[str]
) -> list[ScoringInput]:
    names = select_predictors(description, names)
    columns = [name for name in names if name in description.predictors]
    needed = {description.predictors[name].table for name in columns}
    if description.severity.table in {description.table_of(file.name) for file in raw.files}:
        needed.add(description.severity.table)
    joined = join_tables(raw, description, needed, whole=False)
    inputs: list[ScoringInput] = []
    for raw_file, file in joined.files:
        read = {name: read_predictor(file, name) for name in columns}
        predictors = pd.DataFrame(
            {name: merge_levels(values) for name, values in read.items() if values is not None},
            index=pd.RangeIndex(file.n_rows),
        )
        points = read_points(file, must_fit=columns != names)
        severity = _read_outcomes(file)
        notes = dict.fromkeys([*([] if inputs else joined.notes), *file.notes])
        inputs.append(ScoringInput(raw_file, predictors, points, severity, tuple(notes)))
    return inputs


def _read_outcomes(file: DescribedFile) -> pd.Series | None:
    """New collisions need no severity, so one that cannot be read does not stop their scoring."""
    classes, table = file.description.classes, file.description.severity.table
    with contextlib.suppress(SeverityError):
        if table is None or table in file.links:
            worst = read_worst(file)
            codes = np.where(worst < len(classes), worst, -1)
            if (codes >= 0).any():
                return pd.Series(pd.Categorical.from_codes(codes, classes, ordered=True))
    return None
