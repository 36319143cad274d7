"""A table as RFC 7946 points, for a GIS."""

import math
from pathlib import Path

import pandas as pd


def write_geojson(properties: pd.DataFrame, points: pd.DataFrame, path: Path) -> None:
    """`points` holds each row's longitude and latitude. A row without them gets no geometry.

    The text is joined here, because building a dictionary for each feature is much slower.
    """
    lines = properties.to_json(
        orient="records", lines=True, double_precision=15, date_format="iso", default_handler=str
    )
    geometries = (
        "null" if math.isnan(x + y) else f'{{"type":"Point","coordinates":[{x},{y}]}}'
        for x, y in points.to_numpy().tolist()
    )
    features = (
        f'{{"type":"Feature","geometry":{geometry},"properties":{line}}}'
        for geometry, line in zip(geometries, lines.split("\n"), strict=False)
    )
    text = '{"type":"FeatureCollection","features":[\n' + ",\n".join(features) + "\n]}\n"
    path.write_text(text, encoding="utf-8")


def write_sites(sites: pd.DataFrame, path: Path) -> None:
    """From the table of a `SiteRanking`. Six decimals place a site to about 10 cm."""
    points = sites[["longitude", "latitude"]].round(6)
    write_geojson(sites.drop(columns=points.columns), points, path)
