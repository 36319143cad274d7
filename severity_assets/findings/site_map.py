"""The collisions as small bitmaps, one for each area, from which the report draws its map."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pyproj import Transformer
from scipy.sparse.csgraph import connected_components

from severity_assets.features.neighbours import to_metres
from severity_assets.findings.neighbours import Floats, gather_in_cubes, link_within
from severity_assets.findings.site_results import CloseUp, MapPanel, Marker, SiteMap, pack_shades

MAIN_PIXELS, CLOSE_UP_PIXELS, INSET_PIXELS = 900, 500, 200
MAX_FILL = 0.07
"""The share of a square panel that dots may fill. Past it pixels grow, which bounds the page."""
MAX_INSETS = 6
MIN_INSET_COLLISIONS = 20
MIN_INSET_SHARE = 0.001
MIN_SPAN_METRES = 1_000
LINK_METRES = (2_000, 250_000)
"""The least and the greatest empty distance that parts one area from another."""
MIN_CROWD = 10
CROWD_REACH = 0.09
"""`MIN_CROWD` top sites within this share of the map's side of one of them get a close-up."""
SHADE_QUANTILES = (0.6, 0.9)


@dataclass(frozen=True)
class Frame:
    """A rectangle in an equal-area projection around `centre`, in metres east and south."""

    centre: tuple[float, float]
    corner: Floats
    span: Floats

    @classmethod
    def around(
        cls, points: pd.DataFrame, centre: tuple[float, float], margin: float, least: list[float]
    ) -> Self:
        """`margin`, and the `least` width and height, are shares of the points' longer side."""
        flat = _project(points, centre)
        low, high = flat.min(axis=0), flat.max(axis=0)
        longest = max((high - low).max(), MIN_SPAN_METRES)
        span = np.maximum(high - low, longest * np.array(least)) + 2 * margin * longest
        return cls(centre, (low + high - span) / 2, span)

    def locate(self, points: pd.DataFrame) -> tuple[NDArray[np.bool_], Floats]:
        """Which points are inside, and how far those are from the top left corner."""
        offsets = _project(points, self.centre) - self.corner
        is_inside = np.asarray(((offsets >= 0) & (offsets < self.span)).all(axis=1))
        return is_inside, offsets[is_inside]


def draw_site_map(points: pd.DataFrame, top: pd.DataFrame) -> SiteMap | None:
    """From the collisions' `points` and the `top` rows of the table of sites.

    Overseas parts get an inset each, and a few points far from all the others are left off.
    """
    if points.empty:
        return None
    top = top.dropna(subset="longitude")
    points = points.assign(area=_find_areas(to_metres(points)))
    sizes = points["area"].value_counts()
    least = max(MIN_INSET_COLLISIONS, MIN_INSET_SHARE * len(points))

    own = points[points["area"] == sizes.index[0]]
    frame = Frame.around(own, _find_centre(own), margin=0.04, least=[0.5, 0.5])
    main, left = _draw(frame, points, top, MAIN_PIXELS)
    panels = [main]
    for area in sizes.index[sizes >= least]:
        own = left[left["area"] == area]
        if len(own) >= least and len(panels) <= MAX_INSETS:
            marked = [marker.rank for panel in panels for marker in panel.markers]
            square = Frame.around(own, _find_centre(own), margin=0.06, least=[1, 1])
            inset, left = _draw(square, left, top[~top["rank"].isin(marked)], INSET_PIXELS)
            panels.append(inset)
    close_up = _draw_close_up(frame, main, points, top)
    return SiteMap(main=main, close_up=close_up, insets=panels[1:], n_left_off=len(left))


def _find_areas(metres: Floats) -> NDArray[np.intp]:
    """Each point's area. The distance that parts two areas follows the spread of the data."""
    spread = np.quantile(np.linalg.norm(metres - np.median(metres, axis=0), axis=1), 0.9)
    link = float(np.clip(spread / 2, *LINK_METRES))
    centres, cube = gather_in_cubes(metres, link / 4)
    return np.asarray(connected_components(link_within(centres, link))[1][cube])


def _find_centre(points: pd.DataFrame) -> tuple[float, float]:
    x, y, z = to_metres(points).mean(axis=0)
    longitude, latitude = np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))]).round(2)
    return longitude, latitude


def _project(points: pd.DataFrame, centre: tuple[float, float]) -> Floats:
    # Not `Proj`, which hides a warning of its own in a way that a fit on another thread can undo.
    laea = Transformer.from_pipeline(
        f"+proj=laea +lon_0={centre[0]} +lat_0={centre[1]} +ellps=WGS84"
    )
    east, north = laea.transform(points["longitude"].tolist(), points["latitude"].tolist())
    return np.column_stack([east, np.negative(north)])


def _draw_close_up(
    frame: Frame, main: MapPanel, points: pd.DataFrame, top: pd.DataFrame
) -> CloseUp | None:
    """Of the largest crowd of top sites, whose numbers would hide their streets on the map."""
    is_inside, offsets = frame.locate(top)
    is_near = np.abs(offsets[:, None] - offsets).max(axis=2) < CROWD_REACH * frame.span.max()
    if is_near.sum(axis=1).max(initial=0) < MIN_CROWD:
        return None
    crowd = top[is_inside][is_near[is_near.sum(axis=1).argmax()]]
    near = Frame.around(crowd, frame.centre, margin=0.12, least=[1.5, 0.7])
    if near.span.max() > frame.span.max() / 2:
        return None
    left, above = ((near.corner - frame.corner) / main.metres_per_pixel).round(1)
    width, height = (near.span / main.metres_per_pixel).round(1)
    panel, _ = _draw(near, points, top, CLOSE_UP_PIXELS)
    return CloseUp(panel=panel, outline=(left, above, width, height))


def _draw(
    frame: Frame, points: pd.DataFrame, top: pd.DataFrame, size: int
) -> tuple[MapPanel, pd.DataFrame]:
    """The panel, and the points that are outside it."""
    is_drawn, offsets = frame.locate(points)
    counts, pixel = _count_by_pixel(offsets, frame.span, size)
    is_marked, sites = frame.locate(top)
    marked = zip(top["rank"][is_marked], (sites / pixel).round(1), strict=True)
    panel = MapPanel(
        longitude=frame.centre[0],
        latitude=frame.centre[1],
        width=counts.shape[1],
        height=counts.shape[0],
        metres_per_pixel=pixel,
        n_collisions=len(offsets),
        shades=pack_shades(_shade(counts)),
        markers=[Marker(rank=rank, x=x, y=y) for rank, (x, y) in marked],
    )
    return panel, points[~is_drawn]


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
    occupied = counts[counts > 0]
    steps = [0, *np.quantile(occupied, SHADE_QUANTILES)] if len(occupied) else [0]
    return np.digitize(counts, steps, right=True).astype(np.uint8)
