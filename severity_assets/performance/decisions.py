"""What acting on a model's probabilities would find, and at what price."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from severity_assets.features.bundles import Bundles
from severity_assets.performance.costs import Costs, cost_matrix, decide
from severity_assets.performance.intervals import Estimate, Floats, average, share_interval
from severity_assets.performance.metrics import (
    Figures,
    class_rates,
    mean_counts,
    mean_defined,
    ratio,
)
from severity_assets.performance.out_of_fold import OutOfFold
from severity_assets.performance.ranking import Ranking

REVIEW_SHARES = (0.01, 0.05, 0.1)
TARGET_RECALLS = (0.25, 0.5, 0.75, 0.9)
N_PARTS = 5

OutcomeMasks = dict[str, NDArray[np.bool_]]
"""The cases of the `worst` class and, where the classes tell, the `ksi` ones."""


def share_found(
    repeats: list[OutOfFold], review_share: float, wanted: NDArray[np.bool_]
) -> Estimate:
    """The review list is the rows with the highest probability of the worst class."""
    rankings = [scored.rankings[-1] for scored in repeats]
    return average([each.share_found(review_share * each.n_rows, wanted) for each in rankings])


def measure_review(
    repeats: list[OutOfFold], bundles: Bundles, outcomes: OutcomeMasks, review_share: float
) -> list[Figures]:
    table = []
    for share in sorted({*REVIEW_SHARES, review_share}):
        row: Figures = {"share": share}
        for name, wanted in outcomes.items():
            estimate = share_found(repeats, share, wanted)
            row |= {name: estimate.value, f"{name}_interval": share_interval(estimate, bundles)}
        table.append(row)
    return table


def measure_gains(repeats: list[OutOfFold], review_share: float) -> Figures:
    """How many rows of the worst class each share of the list holds."""
    shares = np.array(sorted({*(np.arange(101) / 100), review_share}))
    rankings = [scored.rankings[-1] for scored in repeats]
    found = mean_defined(each.n_found(shares * each.n_rows) for each in rankings)
    return {"shares": shares, "found": found.round(4)}


def measure_thresholds(
    repeats: list[OutOfFold], bundles: Bundles, target_recall: float
) -> list[Figures]:
    """`threshold` comes from all rows, for use on new ones. The figures are cross-fitted."""
    recalls = np.array(sorted({*TARGET_RECALLS, target_recall}))
    outcomes = [
        cross_fit(scored, _parts(bundles, repeat), recalls) for repeat, scored in enumerate(repeats)
    ]
    found, flagged, n_positive, n_rows = np.mean(outcomes, axis=0)
    columns = {
        "target_recall": recalls,
        "threshold": mean_defined(each.rankings[-1].thresholds_for(recalls) for each in repeats),
        "recall": ratio(found, n_positive),
        "precision": ratio(found, flagged),
        "false_positive_rate": ratio(flagged - found, n_rows - n_positive),
        "alarms_per_found": ratio(flagged, found),
    }
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _parts(bundles: Bundles, repeat: int) -> Iterator[Floats]:
    """Each part's rows by case: the folds or, of a single one, fifths that keep groups whole."""
    fold = bundles.folds.tested_in.iloc[:, repeat].to_numpy()
    rng, tested = np.random.default_rng(repeat), bundles.n_rows * (fold >= 0)
    if fold.max() > 0:
        yield from (tested * (fold == each) for each in range(fold.max() + 1))
    elif bundles.group is None:
        yield from rng.multinomial(tested, [1 / N_PARTS] * N_PARTS).T
    else:
        part = rng.integers(N_PARTS, size=bundles.group.max() + 1)[bundles.group]
        yield from (tested * (part == each) for each in range(N_PARTS))


def cross_fit(scored: OutOfFold, parts: Iterable[Floats], recalls: Floats) -> Floats:
    """Found, flagged, positives and rows, each part judged at the thresholds of the others."""
    score, is_worst = scored.probabilities[:, -1], scored.severity == scored.n_classes - 1
    totals = np.zeros((4, len(recalls)))
    for part in parts:
        others, own = (scored.weight - part)[is_worst], part > 0
        if others.any():
            ranking = Ranking(score[is_worst], is_worst[is_worst], others)
            flagged = score[own] >= ranking.thresholds_for(recalls)[:, None]
            rows, worst = part[own], (part * is_worst)[own]
            totals[:2] += (flagged * worst).sum(axis=1), (flagged * rows).sum(axis=1)
            totals[2:] += [[worst.sum()], [rows.sum()]]
    return totals


def measure_costs(repeats: list[OutOfFold], bundles: Bundles, costs: Costs) -> Figures:
    """The least-expected-cost class beside the likeliest one."""
    decided = [scored.predicted.copy() for scored in repeats]
    for split in bundles.folds.splits():
        matrix = cost_matrix(costs, bundles.count_classes(split.train).sum(axis=0))
        probabilities = repeats[split.repeat].probabilities[split.test]
        decided[split.repeat][split.test] = decide(probabilities, matrix)
    rules = {"least_cost": decided, "plain": [scored.predicted for scored in repeats]}
    figures = {}
    for rule, choices in rules.items():
        confusions = [each.confusion(choice) for each, choice in zip(repeats, choices, strict=True)]
        figures[rule] = {
            "confusion": mean_counts(confusions),
            "cost": mean_defined(
                (each * cost_matrix(costs, each.sum(axis=1))).sum() / each.sum()
                for each in confusions
            ),
            "macro_recall": mean_defined(class_rates(confusions)["recall"]),
        }
    return figures
