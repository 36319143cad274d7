"""How well one model does on the worst class within parts of the data."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from severity_assets.features.bundles import Bundles
from severity_assets.performance.decisions import share_found
from severity_assets.performance.estimates import (
    estimate_log_loss,
    estimate_worst_auc,
    mean_counts,
)
from severity_assets.performance.figures import GroupFigures, Subgroups, WithoutDetails
from severity_assets.performance.intervals import (
    MIN_COLLISIONS_TO_JUDGE,
    Floats,
    Sample,
    auc_interval,
    average,
    mean_of,
    n_collisions,
    share_interval,
)
from severity_assets.performance.out_of_fold import OutOfFold
from severity_assets.statistics import ratio

ALL = "all"
LARGE_SHARE = 0.1
MIN_CASES_IF_LARGE = 20
"""A large group has this many cases, and `LARGE_SHARE` of the rows or of the worst class."""
MUCH_LOWER_AUC = 0.1
NOTABLE_AUC_CHANGE = 0.01
NOTABLE_RECALL_CHANGE = 0.02


@dataclass(frozen=True)
class Membership:
    """Row for row with the cleaned table: each row's bundle, and the parts that it belongs to."""

    bundle_of_row: NDArray[np.int64]
    subgroups: pd.DataFrame
    dates: pd.Series
    without_details: NDArray[np.bool_]


@dataclass(frozen=True)
class _Part:
    """Some of the rows, as the bundles that hold them. A bundle may be only partly inside."""

    kept: NDArray[np.intp]
    sample: Sample
    repeats: list[OutOfFold]


def measure_subgroups(
    model: str,
    repeats: list[OutOfFold],
    bundles: Bundles,
    membership: Membership,
    review_share: float,
    *,
    is_judged: bool,
) -> Subgroups:
    """`is_judged` is False where the whole table has too few cases of the worst class."""
    reviewed = [each.worst.reviewed(review_share) for each in repeats]

    def measure(name: str, rows: NDArray[np.bool_]) -> GroupFigures:
        part = _take(repeats, bundles, membership.bundle_of_row[rows])
        return _measure_group(name, part, reviewed, is_judged)

    overall = measure(ALL, np.ones(len(membership.bundle_of_row), dtype=bool))
    groups = [measure(name, rows.to_numpy(bool)) for name, rows in membership.subgroups.items()]
    year = membership.dates.dt.year.to_numpy(np.float64, na_value=np.nan)
    years = [measure(f"{each:.0f}", year == each) for each in np.unique(year[~np.isnan(year)])]
    much_worse = [group for group in groups if _is_much_worse(group, overall)]
    return Subgroups(
        model=model,
        overall=overall,
        groups=groups,
        years=[each for each in years if each.n_rows],
        much_worse=[each.subgroup for each in sorted(much_worse, key=lambda g: g.roc_auc or 0)],
    )


def measure_without_details(
    repeats: list[OutOfFold], bundles: Bundles, membership: Membership, review_share: float
) -> WithoutDetails | None:
    """Records without details are easy to rate as mild, and so flatter every ranking."""
    if not membership.without_details.any():
        return None
    part = _take(repeats, bundles, membership.bundle_of_row[~membership.without_details])
    if not _has_enough(part):
        return None
    auc = estimate_worst_auc(part.repeats)
    found = share_found(part.repeats, review_share, part.repeats[0].worst.is_positive)
    found_in_all = share_found(repeats, review_share, repeats[0].worst.is_positive)
    return WithoutDetails(
        matters=bool(
            abs(auc.value - estimate_worst_auc(repeats).value) >= NOTABLE_AUC_CHANGE
            or abs(found.value - found_in_all.value) >= NOTABLE_RECALL_CHANGE
        ),
        log_loss=estimate_log_loss(part.repeats).value,
        worst_class_auc=auc.value,
        worst_class_auc_interval=auc_interval(auc, part.sample),
        review_recall=found.value,
        review_recall_interval=share_interval(found, part.sample),
    )


def _take(repeats: list[OutOfFold], bundles: Bundles, bundle_of_row: NDArray[np.int64]) -> _Part:
    n_rows = np.bincount(bundle_of_row)
    kept = np.flatnonzero(n_rows)
    sample = Sample(n_rows[kept], None if bundles.group is None else bundles.group[kept])
    inside = [
        OutOfFold(
            each.severity[kept],
            each.probabilities[kept],
            np.where(each.weight[kept] > 0, sample.n_rows, 0.0),
        )
        for each in repeats
    ]
    return _Part(kept, sample, inside)


def _has_enough(part: _Part) -> bool:
    """Whether enough tested collisions are of the worst class, and enough are not."""
    if not part.kept.size:
        return False
    auc = estimate_worst_auc(part.repeats)
    return n_collisions(auc, part.sample) >= MIN_COLLISIONS_TO_JUDGE


def _measure_group(name: str, part: _Part, reviewed: list[Floats], is_judged: bool) -> GroupFigures:
    repeats, sample = part.repeats, part.sample
    is_worst = repeats[0].severity == repeats[0].n_classes - 1
    n_rows = mean_counts([each.weight.sum() for each in repeats]).item()
    n_worst = mean_counts([each.weight[is_worst].sum() for each in repeats]).item()
    expected = float(np.mean([each.expected(-1) for each in repeats]))
    # The expected count is taken as given, so the ratio's interval is the observed share's, scaled.
    observed = share_interval(average([each.mean(is_worst) for each in repeats]), sample)
    auc = found = None
    if is_judged and _has_enough(part):
        auc = estimate_worst_auc(repeats)
        listed = zip(repeats, reviewed, strict=True)
        found = average([mean_of(top[part.kept], is_worst, each.weight) for each, top in listed])
    return GroupFigures(
        subgroup=name,
        n_rows=n_rows,
        n_worst=n_worst,
        expected=expected,
        observed_to_expected=ratio(n_worst, expected),
        observed_to_expected_interval=(
            (observed[0] * n_rows / expected, observed[1] * n_rows / expected)
            if observed and expected
            else None
        ),
        too_few=auc is None,
        roc_auc=auc.value if auc else None,
        roc_auc_interval=auc_interval(auc, sample) if auc else None,
        review_recall=found.value if found else None,
        review_recall_interval=share_interval(found, sample) if found else None,
    )


def _is_much_worse(group: GroupFigures, overall: GroupFigures) -> bool:
    if group.roc_auc is None or group.roc_auc_interval is None or overall.roc_auc is None:
        return False
    share = max(group.n_rows / overall.n_rows, group.n_worst / overall.n_worst)
    return (
        share >= LARGE_SHARE
        and group.n_worst >= MIN_CASES_IF_LARGE
        and group.roc_auc <= overall.roc_auc - MUCH_LOWER_AUC
        and group.roc_auc_interval[1] < overall.roc_auc
    )
