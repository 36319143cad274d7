"""Place as numbers: the coordinates, and the nearest training collisions' severity and distance.

A training collision must not see its own outcome. So training collisions are dealt into parts,
and each is described by the other parts alone. Leaving out only the collision itself would not
do: at a busy junction, the mean of all the others gives its own outcome away.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from severity_assets.features.encode import collapse
from severity_assets.features.impute import MISSING_NUMBER
from severity_assets.features.training import COORDINATES, Training
from severity_assets.features.vocabulary import Matrix, Vocabulary, learn_vocabulary

N_NEAREST = (20, 100)
N_PARTS = 10
HIDDEN_SHARE = 0.05
"""This share of training collisions have their place hidden, so that a model learns what to say
of a row without coordinates."""
POINTS_PER_BATCH = 2_000
POINTS_PER_LEAF = 48
"""SciPy's default suits a search for a few neighbours, and takes half as long again for 100."""
EARTH_RADIUS_METRES = 6_371_000
COLUMNS = [
    *COORDINATES,
    *(f"{what} of the nearest {n}" for n in N_NEAREST for what in ("severity", "distance")),
]

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Neighbourhood:
    """The training collisions by distinct point."""

    positions: Floats
    n_collisions: Floats
    """By view and point. New rows have one view, and training rows one for each part left out."""
    total_severity: Floats
    """Likewise, the sum of the collisions' ranks among the classes."""
    vocabulary: Vocabulary = ()

    def encode(self, points: pd.DataFrame | None, n_rows: int) -> Matrix:
        """The COLUMNS of rows that training has not seen. They are NaN without coordinates."""
        codes = np.full((n_rows, len(COLUMNS)), np.nan, dtype=np.float32)
        if points is not None and not points.columns.empty:
            placed = points[COORDINATES].notna().all(axis=1).to_numpy()
            distinct, point = collapse(points.loc[placed, COORDINATES].astype(float))
            each = np.arange(len(distinct))
            codes[placed] = self.describe(distinct, each, np.zeros_like(each))[point]
        return codes

    def describe(
        self, points: pd.DataFrame, point: NDArray[np.int64], view: NDArray[np.int64]
    ) -> Matrix:
        """The COLUMNS for each of `point`, which is sorted and gives a position in `points`.

        `view` gives the row of `n_collisions` and `total_severity` that each may see.
        """
        # Imported here, because a cached run has no need of it.
        from scipy.spatial import KDTree

        codes = np.full((len(point), len(COLUMNS)), np.nan, dtype=np.float32)
        if not len(self.positions):
            return codes
        codes[:, : len(COORDINATES)] = points.to_numpy()[point]
        tree, wanted = KDTree(self.positions, leafsize=POINTS_PER_LEAF), to_metres(points)
        ranks = np.arange(1, min(max(N_NEAREST), len(self.positions)) + 1)
        for first in range(0, len(points), POINTS_PER_BATCH):
            distance, nearest = tree.query(wanted[first : first + POINTS_PER_BATCH], ranks)
            rows = slice(*np.searchsorted(point, [first, first + POINTS_PER_BATCH]))
            own = point[rows] - first
            seen = (view[rows, None], nearest[own])
            codes[rows, len(COORDINATES) :] = _summarise(
                self.n_collisions[seen], self.total_severity[seen], distance[own]
            )
        return codes


def learn_neighbourhood(training: Training) -> tuple[Neighbourhood, Matrix]:
    """The training collisions' places, and the COLUMNS of each bundle."""
    bundles, rng = training.bundles, np.random.default_rng(1)
    collision = training.collision
    part = rng.integers(N_PARTS, size=collision.max() + 1)[collision]
    is_hidden = (rng.random(collision.max() + 1) < HIDDEN_SHARE)[collision]
    placed = np.flatnonzero(bundles[COORDINATES].notna().all(axis=1))
    points, point = collapse(bundles[COORDINATES].iloc[placed])

    n_rows = bundles["n_rows"].to_numpy()
    share_of_collision = n_rows / np.bincount(collision, n_rows)[collision]
    cell = part[placed] * len(points) + point
    by_part = [
        np.bincount(cell, values[placed], N_PARTS * len(points)).reshape(N_PARTS, len(points))
        for values in (share_of_collision, share_of_collision * bundles["severity"].to_numpy())
    ]
    whole = [each.sum(axis=0, keepdims=True) for each in by_part]
    # Scaled up, so that the other parts are as dense as the whole that a test row sees.
    others = [(a - b) * N_PARTS / (N_PARTS - 1) for a, b in zip(whole, by_part, strict=True)]

    positions, pairs = to_metres(points), pd.DataFrame({"point": point, "part": part[placed]})
    distinct, pair = collapse(pairs)
    described = Neighbourhood(positions, others[0], others[1]).describe(
        points, distinct["point"].to_numpy(), distinct["part"].to_numpy()
    )
    codes = np.full((len(bundles), len(COLUMNS)), np.nan, dtype=np.float32)
    codes[placed] = described[pair]
    codes[is_hidden] = np.nan
    table = pd.DataFrame(codes, columns=COLUMNS).fillna(MISSING_NUMBER)
    vocabulary = learn_vocabulary(table, dict.fromkeys(COLUMNS, "number"), n_rows)
    return Neighbourhood(positions, whole[0], whole[1], vocabulary), codes


def _summarise(n_collisions: Floats, total_severity: Floats, distance: Floats) -> Floats:
    """From each row's nearest points in order. The point that crosses a limit counts in part."""
    nearer = n_collisions.cumsum(axis=1) - n_collisions
    severity = total_severity / n_collisions.clip(min=1e-9)
    columns = []
    for limit in N_NEAREST:
        weight = (limit - nearer[:, :limit]).clip(0, n_collisions[:, :limit])
        total = weight.sum(axis=1)
        for values in (severity, distance):
            summed = np.einsum("rn,rn->r", weight, values[:, :limit])
            columns.append(summed / np.where(total > 0, total, np.nan))
    return np.column_stack(columns)


def to_metres(points: pd.DataFrame) -> Floats:
    """In metres from the earth's centre, so that distances hold in any region."""
    east, north = np.radians(points[COORDINATES].to_numpy(float).T)
    directions = np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)
    return np.asarray(EARTH_RADIUS_METRES * np.column_stack(directions))
