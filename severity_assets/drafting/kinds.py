"""Sort a column into a kind of predictor, or say why it is none.

Values decide where they can, and otherwise the name has a say. Whole numbers of which neither
tells are a category, which is safe for codes and loses little for amounts.
"""

import dataclasses
import re
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from severity_assets.datasets.sections import FLAG_SPELLINGS
from severity_assets.drafting import names
from severity_assets.drafting.numbers import Numbers, read_numbers
from severity_assets.drafting.survey import Field, means_unknown
from severity_assets.sources import limits
from severity_assets.sources.text import fold_text

MAX_LEVELS = 100
"""A category's commonest levels, this many, cover nine rows in ten."""
FEW_VALUES = 20
"""So few numbers have no pattern to go by, and so few rows can all differ by chance."""

_UNKNOWN_CODES = ("-1", "-9")
_PERIOD = r"^(?:\D{0,10}|\w\w\W)((?:19|20)\d\d)(?:\D{1,3}\d{1,4})?$"


@dataclass(frozen=True)
class Usable:
    kind: Literal["category", "flag", "count", "number"]
    remark: str
    settings: dict[str, Any] = dataclasses.field(default_factory=dict)
    """The predictor's other keys in the description."""


@dataclass(frozen=True)
class Unusable:
    reason: str
    role: Literal["reference", "row number", "text", "coordinate"] | None = None


_THE_YEAR = Unusable("the year, which says nothing about later years")


def sort_field(field: Field, decimal_mark: str, years: np.ndarray | None) -> Usable | Unusable:
    """`years` are those of the rows' collisions, if they are known."""
    if not field.n_filled:
        return Unusable("always blank")
    is_few = len(field.values) <= MAX_LEVELS
    folded = {fold_text(value) for value in field.values} if is_few else set()
    if len(folded) == 1 and field.n_filled == field.n_rows:
        return Unusable(f"constant: always {_shorten(field.values[0])!r}")
    if flag := _sort_flag(field, folded):
        return flag
    numbers = read_numbers(field, decimal_mark)
    if numbers is None or not _are_words_blanks(numbers):
        return _THE_YEAR if _is_a_period(field, years) else _sort_text(field)
    return _find_other_role(numbers, years) or _sort_numbers(numbers)


def speaks_of_outcome(field: Field) -> bool:
    """Catches give-aways too rare or too loose for the data to prove, such as a single death."""
    common = field.counts.head(MAX_LEVELS)
    spoken = [bool(re.search(names.OUTCOME_IN_ENGLISH, value.lower())) for value in common.index]
    return field.is_named(names.OUTCOME) or bool(common[spoken].sum() > field.n_filled / 2)


def _sort_flag(field: Field, values: set[str]) -> Usable | None:
    unknown = sorted(values.intersection(_UNKNOWN_CODES))
    known = values.difference(unknown)
    is_count = field.is_named(names.COUNT) and all(value.isdigit() for value in known)
    is_spelled = all(any(value in each for each in FLAG_SPELLINGS.values()) for value in known)
    if is_count or not is_spelled or known.isdisjoint(FLAG_SPELLINGS["yes"]):
        return None
    settings = {"spellings": {"unknown": unknown}} if unknown else {}
    return Usable("flag", f"{_examples(field)}. A blank means no.", settings)


def _are_words_blanks(numbers: Numbers) -> bool:
    """Among many different numbers, a word can only stand for one that is not known."""
    field = numbers.field
    odd = [word for word in numbers.words if not means_unknown(word)]
    return bool(
        len(numbers.distinct) > FEW_VALUES or field.counts[odd].sum() <= field.n_filled / 100
    )


def _sort_text(field: Field) -> Usable | Unusable:
    counts, n_filled = field.counts, field.n_filled
    is_varied = len(counts) > n_filled / 2 and n_filled >= FEW_VALUES
    is_spread = counts.head(MAX_LEVELS).sum() < 0.9 * n_filled or len(counts) > limits.MAX_LEVELS
    if not (is_varied or is_spread or _is_named_reference(field)):
        return _category(field, "")
    if field.values.str.contains(r"\s").mean() > 0.5 and not field.is_named(names.REFERENCE):
        return Unusable(f"free text or a place: {_spread(field)}", "text")
    return Unusable(f"an identifier: {_spread(field)}", "reference")


def _find_other_role(numbers: Numbers, years: np.ndarray | None) -> Unusable | None:
    """Why numbers are no predictor, if they are none."""
    field = numbers.field
    if _is_coordinate(numbers):
        return Unusable("a coordinate, which lets a model memorise places", "coordinate")
    if not numbers.are_whole:
        return None
    if _is_the_year(numbers, years):
        return _THE_YEAR
    if _is_identifier(numbers):
        if _is_row_number(numbers):
            return Unusable("an identifier: the row's number", "row number")
        return Unusable(f"an identifier: {_spread(field)}", "reference")
    if field.is_named(names.DAY) and numbers.distinct[-1] > 7:
        return Unusable("the day of the month")
    if field.is_named(names.MINUTE):
        return Unusable("the minute of the hour")
    return None


def _sort_numbers(numbers: Numbers) -> Usable | Unusable:
    field, distinct = numbers.field, numbers.distinct
    missing = {"missing": [*numbers.words, *field.values[numbers.is_sentinel]]}
    span = f"{distinct[0]:g} to {distinct[-1]:g}."
    can_count = numbers.are_whole and 0 <= distinct[0] <= 2
    if can_count and field.is_named(names.COUNT):
        return Usable("count", span, missing)
    is_measure = field.is_named(names.MEASURE)
    if numbers.are_whole and (
        field.is_named(names.CODE) or (numbers.are_padded and not is_measure)
    ):
        if field.counts.head(MAX_LEVELS).sum() < 0.9 * field.n_filled:
            return Unusable(f"codes with too many levels: {_spread(field)}", "reference")
        return _category(field, "Numeric codes. ")
    if not numbers.are_whole or is_measure or numbers.are_years:
        return Usable("number", span, missing)
    if can_count and field.is_named(names.PLURAL) and numbers.tail_off():
        return Usable("count", span, missing)
    is_varied = len(distinct) > min(MAX_LEVELS, max(FEW_VALUES, field.n_filled / 2))
    if is_varied or (len(distinct) > FEW_VALUES and numbers.are_smooth()):
        return Usable("number", span, missing)
    return _category(field, "Taken as codes, not amounts. ")


def _category(field: Field, remark: str) -> Usable:
    negative = field.values[field.values.str.startswith("-")]
    unknown = [value for value in negative if fold_text(value) in _UNKNOWN_CODES]
    # Beside -2 and -3, as in temperatures, -1 is a value like any other.
    is_on_a_scale = len(negative) > len(unknown) + 1
    return Usable(
        "category", remark + _examples(field), {"missing": [] if is_on_a_scale else unknown}
    )


def _is_coordinate(numbers: Numbers) -> bool:
    if numbers.field.is_named(names.COORDINATE):
        return numbers.are_fine or len(numbers.distinct) > FEW_VALUES
    # A city spans a sliver of the globe, and no amount as large as a grid's is measured so finely.
    low, high = np.quantile(numbers.distinct, [0.05, 0.95])
    return bool(numbers.are_fine and (high - low < 0.03 * abs(low) or low > 100_000))


def _is_the_year(numbers: Numbers, years: np.ndarray | None) -> bool:
    field = numbers.field
    return field.is_named(names.YEAR) or (
        numbers.are_years and _follows(field, numbers.rows, years)
    )


def _is_a_period(field: Field, years: np.ndarray | None) -> bool:
    """Whether it is text such as `2021/22`, `FY2021` or `Q1 2021`."""
    if len(field.values) > limits.MAX_LEVELS:
        return False
    written = field.values.str.extract(_PERIOD, expand=False).astype(float)
    return not written.hasnans and _follows(field, field.by_row(written.to_numpy()), years)


def _follows(field: Field, its_years: np.ndarray, years: np.ndarray | None) -> bool:
    """A financial year, or that of the report, is within one of the collision's."""
    if years is None:
        return not field.is_named(rf"{names.BIRTH}|{names.VEHICLE}")
    return bool(np.mean(np.abs(its_years - years) > 1) < 0.1)


def _is_identifier(numbers: Numbers) -> bool:
    field, distinct = numbers.field, numbers.distinct
    n_values, n_filled = len(distinct), numbers.counts.sum()
    if field.is_named(rf"{names.MEASURE}|number of|\w*count"):
        return False
    if field.is_named(names.REFERENCE):
        return bool(_is_named_reference(field) or n_values > MAX_LEVELS or distinct[-1] >= 1000)
    span = distinct[-1] - distinct[0]
    is_long = np.quantile(distinct, 0.05) >= max(10_000, min(span, 100_000))
    if n_values == n_filled >= FEW_VALUES:
        # Amounts would repeat, when so many lie this close together.
        return bool(is_long or n_values**2 > 10 * span)
    return bool(n_values > max(MAX_LEVELS, n_filled / 5) and (is_long or n_values > 0.98 * span))


def _is_row_number(numbers: Numbers) -> bool:
    counts_up = numbers.distinct[0] <= 1 and np.mean(np.diff(numbers.rows) == 1) > 0.9
    field = numbers.field
    return field.is_named(names.ROW_NUMBER) or (
        bool(counts_up) and not field.is_named(names.COLLISION)
    )


def _is_named_reference(field: Field) -> bool:
    """In a short file, a reference has no more values than a category might."""
    n_values, n_filled = len(field.values), field.n_filled
    is_varied = n_values == n_filled or n_values > max(FEW_VALUES, n_filled / 5)
    return is_varied and field.is_named(names.REFERENCE)


def _spread(field: Field) -> str:
    return f"{len(field.values):,} different values in {field.n_filled:,} rows"


def _shorten(value: str) -> str:
    return value if len(value) <= 40 else f"{value[:37]}..."


def _examples(field: Field) -> str:
    shown = ", ".join(repr(_shorten(value)) for value in field.counts.index[:3])
    return shown + (f" and {len(field.counts) - 3:,} more" if len(field.counts) > 3 else "")
