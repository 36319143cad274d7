"""Figures and names as people read them. Digits follow the precision of the estimate."""

import math
from collections.abc import Iterable, Sequence
from typing import SupportsFloat

UNDEFINED = "undefined"


def plain(name: str) -> str:
    """A class's name within a sentence."""
    if name.removeprefix("not_") == "ksi":
        return name.replace("ksi", "killed or seriously injured").replace("_", " ")
    return name.replace("_", " ")


def count(value: SupportsFloat | None) -> str:
    return UNDEFINED if value is None else f"{float(value):,.0f}"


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


def listed(items: Iterable[str]) -> str:
    *rest, last = items
    return f"{', '.join(rest)} and {last}" if rest else last


def shifted(shift: dict[str, str | float]) -> str:
    before, after = float(shift["before"]), float(shift["after"])
    return f"{shift['column']} “{shift['level']}” went from {percent(before)} to {percent(after)}"
