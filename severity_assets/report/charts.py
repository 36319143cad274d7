"""Matplotlib charts: small SVG panels for the page, and a PNG of each model for the Dagster UI."""

import base64
import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from textwrap import fill, shorten
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from severity_assets.performance.metrics import Figures, ratio
from severity_assets.report.wording import count, fixed, percent, plain, share

# Okabe and Ito's colours and then Tol's, both safe for colour-blind readers.
COLOURS = (
    *("#E69F00", "#882255", "#56B4E9", "#808080", "#009E73", "#0072B2"),
    *("#D55E00", "#CC79A7", "#999933", "#332288", "#117733", "#000000"),
)
DASHES = ("-", "--", "-.", ":")
STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "severity",
    "font.size": 10,
    "font.sans-serif": ["DejaVu Sans", "Segoe UI", "Helvetica", "Arial"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#777777",
    "grid.color": "#e8e8e8",
}
QUARTERS = (0, 0.25, 0.5, 0.75, 1)

Values = Sequence[float | None]


@dataclass(frozen=True)
class Line:
    x: Values
    y: Values
    colour: str
    dash: str = "-"


@contextmanager
def _drawing() -> Iterator[None]:
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


def _panel() -> Axes:
    axes = Figure(figsize=(3.7, 3.0)).add_axes((0.19, 0.16, 0.75, 0.8))
    axes.grid(visible=True)
    axes.set_axisbelow(True)
    return axes


def _as_uri(axes: Axes, kind: str = "svg") -> str:
    image, figure = io.BytesIO(), axes.get_figure(root=True)
    assert figure is not None
    figure.savefig(image, format=kind, dpi=100, metadata={"Date": None} if kind == "svg" else None)
    media = "svg+xml" if kind == "svg" else kind
    return f"data:image/{media};base64,{base64.b64encode(image.getvalue()).decode()}"


def _floats(values: Values) -> np.ndarray:
    return np.array(values, dtype=np.float64)


def _draw_curves(axes: Axes, lines: Sequence[Line], x_label: str, y_label: str) -> None:
    for line in lines:
        axes.plot(_floats(line.x), _floats(line.y), color=line.colour, linestyle=line.dash)
    axes.set(xlim=(0, 1), xticks=QUARTERS, xlabel=x_label, ylabel=y_label)
    axes.update_datalim([(0, 0)])  # leaves room above a flat line
    axes.set_ylim(bottom=0)
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.yaxis.set_major_formatter(lambda value, _: share(value))


def chance_line(y: tuple[float, float] = (0, 1)) -> Line:
    return Line((0, 1), y, "#999999", ":")


def curve_chart(lines: Sequence[Line], x_label: str, y_label: str) -> str:
    with _drawing():
        axes = _panel()
        _draw_curves(axes, lines, x_label, y_label)
        return _as_uri(axes)


def reliability_chart(lines: Sequence[Line]) -> str:
    """On square-root axes, which give a rare class's small probabilities room."""
    with _drawing():
        axes = _panel()
        axes.plot((0, 1), (0, 1), color="#999999", linestyle=":")
        for line in lines:
            x, y = np.sqrt(_floats(line.x)), np.sqrt(_floats(line.y))
            axes.plot(x, y, color=line.colour, linestyle=line.dash, marker="o", markersize=3)
        ticks = (0, 0.02, 0.1, 0.25, 0.5, 1)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_ticks(np.sqrt(ticks), [f"{tick:.0%}" for tick in ticks])
        axes.set(xlabel="Probability given", ylabel="Share that happened")
        return _as_uri(axes)


def trend_chart(values: Values, intervals: Sequence[Values | None], *, is_share: bool) -> str:
    with _drawing():
        axes, x = _panel(), np.arange(1, len(values) + 1)
        low, high = np.array([_floats(each or (None, None)) for each in intervals]).T
        axes.vlines(x, low, high, color="#555555", linewidth=1)
        axes.plot(x, _floats(values), color="#222222", marker="o", markersize=4)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        axes.yaxis.set_major_locator(MaxNLocator(4))
        if is_share:
            axes.yaxis.set_major_formatter(lambda value, _: share(value))
        axes.set(xlabel="Evaluation, oldest first", xlim=(0.5, len(values) + 0.5))
        return _as_uri(axes)


def model_chart(figures: Figures) -> str:
    """The confusion matrix beside the one-against-the-rest ROC curves."""
    names = [shorten(plain(name), 30, placeholder="…") for name in figures["per_class"]]
    with _drawing():
        figure = Figure(figsize=(9.5, 3.9))
        matrix, roc = (
            figure.add_axes((0.13, 0.2, 0.36, 0.72)),
            figure.add_axes((0.6, 0.2, 0.37, 0.72)),
        )
        confusion = np.array(figures["confusion"])
        shares = np.nan_to_num(ratio(confusion, confusion.sum(axis=1, keepdims=True)))
        matrix.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1)
        for (true, named), part in np.ndenumerate(shares):
            text = (
                f"{count(confusion[true, named])}\n{percent(part) if confusion[true].any() else ''}"
            )
            ink = "white" if part > 0.6 else "black"
            matrix.text(named + 0.5, true + 0.5, text, ha="center", va="center", color=ink, size=9)
        for axis in (matrix.xaxis, matrix.yaxis):
            axis.set_ticks(np.arange(len(names)) + 0.5, [fill(name, 12) for name in names], size=9)
        matrix.set(xlabel="Predicted", ylabel="True", ylim=(len(names), 0))
        lines = [
            Line(each["points"], each["roc"], COLOURS[-1 - place % len(COLOURS)], DASHES[place % 4])
            for place, each in zip(range(len(names))[::-1], figures["curves"].values(), strict=True)
        ]
        _draw_curves(roc, [*lines, chance_line()], "False-positive rate", "Recall")
        areas = (fixed(each["roc_auc"], 2) for each in figures["per_class"].values())
        labels = [f"{name}: AUC {area}" for name, area in zip(names, areas, strict=True)]
        roc.legend(roc.lines[:-1], labels, loc="lower right", frameon=False, fontsize=9)
        return _as_uri(roc, "png")
