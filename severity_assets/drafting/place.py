"""Draft [place]: the columns of coordinates, and their reference system if the data shows it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from severity_assets.drafting import names
from severity_assets.drafting.numbers import read_numbers
from severity_assets.drafting.survey import Field
from severity_assets.sources.raw import GEOMETRY_X, GEOMETRY_Y

_DEGREES = "EPSG:4326"
_BRITISH_GRID = "EPSG:27700"
_BRITISH_GRID_NAME = r"osgr|osgb\w*|bng"
_NEARLY_ALL = 0.95


@dataclass(frozen=True)
class PlaceDraft:
    settings: dict[str, str]
    """Empty for a file's own geometry."""
    obstacle: str = ""
    """Why it is only a suggestion, if it cannot be used as it is."""

    @property
    def columns(self) -> list[str]:
        """Those that it puts to use."""
        used = self.settings.get("x", GEOMETRY_X), self.settings.get("y", GEOMETRY_Y)
        return [] if self.obstacle else list(used)


def find_place(coordinates: Sequence[Field], decimal_mark: str) -> PlaceDraft | None:
    """The first pair in degrees, or else on a grid that its name gives, or else any pair."""
    pairs = [
        (x, y)
        for x, y in product(coordinates, repeat=2)
        if x is not y and x.is_named(names.EAST) and y.is_named(names.NORTH)
    ]
    for x, y in pairs:
        for east, north in ((x, y), (y, x)):
            if _is_within(east, 180, decimal_mark) and _is_within(north, 90, decimal_mark):
                if (x.name, y.name) == (GEOMETRY_X, GEOMETRY_Y):
                    return PlaceDraft({})
                return PlaceDraft({"x": east.name, "y": north.name, "crs": _DEGREES})
    for x, y in pairs:
        if x.is_named(_BRITISH_GRID_NAME) and y.is_named(_BRITISH_GRID_NAME):
            return PlaceDraft({"x": x.name, "y": y.name, "crs": _BRITISH_GRID})
    if not pairs:
        return None
    return PlaceDraft(
        {"x": pairs[0][0].name, "y": pairs[0][1].name, "crs": "EPSG:..."},
        "The coordinates are not degrees, and nothing shows their reference system.",
    )


def _is_within(field: Field, most_degrees: int, decimal_mark: str) -> bool:
    """Whether it holds degrees. Whole numbers as small as those are cells of some local grid."""
    numbers = read_numbers(field, decimal_mark)
    if numbers is None or numbers.are_whole:
        return False
    sizes = np.abs(numbers.rows)
    return bool(np.mean(sizes[sizes > 0] <= most_degrees) >= _NEARLY_ALL)
