"""Where the map's dots, numbers and scale go, for the page and the exported chart alike."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from severity_assets.findings.site_results import MapPanel, Marker, Outline, SiteMap

SHADE_OPACITIES = (0.42, 0.68, 0.95)
SHADE_WIDTHS = (2.0, 2.6, 3.3)
"""Of a dot, in pixels of a panel that is at least `DENSE_FILL` full. Sparser dots are bolder."""
DENSE_FILL = 0.015
MAX_ENLARGEMENT = 2
MAIN_BADGES_ACROSS = 22
CLOSE_UP_BADGES_ACROSS = 19
INSET_BADGES_ACROSS = 5
SCALE_SHARE = 0.3


@dataclass(frozen=True)
class Dots:
    x: NDArray[np.intp]
    y: NDArray[np.intp]
    width: float
    opacity: float

    @property
    def path(self) -> str:
        """As SVG lines of no length, which round caps turn into dots. Relative moves are short."""
        steps = zip(*(np.diff(axis, prepend=0).tolist() for axis in (self.x, self.y)), strict=True)
        return "M.5.5" + "".join(f"m{across} {down}h0" for across, down in steps)


@dataclass(frozen=True)
class Badge:
    """A site's number, drawn at `x` and `y` beside the site."""

    site: Marker
    x: float
    y: float


@dataclass(frozen=True)
class Layout:
    panel: MapPanel
    dots: list[Dots]
    radius: float
    """Of a badge. Text and lines are sized by it."""
    badges: list[Badge]
    scale_pixels: float
    scale_label: str
    outline: Outline | None = None
    """Around the close-up's area, on the main panel."""

    @property
    def height(self) -> float:
        """With room for the scale below the panel."""
        return self.panel.height + 2 * self.radius

    @property
    def location(self) -> str:
        latitude, longitude = self.panel.latitude, self.panel.longitude
        north, east = "N" if latitude >= 0 else "S", "E" if longitude >= 0 else "W"
        return f"{abs(latitude):.1f}°{north} {abs(longitude):.1f}°{east}"


@dataclass(frozen=True)
class MapLayout:
    main: Layout
    close_up: Layout | None
    insets: list[Layout]


def lay_out(site_map: SiteMap) -> MapLayout:
    """A site that is in the close-up has its number there, and only a pin on the main panel."""
    insets = [_lay_out_panel(each, each.markers, INSET_BADGES_ACROSS) for each in site_map.insets]
    whole, near = site_map.main, site_map.close_up
    if near is None:
        return MapLayout(_lay_out_panel(whole, whole.markers, MAIN_BADGES_ACROSS), None, insets)
    numbered = {marker.rank for marker in near.panel.markers}
    rest = [marker for marker in whole.markers if marker.rank not in numbered]
    main = _lay_out_panel(whole, rest, MAIN_BADGES_ACROSS)
    # A town's outline on a country's map would be hidden by its own pins.
    left, top, width, height = near.outline
    grown = max(0, main.radius - min(width, height) / 2)
    outline = (left - grown, top - grown, width + 2 * grown, height + 2 * grown)
    close_up = _lay_out_panel(near.panel, near.panel.markers, CLOSE_UP_BADGES_ACROSS)
    return MapLayout(replace(main, outline=outline), close_up, insets)


def _lay_out_panel(panel: MapPanel, markers: list[Marker], n_across: int) -> Layout:
    shades = panel.unpack_shades()
    sparseness = math.sqrt(DENSE_FILL * max(shades.shape) ** 2 / max(1, np.count_nonzero(shades)))
    enlargement = min(MAX_ENLARGEMENT, max(1, sparseness))
    dots = []
    for shade, (width, opacity) in enumerate(zip(SHADE_WIDTHS, SHADE_OPACITIES, strict=True), 1):
        y, x = np.nonzero(shades == shade)
        dots.append(Dots(x, y, width * enlargement, round(opacity ** (1 / enlargement), 2)))
    radius = max(panel.width, 0.8 * panel.height) / n_across / 2
    metres = _round_down(SCALE_SHARE * panel.width * panel.metres_per_pixel)
    label = f"{metres / 1000:,g} km" if metres >= 1000 else f"{metres:g} m"
    badges = _place_badges(panel, markers, radius)
    return Layout(panel, dots, radius, badges, metres / panel.metres_per_pixel, label)


def _round_down(length: float) -> float:
    """To 1, 2 or 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(length))
    return max(step * power for step in (1, 2, 5) if step * power <= length)


def _place_badges(panel: MapPanel, markers: list[Marker], radius: float) -> list[Badge]:
    """In rank order, each at the nearest spot that hides no top site and no other badge."""
    sites = np.array([complex(each.x, each.y) for each in markers])
    turns = np.exp(2j * np.pi * (np.arange(24) / 24 - 1 / 8))
    offsets = radius * np.outer(np.arange(1.6, 2 * MAIN_BADGES_ACROSS, 0.5), turns).ravel()
    placed: list[complex] = []
    for site in sites:
        spots = site + offsets
        is_inside = (np.minimum(spots.real, panel.width - spots.real) >= radius) & (
            np.minimum(spots.imag, panel.height - spots.imag) >= radius
        )
        hides_site = (abs(spots[:, None] - sites) < 1.4 * radius).any(axis=1)
        hides_badge = (abs(spots[:, None] - np.array(placed)) < 2.15 * radius).any(axis=1)
        # Where no spot is free, hiding a site is best, then a badge, then leaving the panel.
        placed.append(spots[(4 * ~is_inside + 2 * hides_badge + hides_site).argmin()])
    return [
        Badge(marker, round(spot.real, 1), round(spot.imag, 1))
        for marker, spot in zip(markers, placed, strict=True)
    ]
