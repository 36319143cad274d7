"""Whether the values of one column all but determine an outcome.

An outcome is one class, or every class from some class up. A column's values are ranked by how
often their rows have the outcome, and each leading run of that ranking is tried as a rule that
predicts it. The column leaks if a rule nearly always agrees with the outcome, or if it picks out a
part of the outcome and next to nothing else.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from severity_assets.collisions.leak_levels import Array, Labels, Levels
from severity_assets.statistics import wilson
from severity_assets.words import listed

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
MIN_ROWS_IN_PART = 5

MAX_CHANCE = 1e-6
"""That any choice among a column's values would fit so well by luck."""
STANDARD_ERRORS = 2
"""Odds are judged at the low end of their interval, so that few rows prove little."""


def find_rule(levels: Levels, labels: Labels, subject: str = "it", n_tried: int = 1) -> str | None:
    """The evidence for the rule that fits best, if any shows a leak.

    `subject` stands for the column in the evidence. It was the best of `n_tried` columns.
    """
    n_classes = len(labels.classes)
    evidence = _best_rule(levels, levels.tally(labels.codes, n_classes), labels, subject, n_tried)
    if evidence is None:
        return None
    # It must also hold with each collision counted once: a bus's passengers prove nothing.
    cells = pd.DataFrame({"level": levels.codes, "class": labels.codes, "group": labels.groups})
    rows = cells.drop_duplicates().index
    counts = replace(levels, codes=levels.codes[rows]).tally(labels.codes[rows], n_classes)
    return evidence if _best_rule(levels, counts, labels, subject, n_tried) else None


def _best_rule(
    levels: Levels, counts: Array, labels: Labels, subject: str, n_tried: int
) -> str | None:
    occurs = counts.any(axis=1)
    findings = list(_findings(levels.names[occurs], counts[occurs], labels, subject, n_tried))
    if (occurs & levels.is_blank).any():
        filled = occurs & ~levels.is_blank
        among_filled = _findings(levels.names[filled], counts[filled], labels, subject, n_tried)
        findings += [(fit, f"among the rows that have it, {text}") for fit, text in among_filled]
    # The least class and the first cut can fit equally, but for rounding. The cut is named.
    return max(findings, key=lambda finding: round(finding[0], 9))[1] if findings else None


def _findings(
    values: Array, counts: Array, labels: Labels, subject: str, n_tried: int
) -> Iterator[tuple[float, str]]:
    """For each outcome that leaks, the best rule's balanced accuracy and its evidence."""
    sizes = counts.sum(axis=1)
    for outcome, with_outcome, least_part in _outcomes(counts, labels):
        n_outcome, n_rows = with_outcome.sum(), sizes.sum()
        if len(values) < 2 or n_outcome in (0, n_rows):
            continue
        ranking = np.lexsort((-sizes, -with_outcome / sizes))
        hits, picked = with_outcome[ranking].cumsum()[:-1], sizes[ranking].cumsum()[:-1]
        fit = _judge_rules(hits, picked, n_outcome, n_rows, least_part, n_tried)
        best = fit.argmax()
        if fit[best] > 0:
            chosen = ranking[: best + 1]
            commonest = values[chosen[np.argsort(-sizes[chosen], kind="stable")]]
            where = f"{subject} is {listed(commonest, most=3, last='or')}"
            evidence = state_evidence(where, outcome, hits[best], picked[best], n_outcome, n_rows)
            yield float(fit[best]), evidence


def _outcomes(counts: Array, labels: Labels) -> Iterator[tuple[str, Array, float]]:
    """For each outcome: its name, its rows by level, and the least share of it that is a part."""
    classes = labels.classes
    for level, name in enumerate(classes[1:], start=1):
        yield name, counts[:, level], MIN_PART_SHARE
        if level < len(classes) - 1:
            yield labels.name_cut(level), counts[:, level:].sum(axis=1), MIN_PART_SHARE
    yield classes[0], counts[:, 0], MIN_PART_SHARE_OF_LEAST


def _judge_rules(
    hits: Array, picked: Array, n_outcome: int, n_rows: int, least_part: float, n_tried: int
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

    precision, _ = wilson(hits / picked, picked, STANDARD_ERRORS)
    lift = np.where(hits >= misses, MIN_ODDS_LIFT_FOR_HALF, MIN_ODDS_LIFT)
    picks_a_part = (
        (precision / (1 - precision) >= np.maximum(1, lift * n_outcome / n_others))
        # The smaller the part, the purer it must be: the far tail of an honest number is not.
        & (hits / n_outcome >= np.maximum(least_part, alarms / picked))
        & (hits >= MIN_ROWS_IN_PART)
    )
    n_chosen = np.arange(1, len(hits) + 1)
    log_choices = np.log(n_chosen[::-1] + 1).cumsum() - np.log(n_chosen).cumsum()
    is_leak = (agrees | picks_a_part) & beats_luck(cells, log_choices + np.log(n_tried))
    return np.asarray(np.where(is_leak, balanced_accuracy, 0))


def beats_luck(cells: Array, log_choices: Array | float) -> Array:
    """A likelihood-ratio test of rules, each charged for the ways in which it could be chosen.

    `cells` are the hits, false alarms, misses and other rows of each rule.
    """
    table = cells.reshape(2, 2, -1).astype(float)
    expected = table.sum(axis=0) * table.sum(axis=1, keepdims=True) / table.sum(axis=(0, 1))
    log_likelihood_ratio = (table * np.log(np.maximum(table, 1) / expected)).sum(axis=(0, 1))
    beats: Array = log_likelihood_ratio - log_choices >= -np.log(MAX_CHANCE)
    return beats


def state_evidence(
    where: str, outcome: str, hits: int, picked: int, n_outcome: int, n_rows: int
) -> str:
    return (
        f"{hits:,} of the {picked:,} rows where {where} are {outcome}, "
        f"against {n_outcome - hits:,} of the other {n_rows - picked:,}"
    )
