"""Every model's figures and comparisons, and the recommendation that follows from them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from severity_assets.features.bundles import Bundles
from severity_assets.models.catalog import BALANCED, BASELINE, UNWEIGHTED, ModelSpec
from severity_assets.models.predictions import Predictions
from severity_assets.performance import comparison, decisions
from severity_assets.performance.costs import Costs
from severity_assets.performance.estimates import mean_defined
from severity_assets.performance.figures import (
    Assessment,
    Comparison,
    Importance,
    ModelFigures,
    Performance,
    PredictorImportance,
    choose_example,
)
from severity_assets.performance.metrics import measure_model
from severity_assets.performance.out_of_fold import split_repeats
from severity_assets.performance.rates import rates_by_level
from severity_assets.performance.subgroups import (
    Membership,
    measure_subgroups,
    measure_without_details,
)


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
    membership: Membership,
) -> Assessment:
    share, outcomes = policy.review_share, _find_outcomes(bundles, policy.ksi_classes)
    tested = {name: split_repeats(bundles, predictions[name]) for name in catalog}
    measured = {name: measure_model(repeats, bundles) for name, repeats in tested.items()}
    against_baseline = {
        name: comparison.compare_log_loss(repeats, tested[BASELINE], bundles)
        for name, repeats in tested.items()
    }
    n_folds = int(bundles.folds.tested_in.max().max()) + 1
    too_few = comparison.find_too_few(measured[BASELINE], n_folds)
    candidates = {
        name: model
        for name, model in measured.items()
        if comparison.beats_baseline(model, against_baseline[name], too_few)
    }
    recommended = comparison.recommend(candidates, len(bundles.classes) - len(too_few))
    is_worst_judged = bundles.classes[-1] not in too_few

    def compare(name: str, other: str | None) -> Comparison | None:
        if name == other or name not in tested or other is None or other not in tested:
            return None
        return comparison.compare(tested[name], tested[other], bundles, share)

    def describe(name: str) -> ModelFigures:
        repeats = tested[name]
        return ModelFigures(
            **dict(measured[name]),
            label=catalog[name].label,
            summary=catalog[name].summary,
            log_loss_against_baseline=against_baseline[name],
            review=decisions.measure_review(repeats, bundles, outcomes, share),
            gains=decisions.measure_gains(repeats, share),
            thresholds=decisions.measure_thresholds(repeats, bundles, policy.target_recall),
            decisions=decisions.measure_costs(repeats, bundles, policy.costs),
            beats_baseline=name in candidates,
            against_recommended=compare(name, recommended),
            recommended_finds_with_equal_alarms=(
                comparison.found_with_equal_alarms(tested[recommended], repeats)
                if recommended and recommended != name
                else None
            ),
        )

    featured = recommended or choose_example(measured)
    return Assessment(
        recommended=recommended,
        too_few_to_judge=too_few,
        review_share=share,
        models={name: describe(name) for name in catalog},
        balanced_against_unweighted=compare(BALANCED, UNWEIGHTED),
        rates_by_level=rates_by_level(bundles, outcomes),
        importance=_importance(bundles.names, predictions, measured, is_worst_judged),
        subgroups=measure_subgroups(
            featured, tested[featured], bundles, membership, share, is_judged=is_worst_judged
        ),
        without_details=(
            measure_without_details(tested[recommended], bundles, membership, share)
            if recommended and is_worst_judged
            else None
        ),
    )


def _find_outcomes(bundles: Bundles, ksi_classes: tuple[str, ...]) -> decisions.Outcomes:
    is_ksi = np.isin(bundles.classes, ksi_classes)[bundles.severity] if ksi_classes else None
    return decisions.Outcomes(bundles.severity == len(bundles.classes) - 1, is_ksi)


def _importance(
    names: list[str],
    predictions: dict[str, Predictions],
    measured: dict[str, Performance],
    by_worst_class: bool,
) -> Importance | None:
    """Taken from the best of the models on which it is measured."""
    having = {name: model for name, model in measured.items() if predictions[name].importance.size}
    if not having:
        return None
    best = choose_example(having)
    rises, falls = predictions[best].importance.transpose(2, 1, 0)
    rows = [
        PredictorImportance(
            predictor=name,
            log_loss_rise=mean_defined(rise),
            log_loss_rise_range=_range(rise),
            worst_class_auc_fall=mean_defined(fall),
            worst_class_auc_fall_range=_range(fall),
        )
        for name, rise, fall in zip(names, rises, falls, strict=True)
    ]
    rows.sort(key=lambda row: -(row.log_loss_rise or 0))
    if by_worst_class:
        rows.sort(key=lambda row: -(row.worst_class_auc_fall or 0))
    return Importance(model=best, predictors=rows, by_worst_class=by_worst_class)


def _range(by_fold: NDArray[np.float64]) -> tuple[float, float]:
    """A fold without a row of the worst class has no AUC, and is passed over."""
    return float(np.fmin.reduce(by_fold)), float(np.fmax.reduce(by_fold))
