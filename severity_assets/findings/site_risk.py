"""Each collision's out-of-fold chance of being KSI, given its circumstances.

The ranking fits the ordinal logistic model for itself. Its proof needs one that has seen no later
year, and it then depends on neither the target nor the models that a run evaluates.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from severity_assets.collisions.tables import Cleaned
from severity_assets.features.encode import collapse
from severity_assets.features.impute import fill_gaps
from severity_assets.features.training import Training
from severity_assets.findings.neighbours import Floats
from severity_assets.models.learner import fit_learner
from severity_assets.models.logistic import OrdinalLogistic

N_FOLDS = 2
MAX_CELLS_PER_CLASS = 250_000
"""A fit samples each class down to this many values: more would not change a site's total."""
MIN_RISK = 1e-4
"""The ranking takes logs, and a fold without a KSI collision predicts exactly 0."""
CLASSES = ["not_ksi", "ksi"]


def estimate_risk(cleaned: Cleaned, is_ksi: NDArray[np.bool_], groups: pd.Index) -> Floats:
    """For each of the collisions in `groups`, learned from their rows and from no others."""
    collision = groups.get_indexer(cleaned.outcomes["group"])
    rows = np.flatnonzero(collision >= 0)
    collision, is_ksi = collision[rows], is_ksi[rows]
    patterns, pattern = collapse(fill_gaps(cleaned.predictors.iloc[rows], cleaned.kinds))
    rng = np.random.default_rng(0)
    fold = rng.permutation(len(groups))[collision] % N_FOLDS
    n_sampled = MAX_CELLS_PER_CLASS // len(cleaned.kinds)

    risk = np.zeros(len(rows))
    for is_tested in (fold == each for each in range(N_FOLDS)):
        by_class = [pattern[~is_tested & (is_ksi == each)] for each in (False, True)]
        if not (is_tested.any() and all(len(each) for each in by_class)):
            continue
        sampled = [rng.permutation(each)[:n_sampled] for each in by_class]
        counts = np.column_stack([np.bincount(each, minlength=len(patterns)) for each in sampled])
        training = Training.from_counts(patterns, cleaned.kinds, CLASSES, counts)
        distinct, position = np.unique(pattern[is_tested], return_inverse=True)
        chances = fit_learner(OrdinalLogistic(), training).predict(patterns.iloc[distinct])
        # Sampling changed the classes' odds by a known factor.
        chances = chances * [len(each) for each in by_class] / counts.sum(axis=0)
        risk[is_tested] = (chances[:, 1] / chances.sum(axis=1))[position]

    # A collision is KSI if any of its rows is.
    none_is = pd.Series(1 - risk).groupby(collision).prod().to_numpy()
    return np.asarray((1 - none_is).clip(min=MIN_RISK))
