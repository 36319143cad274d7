"""Charts as plain data. The page draws them as SVG, and the export with Matplotlib."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

# From Okabe and Ito's and Tol's palettes for colour-blind readers: those that show on both a
# light and a dark page.
COLOURS = (
    *("#E69F00", "#CC79A7", "#56B4E9", "#808080", "#009E73", "#1F7FC4"),
    *("#D55E00", "#999933", "#AA4499", "#44AA99", "#CC6677", "#7766DD"),
)
GREY, BLUE, RED = COLOURS[3], COLOURS[5], COLOURS[6]
SOLID: tuple[int, ...] = ()
DASHED, DASH_DOTTED, DOTTED = (4, 2), (5, 1, 1, 1), (1, 2)
"""Lengths of dashes and gaps, in line widths."""

Values = Sequence[float | None]
Scale = Literal["linear", "root", "log"]
SCALES: dict[Scale, Callable[[float], float]] = {
    "linear": float,
    "root": math.sqrt,
    "log": math.log,
}


@dataclass(frozen=True)
class Axis:
    label: str
    low: float
    high: float
    ticks: dict[float, str]
    scale: Scale = "linear"

    def position(self, value: float) -> float:
        """From 0 at the low end to 1 at the high end, where values beyond the ends stop."""
        inside = min(max(value, self.low), self.high)
        low, scaled, high = map(SCALES[self.scale], (self.low, inside, self.high))
        return (scaled - low) / (high - low)


@dataclass(frozen=True)
class Pen:
    """How one series is drawn, and its name in the legend."""

    label: str
    colour: str
    dashes: tuple[int, ...] = SOLID
    width: float = 1.6


@dataclass(frozen=True)
class Line:
    pen: Pen
    x: Values
    y: Values
    has_markers: bool = False
    intervals: Sequence[Sequence[float] | None] = ()
    """Of each y, if any are to be drawn."""

    def points(self) -> list[tuple[float, float]]:
        pairs = zip(self.x, self.y, strict=True)
        return [(x, y) for x, y in pairs if x is not None and y is not None]

    def whiskers(self) -> list[tuple[float, float, float]]:
        pairs = zip(self.x, self.intervals, strict=False)
        return [(x, ends[0], ends[1]) for x, ends in pairs if x is not None and ends]


@dataclass(frozen=True)
class LinePlot:
    title: str
    x: Axis
    y: Axis
    lines: Sequence[Line]
    caption: str = ""

    @property
    def pens(self) -> list[Pen]:
        return list(dict.fromkeys(line.pen for line in self.lines))


@dataclass(frozen=True)
class Dot:
    """One row of a dot plot. A row without an interval shows only its text."""

    label: str
    text: str
    value: float | None = None
    interval: Sequence[float] | None = None
    colour: str = BLUE
    hollow: float | None = None
    """A second figure to compare with, such as the crude odds ratio."""
    group: str = ""
    """The heading under which it stands, such as a level's predictor."""
    group_note: str = ""
    is_chosen: bool = False

    @property
    def full_label(self) -> str:
        return f"{self.group}: {self.label}" if self.group else self.label


@dataclass(frozen=True)
class DotPlot:
    """Estimates with their intervals, one below the other: a forest plot."""

    title: str
    axis: Axis
    reference: float
    """Where the vertical line stands."""
    dots: Sequence[Dot]
    dot_label: str
    hollow_label: str = ""


def round_axis(label: str, low: float, high: float, write: Callable[[float], str]) -> Axis:
    """A linear axis that covers `low` to `high` in about four steps of a round size."""
    span = high - low or abs(high) or 1
    unit = 10 ** math.floor(math.log10(span / 4))
    step = next(unit * size for size in (1, 2, 2.5, 5, 10) if unit * size >= span / 4)
    first = math.floor(low / step)
    last = max(math.ceil(round(high / step, 9)), first + 1)
    ticks = [round(index * step, 12) for index in range(first, last + 1)]
    return Axis(label, ticks[0], ticks[-1], {tick: write(tick) for tick in ticks})
