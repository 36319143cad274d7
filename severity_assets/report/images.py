"""Plots as PNG and SVG files for slides and papers, each with its own title and legend."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from textwrap import fill
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from severity_assets.report.plots import GREY, Axis, DotPlot, LinePlot

STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "severity",
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#777777",
    "axes.axisbelow": True,
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
}
DOTS_PER_INCH = 160
MAX_LABEL_CHARACTERS = 60


@contextmanager
def drawing() -> Iterator[None]:
    """Draw and save inside this block. In it, a dollar sign in users' text starts no formula."""
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        # The SVG keeps such characters as text, for the reader's own fonts to show.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


def save_figure(figure: Figure, folder: Path, name: str) -> None:
    # Light compression takes half the time, for files that are a fifth larger.
    figure.savefig(folder / f"{name}.png", dpi=DOTS_PER_INCH, pil_kwargs={"compress_level": 2})
    figure.savefig(folder / f"{name}.svg", metadata={"Date": None})


def draw_plot(plot: LinePlot | DotPlot, source: str) -> Figure:
    """`source` says below the plot which data it shows."""
    figure = _draw_lines(plot) if isinstance(plot, LinePlot) else _draw_dots(plot)
    width, height = figure.get_size_inches()
    title = fill(one_line(plot.title), int(width * 9), max_lines=2)
    figure.text(0.02, 1 - 0.12 / height, title, va="top", size=12, weight="bold")
    footer = fill(one_line(source), int(width * 15), max_lines=2)
    figure.text(0.02, 0.08 / height, footer, va="bottom", size=8, color="#555555")
    return figure


def one_line(text: str, most: int | None = None) -> str:
    """Without control characters, which an SVG file cannot hold, and cut to `most` characters."""
    line = " ".join("".join(each if each.isprintable() else " " for each in text).split())
    return f"{line[: most - 1]}…" if most and len(line) > most else line


def _short(label: str) -> str:
    # A leading underscore would hide the label from a legend.
    return one_line(label.replace("_", " "), MAX_LABEL_CHARACTERS)


def _ticks(axis: Axis) -> tuple[list[float], list[str]]:
    """Everything is drawn at its position from 0 to 1, whatever the axis's scale."""
    return [axis.position(tick) for tick in axis.ticks], list(axis.ticks.values())


def _add_axes(width: float, height: float, margins: tuple[float, float]) -> tuple[Figure, Axes]:
    """The margins at the left and right are in inches. Fixed ones spare a layout pass."""
    figure, (left, right) = Figure(figsize=(width, height)), margins
    box = (left / width, 0.95 / height, 1 - (left + right) / width, 1 - 1.85 / height)
    return figure, figure.add_axes(box)


def _draw_lines(plot: LinePlot) -> Figure:
    figure, axes = _add_axes(8.4, 5.4, (0.9, 2.7))
    handles = {}
    for line in plot.lines:
        pen, points = line.pen, line.points()
        [handles[pen]] = axes.plot(
            [plot.x.position(x) for x, _ in points],
            [plot.y.position(y) for _, y in points],
            color=pen.colour,
            linestyle=(0, pen.dashes),
            linewidth=pen.width,
            marker="o" if line.has_markers else "",
            markersize=4,
            clip_on=False,
        )
        for x, low, high in line.whiskers():
            bottom, top = plot.y.position(low), plot.y.position(high)
            axes.vlines(plot.x.position(x), bottom, top, color=pen.colour)
    axes.set_xticks(*_ticks(plot.x))
    axes.set_yticks(*_ticks(plot.y))
    axes.set(xlim=(0, 1), ylim=(0, 1), xlabel=plot.x.label, ylabel=plot.y.label)
    axes.grid(visible=True)
    labels = [fill(_short(pen.label), 26) for pen in handles]
    axes.legend(handles.values(), labels, loc="upper left", bbox_to_anchor=(1.02, 1))
    return figure


def _draw_dots(plot: DotPlot) -> Figure:
    figure, axes = _add_axes(10.5, 2.1 + 0.38 * len(plot.dots), (4.5, 1.9))
    at = plot.axis.position
    handles: dict[str, Line2D] = {}
    axes.axvline(at(plot.reference), color=GREY, linestyle="--", linewidth=1)
    for row, dot in enumerate(plot.dots):
        axes.text(1.03, row, dot.text, va="center", size=9)
        if dot.value is None or dot.interval is None:
            continue
        ends = [at(dot.interval[0]), at(dot.value), at(dot.interval[1])]
        [line] = axes.plot(ends, [row] * 3, "o-", markevery=[1], color=dot.colour, clip_on=False)
        handles.setdefault(plot.dot_label, line)
        if dot.hollow is not None:
            [handles[plot.hollow_label]] = axes.plot(
                at(dot.hollow), row, "o", color=GREY, fillstyle="none", clip_on=False
            )
    axes.set_xticks(*_ticks(plot.axis))
    labels = [f"{_short(dot.full_label)}\n{_short(dot.group_note)}".strip() for dot in plot.dots]
    axes.set_yticks(range(len(labels)), labels, size=9)
    axes.set(xlim=(0, 1), ylim=(len(plot.dots) - 0.5, -0.5), xlabel=plot.axis.label)
    axes.grid(visible=True, axis="x")
    axes.legend(handles.values(), handles, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
    return figure
