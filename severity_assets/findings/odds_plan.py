"""Which predictors are held equal for which, where one regression cannot hold them all.

Two predictors that say the same thing would split one effect between them, so each is estimated
without the other. And a regression has room for only so many terms, so the strongest go first.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import block_diag

from severity_assets.findings.odds_bands import Banded
from severity_assets.findings.odds_levels import Counts, Levels

SAME_THING = 0.8
"""A level or a trend repeats other predictors if they explain this share of its variance."""
MOSTLY_THE_SAME, PARTLY_THE_SAME = 2 / 3, 0.1
"""A third predictor joins two that say the same thing if it shares this much with one and with the
other. "One vehicle" would otherwise hide what the collision type and the pedestrians both say."""
NOTHING = 1e-9
"""A variance below this is rounding error."""
ROWS_PER_CHUNK = 4096

Floats = NDArray[np.float64]
Positions = NDArray[np.intp]


@dataclass(frozen=True)
class Overlap:
    """How the predictors vary together, whatever the outcome."""

    covariance: Floats
    """Between every predictor's levels, and then its trend over a number's bands."""
    positions: dict[str, Positions]
    """Each predictor's part of the covariance. Its trend comes last."""


@dataclass(frozen=True)
class Plan:
    fits: list[list[str]]
    """Each predictor's odds ratios come from the first fit that holds it."""
    same_as: dict[str, list[str]]
    jointly_same_as: dict[str, list[str]]
    is_crowded: bool
    """Some fit had no room for a predictor."""


@dataclass(frozen=True)
class _Candidate:
    name: str
    levels: Positions
    telling: Positions
    """Its trend, and its known levels with enough cases. Only their overlap hides an effect."""
    n_terms: int


def measure_overlap(predictors: list[Banded], n_rows: Counts) -> Overlap:
    sizes = [len(each.levels) for each in predictors]
    together = np.zeros((sum(sizes), sum(sizes)))
    for first in range(0, len(n_rows), ROWS_PER_CHUNK):
        rows = slice(first, first + ROWS_PER_CHUNK)
        has_level = [each.code[rows] == np.arange(len(each.levels))[:, None] for each in predictors]
        chunk = np.concatenate(has_level) * np.sqrt(n_rows[rows])
        together += chunk @ chunk.T
    together /= max(n_rows.sum(), 1)
    share = together.diagonal()
    shares = np.split(share, np.cumsum(sizes)[:-1])
    with_trends = block_diag(*map(_levels_and_trend, predictors, shares, strict=True))
    ends = pairwise(np.cumsum([0, *(size + 1 for size in sizes)]))
    return Overlap(
        with_trends @ (together - np.outer(share, share)) @ with_trends.T,
        {each.name: np.arange(*span) for each, span in zip(predictors, ends, strict=True)},
    )


def _levels_and_trend(predictor: Banded, shares: Floats) -> Floats:
    """The trend is a band's distance from the mean band. It is zero for a category or a gap."""
    band, weight = np.arange(len(shares)), shares * predictor.is_known
    trend = np.zeros(len(shares))
    if predictor.is_number and weight.any():
        trend = (band - np.average(band, weights=weight)) * predictor.is_known
    return np.vstack([np.eye(len(shares)), trend])


def plan_fits(counted: list[Levels], overlap: Overlap, room: int) -> Plan:
    """`room` is how many terms can be held equal beside a predictor's own."""
    candidates = [
        _as_candidate(levels, overlap)
        for levels in sorted(counted, key=lambda levels: -levels.strength)
        if len(levels.n_rows) > 1 and levels.has_enough[levels.reference]
    ]
    twins = _find_twins(candidates, overlap.covariance)
    fits: list[list[str]] = []
    jointly: dict[str, list[str]] = {}
    is_crowded = False
    while waiting := [index for index, each in enumerate(candidates) if each.name not in jointly]:
        fit = _Selection(candidates, overlap.covariance, twins)
        limit = room + candidates[waiting[0]].n_terms
        # Predictors that still wait for a fit get at most half of the room ahead of stronger ones.
        for index in waiting:
            fit.offer(index, limit - room // 2)
        had_room = [fit.offer(index, limit) for index in range(len(candidates))]
        is_crowded |= not all(had_room)
        fits.append([candidates[index].name for index in sorted(fit.members)])
        jointly = fit.find_joint_repeats() | jointly
    same_as = {
        each.name: [candidates[twin].name for twin in np.flatnonzero(own)]
        for each, own in zip(candidates, twins, strict=True)
    }
    return Plan(fits, same_as, jointly, is_crowded)


def _as_candidate(levels: Levels, overlap: Overlap) -> _Candidate:
    positions = overlap.positions[levels.predictor.name]
    is_telling = np.append(levels.has_enough & levels.predictor.is_known, True)
    return _Candidate(
        levels.predictor.name, positions[:-1], positions[is_telling], len(levels.terms)
    )


def _find_twins(candidates: list[_Candidate], covariance: Floats) -> NDArray[np.bool_]:
    """For each two predictors, whether they say the same thing."""
    variance = covariance.diagonal().clip(min=NOTHING)
    most = np.zeros((len(candidates), len(candidates)))
    for index, each in enumerate(candidates):
        explained = (_projection(covariance, each.levels) ** 2).sum(axis=0) / variance
        most[index] = [explained[other.telling].max() for other in candidates]
    np.fill_diagonal(most, 0)
    most = np.maximum(most, most.T)
    twins = most >= SAME_THING
    mostly, partly = most >= MOSTLY_THE_SAME, most >= PARTLY_THE_SAME
    joins = ((twins @ mostly) & partly) | ((twins @ partly) & mostly)
    return np.asarray(twins | joins | joins.T)


def _projection(covariance: Floats, levels: Positions) -> Floats:
    """A matrix P for which P'P is the part of the covariance that these levels explain."""
    scales, axes = np.linalg.eigh(covariance[np.ix_(levels, levels)])
    real = scales > NOTHING
    return np.asarray((axes[:, real] / np.sqrt(scales[real])).T @ covariance[levels])


class _Selection:
    """The predictors of one fit, and what they leave unexplained of all the others."""

    def __init__(
        self, candidates: list[_Candidate], covariance: Floats, twins: NDArray[np.bool_]
    ) -> None:
        self.candidates, self.covariance, self.twins = candidates, covariance, twins
        self.unexplained = covariance.copy()
        self.members: list[int] = []
        self.n_terms = 0

    def offer(self, index: int, limit: int) -> bool:
        """Adds the predictor unless it repeats the members. False if only `limit` keeps it out."""
        candidate = self.candidates[index]
        if self._has_or_repeats(index) or self._is_explained(
            candidate, self.unexplained.diagonal()
        ):
            return True
        if self.n_terms + candidate.n_terms > limit:
            return False
        explained = _projection(self.unexplained, candidate.levels)
        self.unexplained -= explained.T @ explained
        self.members.append(index)
        self.n_terms += candidate.n_terms
        return True

    def find_joint_repeats(self) -> dict[str, list[str]]:
        """For each member, the predictors left out that the others explain only with its help.

        The count of people is no twin of the count of women, until the men are counted too.
        """
        left = self.unexplained.diagonal()
        explained = [
            each
            for index, each in enumerate(self.candidates)
            if not self._has_or_repeats(index) and self._is_explained(each, left)
        ]
        levels = np.concatenate([self.candidates[index].levels[1:] for index in self.members])
        inverse = np.linalg.inv(
            self.covariance[np.ix_(levels, levels)] + NOTHING * np.eye(len(levels))
        )
        slopes, repeats = inverse @ self.covariance[levels], {}
        for member in self.members:
            own = np.isin(levels, self.candidates[member].levels)
            lost = (np.linalg.solve(inverse[np.ix_(own, own)], slopes[own]) * slopes[own]).sum(0)
            repeats[self.candidates[member].name] = [
                each.name for each in explained if not self._is_explained(each, left + lost)
            ]
        return repeats

    def _has_or_repeats(self, index: int) -> bool:
        return index in self.members or bool(self.twins[index, self.members].any())

    def _is_explained(self, candidate: _Candidate, left: Floats) -> bool:
        least = (1 - SAME_THING) * self.covariance.diagonal()[candidate.telling] - NOTHING
        return bool((left[candidate.telling] < least).any())
