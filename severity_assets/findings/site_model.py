"""The KSI collisions to expect at each site, learned from how history repeats itself.

The history is cut into consecutive parts. A Poisson regression learns to predict each part's KSI
collisions at a site from what the other parts recorded at it and around it. The user's own data
thus decides how far to trust each count.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.linear_model import PoissonRegressor

from severity_assets.findings.neighbours import Floats, total_nearby
from severity_assets.models.logistic import likeliest_variance

N_PARTS = 10
HISTORY = ["n_collisions", "n_injury", "n_ksi", "risk"]
COUNT, KSI, RISK = (HISTORY.index(name) for name in ("n_collisions", "n_ksi", "risk"))
REACHES = (1.5, 6)
"""In sizes of a site: those that touch it, and its district."""
COUNT_VARIANCE = 0.25
"""The prior variance of the power of a site's count of collisions, around 1."""
MAX_EMPTY_EXAMPLES = 100_000
"""Most parts of most sites have no KSI collision. Past this many, a sample stands for them."""

Positions = NDArray[np.intp]


def total_by_site(collisions: pd.DataFrame) -> pd.DataFrame:
    """Each site's counts and its middle, indexed by the site's number."""
    by_site = collisions.groupby("site")
    counts = by_site[["n_collisions", "n_injury", "n_ksi", "n_worst", "weighted_count"]].sum()
    # A site can lie on both sides of the antimeridian, where the plain median is far from it.
    longitude = collisions["longitude"]
    turns = ((longitude - by_site["longitude"].transform("first")) / 360).round()
    middle = (longitude - 360 * turns).groupby(collisions["site"]).median()
    return counts.assign(
        longitude=middle - 360 * (middle / 360).round(), latitude=by_site["latitude"].median()
    ).rename_axis(None)


def estimate_shares(collisions: pd.DataFrame, sites: pd.DataFrame, site_metres: float) -> Floats:
    """For each of `sites`, its expected share of all future KSI collisions.

    The shares add up to less than 1, because some will happen where there has been no collision.
    That part is estimated as Good and Turing did: by the KSI collisions that were alone at a site.
    """
    own = _total_by_part(collisions, sites.index)
    site, part, weight = _choose_examples(own)
    followed, rate = own[site, part, KSI], sites["n_collisions"].to_numpy(float)
    if followed.any():
        wholes, others = [], []
        for reach in (0, *REACHES):
            by_part = total_nearby(sites, own, reach * site_metres) if reach else own
            wholes.append(by_part.sum(axis=1))
            others.append(wholes[-1][site] - by_part[site, part])
        rate = _regress(np.hstack(others), followed, weight, np.hstack(wholes))

    n_ksi, n_alone = sites["n_ksi"].sum(), sites["n_ksi"][sites["n_collisions"] == 1].sum()
    return np.asarray(rate / rate.sum() * (1 - n_alone / (n_ksi + 1)))


def _total_by_part(collisions: pd.DataFrame, sites: pd.Index) -> Floats:
    """By site, part and column of `HISTORY`. Collisions without a date are dealt in turn."""
    position = collisions["date"].rank(method="first") - 1
    in_turn = np.arange(len(collisions)) % N_PARTS
    part = np.where(position.isna(), in_turn, position * N_PARTS // max(position.count(), 1))
    cell = sites.get_indexer(collisions["site"]) * N_PARTS + part.astype(np.intp)
    totals = [np.bincount(cell, collisions[name], len(sites) * N_PARTS) for name in HISTORY]
    return np.stack(totals, axis=1, dtype=np.float64).reshape(len(sites), N_PARTS, len(HISTORY))


def _choose_examples(own: Floats) -> tuple[Positions, Positions, Floats]:
    """The site, the part and the weight of each example that the regression learns from."""
    counts = own[:, :, COUNT]
    # A site that only the predicted part has seen could not have been ranked beforehand.
    site, part = np.nonzero(counts.sum(axis=1, keepdims=True) > counts)
    is_empty = own[site, part, KSI] == 0
    chance = np.where(is_empty, min(1, MAX_EMPTY_EXAMPLES / max(1, int(is_empty.sum()))), 1)
    is_kept = np.random.default_rng(0).random(len(site)) < chance
    return site[is_kept], part[is_kept], 1 / chance[is_kept]


def _regress(history: Floats, followed: Floats, weight: Floats, whole: Floats) -> Floats:
    """Learns what follows a `history`, and gives rates, to a common factor, for the `whole` ones.

    A first fit finds the power of a site's count of collisions. A second adjusts that for all the
    rest, and is shrunk as hard as the evidence asks, so that few KSI collisions add no noise.
    """
    x, x_whole = _design(history), _design(whole)
    exposure = history[:, COUNT] * weight
    first = _fit(x[:, [COUNT]], followed, exposure, COUNT_VARIANCE)
    exposure *= first.predict(x[:, [COUNT]])
    exposure *= (history[:, COUNT] @ weight) / exposure.sum()
    second = _fit(x, followed, exposure, likeliest_variance(x, followed / exposure, exposure))
    return np.asarray(
        whole[:, COUNT] * first.predict(x_whole[:, [COUNT]]) * second.predict(x_whole)
    )


def _design(history: Floats) -> Floats:
    """From columns of `HISTORY` for the site itself, and then for each of `REACHES`."""
    logs = np.log1p(history)
    logs[:, COUNT] = np.log(history[:, COUNT])
    logs[:, RISK] = np.log(history[:, RISK] / history[:, COUNT])
    # The square lets a second collision tell more about a site than a fiftieth does.
    return np.column_stack([logs, logs[:, COUNT] ** 2 / 2])


def _fit(x: Floats, followed: Floats, exposure: Floats, variance: float) -> PoissonRegressor:
    """scikit-learn takes an exposure as the weight of a rate."""
    model = PoissonRegressor(alpha=1 / variance / exposure.sum(), solver="newton-cholesky")
    return model.fit(x, followed / exposure, sample_weight=exposure)
