"""Columns that all but determine a cut in the classes together, though none does alone.

Candidates are sought on a small sample with as many rows on each side of the cut, and judged on all
collisions. There are two searches: for one amount that exceeds another, as the people involved do
the unhurt, and for a few columns on which a logistic regression is nearly always right.
"""

import math
from collections.abc import Sequence

import numpy as np

from severity_assets.collisions.leak_levels import BLANK, Array, Labels, Leak, Levels
from severity_assets.collisions.leak_rules import beats_luck, find_rule, state_evidence
from severity_assets.words import listed

ROWS_A_SIDE = 1000
MIN_ROWS_A_SIDE = 8
MAX_COLUMNS = 8
CROSSED_LEVELS = 8
MIN_CORRELATION = 0.85
"""Between the cut and the regression's held-out calls. Honest predictors stay under 0.6."""
MIN_SAMPLE_ACCURACY = 0.9
"""A regression that fits its own sample worse than this is not worth judging."""
MAX_UNEXPLAINED = 0.05
"""The share of a difference's variance that is left, if casualty counts add up to it."""
_ROWS_TO_ADD_UP = 5000
_MIN_ROWS_TO_ADD_UP = 100
_RIDGE = 0.01
_NEWTON_STEPS = 10
_MIN_GAIN = 10
"""In chi-squared, past what a column's levels give by chance."""


def find_joint_leak(columns: Sequence[Levels], labels: Labels) -> Leak | None:
    """The first that is found. There may be others once it is left out."""
    if len(columns) < 2:
        return None
    # One row of each collision, so that no row is predicted from its twin.
    shuffled = np.random.default_rng(0).permutation(len(labels.codes))
    rows = shuffled[np.sort(np.unique(labels.groups[shuffled], return_index=True)[1])]
    for cut in range(1, len(labels.classes)):
        is_worse = labels.codes >= cut
        if min(is_worse[rows].sum(), (~is_worse[rows]).sum()) < MIN_ROWS_A_SIDE:
            continue
        leak = _compare(columns, labels, is_worse, _balance(rows, is_worse)) or _regress(
            columns, is_worse, rows, labels.name_cut(cut)
        )
        if leak:
            return leak
    return None


def find_remainders(columns: Sequence[Levels], leaking: Sequence[Levels]) -> dict[str, Leak]:
    """The amounts that make up a total with the `leaking` ones, as the unhurt do with casualties.

    In a file of injury collisions they determine no class, but still tell how many were hurt.
    """
    amounts, casualties = (_sample_amounts(some) for some in (columns, leaking))
    if len(amounts) < 2 or not casualties or len(columns[0].codes) < _MIN_ROWS_TO_ADD_UP:
        return {}
    table, parts = (np.array(list(some.values())).T for some in (amounts, casualties))
    residuals = table - parts @ np.linalg.lstsq(parts, table)[0]
    own = (residuals**2).mean(axis=0)
    # The casualties must explain the difference and neither of its terms, rounding errors apart.
    floor = np.minimum(_mean_squared_differences(table), np.minimum.outer(own, own))
    adds_up = _mean_squared_differences(residuals) + 1e-6 < MAX_UNEXPLAINED * floor
    names, means = list(amounts), table.mean(axis=0)
    return {
        names[rest]: Leak(
            names[rest], f"{names[total]} minus {names[rest]} is a sum of columns that give it away"
        )
        for total, rest in np.argwhere(adds_up & (means[:, None] > means))
    }


def _sample_amounts(columns: Sequence[Levels]) -> dict[str, Array]:
    """Evenly spaced rows of the columns that may be counts, with a blank as 0."""
    samples = {
        each.column: np.nan_to_num(each.numbers[:: 1 + len(each.numbers) // _ROWS_TO_ADD_UP])
        for each in columns
        if each.numbers is not None
    }
    return {name: x for name, x in samples.items() if ((x >= 0) & (x < 1000) & (x % 1 == 0)).all()}


def _mean_squared_differences(table: Array) -> Array:
    """For each pair of columns."""
    products = table.T @ table / len(table)
    squares: Array = np.add.outer(products.diagonal(), products.diagonal()) - 2 * products
    return squares


def _balance(rows: Array, is_worse: Array) -> Array:
    side = is_worse[rows]
    return np.concatenate([rows[side][:ROWS_A_SIDE], rows[~side][:ROWS_A_SIDE]])


def _compare(
    columns: Sequence[Levels], labels: Labels, is_worse: Array, sample: Array
) -> Leak | None:
    """Judges the most telling comparison of two amounts as if it were a column."""
    amounts = {each.column: each.numbers for each in columns if each.numbers is not None}
    if len(amounts) < 2:
        return None
    shares, variances = [], []
    for side in (sample[is_worse[sample]], sample[~is_worse[sample]]):
        table = np.array([numbers[side] for numbers in amounts.values()])
        is_filled = (~np.isnan(table)).astype(float)
        n_filled = np.maximum(is_filled @ is_filled.T, 1)
        shares.append(np.array([(one > table).sum(axis=1) for one in table]) / n_filled)
        variances.append(0.25 / n_filled)
    gap = np.abs(shares[0] - shares[1]) - np.sqrt(sum(variances))
    whole, part = (list(amounts)[index] for index in np.unravel_index(gap.argmax(), gap.shape))

    excess = amounts[whole] - amounts[part]
    codes = np.select([excess > 0, excess <= 0], [1, 2])
    compared = Levels(part, codes, np.array([BLANK, "above 0", "0 or less"], dtype=object))
    evidence = find_rule(compared, labels, f"{whole} minus {part}", n_tried=gap.size)
    # The smaller amount is the one that was counted after the collision.
    return Leak(part if np.nansum(excess) >= 0 else whole, evidence) if evidence else None


def _regress(columns: Sequence[Levels], is_worse: Array, rows: Array, outcome: str) -> Leak | None:
    """Names the fewest columns on which held-out calls still agree with the cut."""
    sample = _balance(rows, is_worse)
    pair = _find_best_pair(columns, is_worse, sample)
    crossed = _cross(*pair, sample)
    terms = _choose_terms([*columns, crossed], is_worse, sample)
    log_choices = (len(terms) + 2) * math.log(len(columns))
    cells = _judge(terms, is_worse, rows, log_choices)
    if cells is None:
        return None
    for term in reversed(terms):
        fewer = [each for each in terms if each is not term]
        if (found := _judge(fewer, is_worse, rows, log_choices)) is not None:
            terms, cells = fewer, found
    used = [each for term in terms for each in (pair if term is crossed else [term])]
    names = list(dict.fromkeys(each.column for each in used))
    hits, alarms, misses, _ = cells
    where = f"a model of {listed(names)} expects it"
    evidence = state_evidence(where, outcome, hits, hits + alarms, hits + misses, len(rows))
    return Leak(names[0], evidence, tuple(names[1:]))


def _coarsen(levels: Levels, sample: Array) -> Array:
    """By level, one of a few buckets of about equal size. Ranges keep their order."""
    sizes = np.bincount(levels.codes[sample], minlength=len(levels.names))
    order = np.arange(len(sizes)) if levels.is_range else np.argsort(-sizes, kind="stable")
    n_before = (sizes[order].cumsum() - sizes[order])[order.argsort()]
    buckets: Array = n_before * CROSSED_LEVELS // (len(sample) + 1)
    return buckets


def _find_best_pair(
    columns: Sequence[Levels], is_worse: Array, sample: Array
) -> tuple[Levels, Levels]:
    """The two columns whose table of counts best calls each row, with that row left out."""
    buckets = np.array([_coarsen(each, sample)[each.codes[sample]] for each in columns])
    n_cells = 2 * CROSSED_LEVELS**2
    seconds = buckets * 2 + is_worse[sample] + n_cells * np.arange(len(columns))[:, None]
    n_worse = is_worse[sample].sum()
    n_milder = len(sample) - n_worse
    fits = np.zeros((len(columns), len(columns)))
    for first in range(1, len(columns)):
        cells = seconds[:first] + buckets[first] * 2 * CROSSED_LEVELS
        counts = np.bincount(cells.ravel(), minlength=first * n_cells).reshape(first, -1, 2)
        milder, worse = counts[..., 0] / n_milder, counts[..., 1] / n_worse
        right = worse * (worse - 1 / n_worse > milder) + milder * (milder - 1 / n_milder > worse)
        fits[first, :first] = right.sum(axis=1)
    later, earlier = np.unravel_index(fits.argmax(), fits.shape)
    return columns[int(earlier)], columns[int(later)]


def _cross(one: Levels, other: Levels, sample: Array) -> Levels:
    first, second = (_coarsen(each, sample)[each.codes] for each in (one, other))
    return Levels("", first * CROSSED_LEVELS + second, np.arange(CROSSED_LEVELS**2))


def _choose_terms(candidates: list[Levels], is_worse: Array, sample: Array) -> list[Levels]:
    """Adds the column that best explains the residuals, in turn. Empty if the fit stays poor."""
    outcome = is_worse[sample]
    terms = _find_best_amounts(candidates, outcome, sample)
    while True:
        chances = _to_chances(_fit(terms, is_worse, sample, sample))
        gains = [
            0 if each in terms else _gain(each, sample, outcome, chances) for each in candidates
        ]
        if max(gains) < _MIN_GAIN or len(terms) == MAX_COLUMNS:
            break
        terms.append(candidates[np.argmax(gains)])
    calls = chances > outcome.mean()
    accuracy = (calls[outcome].mean() + 1 - calls[~outcome].mean()) / 2
    return terms if accuracy >= MIN_SAMPLE_ACCURACY else []


def _find_best_amounts(columns: list[Levels], outcome: Array, sample: Array) -> list[Levels]:
    """The two with the best weighted sum. Added one at a time, neither might seem to matter."""
    filled = {each: each.numbers[sample] for each in columns if each.numbers is not None}
    amounts = {each: np.nan_to_num(x) for each, x in filled.items() if np.nan_to_num(x).std()}
    if len(amounts) < 2:
        return []
    correlations = np.corrcoef([outcome, *amounts.values()])
    own, mutual = correlations[0, 1:], correlations[1:, 1:]
    explained = own**2 + (own[:, None] - own * mutual) ** 2 / (1 - mutual**2 + 1e-9)
    best = np.unravel_index(explained.argmax(), explained.shape)
    return [list(amounts)[index] for index in sorted(set(best))]


def _gain(levels: Levels, sample: Array, outcome: Array, chances: Array) -> float:
    codes = levels.codes[sample]
    residuals = np.bincount(codes, outcome - chances)
    variances = np.bincount(codes, chances * (1 - chances))
    return float((residuals**2 / (variances + 1) - variances / (variances + 1)).sum())


def _judge(terms: list[Levels], is_worse: Array, rows: Array, log_choices: float) -> Array | None:
    """The hits, false alarms, misses and other rows, if held-out calls agree with the cut."""
    if not terms:
        return None
    by_side = rows[np.argsort(is_worse[rows], kind="stable")]
    halves = by_side[::2], by_side[1::2]
    cells = np.zeros(4, int)
    for train, test in (halves, halves[::-1]):
        scores = _fit(terms, is_worse, _balance(train, is_worse), test)
        cells += _count_at_best_threshold(scores, is_worse[test])
    agrees = _correlate(*cells) >= MIN_CORRELATION and beats_luck(cells, log_choices)[0]
    return cells if agrees else None


def _count_at_best_threshold(scores: Array, outcome: Array) -> Array:
    ranks = np.unique(-scores, return_inverse=True)[1]
    hits, alarms = (np.bincount(ranks, side).cumsum() for side in (outcome, ~outcome))
    cells = np.array([hits, alarms, hits[-1] - hits, alarms[-1] - alarms])
    best: Array = cells[:, _correlate(*cells).argmax()].astype(int)
    return best


def _correlate(hits: Array, alarms: Array, misses: Array, others: Array) -> Array:
    """Matthews's correlation, which is high only if calls are both precise and complete."""
    margins = np.array([hits + alarms, hits + misses, others + alarms, others + misses], float)
    correlation: Array = (hits * others - alarms * misses) / np.sqrt(margins.prod(axis=0).clip(1))
    return correlation


def _fit(terms: Sequence[Levels], is_worse: Array, train: Array, test: Array) -> Array:
    """The test rows' log odds. A column enters by its levels' log odds, and by its amount."""
    rows = np.concatenate([train, test])
    features = [np.ones(len(rows))]
    for term in terms:
        codes = term.codes[train]
        worse, milder = (
            np.bincount(codes, side, len(term.names)) + side.mean()
            for side in (is_worse[train], ~is_worse[train])
        )
        features.append(np.log(worse / milder)[term.codes[rows]])
        if term.numbers is not None:
            amounts = np.nan_to_num(term.numbers[rows])
            features.append((amounts - amounts.mean()) / (amounts.std() or 1))
    design, held_out = np.split(np.array(features).T, [len(train)])

    weights = np.zeros(len(features))
    for _ in range(_NEWTON_STEPS):
        chances = _to_chances(design @ weights)
        slope = design.T @ (is_worse[train] - chances) - _RIDGE * weights
        curvature = (design.T * chances * (1 - chances)) @ design + _RIDGE * np.eye(len(weights))
        weights += np.linalg.solve(curvature, slope)
    log_odds: Array = held_out @ weights
    return log_odds


def _to_chances(log_odds: Array) -> Array:
    chances: Array = (1 + np.tanh(log_odds / 2)) / 2
    return chances
