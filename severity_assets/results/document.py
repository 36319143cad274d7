"""Builds the document behind metrics.json: all that the report shows, and where it came from."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from severity_assets.features.training import PLACE
from severity_assets.findings.review_results import mild_classes, top_rows
from severity_assets.performance.drift import measure_drift
from severity_assets.performance.profile import profile_predictors
from severity_assets.results.changes import find_changes, list_trend
from severity_assets.results.metrics import DataSummary, Earlier, Metrics
from severity_assets.results.recorded import record_settings
from severity_assets.results.study import Study


def build_metrics(
    study: Study, review_list: pd.DataFrame, name: str, earlier: Sequence[Earlier]
) -> Metrics:
    """`earlier` ends with the evaluation run last. The report adds the verdict and the notice."""
    data, window_days = _summarise_data(study), study.settings.drift.window_days
    return Metrics(
        **dict(study.assessment),
        evaluation=name,
        data=data,
        drift=measure_drift(study.encoded, study.cleaned.unknown_dates["date"], window_days),
        changes=find_changes(earlier[-1], data, study.encoded) if earlier else None,
        trend=list_trend(earlier, data.classes[-1]),
        settings=record_settings(study.settings),
        versions=study.versions,
        risk_factors=study.risk_factors,
        review_list=top_rows(review_list, data.classes[-1]),
        sites=study.sites.summary,
    )


def _summarise_data(study: Study) -> DataSummary:
    cleaned, account, outcomes = study.cleaned, study.cleaned.account, study.encoded.outcomes
    description, names = study.description, list(cleaned.predictors)
    labels = {name: description.predictors[name].label for name in names}
    if study.bundles.has_place:
        labels[PLACE] = "Place"
    dates = outcomes["date"].dropna()
    by_year = outcomes.groupby([dates.dt.year, "severity"], observed=False).size().unstack()
    return DataSummary(
        dataset=description.name,
        title=description.title,
        unit=description.unit,
        synthetic=account.synthetic,
        data_hash=account.data_hash,
        files=account.files,
        rows_read=sum(account.read_by_class.values()),
        rows_used=len(outcomes),
        n_groups=outcomes["group"].nunique(),
        dropped={why: sum(n.values()) for why, n in account.dropped_by_class.items()},
        read_by_class=account.read_by_class,
        dropped_by_class=account.dropped_by_class,
        used_by_class=cleaned.outcomes["severity"].value_counts(sort=False).to_dict(),
        classes=study.encoded.classes,
        class_counts=outcomes["severity"].value_counts(sort=False).to_dict(),
        empty_classes=list(account.empty_classes),
        predictors=names,
        labels=labels,
        missing_predictors=list(account.missing_predictors),
        accepted_leaks=[name for name in description.accepted_leaks if name in names],
        gaps=cleaned.predictors.isna().sum().to_dict(),
        kinds=cleaned.kinds,
        notes=list(account.notes),
        period=[f"{day:%Y-%m-%d}" for day in dates.agg(["min", "max"]).dropna()],
        years={f"{year:.0f}": row.tolist() for year, row in by_year.iterrows()},
        tested_years=list(study.bundles.folds.years),
        profile=profile_predictors(study.encoded.patterns, np.bincount(outcomes["pattern"])),
        uses_place=study.bundles.has_place,
        ksi_classes=list(study.ksi_classes),
        worst_mild_class=mild_classes(description)[-1],
        missing_subgroups=[name for name in description.subgroups if name not in cleaned.subgroups],
        restriction=account.restriction,
        is_sample=account.is_sample,
        n_without_details=int(cleaned.without_details.sum()),
        n_unplaced=account.n_unplaced,
    )
