"""Which predictors are held equal for which, where one regression cannot hold them all.

Two predictors that say the same thing would split one effect between them, so each is estimated
without the other. And a regression has room for only so many terms, so the strongest go first.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

SAME_THING = 0.8
"""A level repeats other predictors if they explain this share of its variance."""

Floats = NDArray[np.float64]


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
    """`candidates` has the strongest first. `room` is the terms to hold equal beside a predictor."""
    overlap = _overlap(candidates, covariance)
    fits: list[list[str]] = []
    same_as: dict[str, list[str]] = {}
    is_crowded = False
    while waiting := [index for index, each in enumerate(candidates) if each.name not in same_as]:
        fit = _Selection(candidates, covariance, overlap)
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
            twins = np.flatnonzero(overlap[index] >= SAME_THING)
            same_as[candidates[index].name] = [candidates[twin].name for twin in twins]
    return Plan(fits, same_as, is_crowded)


def _overlap(candidates: list[Candidate], covariance: Floats) -> Floats:
    """For each two predictors, the most that either explains of one of the other's levels."""
    variance, overlap = covariance.diagonal(), np.zeros((len(candidates), len(candidates)))
    for index, each in enumerate(candidates):
        explained = (_projection(covariance, each) ** 2).sum(axis=0) / variance.clip(min=1e-300)
        overlap[index] = [explained[other.telling].max(initial=0) for other in candidates]
    np.fill_diagonal(overlap, 0)
    return np.asarray(np.maximum(overlap, overlap.T))


def _projection(covariance: Floats, predictor: Candidate) -> Floats:
    """A matrix P for which P'P is the part of the covariance that the predictor explains."""
    scales, axes = np.linalg.eigh(covariance[np.ix_(predictor.levels, predictor.levels)])
    real = scales > 1e-10
    return np.asarray((axes[:, real] / np.sqrt(scales[real])).T @ covariance[predictor.levels])


class _Selection:
    """The predictors of one fit, and what they leave unexplained of every level."""

    def __init__(self, candidates: list[Candidate], covariance: Floats, overlap: Floats) -> None:
        self.candidates, self.overlap = candidates, overlap
        self.variance, self.unexplained = covariance.diagonal(), covariance.copy()
        self.members: list[int] = []
        self.without_room: set[int] = set()
        self.n_terms = 0

    def offer(self, index: int, limit: int) -> None:
        """Adds the predictor, unless it repeats the members or would take the terms past `limit`."""
        candidate = self.candidates[index]
        left = self.unexplained.diagonal()[candidate.telling]
        if (
            index in self.members
            or (self.overlap[index, self.members] >= SAME_THING).any()
            or (left < (1 - SAME_THING) * self.variance[candidate.telling]).any()
        ):
            return
        if self.n_terms + candidate.n_terms > limit:
            self.without_room.add(index)
            return
        explained = _projection(self.unexplained, candidate)
        self.unexplained -= explained.T @ explained
        self.members.append(index)
        self.n_terms += candidate.n_terms
