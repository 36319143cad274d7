"""Read a column as numbers, and tell from their pattern what they are."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from severity_assets.collisions.columns import Column
from severity_assets.collisions.numbers import parse_numbers
from severity_assets.drafting.survey import Field
from severity_assets.errors import SeverityError

MAX_WORDS = 5
"""Among numbers, so many different words can all stand for a blank."""

_SENTINELS = (-1, -9, -99, -999, -9999, 98, 99, 998, 999, 9998, 9999)
_GLANCE = 50
_ROUGHNESS_BY_CHANCE = 1.2
"""The roots of two counts at one rate differ by 0.5 in the mean square, or 0.8 if it is low."""


@dataclass(frozen=True)
class Numbers:
    field: Field
    by_value: np.ndarray
    """For each of the field's values its number, or NaN for a word."""

    @property
    def words(self) -> list[str]:
        return list(self.field.values[np.isnan(self.by_value)])

    @cached_property
    def is_sentinel(self) -> np.ndarray:
        """By value, whether it is one such as -1 or 999 that stands apart from all the others."""
        numbers, is_usual = self.by_value, np.isin(self.by_value, _SENTINELS)
        others = numbers[~is_usual & ~np.isnan(numbers)]
        if not len(others):
            return np.zeros(len(numbers), bool)
        floor = 0 if others.min() >= 0 else 2 * min(others.min(), -1)
        # Among years, 0 is one too.
        years = others[others != 0]
        if len(years) > 1 and _are_years(years):
            return np.asarray(is_usual | (numbers == 0))
        is_sentinel: np.ndarray = is_usual & ((numbers < floor) | (numbers > 1.5 * others.max()))
        return is_sentinel

    @cached_property
    def rows(self) -> np.ndarray:
        """Each row's number, or NaN for a blank, a word or a sentinel."""
        return self.field.by_row(np.where(self.is_sentinel, np.nan, self.by_value))

    @cached_property
    def counts(self) -> pd.Series:
        """Rows by number, in the numbers' order."""
        is_real = ~self.is_sentinel & ~np.isnan(self.by_value)
        distinct, ranks = np.unique(self.by_value[is_real], return_inverse=True)
        return pd.Series(np.bincount(ranks, self.field.sizes[is_real]).astype(int), distinct)

    @cached_property
    def distinct(self) -> np.ndarray:
        return np.asarray(self.counts.index)

    @property
    def are_whole(self) -> bool:
        return not (self.distinct % 1).any()

    @property
    def are_years(self) -> bool:
        return _are_years(self.distinct)

    @property
    def are_padded(self) -> bool:
        """Amounts are not written with leading zeros."""
        return bool(self.field.values.str.fullmatch(r"0\d+").any())

    @property
    def are_fine(self) -> bool:
        """Whether most have more than four decimals."""
        return bool(np.mean(self.distinct.round(4) != self.distinct) > 0.5)

    def tail_off(self) -> bool:
        """Whether they look like counts: small ones are commonest, and the rest thin out evenly."""
        commonest = int(self.counts.idxmax())
        tail = self.counts.reindex(range(commonest + 1, commonest + 30), fill_value=0).to_numpy()
        rises = tail - np.minimum.accumulate(tail) > 3 * np.sqrt(2 * tail)
        n_before_a_gap = tail[np.minimum.accumulate(tail) > 0].sum()
        is_unbroken = n_before_a_gap >= 0.75 * self.counts.loc[commonest + 1 :].sum()
        return bool(commonest <= 4 and is_unbroken and not rises.any())

    def are_smooth(self) -> bool:
        """Whether neighbouring numbers are about as common, which is not so of codes.

        Numbers that are all equally common pass only if they start where ages may and codes do not.
        """
        steps = (self.distinct - self.distinct[0]) / np.diff(self.distinct).min()
        if steps[-1] > 3 * len(steps):
            return False
        heights = np.sqrt(np.bincount(steps.astype(int), self.counts))
        roughness = np.mean(np.diff(heights) ** 2)
        is_level = roughness < _ROUGHNESS_BY_CHANCE and 12 <= self.distinct[0] <= 25
        return bool(roughness < heights.var() or is_level)


def read_numbers(field: Field, decimal_mark: str) -> Numbers | None:
    """None unless the column holds numbers, and at most a few different words."""
    is_word = ~field.values.str.contains(r"\d")
    if is_word.all() or is_word.sum() > MAX_WORDS:
        return None
    texts = pa.array(field.values[~is_word], pa.large_string())
    by_value = np.full(len(is_word), np.nan)
    try:
        # A column of text fails at a glance, which is far quicker than at length.
        _parse(texts[:_GLANCE], decimal_mark)
        by_value[~is_word] = _parse(texts, decimal_mark)
    except SeverityError:
        return None
    return Numbers(field, by_value)


def find_decimal_mark(fields: Iterable[Field]) -> Literal[".", ","]:
    """A comma if more values can only have a decimal comma than a decimal point."""
    values = pd.concat([field.values[:1000].to_series() for field in fields])
    n_commas, n_points = (
        values.str.fullmatch(rf"-?\d+[{mark}](\d\d?|\d{{4,}})").sum() for mark in ",."
    )
    return "," if n_commas > n_points else "."


def _are_years(numbers: np.ndarray) -> bool:
    return bool(numbers.min() >= 1900 and numbers.max() <= 2100)


def _parse(texts: pa.Array, decimal_mark: str) -> np.ndarray:
    rows = np.arange(len(texts))
    return parse_numbers(Column("", "", rows, rows, texts), decimal_mark, counts=False)
