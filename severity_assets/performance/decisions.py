"""What acting on a model's probabilities would find, and at what price."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from severity_assets.features.bundles import Bundles
from severity_assets.performance.costs import Costs, cost_matrix, decide
from severity_assets.performance.estimates import class_rates, mean_counts, mean_defined
from severity_assets.performance.figures import Decisions, Gains, Review, RuleFigures, Threshold
from severity_assets.performance.intervals import Bundled, Estimate, Floats, average, share_interval
from severity_assets.performance.out_of_fold import OutOfFold
from severity_assets.performance.ranking import Ranking
from severity_assets.statistics import ratio

REVIEW_SHARES = (0.01, 0.05, 0.1)
TARGET_RECALLS = (0.25, 0.5, 0.75, 0.9)
N_PARTS = 5
GAIN_SHARES = (*np.arange(100) / 1000, *np.arange(10, 101) / 100)
"""In fine steps up to a tenth, where real review lists end."""


@dataclass(frozen=True)
class Outcomes:
    """Which bundles have each outcome of interest."""

    worst: NDArray[np.bool_]
    ksi: NDArray[np.bool_] | None = None
    """None where the classes do not tell killed or seriously injured from the worst class."""


def share_found(
    repeats: list[OutOfFold], review_share: float, wanted: NDArray[np.bool_]
) -> Estimate:
    """The review list is the rows with the highest probability of the worst class."""
    return average([each.worst.share_found(review_share, wanted) for each in repeats])


def measure_review(
    repeats: list[OutOfFold], bundles: Bundled, outcomes: Outcomes, review_share: float
) -> list[Review]:
    def review(share: float) -> Review:
        worst = share_found(repeats, share, outcomes.worst)
        ksi = None if outcomes.ksi is None else share_found(repeats, share, outcomes.ksi)
        return Review(
            share=share,
            worst=worst.value,
            worst_interval=share_interval(worst, bundles),
            ksi=ksi.value if ksi else None,
            ksi_interval=share_interval(ksi, bundles) if ksi else None,
        )

    return [review(share) for share in sorted({*REVIEW_SHARES, review_share})]


def measure_gains(repeats: list[OutOfFold], review_share: float) -> Gains:
    shares = np.array(sorted({*GAIN_SHARES, review_share}))
    found = mean_defined(each.worst.n_found(shares * each.worst.n_rows) for each in repeats)
    return Gains(shares=shares.tolist(), found=found.round(4).tolist())


def measure_thresholds(
    repeats: list[OutOfFold], bundles: Bundles, target_recall: float
) -> list[Threshold]:
    recalls = np.array(sorted({*TARGET_RECALLS, target_recall}))
    totals = [
        cross_fit(tested, _parts(bundles, repeat), recalls) for repeat, tested in enumerate(repeats)
    ]
    thresholds = mean_defined(each.worst.thresholds_for(recalls) for each in repeats)
    return [
        Threshold(
            target_recall=recall,
            threshold=threshold,
            recall=ratio(found, n_positive),
            precision=ratio(found, flagged),
            false_positive_rate=ratio(flagged - found, n_rows - n_positive),
            alarms_per_found=ratio(flagged, found),
        )
        for recall, threshold, (found, flagged, n_positive, n_rows) in zip(
            recalls, thresholds, np.mean(totals, axis=0).T, strict=True
        )
    ]


def _parts(bundles: Bundles, repeat: int) -> Iterator[Floats]:
    """Each part's tested rows, by bundle.

    The parts are the folds. A single fold is cut into fifths that keep each collision whole.
    """
    fold = bundles.folds.tested_in.iloc[:, repeat].to_numpy()
    rng, tested = np.random.default_rng(repeat), bundles.n_rows * (fold >= 0)
    if fold.max() > 0:
        yield from (tested * (fold == each) for each in range(fold.max() + 1))
    elif bundles.group is None:
        yield from rng.multinomial(tested, [1 / N_PARTS] * N_PARTS).T
    else:
        part = rng.integers(N_PARTS, size=bundles.group.max() + 1)[bundles.group]
        yield from (tested * (part == each) for each in range(N_PARTS))


def cross_fit(tested: OutOfFold, parts: Iterable[Floats], recalls: Floats) -> Floats:
    """By recall, four totals: the cases found, the rows flagged, all cases and all rows.

    Each part is judged at the thresholds that reach `recalls` on the other parts.
    """
    score, is_worst = tested.probabilities[:, -1], tested.severity == tested.n_classes - 1
    totals = np.zeros((4, len(recalls)))
    for part in parts:
        others, own = (tested.weight - part)[is_worst], part > 0
        if others.any():
            ranking = Ranking(score[is_worst], is_worst[is_worst], others)
            flagged = score[own] >= ranking.thresholds_for(recalls)[:, None]
            rows, worst = part[own], (part * is_worst)[own]
            totals[:2] += (flagged * worst).sum(axis=1), (flagged * rows).sum(axis=1)
            totals[2:] += [[worst.sum()], [rows.sum()]]
    return totals


def measure_costs(repeats: list[OutOfFold], bundles: Bundles, costs: Costs) -> Decisions:
    decided = [tested.predicted.copy() for tested in repeats]
    for split in bundles.folds.splits():
        trained = np.bincount(bundles.severity, bundles.n_rows * split.train, len(bundles.classes))
        probabilities = repeats[split.repeat].probabilities[split.test]
        decided[split.repeat][split.test] = decide(probabilities, cost_matrix(costs, trained))
    return Decisions(
        least_cost=_measure_rule(repeats, decided, costs),
        plain=_measure_rule(repeats, [tested.predicted for tested in repeats], costs),
    )


def _measure_rule(
    repeats: list[OutOfFold], decided: list[NDArray[np.int64]], costs: Costs
) -> RuleFigures:
    confusions = [each.confusion(choice) for each, choice in zip(repeats, decided, strict=True)]
    return RuleFigures(
        confusion=mean_counts(confusions).tolist(),
        cost=mean_defined(
            (each * cost_matrix(costs, each.sum(axis=1))).sum() / each.sum() for each in confusions
        ),
        macro_recall=mean_defined(class_rates(confusions).recall),
    )
