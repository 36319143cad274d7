"""Gives each collision its site: the junction or stretch that it names, or a cell of a grid."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from severity_assets.collisions.columns import DescribedFile
from severity_assets.collisions.place import name_point, read_points
from severity_assets.collisions.tables import UNKNOWN
from severity_assets.datasets.sections import Place

_METRES_A_DEGREE = 111_195


@dataclass(frozen=True)
class Places:
    table: pd.DataFrame
    """`site`, `longitude` and `latitude`, each missing where it is unknown."""
    cell_metres: int | None
    """The side of a cell, if sites are cells."""
    notes: tuple[str, ...] = ()


def read_places(files: Sequence[DescribedFile], is_used: np.ndarray) -> Places:
    """The places of the rows that are used, of all the files' rows one after another."""
    place = files[0].description.place
    if place is None:
        blank = pd.Series(index=range(is_used.sum()), dtype="str")
        return Places(pd.DataFrame({"site": blank, "longitude": np.nan, "latitude": np.nan}), None)
    points = pd.concat(read_points(file, must_fit=place.must_fit) for file in files)
    points = points[is_used].reset_index(drop=True)
    names_by_file = [file.texts(place.site) for file in files]
    names = pd.concat(names_by_file)[is_used].reset_index(drop=True)
    is_placed = points["longitude"].notna().to_numpy()
    notes = _say_where(points[is_placed], place)

    # Named sites and cells do not mix: a place would have two histories.
    is_named_file = [bool(each.count()) for each in names_by_file]
    could_be_named = np.repeat(is_named_file, [file.n_rows for file in files])[is_used]
    has_gaps = (is_placed & ~could_be_named).any()
    if not has_gaps or names.count() >= is_placed.sum():
        return Places(points.assign(site=_merge_spellings(names)), None, notes)
    if any(is_named_file):
        notes += (f"Some files have no {place.site}, so sites are cells of a grid in all of them.",)
    cells = name_cells(points[is_placed], place.cell_metres)
    return Places(points.assign(site=cells), place.cell_metres, notes)


def name_cells(points: pd.DataFrame, cell_metres: int) -> pd.Series:
    """The grid cell of each point, named by its centre.

    Cells lie in bands of latitude, and each band has as many as fit round the Earth there. So a
    cell is the same square in every part of a country, and does not depend on the other points.
    """
    height = cell_metres / _METRES_A_DEGREE
    latitude = (np.floor(points["latitude"] / height) + 0.5) * height
    width = height / np.cos(np.radians(latitude))
    longitude = (np.floor(points["longitude"] / width) + 0.5) * width
    codes, centres = pd.factorize(longitude + 1j * latitude)
    names = [name_point(centre.real, centre.imag, 4) for centre in centres.tolist()]
    return pd.Series(names, dtype="str").take(codes).set_axis(points.index)


def _merge_spellings(names: pd.Series) -> pd.Series:
    """Names that differ only in letter case and spaces, under the commonest of their spellings."""
    codes, spellings = pd.factorize(names)
    tidy = pd.Series(spellings.str.replace(r"[\s\xa0]+", " ", regex=True), dtype="str")
    ranked = pd.DataFrame({"name": tidy, "n": np.bincount(codes + 1, minlength=1)[1:]})
    ranked = ranked.sort_values(["n", "name"], ascending=[False, True])["name"]
    shown = ranked.groupby(ranked.str.lower(), sort=False).transform("first")
    return shown.mask(shown.str.lower() == UNKNOWN.lower()).reindex(codes).reset_index(drop=True)


def _say_where(points: pd.DataFrame, place: Place) -> tuple[str, ...]:
    """Without bounds, only a reader can tell a neighbouring zone's system from the right one."""
    if place.bounds or points.empty:
        return ()
    middle = name_point(points["longitude"].median(), points["latitude"].median(), 2)
    return (
        f"The collisions lie around {middle}. If that is the wrong place, mend [place] in the "
        "dataset description.",
    )
