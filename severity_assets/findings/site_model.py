"""The KSI collisions to expect at each site, learned from how history repeats itself.

The history is cut into consecutive parts. A Poisson regression learns to predict each part's KSI
collisions at a site from what the other parts recorded at it and around it. The user's own data
thus decides how far to trust each count.
"""

import numpy as np
import pandas as pd
from sklearn.linear_model import PoissonRegressor

from severity_assets.findings.neighbours import Floats, total_nearby

N_PARTS = 5
HISTORY = ["n_collisions", "n_injury", "n_ksi", "risk"]
PRIOR_VARIANCE = 0.25
"""Of each coefficient. With few KSI collisions, the ranking falls back on the count of all."""


def total_by_site(collisions: pd.DataFrame) -> pd.DataFrame:
    """Each site's counts and its middle, indexed by the site's number."""
    by_site = collisions.groupby("site")
    counts = by_site[["n_collisions", "n_injury", "n_ksi", "n_worst", "weighted_count"]].sum()
    return counts.join(by_site[["longitude", "latitude"]].median()).rename_axis(None)


def estimate_shares(collisions: pd.DataFrame, sites: pd.DataFrame, radius: float) -> Floats:
    """For each of `sites`, its expected share of all future KSI collisions.

    The shares add up to less than 1, because some will happen where there has been no collision.
    That part is estimated as Good and Turing did: by the KSI collisions that were alone at a site.
    """
    in_part = _total_by_part(collisions, sites.index)
    nearby = total_nearby(sites, in_part.reshape(len(sites), -1), radius).reshape(in_part.shape)
    parts = np.concatenate([in_part, nearby], axis=2)
    whole = parts.sum(axis=1)

    others = (whole[:, None] - parts).reshape(-1, whole.shape[1])
    followed = in_part[:, :, HISTORY.index("n_ksi")].ravel()
    # A site that only the predicted part has seen could not have been ranked beforehand.
    is_known = others[:, 0] > 0
    rate = whole[:, 0]
    if followed[is_known].any():
        model = _fit(others[is_known], followed[is_known])
        rate = rate * model.predict(_design(whole * (N_PARTS - 1) / N_PARTS))

    n_ksi, n_alone = sites["n_ksi"].sum(), sites["n_ksi"][sites["n_collisions"] == 1].sum()
    return np.asarray(rate / rate.sum() * (1 - n_alone / (n_ksi + 1)))


def _total_by_part(collisions: pd.DataFrame, sites: pd.Index) -> Floats:
    """By site, part and column of `HISTORY`. Collisions without a date are dealt in turn."""
    position = collisions["date"].rank(method="first") - 1
    in_turn = np.arange(len(collisions)) % N_PARTS
    part = np.where(position.isna(), in_turn, position * N_PARTS // max(position.count(), 1))
    cell = sites.get_indexer(collisions["site"]) * N_PARTS + part.astype(np.intp)
    totals = [np.bincount(cell, collisions[name], len(sites) * N_PARTS) for name in HISTORY]
    return np.column_stack(totals).reshape(len(sites), N_PARTS, len(HISTORY))


def _design(history: Floats) -> Floats:
    """The logs of the site's own history and then its neighbours', as in `HISTORY`."""
    logs = np.log1p(history)
    # Every known site has a collision, and so some risk: these two need no 1 added.
    own = [HISTORY.index("n_collisions"), HISTORY.index("risk")]
    logs[:, own] = np.log(history[:, own])
    return logs


def _fit(history: Floats, followed: Floats) -> PoissonRegressor:
    """A model of KSI collisions for each past collision, which is how it takes an offset."""
    exposure = history[:, 0]
    model = PoissonRegressor(alpha=1 / PRIOR_VARIANCE / exposure.sum(), solver="newton-cholesky")
    return model.fit(_design(history), followed / exposure, sample_weight=exposure)
