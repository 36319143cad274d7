"""Each predictor as a few levels that a reader can name. The outcome plays no part in this."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from severity_assets.collisions.tables import NO, UNKNOWN, Kind
from severity_assets.features.impute import MISSING_NUMBER, is_numeric
from severity_assets.features.vocabulary import MISSING, POOLED
from severity_assets.performance.profile import band_levels

MAX_LEVELS = 30
MAX_OWN_VALUES = 8
"""A number's commonest values each start a band if so many of them hold `OWN_VALUES_SHARE`."""
OWN_VALUES_SHARE = 0.85
CUT_WINDOWS = ((0.04, 0.1), (0.2, 0.3), (0.44, 0.56), (0.7, 0.8), (0.9, 0.96))
"""Any other number is cut at the roundest value between each of these pairs of quantiles."""

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Banded:
    """One predictor, with only the levels that have rows."""

    name: str
    levels: list[str]
    """Bands in order, and other levels from the commonest down."""
    code: NDArray[np.uint8]
    """Each pattern's position in `levels`."""
    is_number: bool
    asked_reference: str | None

    @property
    def is_known(self) -> NDArray[np.bool_]:
        return ~np.isin(self.levels, [UNKNOWN, MISSING, POOLED])


def band_predictor(column: pd.Series, kind: Kind, n_rows: Floats, reference: str | None) -> Banded:
    """`column` holds imputed patterns. A number's `reference` may be any value in the band."""
    if is_numeric(kind):
        levels, reference = _band_number(column.to_numpy(), n_rows, reference)
    else:
        levels = band_levels(column, None, n_rows, MAX_LEVELS)
    counts = np.bincount(levels.codes, n_rows, len(levels.categories))
    order = np.arange(len(counts)) if is_numeric(kind) else np.argsort(-counts, kind="stable")
    order = order[counts[order] > 0]
    position = np.zeros(len(counts), dtype=np.uint8)
    position[order] = np.arange(len(order))
    return Banded(
        str(column.name),
        list(levels.categories[order]),
        position[levels.codes],
        is_numeric(kind),
        reference or (NO if kind == "flag" else None),
    )


def _band_number(
    column: Floats, n_rows: Floats, reference: str | None
) -> tuple[pd.Categorical, str | None]:
    position, distinct = pd.factorize(column, sort=True)
    known = distinct != MISSING_NUMBER
    values, counts = distinct[known], np.bincount(position, n_rows)[known]
    cuts, names = _cut(values, counts) if known.any() else ([], ["any value"])
    band = np.where(known, np.searchsorted(cuts, distinct, side="right"), len(names))
    if np.isfinite(asked := pd.to_numeric(reference or "", errors="coerce")):
        reference = names[np.searchsorted(cuts, asked, side="right")]
    return pd.Categorical.from_codes(band[position], [*names, MISSING]), reference


def _cut(values: Floats, counts: Floats) -> tuple[list[float], list[str]]:
    """Where each band but the first starts, and every band's name. `values` is sorted."""
    commonest = np.argsort(-counts, kind="stable")[:MAX_OWN_VALUES]
    if counts[commonest].sum() >= OWN_VALUES_SHARE * counts.sum():
        return _cut_at_common_values(values, counts, commonest)
    windows = np.quantile(values, CUT_WINDOWS, weights=counts, method="inverted_cdf")
    cuts = sorted(cut for cut in {_roundest(*window) for window in windows} if cut > values[0])
    if not cuts:
        return _cut_at_common_values(values, counts, commonest)
    is_whole = (values % 1 == 0).all()
    between = [
        _span(start, end - 1) if is_whole else f"{_spell(start)} to under {_spell(end)}"
        for start, end in pairwise(cuts)
    ]
    return cuts, [f"under {_spell(cuts[0])}", *between, f"{_spell(cuts[-1])} or more"]


def _cut_at_common_values(
    values: Floats, counts: Floats, commonest: NDArray[np.intp]
) -> tuple[list[float], list[str]]:
    """For counts and speed limits. A rare value joins the common one below it."""
    enough = np.clip(counts.sum() / 200, 5, 200)
    common = np.sort(commonest[counts[commonest] >= min(enough, counts.max())])
    starts = [0, *common[1:]]
    if counts[: common[0]].sum() >= enough:
        starts.insert(1, common[0])
    if counts[common[-1] + 1 :].sum() >= enough:
        starts.append(common[-1] + 1)
    names = [_span(values[start], values[end - 1]) for start, end in pairwise(starts)]
    last = _spell(values[starts[-1]])
    names.append(last if starts[-1] == len(values) - 1 else f"{last} or more")
    return values[starts[1:]].tolist(), names


def _roundest(low: float, high: float) -> float:
    """The number from `low` to `high` that is a multiple of the largest of 1, 5, 10, 50, ..."""
    if low == high or low <= 0 <= high:
        return float(np.clip(0, low, high))
    power = math.ceil(math.log10(high - low))
    for digits in range(-power - 1, -power + 2):
        for step in (10.0**-digits, 10.0**-digits / 2):
            multiple = round(math.ceil(low / step) * step, digits + 1)
            if multiple <= high:
                return multiple
    return low


def _span(first: float, last: float) -> str:
    return _spell(first) if first == last else f"{_spell(first)} to {_spell(last)}"


def _spell(value: float) -> str:
    """With every digit that tells it from its neighbours, and no exponent."""
    return np.format_float_positional(value + 0.0, trim="-")
