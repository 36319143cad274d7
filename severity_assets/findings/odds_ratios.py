"""Odds ratios with the other factors held equal, fitted for inference and not for prediction."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit

from severity_assets.collisions.tables import Cleaned
from severity_assets.datasets.description import Description
from severity_assets.features.encode import Encoded, map_classes
from severity_assets.findings.odds_bands import Banded, band_predictor
from severity_assets.findings.odds_fit import cluster_variances, fit_logistic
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
from severity_assets.models.parallel import single_threaded
from severity_assets.performance.intervals import MIN_COLLISIONS_TO_JUDGE
from severity_assets.settings import Target
from severity_assets.statistics import Z

CASES_PER_TERM = 5
MAX_TERMS = 150
"""The most terms to hold equal at once, so that the cost is linear in the number of predictors."""
MAX_STANDARD_ERROR = 1.5
"""Of a log odds ratio. One case on each side gives 1.4, so more means that terms are entangled."""
MAX_ODDS_RATIO = 1000
"""Beyond this, or its inverse, the terms together all but separate the cases from the rest."""
MAX_UNKNOWN_INFLATION = 3
"""Gaps tend to come together. One whose variance the others inflate more gets no figure."""
FEW_CLUSTERS = 20
"""With fewer cases than this in a level, the sandwich estimate may be too small by luck."""
NO_CASES_BOUND = -np.log(0.025)
"""The upper end of the 95% interval of a Poisson count that was observed to be zero."""

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class _Effect:
    """One predictor's part of a fit, by level. NaN where the fit says nothing."""

    log_odds_ratio: Floats
    error: Floats
    risk_change: Floats
    upper_bound: Floats
    """The largest odds ratio that agrees with having seen no case."""


def estimate_risk_factors(
    cleaned: Cleaned, encoded: Encoded, description: Description, target: Target
) -> RiskFactors:
    """For the target's worst class and, where the description tells, for KSI."""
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
    labels = {name: each.label for name, each in description.predictors.items() if each.risk_factor}
    outcomes = [
        Outcome(name, cases, pattern, group, n_rows, np.bincount(pattern, cases))
        for name, cases in is_case.items()
    ]
    with single_threaded():
        # Records without details are blank everywhere at once, which is no overlap of predictors.
        overlap = measure_overlap(predictors, np.bincount(pattern, ~cleaned.without_details))
        estimates = [_estimate(each, predictors, overlap, labels) for each in outcomes]
    return RiskFactors(clustered=group is not None, outcomes=estimates)


def _estimate(
    outcome: Outcome, predictors: list[Banded], overlap: Overlap, labels: dict[str, str]
) -> OutcomeFactors:
    """All the predictors are held equal, and those in `labels` get odds ratios."""
    counted = {each.name: count_levels(each, outcome) for each in predictors}
    everything = np.zeros(len(outcome.n_rows), dtype=np.uint8)
    n_rarer = int(np.min(outcome.count_collisions(everything, 1)))
    too_few, room = n_rarer < MIN_COLLISIONS_TO_JUDGE, n_rarer // CASES_PER_TERM
    plan = plan_fits([] if too_few else list(counted.values()), overlap, min(room, MAX_TERMS))
    effects: dict[str, _Effect] = {}
    for names in plan.fits:
        effects = _fit([counted[name] for name in names], outcome) | effects
    return OutcomeFactors(
        outcome=outcome.name,
        n_rows=len(outcome.is_case),
        n_outcome=int(outcome.is_case.sum()),
        too_few=too_few,
        limited=plan.is_crowded and room < MAX_TERMS,
        wide=plan.is_crowded and room >= MAX_TERMS,
        fits=plan.fits,
        factors=[
            _describe(levels, labels[name], effects.get(name), plan)
            for name, levels in counted.items()
            if name in labels and len(levels.n_rows) > 1
        ],
    )


def _indicators(members: list[Levels]) -> sparse.csr_array:
    """By pattern: an intercept, and a column for each term."""
    n_patterns = len(members[0].predictor.code)
    columns = [np.arange(n_patterns, dtype=np.int32)]
    for each in members:
        code = each.predictor.code
        columns += [np.flatnonzero(code == term).astype(np.int32) for term in each.terms.tolist()]
    ends = np.cumsum([0, *map(len, columns)]).astype(np.int32)
    ones = (np.ones(ends[-1], dtype=np.int8), np.concatenate(columns), ends)
    return sparse.csc_array(ones, shape=(n_patterns, len(columns))).tocsr().astype(np.float64)


def _fit(members: list[Levels], outcome: Outcome) -> dict[str, _Effect]:
    design = _indicators(members)
    n_unfitted = np.sum([~each.is_fitted[each.predictor.code] for each in members], axis=0)
    n_rows, n_cases = outcome.n_rows * (n_unfitted == 0), outcome.n_cases * (n_unfitted == 0)
    if not 0 < n_cases.sum() < n_rows.sum():
        return {}
    fit = fit_logistic(design, n_cases, n_rows)
    independent = clustered = fit.covariance.diagonal()
    if outcome.group is not None:
        used = n_unfitted[outcome.pattern] == 0
        clustered = cluster_variances(
            fit, design, outcome.pattern[used], outcome.is_case[used], outcome.group[used]
        )
    log_odds, effects, first = design @ fit.coefficients, {}, 1
    risk = expit(log_odds)
    for levels in members:
        terms, code = levels.terms, levels.predictor.code
        own, first = slice(first, first + len(terms)), first + len(terms)
        effect, error = np.zeros(len(levels.n_rows)), np.full(len(levels.n_rows), np.nan)
        effect[terms] = fit.coefficients[own]
        error[terms] = _standard_errors(levels, effect[terms], independent[own], clustered[own])
        at_reference = expit(log_odds - effect[code])
        extra_cases = np.bincount(code, n_rows * (risk - at_reference))
        # Rows that another predictor's level has set aside as well say nothing about this one.
        expected = np.bincount(code, outcome.n_rows * (n_unfitted == 1) * at_reference)
        rows_per_case = levels.n_cases.sum() / levels.case_collisions.sum()
        upper_bound = NO_CASES_BOUND * rows_per_case / expected.clip(min=1e-9)
        effects[levels.predictor.name] = _Effect(
            effect, error, extra_cases / levels.n_rows, upper_bound
        )
    return effects


def _standard_errors(
    levels: Levels, log_odds_ratios: Floats, independent: Floats, clustered: Floats
) -> Floats:
    """By term, from its two variances. NaN where the term is entangled with others."""
    cases = np.minimum(
        levels.case_collisions[levels.terms], levels.case_collisions[levels.reference]
    )
    larger = np.maximum(independent, clustered)
    is_gap = ~levels.predictor.is_known[levels.terms]
    is_entangled = (
        (larger > MAX_STANDARD_ERROR**2)
        | (np.abs(log_odds_ratios) > np.log(MAX_ODDS_RATIO))
        | (is_gap & (independent > MAX_UNKNOWN_INFLATION * levels.crude_variances))
    )
    variance = np.where(cases < FEW_CLUSTERS, larger, clustered)
    return np.sqrt(np.where(is_entangled, np.nan, variance))


def _describe(levels: Levels, label: str, effect: _Effect | None, plan: Plan) -> Factor:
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


def _describe_level(levels: Levels, level: int, effect: _Effect | None) -> OddsRatio:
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
