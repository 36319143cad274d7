"""Reads coordinates as longitude and latitude, and refuses a reference system that does not fit."""

import functools
from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from severity_assets.collisions.columns import Column, DescribedFile, to_numpy
from severity_assets.collisions.numbers import read_both_ways
from severity_assets.datasets.sections import Box, Place
from severity_assets.errors import SeverityError
from severity_assets.sources.raw import GEOMETRY_X, GEOMETRY_Y
from severity_assets.sources.text import fold_header

if TYPE_CHECKING:
    from pyproj import CRS, Transformer

WGS_84 = "EPSG:4326"

_MARGIN_DEGREES = 0.5
"""How far a point may lie outside the area that its reference system was made for."""
_NEAR_ZERO_DEGREES = 0.1
_FEWEST_TO_DOUBT_A_SYSTEM = 3
_MOST_SLIPS = 0.01
"""The share of a column's different values that may be mistyped."""
_TOWN_DEGREES, _TOWN_SHARE, _STRAY_DEGREES = 1, 0.99, 5
_MOST_DEGREES_FROM_TIME_ZONE = 50


def read_points(file: DescribedFile, *, must_fit: bool) -> pd.DataFrame:
    """Each row's `longitude` and `latitude`, NaN where they are blank or impossible.

    If they do not fit the description and need not, all are NaN, and the file gets a note.
    """
    try:
        points = _read_points(file)
    except SeverityError as error:
        if must_fit:
            raise
        file.notes.append(f"The coordinates were left out. {error}")
        points = np.full((file.n_rows, 2), np.nan)
    return pd.DataFrame(points, columns=["longitude", "latitude"])


def _read_points(file: DescribedFile) -> np.ndarray:
    place = file.description.place or Place()
    points = np.full((file.n_rows, 2), np.nan)
    is_given = np.zeros(file.n_rows, bool)
    sources = [(GEOMETRY_X, GEOMETRY_Y, (WGS_84, *place.crs)), (place.x, place.y, place.crs)]
    for x, y, systems in sources:
        if x and y and file.has(x) and file.has(y):
            (x_readings, has_x), (y_readings, has_y) = _read_axis(file, x), _read_axis(file, y)
            readings = np.stack([x_readings, y_readings], axis=-1)
            is_given |= has_x | has_y
            _locate(points, readings, systems, place.bounds)
            _check_system(file, (x, y), systems, points, readings)
    if not place.bounds:
        points[_find_strays(points)] = np.nan
        _check_whereabouts(file, place, points)
    if n_impossible := int((is_given & np.isnan(points[:, 0])).sum()):
        file.notes.append(
            f"{file.name} has impossible coordinates, such as latitude 0 or a point outside the "
            f"dataset's area, in {n_impossible:,} of its {file.n_rows:,} rows. Their place is "
            "unknown."
        )
    return points


def name_point(longitude: float, latitude: float, decimals: int) -> str:
    north, east = "N" if latitude >= 0 else "S", "E" if longitude >= 0 else "W"
    return f"{abs(latitude):.{decimals}f}{north} {abs(longitude):.{decimals}f}{east}"


def _read_axis(file: DescribedFile, name: str) -> tuple[np.ndarray, np.ndarray]:
    """The numbers, read with a decimal point and with a decimal comma, and which are filled."""
    readings = np.full((2, file.n_rows), np.nan)
    is_filled = np.zeros(file.n_rows, bool)
    for column in file.columns(name):
        numbers = np.array(read_both_ways(column.values))
        _check_readable(column, np.isnan(numbers).all(axis=0))
        readings[:, column.rows] = numbers[:, column.codes]
        is_filled[column.rows] = True
    return readings[::-1] if file.description.decimal_mark == "," else readings, is_filled


def _check_readable(column: Column, is_unread: np.ndarray) -> None:
    """A few texts are placeholders or slips. Many with digits are points in another notation."""
    has_digits = to_numpy(pc.match_substring_regex(column.values, r"\d"))
    wrong = np.flatnonzero(is_unread & has_digits)
    if len(wrong) >= max(_FEWEST_TO_DOUBT_A_SYSTEM, _MOST_SLIPS * len(is_unread)):
        raise column.error(
            int(wrong[0]),
            f"is not a number, nor are {len(wrong) - 1:,} other values there. Write coordinates "
            "as plain numbers, such as -1.55 for 1.55 degrees west.",
        )


def _locate(
    points: np.ndarray, readings: np.ndarray, systems: Sequence[str], bounds: Sequence[Box]
) -> None:
    """Fills each unknown point by the first system and decimal mark that make it possible."""
    for system in systems:
        for written in readings:
            rows = np.flatnonzero(np.isnan(points[:, 0]) & np.isfinite(written).all(axis=1))
            if len(rows):
                points[rows] = _to_degrees(written[rows], system, bounds)


def _to_degrees(written: np.ndarray, system: str, bounds: Sequence[Box]) -> np.ndarray:
    crs, transformer = _open_system(system)
    x, y = written.T
    points = np.column_stack(transformer.transform(x, y))
    if crs.is_geographic:
        # The Greenwich meridian runs through towns, but a placeholder is commoner than its sides.
        is_meridian = (x == 0).sum() <= ((x != 0) & (abs(x) <= _NEAR_ZERO_DEGREES)).sum()
        is_possible = (y != 0) & (x != y) & ((x != 0) | is_meridian)
    else:
        are_degrees = (abs(x) <= 180) & (abs(y) <= 90)
        is_possible = (x != 0) & (y != 0) & ~are_degrees
    is_possible &= (abs(points) <= (180, 90)).all(axis=1)
    if bounds:
        is_possible &= np.any([_is_inside(points, box, 0) for box in bounds], axis=0)
    elif crs.area_of_use:
        is_possible &= _is_inside(points, crs.area_of_use.bounds, _MARGIN_DEGREES)
    return np.where(is_possible[:, None], points, np.nan)


@functools.cache
def _open_system(system: str) -> tuple[CRS, Transformer]:
    import pyproj

    try:
        crs = pyproj.CRS(system)
        return crs, pyproj.Transformer.from_crs(crs, WGS_84, always_xy=True)
    except pyproj.exceptions.ProjError:
        raise SeverityError(
            f"{system!r}, under [place] in the dataset description, is not a reference system. "
            f'Give its EPSG code, such as crs = "{WGS_84}" for longitude and latitude.'
        ) from None


def _is_inside(points: np.ndarray, box: Box, margin: float) -> np.ndarray:
    west, south, east, north = box
    longitude, latitude = points.T
    past_west, before_east = longitude >= west - margin, longitude <= east + margin
    # A box whose west lies east of its east crosses the 180th meridian.
    is_between = past_west & before_east if west <= east else past_west | before_east
    return np.asarray(is_between & (latitude >= south - margin) & (latitude <= north + margin))


def _find_strays(points: np.ndarray) -> np.ndarray:
    """Where all but a few points lie in one town, those that lie in another part of the world."""
    known = points[~np.isnan(points[:, 0])]
    if not len(known):
        return np.zeros(len(points), bool)
    distances = abs(points - np.median(known, axis=0)).max(axis=1)
    is_one_town = (distances <= _TOWN_DEGREES).sum() >= _TOWN_SHARE * len(known)
    return np.asarray(is_one_town & (distances > _STRAY_DEGREES))


def _check_system(
    file: DescribedFile,
    columns: tuple[str, str],
    systems: Sequence[str],
    points: np.ndarray,
    readings: np.ndarray,
) -> None:
    """Stops if most points are impossible. A placeholder counts once, however often it stands."""
    written = np.where(np.isnan(readings[0]), readings[1], readings[0])
    is_placed = ~np.isnan(points[:, 0])
    wrong = np.flatnonzero(~is_placed & (np.isfinite(written) & (written != 0)).all(axis=1))
    n_wrong = len(pd.unique(written[wrong, 0]))
    if n_wrong < max(_FEWEST_TO_DOUBT_A_SYSTEM, len(pd.unique(points[is_placed, 0]))):
        return
    x, y = written[wrong[0]]
    names = " or ".join(dict.fromkeys(_open_system(system)[0].name for system in systems))
    has_bounds = file.description.place and file.description.place.bounds
    area = "`bounds`" if has_bounds else "the area that the system covers"
    raise SeverityError(
        f"{file.name}: read as {names}, {len(wrong):,} of its points lie outside {area}, such as "
        f"{columns[0]} = {x:.10g}, {columns[1]} = {y:.10g} in row {file.source_rows[wrong[0]]:,}. "
        "Under [place] in the dataset description, set `crs` to the system that the file uses, "
        "check that `x` runs east and `y` north, or give the `bounds` that the points lie in."
    )


def _check_whereabouts(file: DescribedFile, place: Place, points: np.ndarray) -> None:
    """Without bounds, swapped axes or a lost sign give possible points in the wrong country."""
    known = points[~np.isnan(points[:, 0])]
    if not len(known):
        return
    longitude, latitude = np.median(known, axis=0)
    found = f"{file.name}: its points lie around {name_point(longitude, latitude, 1)}"
    advice = "Under [place] in the dataset description, mend `x`, `y` or `crs`, or give `bounds`."
    if fold_header(place.x or "").startswith(("lat", "north")) and file.has(place.x):
        raise SeverityError(f"{found}, but x = {place.x!r} does not run east. {advice}")
    zone = file.description.date.timezone or ""
    if "/" in zone and not zone.startswith("Etc/"):
        noon = datetime(2020, 1, 1, 12, tzinfo=ZoneInfo(zone))
        hours = (noon.replace(tzinfo=ZoneInfo("UTC")) - noon).total_seconds() / 3600
        if abs((longitude - 15 * hours + 180) % 360 - 180) > _MOST_DEGREES_FROM_TIME_ZONE:
            raise SeverityError(f"{found}, far from the time zone {zone}. {advice}")
