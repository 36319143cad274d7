"""Totals over whatever lies near a point."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from severity_assets.features.neighbours import to_metres

Floats = NDArray[np.float64]

CUBES_PER_RADIUS = 4


def gather_in_cubes(metres: Floats, side: float) -> tuple[Floats, NDArray[np.intp]]:
    """The mean point of each occupied cube, and each point's cube."""
    cubes = pd.DataFrame(metres).groupby(list(np.floor(metres / side).T), sort=False)
    return cubes.mean().to_numpy(), cubes.ngroup().to_numpy()


def link_within(metres: Floats, radius: float) -> csr_array:
    """A square matrix, with 1 for two different points that are within `radius`."""
    first, second = KDTree(metres).query_pairs(radius, output_type="ndarray").T
    links = csr_array((np.ones(len(first)), (first, second)), shape=(len(metres), len(metres)))
    return links + links.T


def total_nearby(points: pd.DataFrame, values: Floats, radius: float) -> Floats:
    """For each point, the sum of the `values` of the other points within `radius`.

    Distances are approximate: points are first gathered in small cubes, so that a crowd of them
    costs no more than one. A point without coordinates has no neighbours.
    """
    is_placed = points["longitude"].notna().to_numpy()
    if not is_placed.any():
        return np.zeros_like(values)
    centres, cube = gather_in_cubes(to_metres(points[is_placed]), radius / CUBES_PER_RADIUS)
    placed = np.flatnonzero(is_placed)
    members = csr_array((np.ones(len(cube)), (cube, placed)), shape=(len(centres), len(values)))
    flat = values.reshape(len(values), -1)
    in_cube = members @ flat
    around = in_cube + link_within(centres, radius) @ in_cube
    totals = (members.T @ around - flat).clip(min=0)
    return np.asarray(totals.reshape(values.shape))
