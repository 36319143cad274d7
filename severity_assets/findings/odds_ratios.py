"""Odds ratios with the other factors held equal, fitted for inference and not for prediction."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from severity_assets.collisions.tables import Cleaned
from severity_assets.datasets.description import Description
from severity_assets.errors import Tell
from severity_assets.features.encode import Encoded, map_classes
from severity_assets.findings.odds_bands import Banded, band_predictor
from severity_assets.findings.odds_effects import Effect, fit_effects
from severity_assets.findings.odds_levels import Levels, Outcome, count_levels
from severity_assets.findings.odds_plan import Overlap, Plan, measure_overlap, plan_fits
from severity_assets.findings.odds_table import (
    KSI,
    Factor,
    OddsRatio,
    OutcomeFactors,
    RiskFactors,
    Status,
)
from severity_assets.models.parallel import Workers, collect
from severity_assets.models.pending import Pending
from severity_assets.performance.intervals import MIN_COLLISIONS_TO_JUDGE
from severity_assets.settings import Target
from severity_assets.statistics import Z

CASES_PER_TERM = 5
MAX_TERMS = 150
"""The most terms to hold equal at once, so that the cost is linear in the number of predictors."""
N_PARTS = 8
"""The fits are dealt among this many tasks, which are queued before their number is known."""

FitId = tuple[int, int]
"""The position of an outcome, and of a fit in its plan."""
Effects = dict[FitId, dict[str, Effect]]
"""By fit and predictor."""


@dataclass(frozen=True)
class _Planned:
    """One outcome, ready to be fitted."""

    outcome: Outcome
    levels: dict[str, Levels]
    plan: Plan
    too_few: bool
    room: int
    """The number of terms that its cases can bear."""


def start_risk_factors(
    workers: Workers, cleaned: Cleaned, encoded: Encoded, description: Description, target: Target
) -> Pending[RiskFactors]:
    """For the target's worst class and, where the description tells, for KSI."""
    planned = workers.submit(_plan, *map(workers.share, (cleaned, encoded)), description, target)
    fits = workers.submit(_list_fits, planned)
    parts = [workers.submit(_fit_part, planned, fits, part) for part in range(N_PARTS)]
    labels = {name: each.label for name, each in description.predictors.items() if each.risk_factor}
    factors = workers.submit(_gather, planned, labels, *parts)

    def wait(tell: Tell) -> RiskFactors:
        collect(workers, parts[: len(workers.result(fits))], tell, "Odds ratios: part")
        found: RiskFactors = workers.result(factors)
        return found

    return Pending(wait)


def _plan(
    cleaned: Cleaned, encoded: Encoded, description: Description, target: Target
) -> list[_Planned]:
    rows = encoded.outcomes
    is_case = {encoded.classes[-1]: (rows["severity"] == encoded.classes[-1]).to_numpy()}
    if description.ksi_from and target != "ksi":
        ksi_classes = [own for own, to in map_classes(description, "ksi").items() if to == KSI]
        is_ksi = cleaned.outcomes["severity"].isin(ksi_classes).to_numpy()
        if is_ksi.sum() > is_case[encoded.classes[-1]].sum():
            is_case[KSI] = is_ksi
    pattern = rows["pattern"].to_numpy(np.int64)
    n_rows = np.bincount(pattern).astype(np.float64)
    group = None if rows["group"].is_unique else pd.factorize(rows["group"])[0]
    predictors = [
        band_predictor(column, encoded.kinds[name], n_rows, description.predictors[name].reference)
        for name, column in encoded.patterns.items()
    ]
    outcomes = [
        Outcome(name, cases, pattern, group, n_rows, np.bincount(pattern, cases))
        for name, cases in is_case.items()
    ]
    # Records without details are blank everywhere at once, which is no overlap of predictors.
    overlap = measure_overlap(predictors, np.bincount(pattern, ~cleaned.without_details))
    return [_plan_outcome(each, predictors, overlap) for each in outcomes]


def _plan_outcome(outcome: Outcome, predictors: list[Banded], overlap: Overlap) -> _Planned:
    counted = {each.name: count_levels(each, outcome) for each in predictors}
    everything = np.zeros(len(outcome.n_rows), dtype=np.uint8)
    n_rarer = int(np.min(outcome.count_collisions(everything, 1)))
    too_few, room = n_rarer < MIN_COLLISIONS_TO_JUDGE, n_rarer // CASES_PER_TERM
    plan = plan_fits([] if too_few else list(counted.values()), overlap, min(room, MAX_TERMS))
    return _Planned(outcome, counted, plan, too_few, room)


def _list_fits(planned: list[_Planned]) -> list[FitId]:
    return [(at, fit) for at, each in enumerate(planned) for fit in range(len(each.plan.fits))]


def _fit_part(planned: list[_Planned], fits: list[FitId], part: int) -> Effects:
    effects = {}
    for at, fit in fits[part::N_PARTS]:
        members = [planned[at].levels[name] for name in planned[at].plan.fits[fit]]
        effects[at, fit] = fit_effects(members, planned[at].outcome)
    return effects


def _gather(planned: list[_Planned], labels: dict[str, str], *parts: Effects) -> RiskFactors:
    """A predictor's figures are those of the first fit that has any."""
    by_fit = {fit: effects for part in parts for fit, effects in part.items()}
    by_outcome: list[dict[str, Effect]] = [{} for _ in planned]
    for at, fit in sorted(by_fit, reverse=True):
        by_outcome[at] |= by_fit[at, fit]
    return RiskFactors(
        clustered=planned[0].outcome.group is not None,
        outcomes=[
            _describe_outcome(*each, labels) for each in zip(planned, by_outcome, strict=True)
        ],
    )


def _describe_outcome(
    planned: _Planned, effects: dict[str, Effect], labels: dict[str, str]
) -> OutcomeFactors:
    """All the predictors are held equal, and those in `labels` get odds ratios."""
    outcome, plan = planned.outcome, planned.plan
    return OutcomeFactors(
        outcome=outcome.name,
        n_rows=len(outcome.is_case),
        n_outcome=int(outcome.is_case.sum()),
        too_few=planned.too_few,
        limited=plan.is_crowded and planned.room < MAX_TERMS,
        wide=plan.is_crowded and planned.room >= MAX_TERMS,
        fits=plan.fits,
        factors=[
            _describe(levels, labels[name], effects.get(name), plan)
            for name, levels in planned.levels.items()
            if name in labels and len(levels.n_rows) > 1
        ],
    )


def _describe(levels: Levels, label: str, effect: Effect | None, plan: Plan) -> Factor:
    name, reference = levels.predictor.name, levels.reference
    return Factor(
        predictor=name,
        label=label,
        reference=levels.predictor.levels[reference],
        reference_n_rows=int(levels.n_rows[reference]),
        reference_n_outcome=int(levels.n_cases[reference]),
        usual_reference=(
            levels.predictor.levels[levels.usual_reference]
            if levels.usual_reference != reference
            else None
        ),
        levels=[
            _describe_level(levels, level, effect)
            for level in range(len(levels.n_rows))
            if level != reference
        ],
        fit=next((index for index, names in enumerate(plan.fits) if name in names), None),
        same_as=plan.same_as.get(name, []),
        jointly_same_as=plan.jointly_same_as.get(name, []),
    )


def _describe_level(levels: Levels, level: int, effect: Effect | None) -> OddsRatio:
    status: Status
    figures: dict[str, float | None] = {}
    if not levels.n_cases[level]:
        status = "no_cases"
        if effect and effect.upper_bound[level] < 1:
            figures = {"high": effect.upper_bound[level]}
    elif effect is None or not levels.has_enough[level]:
        status = "too_few_cases"
    elif np.isnan(effect.error[level]):
        status, figures = "not_separable", {"crude_odds_ratio": levels.crude_odds_ratio(level)}
    else:
        centre, half = effect.log_odds_ratio[level], Z * effect.error[level]
        status = "estimated"
        figures = {
            "odds_ratio": np.exp(centre),
            "low": np.exp(centre - half),
            "high": np.exp(centre + half),
            "crude_odds_ratio": levels.crude_odds_ratio(level),
            "risk_change_per_1000": 1000 * effect.risk_change[level],
        }
    return OddsRatio(
        level=levels.predictor.levels[level],
        is_unknown=not levels.predictor.is_known[level],
        n_rows=int(levels.n_rows[level]),
        n_outcome=int(levels.n_cases[level]),
        status=status,
        **figures,
    )
