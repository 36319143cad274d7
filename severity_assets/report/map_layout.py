"""Where the map's dots, numbers and scale go, for the page and the exported chart alike."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from severity_assets.findings.site_results import MapPanel, Marker

SHADE_OPACITIES = (0.4, 0.65, 0.95)
SHADE_WIDTHS = (1.7, 2.2, 2.9)
"""Of a dot, in pixels of the panel, where there are `DENSE_DOTS` or more. Fewer are wider."""
DENSE_DOTS = 15_000
MAX_ENLARGEMENT = 2.2
MAIN_BADGES_ACROSS = 21
INSET_BADGES_ACROSS = 6
SCALE_SHARE = 0.3


@dataclass(frozen=True)
class Dots:
    x: NDArray[np.intp]
    y: NDArray[np.intp]
    width: float
    opacity: float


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

    @property
    def height(self) -> float:
        """With room for the scale below the panel."""
        return self.panel.height + 2 * self.radius

    @property
    def location(self) -> str:
        latitude, longitude = self.panel.latitude, self.panel.longitude
        north, east = "N" if latitude >= 0 else "S", "E" if longitude >= 0 else "W"
        return f"{abs(latitude):.1f}°{north} {abs(longitude):.1f}°{east}"


def lay_out(panels: list[MapPanel]) -> list[Layout]:
    return [_lay_out_panel(panel, is_inset=at > 0) for at, panel in enumerate(panels)]


def _lay_out_panel(panel: MapPanel, is_inset: bool) -> Layout:
    shades = panel.unpack_shades()
    enlargement = min(MAX_ENLARGEMENT, max(1, math.sqrt(DENSE_DOTS / np.count_nonzero(shades))))
    dots = []
    for shade, (width, opacity) in enumerate(zip(SHADE_WIDTHS, SHADE_OPACITIES, strict=True), 1):
        y, x = np.nonzero(shades == shade)
        dots.append(Dots(x, y, width * enlargement, opacity))
    across = INSET_BADGES_ACROSS if is_inset else MAIN_BADGES_ACROSS
    radius = max(panel.width, 0.8 * panel.height) / across / 2
    metres = _round_down(SCALE_SHARE * panel.width * panel.metres_per_pixel)
    label = f"{metres / 1000:,g} km" if metres >= 1000 else f"{metres:g} m"
    badges = _place_badges(panel, radius)
    return Layout(panel, dots, radius, badges, metres / panel.metres_per_pixel, label)


def _round_down(length: float) -> float:
    """To 1, 2 or 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(length))
    return max(step * power for step in (1, 2, 5) if step * power <= length)


def _place_badges(panel: MapPanel, radius: float) -> list[Badge]:
    """In rank order, each at the nearest spot that hides no top site and no other badge."""
    sites = np.array([complex(each.x, each.y) for each in panel.markers])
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
        # In a panel that is too crowded for both, a badge hides a site before it hides a badge.
        placed.append(spots[(4 * ~is_inside + 2 * hides_badge + hides_site).argmin()])
    return [
        Badge(marker, round(spot.real, 1), round(spot.imag, 1))
        for marker, spot in zip(panel.markers, placed, strict=True)
    ]
