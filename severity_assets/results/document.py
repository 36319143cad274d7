"""metrics.json: everything that the report shows, and where it came from."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from severity_assets.collisions.tables import Cleaned
from severity_assets.datasets.description import Description
from severity_assets.features.bundles import Bundles
from severity_assets.features.encode import Encoded, map_classes
from severity_assets.history.evaluations import FORMAT_VERSION, Lineage, StoredEvaluation
from severity_assets.models.catalog import ModelSpec
from severity_assets.models.predictions import Predictions
from severity_assets.performance.assessment import Policy, assess_models
from severity_assets.performance.costs import select_costs
from severity_assets.performance.drift import measure_drift
from severity_assets.performance.metrics import Figures, strict
from severity_assets.performance.profile import profile_predictors
from severity_assets.report.verdict import SYNTHETIC_NOTICE, write_verdict
from severity_assets.results.changes import find_changes, list_trend
from severity_assets.settings import Settings


@dataclass(frozen=True)
class Study:
    """All that one evaluation rests on."""

    settings: Settings
    description: Description
    catalog: dict[str, ModelSpec]
    versions: dict[str, str]
    cleaned: Cleaned
    encoded: Encoded
    bundles: Bundles
    bundle_of_row: NDArray[np.int64]
    predictions: dict[str, Predictions]

    @property
    def series(self) -> Lineage:
        return Lineage(
            dataset=self.description.name,
            severity_column=self.description.severity.column,
            classes=tuple(target_classes(self.description, self.settings)),
            target=self.settings.target,
            synthetic=self.cleaned.account.synthetic,
        )


def target_classes(description: Description, settings: Settings) -> list[str]:
    """Including those that turn out to have no rows."""
    return list(dict.fromkeys(map_classes(description, settings.target).values()))


def recorded_settings(settings: Settings) -> Figures:
    """Those that shape the figures. The others do not make an evaluation distinct."""
    wanted = {"target", "predictors", "validation", "forest", "models", "decision", "drift"}
    return settings.model_dump(include=wanted, exclude={"models": {"final"}})


def build_metrics(study: Study, name: str, earlier: list[StoredEvaluation]) -> Figures:
    """`earlier` holds the comparable evaluations, ending with the one run last."""
    data = _describe_data(study)
    metrics: Figures = {
        "format_version": FORMAT_VERSION,
        "evaluation": name,
        "notice": SYNTHETIC_NOTICE if data["synthetic"] else None,
        "verdict": [],
        "data": data,
        **assess_models(study.bundles, study.catalog, study.predictions, _policy(study)),
        "drift": measure_drift(
            study.encoded, study.cleaned.unknown_dates["date"], study.settings.drift.window_days
        ),
        "changes": find_changes(earlier[-1], data, study.encoded) if earlier else None,
        "trend": list_trend(earlier, data["classes"][-1]),
        "settings": recorded_settings(study.settings),
        "versions": study.versions,
    }
    return metrics | {"verdict": write_verdict(metrics)}


def _policy(study: Study) -> Policy:
    description, decision, present = (
        study.description,
        study.settings.decision,
        study.bundles.classes,
    )
    ksi: tuple[str, ...] = ()
    if description.ksi_from and study.settings.target == "severity":
        described = description.classes[description.classes.index(description.ksi_from) :]
        ksi = tuple(name for name in described if name in present)
    return Policy(
        decision.review_share,
        decision.target_recall,
        select_costs(decision.costs, list(study.series.classes), present),
        ksi if len(ksi) > 1 else (),
    )


def _describe_data(study: Study) -> Figures:
    cleaned, account, outcomes = study.cleaned, study.cleaned.account, study.encoded.outcomes
    description, names = study.description, list(cleaned.predictors)
    dates = outcomes["date"].dropna()
    by_year = outcomes.groupby([dates.dt.year, "severity"], observed=False).size().unstack()
    used = cleaned.outcomes["severity"].value_counts(sort=False).to_dict()
    data: Figures = strict(
        {
            "dataset": description.name,
            "title": description.title,
            "unit": description.unit,
            "synthetic": account.synthetic,
            "data_hash": account.data_hash,
            "files": account.files,
            "rows_read": sum(account.read_by_class.values()),
            "rows_used": len(outcomes),
            "n_groups": outcomes["group"].nunique(),
            "dropped": {why: sum(n.values()) for why, n in account.dropped_by_class.items()},
            "read_by_class": account.read_by_class,
            "dropped_by_class": account.dropped_by_class,
            "used_by_class": used,
            "classes": study.encoded.classes,
            "class_counts": outcomes["severity"].value_counts(sort=False).to_dict(),
            "empty_classes": account.empty_classes,
            "predictors": names,
            "labels": {name: description.predictors[name].label for name in names},
            "missing_predictors": account.missing_predictors,
            "accepted_leaks": [name for name in description.accepted_leaks if name in names],
            "gaps": cleaned.predictors.isna().sum().to_dict(),
            "kinds": cleaned.kinds,
            "notes": account.notes,
            "period": [f"{day:%Y-%m-%d}" for day in dates.agg(["min", "max"]).dropna()],
            "years": {f"{year:.0f}": row.to_numpy() for year, row in by_year.iterrows()},
            "tested_years": study.bundles.folds.years,
            "profile": profile_predictors(study.encoded.patterns, np.bincount(outcomes["pattern"])),
        }
    )
    return data
