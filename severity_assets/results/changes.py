"""This evaluation beside the comparable ones before it."""

from dataclasses import asdict

import numpy as np

from severity_assets.features.encode import Encoded
from severity_assets.features.vocabulary import POOLED
from severity_assets.history.evaluations import StoredEvaluation
from severity_assets.performance.metrics import Figures
from severity_assets.performance.profile import find_shifts, profile_predictors

MAX_TREND = 52
CLASS_FIGURES = ("worst_class_", "review_recall")


def list_trend(earlier: list[StoredEvaluation], worst_class: str) -> list[Figures]:
    """Figures of another class, which was the worst one with rows at the time, are left blank."""
    trend = []
    for each in sorted(earlier, key=lambda each: each.record.created)[-MAX_TREND:]:
        figures = each.record.headline.model_dump()
        if figures["worst_class"] != worst_class:
            figures |= {key: None for key in figures if key.startswith(CLASS_FIGURES)}
        trend.append({"evaluation": each.folder.name, "rejected": each.record.rejected} | figures)
    return trend


def find_changes(previous: StoredEvaluation, data: Figures, encoded: Encoded) -> Figures:
    """`data` is this evaluation's part of metrics.json."""
    earlier = previous.read_metrics()["data"]
    before = earlier["profile"]
    after = profile_predictors(encoded.patterns, np.bincount(encoded.outcomes["pattern"]), before)
    levels = {
        name: (before[name]["counts"], after[name]["counts"])
        for name in after
        if name in before
        and after[name]["edges"] is None
        and POOLED not in before[name]["counts"] | after[name]["counts"]
    }
    return {
        "since": previous.folder.name,
        "same_data": earlier["data_hash"] == data["data_hash"],
        "rows_used": [earlier["rows_used"], data["rows_used"]],
        "class_shares": {
            name: [
                each["class_counts"].get(name, 0) / each["rows_used"] for each in (earlier, data)
            ]
            for name in data["class_counts"] | earlier["class_counts"]
        },
        "predictors_added": [name for name in after if name not in before],
        "predictors_removed": [name for name in before if name not in after],
        "levels_appeared": {
            name: found
            for name, (old, new) in levels.items()
            if (found := sorted(new.keys() - old))
        },
        "levels_vanished": {
            name: found
            for name, (old, new) in levels.items()
            if (found := sorted(old.keys() - new))
        },
        "shifts": [asdict(shift) for shift in find_shifts(before, after)],
    }
