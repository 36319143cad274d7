"""This evaluation beside the earlier ones of its lineage."""

from collections.abc import Sequence

import numpy as np

from severity_assets.features.encode import Encoded
from severity_assets.features.vocabulary import POOLED
from severity_assets.performance.profile import find_largest_shift, find_shifts, profile_predictors
from severity_assets.performance.shifts import Profile
from severity_assets.results.lineage import TrendPoint
from severity_assets.results.metrics import Changes, DataSummary, Earlier

MAX_TREND = 52
CLASS_FIGURES = ("worst_class_", "review_recall")


def list_trend(earlier: Sequence[Earlier], worst_class: str) -> list[TrendPoint]:
    """Figures of another class, which was the worst one with rows at the time, are left blank."""
    trend = []
    for each in earlier[-MAX_TREND:]:
        figures = {
            key: value
            for key, value in each.headline
            if each.headline.worst_class == worst_class or not key.startswith(CLASS_FIGURES)
        }
        trend.append(TrendPoint(evaluation=each.name, rejected=each.rejected, **figures))
    return trend


def find_changes(previous: Earlier, data: DataSummary, encoded: Encoded) -> Changes:
    earlier = previous.read_metrics().data
    before = earlier.profile
    after = profile_predictors(encoded.patterns, np.bincount(encoded.outcomes["pattern"]), before)
    return Changes(
        since=previous.name,
        before=previous.headline,
        same_data=earlier.data_hash == data.data_hash,
        rows_used=(earlier.rows_used, data.rows_used),
        class_shares={
            name: (_class_share(earlier, name), _class_share(data, name))
            for name in data.class_counts | earlier.class_counts
        },
        predictors_added=[name for name in data.labels if name not in earlier.labels],
        predictors_removed=[name for name in earlier.labels if name not in data.labels],
        levels_appeared=_levels_only_in(after, before),
        levels_vanished=_levels_only_in(before, after),
        shifts=find_shifts(before, after),
        moved_most=find_largest_shift(before, after),
    )


def _class_share(data: DataSummary, name: str) -> float:
    return data.class_counts.get(name, 0) / data.rows_used


def _levels_only_in(profile: Profile, other: Profile) -> dict[str, list[str]]:
    """For the categories of both. Where rare levels were pooled, nothing can be told."""
    only = {
        name: sorted(own.counts.keys() - other[name].counts)
        for name, own in profile.items()
        if name in other
        and own.edges is None
        and other[name].edges is None
        and POOLED not in own.counts | other[name].counts
    }
    return {name: levels for name, levels in only.items() if levels}
