"""Sort a column into a kind of predictor, or say why it is none.

Values decide where they can. They cannot tell a code from a count, so there the name has a say,
and a column of few whole numbers with no telling name is a category, which is safe for both.
"""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from severity_assets.collisions.columns import Column
from severity_assets.collisions.numbers import parse_numbers
from severity_assets.collisions.tables import Kind
from severity_assets.drafting.survey import Field, means_unknown
from severity_assets.errors import SeverityError
from severity_assets.sources import limits
from severity_assets.sources.text import fold_text

MAX_LEVELS = 100
"""A category's commonest levels, this many, cover nine rows in ten."""
MAX_UNNAMED_CODES = 20
MIN_ROWS_TO_BE_UNIQUE = 20

_YES = {"yes", "y", "true", "t", "1"}
_FLAG_VALUES = _YES | {"no", "n", "false", "f", "0", "unknown", "u"}
_SENTINELS = (-1, -9, -99, -999, -9999, 98, 99, 998, 999, 9998, 9999)

REFERENCE_NAME = (
    r"id|\w*key|ref|reference|index|[gu]uid|case|(report|case)?no|nr|num|number|(object|global|f)id"
)
_COORDINATE_NAME = r"x|y|lat|lon|long|lng|\w*(latitud|longitud|easting|northing|coord|wgs)\w*"
_COUNT_NAME = r"\w*(?<!ac)count|cnt|(number|num|no) of|^(n|nb|num|total)|total|people|anzahl\w*"
_CODE_NAME = r"\w*(code|type|class|cond|conditions?|status)|cd|category|band|group|zip|district"
_MEASURE_NAME = r"age|\w*speed|limit|width|length|weight|temp\w*|distance|volume|years|mph|kmh"
_EVENT = r"((accident|crash|collision) )?"
YEAR_NAME = rf"^{_EVENT}(year|yr|an|ann[eé]e|u?jahr|a[nñ]o)$"
MONTH_NAME = rf"^{_EVENT}(month|mois|u?monat|mes)$"
DAY_NAME = rf"^{_EVENT}(day|day of month|jour|tag|d[ií]a)$"
_OUTCOME_WORDS = r"\w*(severity|fatal|injur|killed|death|hospitali[sz])\w*"
_OUTCOME_NAME = (
    rf"{_OUTCOME_WORDS}|(n|nb|nbr?e|num|of|total) v[ií]ctim\w*|morts?|tu[eé]e?s|d[eé]c[eè]s"
    r"|(bless[eé]|gravit[eé]|muert|fallecid|herid|lesionad|gravedad)\w*|\w*(verletzt|get(ö|oe)tet)\w*"
)


@dataclass(frozen=True)
class Usable:
    kind: Kind
    remark: str
    missing: tuple[str, ...] = ()


@dataclass(frozen=True)
class Unusable:
    reason: str
    role: Literal["reference", "text", "coordinate"] | None = None


def sort_field(field: Field, decimal_mark: str) -> Usable | Unusable:
    counts = field.counts
    if counts.empty:
        return Unusable("always blank")
    is_few = len(counts) <= MAX_LEVELS
    folded = {fold_text(value) for value in counts.index} if is_few else set()
    if len(folded) == 1 and field.cells.notna().all():
        return Unusable(f"constant: always {_shorten(counts.index[0])!r}")
    if folded & _YES and folded <= _FLAG_VALUES and not _is_named_as_count(field, folded):
        return Usable("flag", f"{_examples(field)}. A blank means no.")
    parsed = _parse(field, decimal_mark)
    return _sort_text(field) if parsed is None else _sort_numbers(field, *parsed)


def find_decimal_mark(fields: tuple[Field, ...]) -> Literal[".", ","]:
    """A comma if more values can only have a decimal comma than a decimal point."""

    def count(mark: str) -> int:
        pattern = rf"-?\d+[{mark}](\d\d?|\d{{4,}})"
        return sum(int(field.counts.index.str.fullmatch(pattern).sum()) for field in fields)

    return "," if count(",") > count(".") else "."


def speaks_of_outcome(field: Field) -> bool:
    """Catches give-aways too rare or too loose for the data to prove, such as cyclists killed."""
    common = field.counts.head(MAX_LEVELS)
    spoken = [bool(re.search(_OUTCOME_WORDS, value.lower())) for value in common.index]
    return field.is_named(_OUTCOME_NAME) or bool(common[spoken].sum() > field.counts.sum() / 2)


def _is_named_as_count(field: Field, values: set[str]) -> bool:
    return field.is_named(_COUNT_NAME) and all(value.isdigit() for value in values)


def _parse(field: Field, decimal_mark: str) -> tuple[pd.Series, list[str]] | None:
    """The number for each value, and the values that stand for a blank. None if it holds text."""
    counts = field.counts
    words = counts.index[~counts.index.str.contains(r"\d")]
    odd = [word for word in words[:MAX_LEVELS] if not means_unknown(word)]
    if len(words) == len(counts) or len(words) > 5 or counts[odd].sum() > counts.sum() / 100:
        return None
    texts = counts.index.drop(words)
    rows = np.arange(len(texts))
    column = Column("", field.name, rows, rows, pa.array(texts.to_numpy(object), pa.large_string()))
    try:
        numbers = parse_numbers(column, decimal_mark, counts=False)
    except SeverityError:
        return None
    return pd.Series(numbers, index=texts), list(words)


def _sort_text(field: Field) -> Usable | Unusable:
    counts, n_filled = field.counts, field.counts.sum()
    is_varied = len(counts) > n_filled / 2 and n_filled >= MIN_ROWS_TO_BE_UNIQUE
    is_spread = counts.head(MAX_LEVELS).sum() < 0.9 * n_filled or len(counts) > limits.MAX_LEVELS
    if not (is_varied or is_spread or _is_named_reference(field)):
        return Usable("category", _examples(field))
    if counts.index.str.contains(r"\s").mean() > 0.5 and not field.is_named(REFERENCE_NAME):
        return Unusable(f"free text or a place: {_spread(field)}", "text")
    return Unusable(f"an identifier: {_spread(field)}", "reference")


def _sort_numbers(field: Field, numbers: pd.Series, blanks: list[str]) -> Usable | Unusable:
    sentinels = _find_sentinels(numbers)
    real = numbers.drop(sentinels)
    n_values, is_whole = real.nunique(), bool((real % 1 == 0).all())
    if _is_coordinate(field, real):
        return Unusable("a coordinate, which lets a model memorise places", "coordinate")
    if is_whole and _is_identifier(field, real):
        return Unusable(f"an identifier: {_spread(field)}", "reference")
    if is_whole and field.is_named(YEAR_NAME):
        return Unusable("the year, which says nothing about later years")
    if is_whole and field.is_named(DAY_NAME) and real.max() > 7:
        return Unusable("the day of the month")

    span = f"{real.min():g} to {real.max():g}."
    missing = (*blanks, *sentinels)
    can_count = is_whole and 0 <= real.min() <= 2
    if can_count and field.is_named(_COUNT_NAME):
        return Usable("count", span, missing)
    if is_whole and field.is_named(_CODE_NAME):
        if len(numbers) > MAX_LEVELS:
            return Unusable(f"codes with too many levels: {_spread(field)}")
        return Usable("category", f"Numeric codes. {_examples(field)}")
    if not is_whole or field.is_named(_MEASURE_NAME):
        return Usable("number", span, missing)
    if can_count and field.is_named(r"\w{3,}[^siu]s$|\w+s involved|\w+ies$") and _tails_off(field):
        return Usable("count", span, missing)
    if n_values <= MAX_UNNAMED_CODES:
        return Usable("category", f"Taken as codes, not amounts. {_examples(field)}")
    return Usable("number", span, missing)


def _find_sentinels(numbers: pd.Series) -> list[str]:
    """Values such as -1 and 999, where they stand apart from all the others."""
    others = numbers[~numbers.isin(_SENTINELS)]
    if others.empty:
        return []
    below = (numbers < 0) & (others.min() >= 0)
    apart = below | (numbers < 2 * min(others.min(), -1)) | (numbers > 1.5 * others.max())
    return list(numbers.index[numbers.isin(_SENTINELS) & apart])


def _is_coordinate(field: Field, numbers: pd.Series) -> bool:
    is_fine = (numbers.round(4) != numbers).mean() > 0.5
    if field.is_named(_COORDINATE_NAME):
        return bool(is_fine or len(numbers) > MAX_UNNAMED_CODES)
    # A city spans a sliver of the globe, or of a national grid.
    low, high = numbers.quantile([0.05, 0.95])
    return bool(is_fine and high - low < 0.03 * abs(low))


def _is_identifier(field: Field, numbers: pd.Series) -> bool:
    n_values, n_filled = len(numbers), field.counts.sum()
    if field.is_named(rf"{_MEASURE_NAME}|number of|\w*count"):
        return False
    if field.is_named(REFERENCE_NAME):
        return bool(_is_named_reference(field) or n_values > MAX_LEVELS or numbers.max() >= 1000)
    span = numbers.max() - numbers.min()
    is_long = numbers.min() >= max(10_000, span)
    if n_values == n_filled >= MIN_ROWS_TO_BE_UNIQUE:
        # Amounts would repeat, when they are this many or lie this close together.
        return bool(is_long or n_values > 2 * MAX_LEVELS or n_values**2 > 10 * span)
    return bool(n_values > max(MAX_LEVELS, n_filled / 5) and (is_long or n_values > 0.98 * span))


def _is_named_reference(field: Field) -> bool:
    """In a short file, a reference has no more values than a category might."""
    n_values, n_filled = len(field.counts), field.counts.sum()
    is_varied = n_values == n_filled or n_values > max(MAX_UNNAMED_CODES, n_filled / 5)
    return bool(is_varied and field.is_named(REFERENCE_NAME))


def _tails_off(field: Field) -> bool:
    """Small counts are the commonest."""
    return bool(field.counts.index[0][0] in "01234")


def _spread(field: Field) -> str:
    return f"{len(field.counts):,} different values in {field.counts.sum():,} rows"


def _shorten(value: str) -> str:
    return value if len(value) <= 40 else f"{value[:37]}..."


def _examples(field: Field) -> str:
    shown = ", ".join(repr(_shorten(value)) for value in field.counts.index[:3])
    return shown + (f" and {len(field.counts) - 3:,} more" if len(field.counts) > 3 else "")
