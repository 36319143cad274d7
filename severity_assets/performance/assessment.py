"""Every model's figures and comparisons, gathered into the body of metrics.json."""

from dataclasses import dataclass

import numpy as np

from severity_assets.features.bundles import Bundles
from severity_assets.models.catalog import BALANCED, BASELINE, UNWEIGHTED, ModelSpec
from severity_assets.models.predictions import Predictions
from severity_assets.performance import comparison, decisions
from severity_assets.performance.costs import Costs
from severity_assets.performance.metrics import Figures, mean_defined, measure_model, strict
from severity_assets.performance.out_of_fold import OutOfFold, split_repeats
from severity_assets.performance.rates import measure_calibration, rates_by_level


@dataclass(frozen=True)
class Policy:
    """How the probabilities are to be used."""

    review_share: float
    target_recall: float
    costs: Costs
    ksi_classes: tuple[str, ...]
    """Empty where the classes do not tell, or where the worst class is the only one."""


def assess_models(
    bundles: Bundles,
    catalog: dict[str, ModelSpec],
    predictions: dict[str, Predictions],
    policy: Policy,
) -> Figures:
    scored = {name: split_repeats(bundles, predictions[name]) for name in catalog}
    outcomes = {"worst": bundles.severity == len(bundles.classes) - 1}
    if policy.ksi_classes:
        outcomes["ksi"] = np.isin(bundles.classes, policy.ksi_classes)[bundles.severity]
    models = {
        name: {"label": spec.label, "summary": spec.summary}
        | _measure(scored[name], scored[BASELINE], bundles, outcomes, policy)
        for name, spec in catalog.items()
    }
    too_few = comparison.find_too_few(models, int(bundles.folds.tested_in.max().max()) + 1)
    for figures in models.values():
        figures["beats_baseline"] = comparison.beats_baseline(figures, too_few)
    recommended = comparison.recommend(models, too_few)

    def compare(name: str, other: str) -> Figures:
        return comparison.compare(
            scored[name], scored[other], bundles, outcomes, policy.review_share
        )

    for name, figures in models.items():
        if recommended and name != recommended:
            figures["against_recommended"] = compare(name, recommended)
            figures["recommended_finds_with_equal_alarms"] = comparison.found_with_equal_alarms(
                scored[recommended], scored[name]
            )
    body: Figures = strict(
        {
            "recommended": recommended,
            "too_few_to_judge": too_few,
            "review_share": policy.review_share,
            "models": models,
            "balanced_against_unweighted": compare(BALANCED, UNWEIGHTED),
            "rates_by_level": rates_by_level(bundles, outcomes),
            "importance": _importance(bundles, predictions, models),
        }
    )
    return body


def _measure(
    repeats: list[OutOfFold],
    baseline: list[OutOfFold],
    bundles: Bundles,
    outcomes: decisions.OutcomeMasks,
    policy: Policy,
) -> Figures:
    figures = measure_model(repeats, bundles)
    for name, calibration in measure_calibration(repeats, bundles).items():
        figures["per_class"][name] |= calibration
    return figures | {
        "log_loss_against_baseline": comparison.compare_log_loss(repeats, baseline, bundles),
        "review": decisions.measure_review(repeats, bundles, outcomes, policy.review_share),
        "gains": decisions.measure_gains(repeats, policy.review_share),
        "thresholds": decisions.measure_thresholds(repeats, bundles, policy.target_recall),
        "decisions": decisions.measure_costs(repeats, bundles, policy.costs),
    }


def _importance(
    bundles: Bundles, predictions: dict[str, Predictions], models: dict[str, Figures]
) -> Figures:
    """From the best of the models on which it is measured."""
    measured = [name for name in models if predictions[name].importance.size]
    best = min(measured, key=lambda name: models[name]["log_loss"])
    by_fold = predictions[best].importance
    rows = [
        {
            "predictor": name,
            "log_loss_rise": rise,
            "log_loss_rise_range": [by_fold[:, index, 0].min(), by_fold[:, index, 0].max()],
            "worst_class_auc_fall": fall,
        }
        for index, (name, (rise, fall)) in enumerate(
            zip(bundles.patterns, mean_defined(by_fold), strict=True)
        )
    ]
    return {"model": best, "predictors": sorted(rows, key=lambda row: -row["log_loss_rise"])}
