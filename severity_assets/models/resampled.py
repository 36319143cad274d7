"""Forests on training rows that imbalanced-learn has evened out. Test rows never come here."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import pandas as pd
from imblearn.over_sampling import SMOTE, SMOTEN, SMOTENC, RandomOverSampler

from severity_assets.features.encode import collapse
from severity_assets.features.training import Counts
from severity_assets.features.vocabulary import Matrix, Vocabulary, to_one_hot
from severity_assets.models.forest import CollapsedForest
from severity_assets.models.learner import Examples, Learner, Probabilities, expand

N_NEIGHBOURS = 5
MAX_BLOCK_ROWS = 500
"""The search for neighbours is quadratic, so a larger class is searched in random blocks."""


@dataclass
class ResampledForest(Learner):
    n_trees: int
    method: Literal["copies", "smote"]
    seed: int = 0

    def fit(self, examples: Examples) -> Self:
        codes, counts, vocabulary = examples.codes, examples.counts, examples.vocabulary
        if np.count_nonzero(counts.any(axis=0)) > 1:
            if self.method == "copies":
                counts = oversample(counts, self.seed)
            else:
                codes, counts = smote(codes, counts, vocabulary, self.seed)
        forest = CollapsedForest(self.n_trees, seed=self.seed)
        self.forest_ = forest.grow(to_one_hot(codes, vocabulary), counts)
        return self

    def predict_proba(self, codes: Matrix, vocabulary: Vocabulary) -> Probabilities:
        return self.forest_.predict_proba(codes, vocabulary)


def oversample(counts: Counts, seed: int) -> Counts:
    pattern, severity = expand(counts)
    pattern, severity = RandomOverSampler(random_state=seed).fit_resample(
        pattern[:, None], severity
    )
    cell = pattern[:, 0] * counts.shape[1] + severity
    return np.bincount(cell, minlength=counts.size).reshape(counts.shape)


def smote(
    codes: Matrix, counts: Counts, vocabulary: Vocabulary, seed: int
) -> tuple[Matrix, Counts]:
    """The real rows, and synthetic ones that bring each class up to the largest."""
    rng = np.random.default_rng(seed)
    pattern, severity = expand(counts)
    totals = counts.sum(axis=0)
    rows, tallies = [codes], [counts]
    for rank in np.flatnonzero(totals):
        own, others = rng.permutation(pattern[severity == rank]), pattern[severity != rank]
        n_blocks = -(-len(own) // MAX_BLOCK_ROWS)
        wanted = np.bincount(np.arange(totals.max() - len(own)) % n_blocks)
        for block, n_new in zip(np.array_split(own, n_blocks), wanted.tolist(), strict=False):
            contrast = codes[rng.choice(others, len(block))]
            rows.append(_synthesize(codes[block], contrast, n_new, vocabulary, rng))
            tallies.append(np.tile(np.arange(len(totals)) == rank, (n_new, 1)))
    distinct, position = collapse(pd.DataFrame(np.vstack(rows)))
    merged = np.zeros((len(distinct), len(totals)), dtype=np.int64)
    np.add.at(merged, position, np.vstack(tallies))
    return distinct.to_numpy(np.float32), merged


def _synthesize(
    parents: Matrix, contrast: Matrix, n_new: int, vocabulary: Vocabulary, rng: np.random.Generator
) -> Matrix:
    """`contrast` holds rows of other classes, by which SMOTEN judges how alike two levels are."""
    if len(parents) == 1:
        return np.repeat(parents, n_new, axis=0)
    x = np.vstack([parents, contrast])
    # Whether a number is missing is one more category. Counts are categories too, because no
    # collision has 2.4 vehicles.
    gappy = np.flatnonzero(np.isnan(x).any(axis=0))
    typical = [feature.typical for feature in vocabulary]
    x = np.hstack([np.where(np.isnan(x), typical, x), np.isnan(x[:, gappy])])
    categorical = [feature.kind != "number" for feature in vocabulary] + [True] * len(gappy)
    options = {
        "sampling_strategy": {True: len(parents) + n_new},
        "k_neighbors": min(N_NEIGHBOURS, len(parents) - 1),
        "random_state": int(rng.integers(2**31)),
    }
    if all(categorical):
        sampler = SMOTEN(**options)
    else:
        sampler = SMOTENC(categorical, **options) if any(categorical) else SMOTE(**options)
    made = sampler.fit_resample(x, np.arange(len(x)) < len(parents))[0][len(x) :]
    made[:, gappy] = np.where(made[:, len(vocabulary) :], np.nan, made[:, gappy])
    return np.asarray(made[:, : len(vocabulary)], dtype=np.float32)
