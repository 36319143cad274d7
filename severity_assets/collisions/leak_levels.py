"""Predictors as the leak guard sees them: a few levels each, with numbers cut into ranges."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from severity_assets.collisions.tables import NO, UNKNOWN, Kind

MAX_LEVELS = 50
MIN_ROWS_IN_LEVEL = 30
"""Past `MAX_LEVELS`, rarer categories are judged together: a reference that the rows of one
collision share would otherwise seem to determine their severity."""
BLANK = "blank"
RARE = "a rare value"
_HUGE = 1e30
"""Some programs write a blank as the largest number there is, whose square overflows."""

Array = NDArray[Any]


@dataclass(frozen=True)
class Leak:
    column: str
    evidence: str
    partners: tuple[str, ...] = ()
    """The other columns that it takes, if `column` does not give the label away alone."""
    role: Literal["weight", "consequence"] | None = None
    """What the column is, if that and not its fit makes it a leak."""


@dataclass(frozen=True, eq=False)
class Levels:
    """One predictor. Row `i` has the level `names[codes[i]]`."""

    column: str
    codes: Array
    names: Array
    numbers: Array | None = None
    """Each row's amount or NaN, unless the predictor is in words."""
    is_range: bool = False
    """Whether the levels are ranges of a number, in their order."""

    @property
    def is_blank(self) -> Array:
        """By level."""
        return np.isin(self.names, [BLANK, repr(UNKNOWN)])

    @property
    def is_nothing(self) -> Array:
        """By level, whether it is zero or "no"."""
        return np.isin(self.names, ["0", repr("0"), repr(NO)])

    def tally(self, labels: Array, n_classes: int) -> Array:
        """Rows by level and class."""
        cells = np.bincount(self.codes * n_classes + labels, minlength=len(self.names) * n_classes)
        return cells.reshape(len(self.names), n_classes)


@dataclass(frozen=True)
class Labels:
    """Row for row with the predictors."""

    codes: Array
    """The position of each row's class among `classes`."""
    classes: tuple[str, ...]
    groups: Array
    """Equal within one collision."""

    def name_cut(self, level: int) -> str:
        """The words for every class from this one up."""
        name = self.classes[level]
        return name if level == len(self.classes) - 1 else f"{name} or worse"

    def count_collisions(self, rows: Array) -> int:
        return len(np.unique(self.groups[rows]))


def read_levels(column: str, cells: pd.Series, kind: Kind) -> Levels:
    if kind in ("count", "number"):
        return _cut_into_ranges(column, cells.to_numpy(float))
    categories = cells.astype("category").cat
    codes = categories.codes.to_numpy(np.intp)
    sizes = np.bincount(codes + 1, minlength=len(categories.categories) + 1)[1:]
    kept = sizes >= (MIN_ROWS_IN_LEVEL if np.count_nonzero(sizes) > MAX_LEVELS else 1)
    pooled = np.append(np.where(kept, kept.cumsum(), kept.sum() + 1), 0)
    texts = categories.categories.astype("str")
    names = np.array([BLANK, *map(repr, texts[kept]), RARE], dtype=object)

    # A count whose name does not tell what it is may be described as a category.
    is_whole = texts.str.fullmatch("[0-9]+")
    numbers = None
    if is_whole.any() and (is_whole | (texts == UNKNOWN)).all():
        numbers = np.append(texts.where(is_whole).astype(float), np.nan)[codes]
    return Levels(column, pooled[codes], names, numbers)


def _cut_into_ranges(column: str, numbers: Array) -> Levels:
    is_blank = np.isnan(numbers)
    ordered = np.sort(numbers[~is_blank])
    tops = distinct = np.unique(ordered)
    if len(distinct) > MAX_LEVELS:
        # Ranges narrow towards both ends, which is where a rare class would sit.
        ranks = np.geomspace(1, len(ordered) / 2, MAX_LEVELS).astype(np.intp)
        tops = np.unique([*ordered[ranks - 1], *ordered[-ranks - 1], ordered[-1]])
    bottoms = distinct[np.searchsorted(distinct, tops[:-1], side="right")]
    ranges = [
        f"{top:g}" if bottom == top else f"{bottom:g} to {top:g}"
        for bottom, top in zip([*distinct[:1], *bottoms], tops, strict=True)
    ]
    codes = np.where(is_blank, 0, np.searchsorted(tops, numbers) + 1)
    names = np.array([BLANK, *ranges], dtype=object)
    return Levels(column, codes, names, numbers.clip(-_HUGE, _HUGE), is_range=True)
