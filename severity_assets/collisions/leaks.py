"""Find predictors that give the label away, from the data alone.

An outcome is one class, or every class from some class up. A column's values are ranked by how
often their rows have the outcome, and each leading run of that ranking is tried as a rule that
predicts it. The column leaks if a rule nearly always agrees with the outcome, or if it picks out a
part of the outcome and next to nothing else.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from severity_assets.collisions.tables import UNKNOWN, Cleaned, Kind
from severity_assets.datasets.description import Description

# A rule that agrees with the outcome.
MIN_BALANCED_ACCURACY = 0.93
MIN_ODDS_RATIO = 20
MIN_ROWS_TO_AGREE = 4

# A rule that picks out a part of it.
MIN_ODDS_LIFT = 200
MIN_ODDS_LIFT_FOR_HALF = 50
MIN_PART_SHARE = 0.05
MIN_PART_SHARE_OF_LEAST = 0.5
"""Values that only ever come with the least class are common and honest, as in records that nobody
followed up, until they hold most of it."""
MIN_ROWS_IN_PART = 10

MAX_CHANCE = 1e-6
"""That any choice among a column's values would fit so well by luck."""
STANDARD_ERRORS = 2
"""Odds are judged at the low end of their interval, so that few rows prove little."""
MAX_LEVELS = 50
MIN_ROWS_IN_LEVEL = 30
"""Past `MAX_LEVELS`, rarer categories are judged together: a reference that the rows of one
collision share would otherwise seem to determine their severity."""

Array = NDArray[Any]


@dataclass(frozen=True)
class Leak:
    column: str
    evidence: str


@dataclass(frozen=True)
class _Tally:
    """Rows by value and class, for the values that occur."""

    values: Array
    counts: Array
    blank: Array


def check_leaks(cleaned: Cleaned, description: Description) -> list[str]:
    """A sentence for each leak that the description does not accept. Any of them stops a run."""
    leaks = find_leaks(cleaned.predictors, cleaned.kinds, cleaned.outcomes["severity"])
    return [
        f"{leak.column} gives the label away: {leak.evidence.rstrip('.')}."
        for leak in leaks
        if leak.column not in description.accepted_leaks
    ]


def find_leaks(predictors: pd.DataFrame, kinds: dict[str, Kind], severity: pd.Series) -> list[Leak]:
    """The columns that all but determine a class or a cut, each with its strongest evidence."""
    classes = [str(name) for name in severity.cat.categories]
    labels = severity.cat.codes.to_numpy(np.intp)
    leaks = []
    for column, cells in predictors.items():
        tally = _tally(cells, kinds[column], labels, len(classes))
        findings = list(_findings(tally.values, tally.counts, classes))
        if tally.blank.any():
            filled = _findings(tally.values[~tally.blank], tally.counts[~tally.blank], classes)
            findings += [(fit, f"among the rows that have it, {text}") for fit, text in filled]
        if findings:
            # The least class and the first cut can fit equally, but for rounding. The cut is named.
            leaks.append(Leak(column, max(findings, key=lambda finding: round(finding[0], 9))[1]))
    return leaks


def _tally(cells: pd.Series, kind: Kind, labels: Array, n_classes: int) -> _Tally:
    codes, names = _bin_numbers(cells) if kind in ("count", "number") else _pool_levels(cells)
    values = np.array(["blank", *names], dtype=object)
    counts = np.bincount((codes + 1) * n_classes + labels, minlength=len(values) * n_classes)
    by_class = counts.reshape(len(values), n_classes)
    occurs = by_class.any(axis=1)
    blank = np.isin(values, ["blank", repr(UNKNOWN)])
    return _Tally(values[occurs], by_class[occurs], blank[occurs])


def _pool_levels(cells: pd.Series) -> tuple[Array, list[str]]:
    """Each row's level, or -1 for a blank, and the levels' names."""
    levels = cells.astype("category").cat
    codes = levels.codes.to_numpy(np.intp)
    sizes = np.bincount(codes + 1, minlength=len(levels.categories) + 1)[1:]
    kept = sizes >= (MIN_ROWS_IN_LEVEL if np.count_nonzero(sizes) > MAX_LEVELS else 1)
    pooled = np.append(np.where(kept, kept.cumsum() - 1, kept.sum()), -1)
    return pooled[codes], [*(repr(str(name)) for name in levels.categories[kept]), "a rare value"]


def _bin_numbers(cells: pd.Series) -> tuple[Array, list[str]]:
    """Each row's range of values, or -1 for a blank, and the ranges' names."""
    numbers = cells.to_numpy(float)
    blank = np.isnan(numbers)
    ordered = np.sort(numbers[~blank])
    tops = distinct = np.unique(ordered)
    if len(distinct) > MAX_LEVELS:
        # Ranges narrow towards both ends, which is where a rare class would sit.
        ranks = np.geomspace(1, len(ordered) / 2, MAX_LEVELS).astype(np.intp)
        tops = np.unique([*ordered[ranks - 1], *ordered[-ranks - 1], ordered[-1]])
    bottoms = distinct[np.searchsorted(distinct, tops[:-1], side="right")]
    names = [
        f"{top:g}" if bottom == top else f"{bottom:g} to {top:g}"
        for bottom, top in zip([*distinct[:1], *bottoms], tops, strict=True)
    ]
    return np.where(blank, -1, np.searchsorted(tops, numbers)), names


def _findings(values: Array, counts: Array, classes: list[str]) -> Iterator[tuple[float, str]]:
    """For each outcome that leaks, the best rule's balanced accuracy and its evidence."""
    sizes = counts.sum(axis=1)
    for outcome, with_outcome, least_part in _outcomes(counts, classes):
        n_outcome, n_rows = with_outcome.sum(), sizes.sum()
        if len(values) < 2 or n_outcome in (0, n_rows):
            continue
        ranking = np.lexsort((-sizes, -with_outcome / sizes))
        hits, picked = with_outcome[ranking].cumsum()[:-1], sizes[ranking].cumsum()[:-1]
        fit = _judge_rules(hits, picked, n_outcome, n_rows, least_part)
        best = fit.argmax()
        if fit[best] > 0:
            chosen = ranking[: best + 1]
            commonest = values[chosen[np.argsort(-sizes[chosen], kind="stable")]]
            evidence = (
                f"{hits[best]:,} of the {picked[best]:,} rows where it is {_list(commonest)} are "
                f"{outcome}, against {n_outcome - hits[best]:,} of the other "
                f"{n_rows - picked[best]:,}"
            )
            yield float(fit[best]), evidence


def _outcomes(counts: Array, classes: list[str]) -> Iterator[tuple[str, Array, float]]:
    """Each one's name, its rows by value, and the smallest part of it that counts."""
    for level, name in enumerate(classes[1:], start=1):
        yield name, counts[:, level], MIN_PART_SHARE
        if level < len(classes) - 1:
            yield f"{name} or worse", counts[:, level:].sum(axis=1), MIN_PART_SHARE
    yield classes[0], counts[:, 0], MIN_PART_SHARE_OF_LEAST


def _judge_rules(
    hits: Array, picked: Array, n_outcome: int, n_rows: int, least_part: float
) -> Array:
    """The balanced accuracy of each rule that shows a leak, and 0 for the others."""
    n_others = n_rows - n_outcome
    alarms, misses = picked - hits, n_outcome - hits
    cells = np.array([hits, alarms, misses, n_others - alarms])
    balanced_accuracy = (hits / n_outcome + 1 - alarms / n_others) / 2

    smoothed = cells + 0.5
    log_odds_ratio = np.log(smoothed[0] / smoothed[1] * smoothed[3] / smoothed[2])
    margin = STANDARD_ERRORS * np.sqrt((1 / smoothed).sum(axis=0))
    agrees = (
        (balanced_accuracy >= MIN_BALANCED_ACCURACY)
        & (log_odds_ratio - margin >= np.log(MIN_ODDS_RATIO))
        & (min(n_outcome, n_others) >= MIN_ROWS_TO_AGREE)
    )

    precision = _wilson_lower_bound(hits, picked)
    lift = np.where(hits >= misses, MIN_ODDS_LIFT_FOR_HALF, MIN_ODDS_LIFT)
    picks_a_part = (
        (precision / (1 - precision) >= np.maximum(1, lift * n_outcome / n_others))
        # The smaller the part, the purer it must be: the far tail of an honest number is not.
        & (hits / n_outcome >= np.maximum(least_part, alarms / picked))
        & (hits >= MIN_ROWS_IN_PART)
    )
    return np.where((agrees | picks_a_part) & _beats_luck(cells), balanced_accuracy, 0)


def _wilson_lower_bound(hits: Array, n_rows: Array) -> Array:
    z = STANDARD_ERRORS
    spread = z * np.sqrt(hits * (1 - hits / n_rows) + z**2 / 4)
    bound: Array = (hits + z**2 / 2 - spread) / (n_rows + z**2)
    return bound


def _beats_luck(cells: Array) -> Array:
    """A likelihood-ratio test of each rule, charged for the ways of choosing so many values."""
    table = cells.reshape(2, 2, -1).astype(float)
    expected = table.sum(axis=0) * table.sum(axis=1, keepdims=True) / table.sum(axis=(0, 1))
    log_likelihood_ratio = (table * np.log(np.maximum(table, 1) / expected)).sum(axis=(0, 1))
    n_chosen = np.arange(1, cells.shape[1] + 1)
    log_choices = np.log(n_chosen[::-1] + 1).cumsum() - np.log(n_chosen).cumsum()
    beats: Array = log_likelihood_ratio - log_choices >= -np.log(MAX_CHANCE)
    return beats


def _list(values: Array, n_shown: int = 3) -> str:
    names = list(values[:n_shown])
    if len(values) > n_shown:
        names.append(f"{len(values) - n_shown} more")
    return " or ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
