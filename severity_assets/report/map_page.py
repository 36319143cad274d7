"""The page's section on sites, with its map as inline SVG in the page's own colours."""

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from severity_assets.findings.site_results import SiteSummary
from severity_assets.report import map_sentences
from severity_assets.report.map_layout import Dots, lay_out

N_SITES_UNFOLDED = 10


def sites_section(summary: SiteSummary | None) -> Markup:
    environment = Environment(
        loader=PackageLoader("severity_assets.report"), autoescape=True, undefined=StrictUndefined
    )
    environment.filters["path"] = _path
    return Markup(
        environment.get_template("sites.html").render(
            sites=summary,
            words=map_sentences,
            layouts=lay_out(summary.map) if summary and summary.map else None,
            n_unfolded=N_SITES_UNFOLDED,
        )
    )


def map_thumbnail(summary: SiteSummary | None) -> Markup:
    """The section's main panel again, without its numbers. It needs the section on its page."""
    if summary is None or summary.map is None:
        return Markup()
    panel = summary.map.main
    radius = max(panel.width, panel.height) / 70
    circle = Markup('<circle cx="{}" cy="{}" r="{:.1f}"/>')
    return Markup(
        '<svg viewBox="0 0 {} {}" role="img" aria-label="Map of the collisions and the top sites">'
        '<use href="#map-dots-main"/>'
        '<g style="fill: var(--alarm); stroke: var(--paper)" stroke-width="3">{}</g></svg>'
    ).format(
        panel.width,
        panel.height,
        Markup().join(circle.format(each.x, each.y, radius) for each in reversed(panel.markers)),
    )


def _path(dots: Dots) -> str:
    """Lines of no length, which round caps turn into dots. Relative moves keep the text short."""
    steps = zip(*(np.diff(axis, prepend=0).tolist() for axis in (dots.x, dots.y)), strict=True)
    return "M.5.5" + "".join(f"m{across} {down}h0" for across, down in steps)
