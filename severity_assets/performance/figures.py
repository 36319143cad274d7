"""The types of the models' figures and comparisons. docs/figures.md says how each is computed."""

from collections.abc import Mapping

from severity_assets.models.catalog import BASELINE
from severity_assets.performance.result import (
    Confusion,
    Count,
    Figure,
    Interval,
    Result,
    omitted_if_none,
)


class Rate(Result):
    """How often an outcome happened in some rows."""

    rows: int
    cases: int
    rate: float
    interval: tuple[float, float]


class ReliabilityBand(Rate):
    predicted: float
    """The mean probability that the model gave these rows."""


class LevelRates(Result):
    level: str
    worst: Rate
    ksi: Rate | None = omitted_if_none()


class Averages(Result):
    precision: Figure
    recall: Figure
    f1: Figure


class ClassScores(Averages):
    """One class against the rest."""

    roc_auc: Figure
    average_precision: Figure
    support: Count
    """The tested rows of the class."""


class ClassFigures(ClassScores):
    precision_interval: Interval
    recall_interval: Interval
    roc_auc_interval: Interval
    average_precision_interval: Interval
    collisions: float
    """The tested collisions that have a row of the class."""
    brier: Figure
    expected: float
    """The sum of the class's probabilities over the tested rows."""
    reliability: list[ReliabilityBand]


class Scores(Result):
    accuracy: float
    majority_accuracy: float
    log_loss: float
    confusion: Confusion
    macro: Averages
    weighted: Averages


class FoldFigures(Scores):
    repeat: int
    fold: int
    per_class: dict[str, ClassScores]


class Spread(Result):
    """One figure's variation between folds."""

    min: Figure
    max: Figure
    sd: Figure


class ClassSpread(Result):
    precision: Spread
    recall: Spread
    roc_auc: Spread
    average_precision: Spread
    f1: Spread


class FoldSpread(Result):
    accuracy: Spread
    log_loss: Spread
    per_class: dict[str, ClassSpread]


class Curves(Result):
    points: list[float]
    """False-positive rates for `roc`, and recalls for `precision_recall`."""
    roc: list[Figure]
    precision_recall: list[Figure]


class Performance(Scores):
    """The figures that need only one model's predictions, and no decision settings."""

    log_loss_interval: Interval = None
    per_class: dict[str, ClassFigures]
    folds: list[FoldFigures]
    spread: FoldSpread
    curves: dict[str, Curves]


class Difference(Result):
    """One figure minus another, paired on the same rows."""

    value: Figure
    interval: Interval
    beyond_noise: bool


class ClassDifferences(Result):
    precision: Difference
    recall: Difference
    roc_auc: Difference
    average_precision: Difference


class Comparison(Result):
    """One model's figures minus another's."""

    log_loss: Difference
    review_recall: Difference
    per_class: dict[str, ClassDifferences]


class Review(Result):
    """The shares of the worst class and of KSI rows that a review list of this `share` holds."""

    share: float
    worst: Figure
    worst_interval: Interval
    ksi: Figure = None
    ksi_interval: Interval = None


class Gains(Result):
    """How many rows of the worst class each share of the review list holds."""

    shares: list[float]
    found: list[float]


class Threshold(Result):
    target_recall: float
    threshold: Figure
    """Chosen on all rows, for use on new ones. The figures below are cross-fitted."""
    recall: Figure
    precision: Figure
    false_positive_rate: Figure
    alarms_per_found: Figure


class RuleFigures(Result):
    confusion: Confusion
    cost: Figure
    macro_recall: Figure


class Decisions(Result):
    """Deciding for the class with the least expected cost, and for the likeliest one."""

    least_cost: RuleFigures
    plain: RuleFigures


class ModelFigures(Performance):
    label: str
    summary: str
    log_loss_against_baseline: Difference
    review: list[Review]
    gains: Gains
    thresholds: list[Threshold]
    decisions: Decisions
    beats_baseline: bool
    against_recommended: Comparison | None = omitted_if_none()
    """This model minus the recommended one."""
    recommended_finds_with_equal_alarms: float | None = omitted_if_none()


class PredictorImportance(Result):
    predictor: str
    log_loss_rise: Figure
    log_loss_rise_range: tuple[Figure, Figure]
    worst_class_auc_fall: Figure
    worst_class_auc_fall_range: tuple[Figure, Figure] = (None, None)


class Importance(Result):
    model: str
    predictors: list[PredictorImportance]
    by_worst_class: bool = False
    """Ordered by the fall in the worst class's AUC. By log loss if that class has too few cases."""


class GroupFigures(Result):
    """How one model does on the worst class within some of the tested rows."""

    subgroup: str
    """The description's name for the subgroup, or the year."""
    n_rows: Count
    n_worst: Count
    expected: float
    """The sum of the worst class's probabilities."""
    observed_to_expected: Figure
    observed_to_expected_interval: Interval
    too_few: bool
    """Too few collisions of the worst class, or of the others, to judge the two figures below."""
    roc_auc: Figure
    roc_auc_interval: Interval
    review_recall: Figure
    """The share of the group's worst-class rows that the whole table's review list holds."""
    review_recall_interval: Interval


class Subgroups(Result):
    model: str
    overall: GroupFigures
    groups: list[GroupFigures]
    years: list[GroupFigures]
    much_worse: list[str]
    """The large `groups` that the model ranks much worse than all rows, worst first."""


class WithoutDetails(Result):
    """The recommended model's headline, once the records without any details are left out."""

    matters: bool
    """Leaving them out moves the AUC or the share found enough to be said on the first screen."""
    log_loss: float
    worst_class_auc: Figure
    worst_class_auc_interval: Interval
    review_recall: Figure
    """The review list is drawn again, as the same share of the remaining rows."""
    review_recall_interval: Interval


class Assessment(Result):
    """Every model's figures, the comparisons between them and the recommendation."""

    recommended: str | None
    too_few_to_judge: list[str]
    review_share: float
    models: dict[str, ModelFigures]
    balanced_against_unweighted: Comparison | None
    """None if `models.only` leaves out either forest."""
    rates_by_level: dict[str, list[LevelRates]]
    importance: Importance | None
    """None if `models.only` leaves out every model on which it is measured."""
    subgroups: Subgroups | None = None
    without_details: WithoutDetails | None = None
    """None without such records, or without a recommended model that can be judged."""

    @property
    def featured(self) -> str:
        """The model whose predictions the subgroups and the review list describe."""
        return self.recommended or choose_example(self.models)


def choose_example(models: Mapping[str, Performance]) -> str:
    """The model with the lowest log loss. The baseline ranks nothing, so it comes last."""
    return min(models, key=lambda name: (name == BASELINE, models[name].log_loss))
