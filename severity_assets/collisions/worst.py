"""A collision's severity: its own column's, its casualty counts', or its linked rows' worst."""

import numpy as np

from severity_assets.collisions.columns import DescribedFile
from severity_assets.collisions.numbers import parse_numbers
from severity_assets.collisions.severity import read_severity
from severity_assets.collisions.tables import UNKNOWN


def read_worst(file: DescribedFile) -> np.ndarray:
    """Each row's position in `class_names`. Linked rows of unknown severity are passed over."""
    table, unknown = file.description.severity.table, len(file.description.classes)
    if table is None:
        return _read_rows(file)
    link = file.links[table]
    worst = np.full(file.n_rows, -1)
    for part, owners in link.parts:
        classes = _read_rows(part)
        np.maximum.at(worst, owners, np.where(classes == unknown, -1, classes))
    if file.description.severity.without_rows:
        least = file.description.classes.index(file.description.severity.without_rows)
        worst[link.collisions[(link.count() == 0) & ~link.is_unknown]] = least
    return np.asarray(np.where(worst < 0, unknown, worst).take(link.collisions))


def _read_rows(file: DescribedFile) -> np.ndarray:
    return read_severity(file) if file.description.severity.column else _read_counts(file)


def _read_counts(file: DescribedFile) -> np.ndarray:
    """The worst class that has a casualty, unless the count of a worse one is blank."""
    classes, counts = file.description.classes, file.description.severity.counts
    unknown = len(classes)
    worst = np.full(file.n_rows, unknown if classes[0] in counts else 0)
    for rank in sorted(map(classes.index, counts)):
        header = counts[classes[rank]]
        if file.n_rows and not file.has(header):
            raise file.lacks(header, f"the count of {classes[rank].replace('_', ' ')} casualties")
        numbers = np.full(file.n_rows, np.nan)
        for column in file.columns(header, missing=[UNKNOWN, *file.description.severity.unknown]):
            values = parse_numbers(column, file.description.decimal_mark, counts=True)
            numbers[column.rows] = values[column.codes]
        # A column that never spells out a 0 leaves it blank.
        if not (numbers == 0).any():
            numbers[file.texts(header).isna()] = 0
        worst[np.isnan(numbers)] = unknown
        worst[numbers > 0] = rank
    return worst
