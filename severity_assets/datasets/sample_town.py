"""The invented town of the synthetic sample: a grid of streets around a lake.

Its sites are intersections and blocks. Traffic is heaviest on the arterials and near the centre,
and decides how many collisions a site has. Danger varies by street and by site, and decides how
many of them are severe. The town is the same for every seed.
"""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

_N_AVENUES, _N_STREETS = 49, 43
_ARTERIAL_EVERY = 6
_ARTERIAL_TRAFFIC = 7
_BLOCK_DEGREES = np.array([0.0024, 0.0016])  # About 180 m each way.
_CENTRE_DEGREES = np.array([-122.33, 47.62])
_CENTRE = np.array([_N_AVENUES // 2, _N_STREETS // 2])
_DOWNTOWN, _LAKE, _LAKE_RADII = np.array([18, 18]), np.array([33, 27]), np.array([5.2, 7.5])
_PULL_OF_DANGER = (0.0, 0.3, 1.0, 1.0)
"""By severity, how strongly a collision is drawn to a dangerous site."""
_UNPLACED_SHARE = 0.02


def draw_places(address_types: pd.Series, level: NDArray[np.int64], seed: int) -> dict[str, Any]:
    """The `LOCATION`, `X` and `Y` of collisions with these address types and severities."""
    # A stream of its own, so that the sample's other columns do not depend on the town.
    rng = np.random.default_rng([seed, 1])
    sites = _lay_out_sites()
    is_block = (sites["east"] + sites["north"] > 0).to_numpy()
    on_block = address_types.ne("Intersection").to_numpy()
    chosen = np.zeros(len(level), int)
    for severity, pull in enumerate(_PULL_OF_DANGER):
        for kind in (False, True):
            rows = (level == severity) & (on_block == kind)
            weights = np.where(is_block == kind, sites["traffic"] * sites["danger"] ** pull, 0)
            chosen[rows] = rng.choice(len(sites), rows.sum(), p=weights / weights.sum())

    along = rng.uniform(0.08, 0.92, (len(level), 1)) * sites[["east", "north"]].to_numpy()[chosen]
    degrees = _to_degrees(sites[["avenue", "street"]].to_numpy()[chosen] + along)
    degrees[rng.random(len(level)) < _UNPLACED_SHARE] = np.nan
    return {"LOCATION": sites["name"].array.take(chosen), "X": degrees[:, 0], "Y": degrees[:, 1]}


def _lay_out_sites() -> pd.DataFrame:
    """One row per site. A block runs one step `east` or `north` from its avenue and street."""
    rng = np.random.default_rng(0)
    sites = pd.DataFrame(
        [
            (avenue, street, east, north)
            for avenue in range(_N_AVENUES)
            for street in range(_N_STREETS)
            for east, north in ((0, 0), (1, 0), (0, 1))
        ],
        columns=["avenue", "street", "east", "north"],
    )
    start = sites[["avenue", "street"]].to_numpy()
    is_built = _is_land(start) & _is_land(start + sites[["east", "north"]].to_numpy())

    traffic, danger = np.zeros(len(sites)), np.zeros(len(sites))
    for road, crossing in (("avenue", "east"), ("street", "north")):
        number, is_on_it = sites[road].to_numpy(), sites[crossing].to_numpy() == 0
        n_roads = number.max() + 1
        is_arterial = np.arange(n_roads) % _ARTERIAL_EVERY == 0
        volume = np.where(is_arterial, _ARTERIAL_TRAFFIC, 1) * rng.lognormal(0, 0.35, n_roads)
        traffic += np.where(is_on_it, volume[number], 0)
        danger += np.where(is_on_it, rng.normal(0, 0.45, n_roads)[number], 0)
    blocks_from_downtown = np.linalg.norm(start - _DOWNTOWN, axis=1)
    traffic *= (1 + 3 * np.exp(-blocks_from_downtown / 6)) * rng.lognormal(0, 0.5, len(sites))
    danger = np.exp(danger + rng.normal(0, 0.4, len(sites)))
    names = [_name(*site) for site in sites.itertuples(index=False)]
    return sites.assign(name=names, traffic=traffic, danger=danger)[is_built]


def _is_land(points: NDArray[np.int64]) -> NDArray[np.bool_]:
    in_town = (np.abs((points - _CENTRE) / (_CENTRE + 0.5)) ** 3).sum(axis=1) <= 1
    in_lake = (((points - _LAKE) / _LAKE_RADII) ** 2).sum(axis=1) < 1
    return np.asarray(in_town & ~in_lake)


def _name(avenue: int, street: int, east: int, north: int) -> str:
    if east:
        return f"SYNTHETIC ST {street + 1} BETWEEN AVE {avenue + 1} AND AVE {avenue + 2}"
    if north:
        return f"SYNTHETIC AVE {avenue + 1} BETWEEN ST {street + 1} AND ST {street + 2}"
    return f"SYNTHETIC AVE {avenue + 1} AND ST {street + 1}"


def _to_degrees(points: NDArray[np.float64]) -> NDArray[np.float64]:
    """Longitude and latitude, with a gentle bend in every road."""
    blocks = points - _CENTRE
    bent = blocks + 0.9 * np.sin(blocks[:, ::-1] / 7)
    return np.asarray((_CENTRE_DEGREES + bent * _BLOCK_DEGREES).round(6))
