"""Line plots as SVG. Their text takes the page's colour, so they follow its theme."""

from markupsafe import Markup, escape

from severity_assets.report.plots import Line, LinePlot, Pen

WIDTH, HEIGHT = 320, 250
LEFT, RIGHT, TOP, BOTTOM = 58, 300, 10, 208
LEGEND_ROW = 18


def draw_lines(plot: LinePlot) -> Markup:
    """To go inside the page, which gives the title and the legend."""
    return Markup(
        '<svg class="plot" viewBox="0 0 {} {}" role="img" aria-label="Chart: {}. {}">{}</svg>'
    ).format(WIDTH, HEIGHT, plot.title, plot.caption, _draw_body(plot))


def draw_image(plot: LinePlot) -> str:
    """A file that stands alone, with a white ground and a legend."""
    height = HEIGHT + LEGEND_ROW * len(plot.pens)
    legend = "".join(
        f'<g transform="translate({LEFT} {HEIGHT + LEGEND_ROW * row + 6})">'
        f'<path d="M0 0H22" {stroke(pen)}/><text x="28" y="4">{escape(pen.label)}</text></g>'
        for row, pen in enumerate(plot.pens)
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" '
        f'width="{WIDTH * 1.3}" font-family="sans-serif" font-size="11">'
        f'<rect width="100%" height="100%" fill="white"/>{_draw_body(plot)}{legend}</svg>'
    )


def stroke(pen: Pen) -> Markup:
    """The attributes of a path drawn with `pen`."""
    dashes = " ".join(f"{length * pen.width:g}" for length in pen.dashes) or "none"
    return Markup('fill="none" stroke="{}" stroke-width="{}" stroke-dasharray="{}"').format(
        pen.colour, pen.width, dashes
    )


def _x(plot: LinePlot, value: float) -> float:
    return round(LEFT + (RIGHT - LEFT) * plot.x.position(value), 1)


def _y(plot: LinePlot, value: float) -> float:
    return round(BOTTOM - (BOTTOM - TOP) * plot.y.position(value), 1)


def _draw_body(plot: LinePlot) -> Markup:
    return Markup(_draw_axes(plot) + "".join(_draw_line(plot, line) for line in plot.lines))


def _draw_axes(plot: LinePlot) -> str:
    columns = {_x(plot, tick): escape(text) for tick, text in plot.x.ticks.items()}
    rows = {_y(plot, tick): escape(text) for tick, text in plot.y.ticks.items()}
    grid = [f"M{x} {TOP}V{BOTTOM}" for x in columns] + [f"M{LEFT} {y}H{RIGHT}" for y in rows]
    texts = [
        *(f'<text x="{x}" y="{BOTTOM + 16}">{text}</text>' for x, text in columns.items()),
        *(
            f'<text x="{LEFT - 6}" y="{y + 4}" text-anchor="end">{text}</text>'
            for y, text in rows.items()
        ),
        f'<text x="{(LEFT + RIGHT) / 2}" y="{HEIGHT - 8}">{escape(plot.x.label)}</text>',
        f'<text transform="translate(11 {(TOP + BOTTOM) / 2}) rotate(-90)">'
        f"{escape(plot.y.label)}</text>",
    ]
    return (
        f'<path d="{"".join(grid)}" stroke="currentColor" opacity=".14"/>'
        f'<path d="M{LEFT} {TOP}V{BOTTOM}H{RIGHT}" fill="none" stroke="currentColor" opacity=".5"/>'
        f'<g fill="currentColor" font-size="12" text-anchor="middle">{"".join(texts)}</g>'
    )


def _draw_line(plot: LinePlot, line: Line) -> str:
    points = [(_x(plot, x), _y(plot, y)) for x, y in line.points()]
    colour = escape(line.pen.colour)
    parts = [f'<polyline points="{" ".join(f"{x},{y}" for x, y in points)}" {stroke(line.pen)}/>']
    parts += [
        f'<path d="M{_x(plot, x)} {_y(plot, low)}V{_y(plot, high)}" stroke="{colour}"/>'
        for x, low, high in line.whiskers()
    ]
    if line.has_markers:
        parts += [f'<circle cx="{x}" cy="{y}" r="2.5" fill="{colour}"/>' for x, y in points]
    return "".join(parts)
