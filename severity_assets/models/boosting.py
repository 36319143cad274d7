"""The chain with scikit-learn's gradient boosting for each step, sized by the step's own rows."""

from dataclasses import dataclass
from itertools import islice

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from severity_assets.features.training import Counts
from severity_assets.features.vocabulary import Matrix, Vocabulary, blocks_of
from severity_assets.models.binning import learn_columns
from severity_assets.models.chain import Floats, OrdinalChain, weighted_rows
from severity_assets.models.learner import Examples
from severity_assets.models.parallel import single_threaded

MIN_LEAF_ROWS = 20
USUAL_ROUNDS = 50
MAX_ROUNDS = 200
LUCK = 2.0
"""A difference in the held-out rows' log likelihood that chance alone often gives."""
MIN_HELD_OUT = 5
"""With fewer held-out rows of either answer, there is nothing to stop on."""
MAX_ROWS_TO_REFIT = 100_000
"""Past this, the held-out rows would add too little to be worth a second fit."""
MAX_CASES_TO_OFFSET = 10_000
"""Past this, shrinkage leaves too few cases unexpected to be worth predicting every row for."""

Boosters = list[tuple[HistGradientBoostingClassifier, int]]
"""Boosters whose log odds are averaged, each with the number of its rounds that count."""


@dataclass
class OrdinalBoosting(OrdinalChain):
    """`rounds`, `learning_rate`, `n_leaves` and `column_share` follow the data where None."""

    seed: int = 0
    rounds: int | None = None
    learning_rate: float | None = None
    n_leaves: int | None = None
    l2: float = 20
    column_share: float | None = None
    n_bins: int | None = 128
    """None leaves the binning to scikit-learn, which is slow at it when rows have weights."""

    def learn_design(self, examples: Examples) -> None:
        self.columns_ = learn_columns(examples, self.n_bins)

    def design(self, codes: Matrix, vocabulary: Vocabulary) -> Floats:
        x = np.empty((len(codes), len(self.columns_)))
        for rows in blocks_of(codes):
            for index, column in enumerate(self.columns_):
                x[rows, index] = column.read(codes[rows])
        return x

    def fit_binary(self, step: Examples) -> tuple[Boosters, Floats | None]:
        """Stops on the held-out rows, fits as many rounds on all rows, and averages the two."""
        kept = step.counts - step.held_out
        boosters, rounds = [], self.rounds or USUAL_ROUNDS
        if not self.rounds and min(*step.held_out.sum(axis=0), *kept.sum(axis=0)) >= MIN_HELD_OUT:
            booster, rounds = self._stop(step, kept)
            boosters.append((booster, rounds))
        if not boosters or step.counts.sum() <= MAX_ROWS_TO_REFIT:
            booster = self._booster(step, self.seed)
            booster.set_params(max_iter=rounds, early_stopping=False)
            boosters.append((booster.fit(*self._rows(step, step.counts)), rounds))
        if not self.rounds and step.counts.sum(axis=0).min() > MAX_CASES_TO_OFFSET:
            return boosters, None
        designs = (self.design(step.codes[rows], step.vocabulary) for rows in blocks_of(step.codes))
        return boosters, np.concatenate([self.log_odds(boosters, x) for x in designs])

    def log_odds(self, model: Boosters, x: Floats) -> Floats:
        stages = (islice(each.staged_decision_function(x), n - 1, None) for each, n in model)
        # Threads would be woken for every tree, which takes longer than the tree.
        with single_threaded():
            return np.asarray(np.mean([next(stage).ravel() for stage in stages], axis=0))

    def _stop(self, step: Examples, kept: Counts) -> tuple[HistGradientBoostingClassifier, int]:
        """A booster on the rows that are kept, and the rounds that the held-out rows choose.

        A few held-out cases choose badly, so of the rounds that they cannot tell from their best,
        the nearest to USUAL_ROUNDS is taken. They also need longer to show a trend.
        """
        booster = self._booster(step, self.seed + 1)
        patience = int(np.clip(6000 / step.counts.sum(axis=0).min(), 6, 40))
        booster.set_params(
            max_iter=MAX_ROUNDS, early_stopping=True, n_iter_no_change=patience, tol=1e-5
        )
        x, y, weight = weighted_rows(step.codes, step.held_out)
        x = self.design(x, step.vocabulary)
        booster.fit(*self._rows(step, kept), X_val=x, y_val=y, sample_weight_val=weight)
        likelihood = booster.validation_score_[1:] * weight.sum()
        as_good = 1 + np.flatnonzero(likelihood >= likelihood.max() - LUCK)
        return booster, int(as_good[np.abs(as_good - USUAL_ROUNDS).argmin()])

    def _booster(self, step: Examples, seed: int) -> HistGradientBoostingClassifier:
        """More cases bear a higher rate, and with more columns, larger trees."""
        n_cases, n_columns = step.counts.sum(axis=0).min(), step.codes.shape[1]
        n_samples = np.count_nonzero(step.counts)
        return HistGradientBoostingClassifier(
            learning_rate=self.learning_rate or np.clip(0.018 * n_cases**0.25, 0.15, 0.3),
            max_leaf_nodes=self.n_leaves or int(np.clip(np.sqrt(n_cases * n_columns) / 20, 8, 32)),
            l2_regularization=self.l2,
            max_features=self.column_share or min(0.5, 2 / np.sqrt(len(self.columns_))),
            max_bins=self.n_bins or 255,
            # scikit-learn counts samples, and would forbid splits on a few predictors alone.
            min_samples_leaf=max(1, round(MIN_LEAF_ROWS * n_samples / step.counts.sum())),
            random_state=seed,
        )

    def _rows(self, step: Examples, answers: Counts) -> tuple[Floats, Counts, Floats]:
        codes, y, weight = weighted_rows(step.codes, answers)
        x = self.design(codes, step.vocabulary)
        # A number that none of these rows has cannot be binned; as a constant it is ignored.
        x[:, np.isnan(x).all(axis=0)] = 0
        return x, y, weight
