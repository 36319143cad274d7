"""One fit of several predictors, and what it says of each of their levels."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import expit

from severity_assets.findings.odds_fit import Floats, cluster_variances, fit_logistic
from severity_assets.findings.odds_levels import Levels, Outcome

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


@dataclass(frozen=True)
class Effect:
    """One predictor's part of a fit, by level. NaN where the fit says nothing."""

    log_odds_ratio: Floats
    error: Floats
    risk_change: Floats
    upper_bound: Floats
    """The largest odds ratio that agrees with having seen no case."""


def fit_effects(members: list[Levels], outcome: Outcome) -> dict[str, Effect]:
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
        effects[levels.predictor.name] = Effect(
            effect, error, extra_cases / levels.n_rows, upper_bound
        )
    return effects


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
