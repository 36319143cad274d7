"""Rows in order of one probability. Tied rows move together, so row order decides nothing."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from severity_assets.performance.intervals import Estimate, Floats, mean_of, undefined


class Ranking:
    """Each step is one distinct score, from the highest down."""

    def __init__(self, score: Floats, is_positive: NDArray[np.bool_], weight: Floats) -> None:
        descending, self.step = np.unique(-score, return_inverse=True)
        self.thresholds = -descending
        self.is_positive, self.weight = is_positive, weight
        self.rows = np.bincount(self.step, weight)
        self.positives = np.bincount(self.step, weight * is_positive)
        self.flagged, self.found = self.rows.cumsum(), self.positives.cumsum()
        self.n_rows, self.n_positive = self.flagged[-1], self.found[-1]
        self.n_negative = self.n_rows - self.n_positive

    @cached_property
    def area_under_roc(self) -> float:
        """The AUC without its influences, which cost several times as much. NaN if undefined."""
        if not (self.n_positive and self.n_negative):
            return np.nan
        return float((self.positives * self._negatives_beaten()).sum() / self.n_positive)

    @cached_property
    def area_under_precision(self) -> float:
        """The average precision without its influences. NaN if undefined."""
        if not self.n_positive:
            return np.nan
        return float(
            (self.positives * self.found / self.flagged.clip(min=1)).sum() / self.n_positive
        )

    def roc_auc(self) -> Estimate:
        """With DeLong's placements as the influences."""
        if np.isnan(value := self.area_under_roc):
            return undefined(len(self.step))
        positives_ahead = (self.found - self.positives / 2) / self.n_positive
        return self._estimate(
            value,
            (self._negatives_beaten() - value) / self.n_positive,
            (positives_ahead - value) / self.n_negative,
            self.is_positive if self.n_positive <= self.n_negative else ~self.is_positive,
        )

    def average_precision(self) -> Estimate:
        if np.isnan(value := self.area_under_precision):
            return undefined(len(self.step))
        flagged = self.flagged.clip(min=1)
        precision, share = self.found / flagged, self.positives / self.n_positive
        # A row also changes the precision at its own step and at every later one.
        gain = (share * (1 - precision) / flagged)[::-1].cumsum()[::-1]
        loss = (share * precision / flagged)[::-1].cumsum()[::-1]
        own = (precision - value) / self.n_positive
        return self._estimate(value, own + gain, -loss, self.is_positive)

    def reviewed(self, review_share: float) -> Floats:
        """How much of each bundle is in the top share. A tie at the cut is split pro rata."""
        room = review_share * self.n_rows - self.flagged + self.rows
        return np.asarray((room / self.rows.clip(min=1)).clip(0, 1)[self.step])

    def share_found(self, review_share: float, wanted: NDArray[np.bool_]) -> Estimate:
        """The share of the rows `wanted` that is in the top `review_share` of all rows."""
        return mean_of(self.reviewed(review_share), wanted, self.weight)

    def n_found(self, n_reviewed: ArrayLike) -> Floats:
        return _along(n_reviewed, self.flagged, self.found)

    def true_positive_rates(self, false_positive_rates: Floats) -> Floats:
        if not (self.n_positive and self.n_negative):
            return np.full(len(false_positive_rates), np.nan)
        false_alarms = false_positive_rates * self.n_negative
        return _along(false_alarms, self.flagged - self.found, self.found / self.n_positive)

    def precisions(self, recalls: Floats) -> Floats:
        if not self.n_positive:
            return np.full(len(recalls), np.nan)
        steps = self._first_reaching(recalls)
        return np.asarray(self.found[steps] / self.flagged[steps])

    def thresholds_for(self, recalls: Floats) -> Floats:
        """The highest thresholds that find at least these shares of the positives."""
        if not self.n_positive:
            return np.full(len(recalls), np.nan)
        return np.asarray(self.thresholds[self._first_reaching(recalls)])

    def _negatives_beaten(self) -> Floats:
        """By step, the share of the negatives that rank below it. A tie counts for half."""
        negatives = self.rows - self.positives
        return np.asarray(1 - (negatives.cumsum() - negatives / 2) / self.n_negative)

    def _first_reaching(self, recalls: Floats) -> NDArray[np.intp]:
        wanted: Floats = np.maximum(recalls * self.n_positive - 1e-9, 0.5)
        return np.searchsorted(self.found, wanted)

    def _estimate(
        self, value: float, positive: Floats, negative: Floats, basis: NDArray[np.bool_]
    ) -> Estimate:
        influence = np.append(negative, positive)[self.step + len(negative) * self.is_positive]
        tested = self.weight > 0
        return Estimate(value, influence * tested, self.weight[basis].sum(), basis & tested)


def _along(at: ArrayLike, x: Floats, y: Floats) -> Floats:
    """The curve through the origin and the points (x, y)."""
    return np.asarray(np.interp(np.asarray(at, dtype=float), np.append(0, x), np.append(0, y)))
