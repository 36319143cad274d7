"""The points of GeoJSON and ArcGIS features."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from severity_assets.errors import SeverityError
from severity_assets.sources.raw import GEOMETRY_X, GEOMETRY_Y

WGS_84 = 4326
_FIRST_ESRI_CODE = 32_768


def read_points(
    name: str, features: Sequence[Mapping[str, Any]], document: Mapping[str, Any]
) -> dict[str, list[float]]:
    """The two columns of coordinates, with NaN for a feature without a point.

    There are none if no feature has a point. `document` may state the reference system.
    """
    points = [_point(feature.get("geometry")) for feature in features]
    x, y = [point[0] for point in points], [point[1] for point in points]
    if all(map(math.isnan, x)):
        return {}
    if system := _stated_system(document):
        x, y = _to_degrees(name, system, x, y)
    return {GEOMETRY_X: x, GEOMETRY_Y: y}


def _point(geometry: object) -> tuple[float, float]:
    match geometry:
        case (
            {"x": x, "y": y}
            | {"type": "Point", "coordinates": [x, y, *_]}
            | {"type": "MultiPoint", "coordinates": [[x, y, *_]]}
        ):
            try:
                return float(x), float(y)
            except TypeError, ValueError, OverflowError:
                pass
    return math.nan, math.nan


def _stated_system(document: Mapping[str, Any]) -> str | None:
    """The reference system that the document names, unless it is plainly WGS 84."""
    match document:
        case {"spatialReference": {"latestWkid": int(code)} | {"wkid": int(code)}}:
            system = f"{'EPSG' if code < _FIRST_ESRI_CODE else 'ESRI'}:{code}"
        case {"spatialReference": {"wkt": str(text)}} | {
            "crs": {"properties": {"name": str(text)}}
        }:
            system = text
        case _:
            return None
    return None if system.endswith((f":{WGS_84}", ":CRS84")) else system


def _to_degrees(
    name: str, system: str, x: list[float], y: list[float]
) -> tuple[list[float], list[float]]:
    import pyproj

    try:
        transformer = pyproj.Transformer.from_crs(system, WGS_84, always_xy=True)
    except pyproj.exceptions.ProjError as error:
        raise SeverityError(
            f"{name}: states the reference system {system[:80]!r}, which is not a known one. "
            "Export it again in WGS 84 (EPSG:4326)."
        ) from error
    # Exports write 0, 0 for an unknown place, and converting it would make it look like a real one.
    x = [math.nan if east == north == 0 else east for east, north in zip(x, y, strict=True)]
    longitudes, latitudes = transformer.transform(x, y)
    return _finite(longitudes), _finite(latitudes)


def _finite(numbers: Sequence[float]) -> list[float]:
    return [number if math.isfinite(number) else math.nan for number in numbers]
