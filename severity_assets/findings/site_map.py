"""The collisions as small bitmaps, one for each area, from which the report draws its map."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pyproj import Proj
from scipy.sparse.csgraph import connected_components

from severity_assets.findings.neighbours import Floats, gather_in_cubes, link_within, to_metres
from severity_assets.findings.site_results import MapPanel, Marker, pack_shades

MAIN_PIXELS = 900
INSET_PIXELS = 240
MAX_FILL = 0.08
"""The share of a square panel that dots may fill. Past it pixels grow, which bounds the page."""
MAX_PANELS = 7
MIN_INSET_COLLISIONS = 20
MIN_INSET_SHARE = 0.001
MIN_SPAN_METRES = 1_000
LINK_METRES = (1_000, 250_000)
"""The least and the greatest empty distance that parts one area from another."""
MARGIN = 0.04
MAX_ASPECT = 2
SHADE_QUANTILES = (0.6, 0.9)


def draw_panels(points: pd.DataFrame, top: pd.DataFrame) -> tuple[list[MapPanel], int]:
    """The panels, and how many of the collisions' `points` are on none of them.

    Overseas parts get a panel each, and a few points far from all others get none.
    """
    if points.empty:
        return [], 0
    metres = to_metres(points)
    area = _find_areas(metres)
    sizes = np.bincount(area)
    least = max(MIN_INSET_COLLISIONS, MIN_INSET_SHARE * len(points))
    panels: list[MapPanel] = []
    is_left, top = np.ones(len(points), dtype=bool), top.dropna(subset="longitude")
    for each in np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes >= least) or 1]:
        is_own = is_left & (area == each)
        if not panels or (is_own.sum() >= least and len(panels) < MAX_PANELS):
            size = INSET_PIXELS if panels else MAIN_PIXELS
            panel, is_drawn = _draw(points[is_left], is_own[is_left], top, size)
            panels.append(panel)
            is_left[is_left] = ~is_drawn
            top = top[~top["rank"].isin([marker.rank for marker in panel.markers])]
    return panels, int(is_left.sum())


def _find_areas(metres: Floats) -> NDArray[np.intp]:
    """Each point's area. The distance that parts two areas follows the spread of the data."""
    spread = np.quantile(np.linalg.norm(metres - np.median(metres, axis=0), axis=1), 0.9)
    link = float(np.clip(spread / 2, *LINK_METRES))
    centres, cube = gather_in_cubes(metres, link / 4)
    return np.asarray(connected_components(link_within(centres, link))[1][cube])


def _draw(
    points: pd.DataFrame, is_own: NDArray[np.bool_], top: pd.DataFrame, size: int
) -> tuple[MapPanel, NDArray[np.bool_]]:
    """A panel that frames the area's own points, and which of all `points` fall inside it."""
    x, y, z = to_metres(points[is_own]).mean(axis=0)
    longitude, latitude = np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))])
    projection = Proj(proj="laea", lon_0=longitude, lat_0=latitude, ellps="WGS84")

    def project(table: pd.DataFrame) -> Floats:
        east, north = projection(table["longitude"].tolist(), table["latitude"].tolist())
        return np.column_stack([east, np.negative(north)])

    flat = project(points)
    low, high = flat[is_own].min(axis=0), flat[is_own].max(axis=0)
    longest = max((high - low).max(), MIN_SPAN_METRES)
    span = np.maximum(high - low, longest / MAX_ASPECT) + 2 * MARGIN * longest
    corner = (low + high - span) / 2

    def is_inside(positions: Floats) -> NDArray[np.bool_]:
        return np.asarray(((positions >= corner) & (positions < corner + span)).all(axis=1))

    is_drawn = is_inside(flat)
    counts, pixel = _count_by_pixel(flat[is_drawn] - corner, span, size)
    sites = project(top)
    is_marked = is_inside(sites)
    positions = ((sites[is_marked] - corner) / pixel).round(1)
    panel = MapPanel(
        longitude=round(longitude, 2),
        latitude=round(latitude, 2),
        width=counts.shape[1],
        height=counts.shape[0],
        metres_per_pixel=pixel,
        n_collisions=is_drawn.sum(),
        shades=pack_shades(_shade(counts)),
        markers=[
            Marker(rank=rank, x=across, y=down)
            for rank, (across, down) in zip(top["rank"][is_marked], positions, strict=True)
        ],
    )
    return panel, is_drawn


def _count_by_pixel(offsets: Floats, span: Floats, size: int) -> tuple[NDArray[np.intp], float]:
    """Collisions by row and column, and the side of a pixel in metres."""
    pixel = float(np.ceil(span.max() / size * 10) / 10)
    while True:
        width, height = (span // pixel).astype(int) + 1
        column, row = (offsets // pixel).astype(np.intp).T
        counts = np.bincount(row * width + column, minlength=width * height)
        if np.count_nonzero(counts) <= MAX_FILL * size**2:
            return counts.reshape(height, width), pixel
        pixel *= 1.25


def _shade(counts: NDArray[np.intp]) -> NDArray[np.uint8]:
    steps = [0, *np.quantile(counts[counts > 0], SHADE_QUANTILES)]
    return np.digitize(counts, steps, right=True).astype(np.uint8)
