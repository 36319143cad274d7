"""Which rows meet a condition on a column. A condition is data, and is never run as code."""

import re
from collections.abc import Mapping

import numpy as np

from severity_assets.collisions.columns import DescribedFile
from severity_assets.collisions.numbers import parse_numbers
from severity_assets.collisions.tables import UNKNOWN
from severity_assets.schema import Condition, Conditions, Range
from severity_assets.sources.text import fold_text, tidy_text


def rows_that_meet(
    file: DescribedFile, conditions: Conditions, patterns: Mapping[str, str]
) -> np.ndarray:
    """Whether each row meets all the conditions, and holds each column's regular expression."""
    meets = np.ones(file.n_rows, bool)
    for name, condition in conditions.items():
        meets &= column_meets(file, name, condition)
    for name, pattern in patterns.items():
        holds = np.zeros(file.n_rows, bool)
        for column in file.columns(name):
            texts = map(tidy_text, column.values.to_pylist())
            found = [bool(re.search(pattern, text, re.IGNORECASE)) for text in texts]
            holds[column.rows] = np.array(found, bool)[column.codes]
        meets &= holds
    return meets


def column_meets(file: DescribedFile, name: str, condition: Condition) -> np.ndarray:
    """Whether each row meets the condition. A blank meets only the values "" and "Unknown"."""
    if isinstance(condition, Range):
        numbers = np.full(file.n_rows, np.nan)
        for column in file.columns(name, missing=[UNKNOWN]):
            values = parse_numbers(column, file.description.decimal_mark, counts=False)
            numbers[column.rows] = values[column.codes]
        return is_within(numbers, condition)
    wanted = {fold_text(value) for value in condition}
    meets = np.full(file.n_rows, not wanted.isdisjoint({"", fold_text(UNKNOWN)}))
    for column in file.columns(name, meaningful=condition):
        found = [fold_text(value) in wanted for value in column.values.to_pylist()]
        meets[column.rows] = np.array(found, bool)[column.codes]
    return meets


def is_within(numbers: np.ndarray, allowed: Range) -> np.ndarray:
    low = -np.inf if allowed.min is None else allowed.min
    high = np.inf if allowed.max is None else allowed.max
    return (numbers >= low) & (numbers <= high)
