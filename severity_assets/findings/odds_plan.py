"""Which predictors are held equal for which, where one regression cannot hold them all.

Two predictors that say the same thing would split one effect between them, so each is estimated
without the other. And a regression has room for only so many terms, so the strongest go first.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

SAME_THING = 0.8
"""A level repeats other predictors if they explain this share of its variance."""
PARTLY_THE_SAME = 0.1
"""The share that is enough between two predictors which both repeat a third. The counts of
vehicles and of cyclists both restate the collision type, and the first would hide the second."""
NOTHING = 1e-10
"""A variance below this is rounding error."""

Floats = NDArray[np.float64]
Twins = NDArray[np.bool_]
"""For each two predictors, whether they say the same thing."""


@dataclass(frozen=True)
class Candidate:
    """One predictor. Its levels are given as positions in the covariance of all levels."""

    name: str
    levels: NDArray[np.intp]
    telling: NDArray[np.intp]
    """The known levels that get an odds ratio, and the reference. Only their overlap matters."""
    n_terms: int


@dataclass(frozen=True)
class Plan:
    fits: list[list[str]]
    """Each predictor's odds ratios come from the first fit that holds it."""
    same_as: dict[str, list[str]]
    is_crowded: bool
    """Some fit had no room for a predictor."""


def plan_fits(candidates: list[Candidate], covariance: Floats, room: int) -> Plan:
    """`candidates` has the strongest first. `room` is how many terms can be held equal."""
    twins = _find_twins(candidates, covariance)
    fits: list[list[str]] = []
    same_as: dict[str, list[str]] = {}
    is_crowded = False
    while waiting := [index for index, each in enumerate(candidates) if each.name not in same_as]:
        fit = _Selection(candidates, covariance, twins)
        limit = room + candidates[waiting[0]].n_terms
        # Predictors that still wait for a fit get at most half of the room ahead of stronger ones.
        for index in waiting:
            fit.offer(index, limit - room // 2)
        fit.without_room.clear()
        for index in range(len(candidates)):
            fit.offer(index, limit)
        is_crowded |= bool(fit.without_room)
        fits.append([candidates[index].name for index in sorted(fit.members)])
        for index in set(waiting) & set(fit.members):
            own = np.flatnonzero(twins[index])
            same_as[candidates[index].name] = [candidates[twin].name for twin in own]
    return Plan(fits, same_as, is_crowded)


def _find_twins(candidates: list[Candidate], covariance: Floats) -> Twins:
    """By the most that either of two predictors explains of one of the other's levels."""
    variance, overlap = covariance.diagonal(), np.zeros((len(candidates), len(candidates)))
    for index, each in enumerate(candidates):
        explained = (_projection(covariance, each) ** 2).sum(axis=0) / variance.clip(min=NOTHING)
        overlap[index] = [explained[other.telling].max(initial=0) for other in candidates]
    np.fill_diagonal(overlap, 0)
    overlap = np.maximum(overlap, overlap.T)
    twins = overlap >= SAME_THING
    return np.asarray(twins | ((twins @ twins) & (overlap >= PARTLY_THE_SAME)))


def _projection(covariance: Floats, predictor: Candidate) -> Floats:
    """A matrix P for which P'P is the part of the covariance that the predictor explains."""
    scales, axes = np.linalg.eigh(covariance[np.ix_(predictor.levels, predictor.levels)])
    real = scales > NOTHING
    return np.asarray((axes[:, real] / np.sqrt(scales[real])).T @ covariance[predictor.levels])


class _Selection:
    """The predictors of one fit, and what they leave unexplained of every level."""

    def __init__(self, candidates: list[Candidate], covariance: Floats, twins: Twins) -> None:
        self.candidates, self.twins = candidates, twins
        self.variance, self.unexplained = covariance.diagonal(), covariance.copy()
        self.members: list[int] = []
        self.without_room: set[int] = set()
        self.n_terms = 0

    def offer(self, index: int, limit: int) -> None:
        """Adds the predictor, unless it repeats the members or takes the terms past `limit`."""
        candidate = self.candidates[index]
        left = self.unexplained.diagonal()[candidate.telling]
        if (
            index in self.members
            or self.twins[index, self.members].any()
            or (left < (1 - SAME_THING) * self.variance[candidate.telling] - NOTHING).any()
        ):
            return
        if self.n_terms + candidate.n_terms > limit:
            self.without_room.add(index)
            return
        explained = _projection(self.unexplained, candidate)
        self.unexplained -= explained.T @ explained
        self.members.append(index)
        self.n_terms += candidate.n_terms
