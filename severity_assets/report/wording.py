"""Figures and names as people read them. Digits follow the precision of the estimate."""

import math
import re
from collections.abc import Sequence
from typing import SupportsFloat

from severity_assets.performance.shifts import Shift

UNDEFINED = "undefined"
TOO_FEW = "too few to judge"


def words(name: str) -> str:
    """A name from a description or the settings, within a sentence."""
    return name.replace("_", " ")


def quoted(text: str) -> str:
    return f"“{text}”"


def plain(name: str) -> str:
    """A class's name within a sentence. A bare code would run into the count before it."""
    if name.removeprefix("not_") == "ksi":
        return words(name.replace("ksi", "killed or seriously injured"))
    is_code = len(name) == 1 or name.lstrip("-")[:1].isdigit()
    return f"severity-{words(name)}" if is_code else words(name)


def count(value: SupportsFloat | None) -> str:
    return UNDEFINED if value is None else f"{float(value):,.0f}"


def agree(n: float, one: str, many: str) -> str:
    """The word that goes with `n` as `count` writes it."""
    return one if round(n) == 1 else many


def counted(n: float, plural: str) -> str:
    """For example "1 casualty" or "2 casualties". A description gives its unit as a plural."""
    singular = re.sub(r"ies$", "y", re.sub(r"(?<=[cs]h)es$|(?<!ie)s$", "", plural))
    return f"{count(n)} {agree(n, singular, plural)}"


def fixed(value: float | None, digits: int = 3) -> str:
    return UNDEFINED if value is None else f"{value:z,.{digits}f}".replace("-", "−")


def loss(value: float | None, like: float | None = None) -> str:
    """Log loss shrinks with a class's rarity: three significant digits, of itself or of `like`."""
    scale = abs(like or value or 1)
    return fixed(value, min(6, max(3, 2 - math.floor(math.log10(scale)))))


def price(value: float | None) -> str:
    """How many alarms or reviews it takes to find one case."""
    return fixed(value, 1 if value and value < 10 else 0)


def percent(value: float | None) -> str:
    """Two significant digits, and never 0% or 100% for what is not quite that."""
    if value is None:
        return UNDEFINED
    if value in (0, 1):
        return f"{value:.0%}"
    if 0.995 <= value < 1:
        return f"{min(value, 0.999):.1%}"
    digits = max(0, 1 - math.floor(math.log10(abs(value) * 100 / 0.995)))
    return f"{value:.{min(digits, 4)}%}"


def share(value: float) -> str:
    """A share that the user chose, so exact."""
    return f"{value * 100:g}%"


def score(value: float | None, interval: Sequence[float] | None) -> str:
    """With its interval, to the digit that the interval's width supports."""
    if value is None or interval is None:
        return fixed(value, 2)
    low, high = interval
    digits = 2 + sum(high - low < width for width in (0.05, 0.002, 0.0002))
    return f"{fixed(value, digits)} ({fixed(low, digits)} to {fixed(high, digits)})"


def rate(value: float | None, interval: Sequence[float] | None) -> str:
    """As `score`, for a share."""
    if value is None or interval is None:
        return percent(value)
    low, high = interval
    digits = sum(high - low < width for width in (0.03, 0.003, 0.0003))
    is_plain = 0 < round(100 * value, digits) < 100
    shown = f"{value:.{digits}%}" if is_plain else percent(value)
    return f"{shown} ({low:.{digits}%} to {high:.{digits}%})"


def points(value: float | None, interval: Sequence[float] | None) -> str:
    """The difference of two shares, in percentage points."""
    if value is None:
        return UNDEFINED
    if interval is None:
        return f"{fixed(100 * value, 0)} points"
    digits = sum(interval[1] - interval[0] < width for width in (0.1, 0.003))
    middle, low, high = (fixed(100 * each, digits) for each in (value, *interval))
    return f"{middle} points ({low} to {high})"


def ratio(value: float | None, interval: Sequence[float] | None = None) -> str:
    """A ratio to two significant digits, or three near 1, so that 1.04 does not read as 1.0."""
    if value is None:
        return UNDEFINED
    if interval is not None:
        return f"{ratio(value)} ({ratio(interval[0])} to {ratio(interval[1])})"
    if value == 0:
        return "0"
    digits = max(0, 1 - math.floor(math.log10(value)))
    return fixed(value, digits + 1 if 0.99 < value < 1.1 else digits)


def shifted(shift: Shift, label: str | None = None) -> str:
    """`label` stands in for the column's name."""
    before, after = percent(shift.before), percent(shift.after)
    if before == after:
        before, after = f"{shift.before:.2%}", f"{shift.after:.2%}"
    return f"{label or shift.column} {quoted(shift.level)} went from {before} to {after}"
