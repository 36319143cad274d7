"""The map as a Matplotlib figure with its own title and legend, for `severity export`."""

from textwrap import fill

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, Rectangle

from severity_assets.findings.site_results import SiteMap, SiteSummary
from severity_assets.report.images import one_line
from severity_assets.report.map_layout import Layout, lay_out
from severity_assets.report.sentences import sites as words

INK, ALARM = "#1c2530", "#b3420a"
WIDTH_INCHES, HEIGHT_INCHES = 12, 8.5
POINTS_PER_INCH = 72
INSET_WIDTH = 0.095
MAX_NAME_CHARACTERS = 52


def draw_map(summary: SiteSummary, source: str = "") -> Figure:
    """`source` says below the map which data it shows."""
    figure = Figure(figsize=(WIDTH_INCHES, HEIGHT_INCHES))
    if summary.map:
        _draw_panels(figure, summary.map)
    title = f"Where to expect the most {words.long_outcome(summary)} collisions"
    figure.text(0.02, 0.975, title, va="top", size=13, weight="bold")
    _list_sites(figure, summary)
    handles = [
        Line2D([], [], marker="o", linestyle="", color=INK, markersize=3),
        Line2D([], [], marker="o", linestyle="", color=ALARM, markersize=11),
    ]
    labels = ["Collisions: darker where there are more", "A top site, with its rank"]
    figure.legend(handles, labels, loc="lower left", bbox_to_anchor=(0.01, 0.03), ncols=2)
    period = f"{words.name_period(summary.period)}. " if summary.period else ""
    footer = f"{source} {period}North is up. {words.describe_limits(summary)[0]}".strip()
    figure.text(0.02, 0.015, fill(one_line(footer), 180), va="bottom", size=8, color="#555555")
    return figure


def _draw_panels(figure: Figure, site_map: SiteMap) -> None:
    layouts = lay_out(site_map)
    bottom = 0.25 if layouts.insets else 0.09
    _draw_panel(figure.add_axes((0.02, bottom, 0.57, 0.92 - bottom)), layouts.main)
    if layouts.close_up:
        axes = figure.add_axes((0.61, 0.09, 0.37, 0.31))
        _draw_panel(axes, layouts.close_up)
        axes.set_title("Within the outline", size=8, pad=2)
    for at, inset in enumerate(layouts.insets):
        axes = figure.add_axes((0.02 + at * INSET_WIDTH, 0.09, 0.92 * INSET_WIDTH, 0.13))
        _draw_panel(axes, inset)
        axes.set_title(inset.location, size=8, pad=2)


def _list_sites(figure: Figure, summary: SiteSummary) -> None:
    for at, (rank, name, rate, *_) in enumerate(words.site_rows(summary)):
        y, weight = 0.9 - 0.022 * at, "normal" if at else "bold"
        name = one_line(name, MAX_NAME_CHARACTERS)
        for x, text, align in ((0.63, rank, "right"), (0.64, name, "left"), (0.98, rate, "right")):
            figure.text(x, y, text, ha=align, size=8, weight=weight, parse_math=False)


def _draw_panel(axes: Axes, layout: Layout) -> None:
    panel, radius = layout.panel, layout.radius
    axes.set(xlim=(0, panel.width), ylim=(layout.height, 0), aspect="equal", xticks=[], yticks=[])
    axes.spines[:].set(visible=True, color="#cccccc")
    points_per_pixel = axes.get_position().width * WIDTH_INCHES * POINTS_PER_INCH / panel.width
    for dots in layout.dots:
        # As a bitmap, since an SVG of every dot would run to megabytes.
        style = {"color": INK, "alpha": dots.opacity, "markeredgewidth": 0, "rasterized": True}
        [line] = axes.plot(dots.x + 0.5, dots.y + 0.5, "o")
        line.set(markersize=dots.width * points_per_pixel, **style)
    if layout.outline:
        left, top, width, height = layout.outline
        axes.add_patch(Rectangle((left, top), width, height, fill=False, ec=ALARM, zorder=3))
    size = 1.1 * radius * points_per_pixel
    pins = [each.x for each in panel.markers], [each.y for each in panel.markers]
    axes.plot(*pins, "o", ms=5, c=ALARM, mec="white", mew=0.5)
    for badge in layout.badges:
        site = badge.site
        axes.plot([site.x, badge.x], [site.y, badge.y], lw=1, c=ALARM)
        axes.add_patch(Circle((badge.x, badge.y), radius, fc=ALARM, ec="white", zorder=3))
        axes.text(
            badge.x,
            badge.y,
            str(site.rank),
            c="white",
            ha="center",
            va="center_baseline",
            size=size,
        )
    end, y = radius + layout.scale_pixels, layout.height - radius
    axes.plot([radius, end], [y, y], color=INK, solid_capstyle="butt")
    axes.text(end + radius / 2, y, layout.scale_label, va="center", size=size)
