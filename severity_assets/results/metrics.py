"""All that one evaluation found. metrics.json is the dump of `Metrics`.

Whatever format 2 added has a default, so that a metrics.json of format 1 validates as it is.
"""

from collections.abc import Callable
from dataclasses import dataclass

from pydantic import Field

from severity_assets.collisions.tables import Kind
from severity_assets.findings.odds_table import RiskFactors
from severity_assets.findings.review_results import ReviewRow
from severity_assets.findings.site_results import SiteSummary
from severity_assets.performance.figures import Assessment, Review
from severity_assets.performance.result import Result
from severity_assets.performance.shifts import Drift, Profile, Shift
from severity_assets.results.lineage import Headline, HeadlineFigure, TrendPoint
from severity_assets.results.recorded import RecordedSettings

FORMAT_VERSION = 2


class DataSummary(Result):
    """Where the rows came from, and where they went."""

    dataset: str
    title: str
    unit: str
    synthetic: bool
    data_hash: str
    files: dict[str, int]
    rows_read: int
    rows_used: int
    n_groups: int
    """The collisions among the rows used."""
    dropped: dict[str, int]
    read_by_class: dict[str, int]
    dropped_by_class: dict[str, dict[str, int]]
    used_by_class: dict[str, int]
    """In the dataset's classes, where `class_counts` is in the target's."""
    classes: list[str]
    class_counts: dict[str, int]
    empty_classes: list[str]
    predictors: list[str]
    labels: dict[str, str]
    missing_predictors: list[str]
    accepted_leaks: list[str]
    gaps: dict[str, int]
    kinds: dict[str, Kind]
    notes: list[str]
    period: list[str]
    """The first and last day, or nothing without dates."""
    years: dict[str, list[int]]
    """Rows by year and class."""
    tested_years: list[int]
    profile: Profile
    uses_place: bool = False
    """Place is a predictor. It is then among the `labels`, but not among the `predictors`."""
    ksi_classes: list[str] = Field(default=[])
    """Empty where the description does not tell, or where the worst class is the only one."""
    worst_mild_class: str | None = None
    """The worst of the dataset's classes in which a near miss can have ended."""
    missing_subgroups: list[str] = Field(default=[])
    """Those of the description that the data cannot form. The `notes` say why."""
    restriction: str | None = None
    """The `[rows]` settings in plain words."""
    is_sample: bool = False
    """The rows are a weighted sample, so every rate is the sample's."""
    n_without_details: int = 0
    n_unplaced: int = 0


class Changes(Result):
    """This evaluation against one earlier one: the one run last."""

    since: str
    before: Headline | None = None
    """The headline of `since`. Quote a figure from it only where `is_comparable` allows."""
    same_data: bool
    rows_used: tuple[int, int]
    class_shares: dict[str, tuple[float, float]]
    predictors_added: list[str]
    predictors_removed: list[str]
    levels_appeared: dict[str, list[str]]
    levels_vanished: dict[str, list[str]]
    shifts: list[Shift]
    """The shares that moved far, and further than chance explains."""
    moved_most: Shift | None = None
    """The share that moved by the most points, however few. None if all are the same."""


class Metrics(Assessment):
    format_version: int = FORMAT_VERSION
    evaluation: str
    notice: str | None = None
    verdict: list[str] = Field(default=[])
    data: DataSummary
    drift: Drift
    changes: Changes | None
    trend: list[TrendPoint]
    """The earlier evaluations in the order of their last runs, ending with `changes.since`."""
    settings: RecordedSettings
    versions: dict[str, str]
    risk_factors: RiskFactors | None = None
    review_list: list[ReviewRow] = Field(default=[])
    """The top of the list."""
    sites: SiteSummary | None = None

    @property
    def worst_class(self) -> str:
        return self.data.classes[-1]

    def review_of(self, model: str) -> Review:
        """The model's review list at the share that the settings chose."""
        return next(row for row in self.models[model].review if row.share == self.review_share)

    def headline(self, model: str | None = None) -> Headline:
        """The main figures of `model`, or of the recommended one."""
        name = model or self.recommended
        figures = self.models[name] if name else None
        is_judged = self.worst_class not in self.too_few_to_judge
        worst = figures.per_class[self.worst_class] if figures and is_judged else None
        review = self.review_of(name) if name and is_judged else None
        return Headline(
            rows_used=self.data.rows_used,
            scheme=self.settings.validation.scheme,
            worst_class=self.worst_class,
            review_share=self.review_share,
            model=figures.label if figures else None,
            log_loss=figures.log_loss if figures else None,
            log_loss_interval=figures.log_loss_interval if figures else None,
            worst_class_auc=worst.roc_auc if worst else None,
            worst_class_auc_interval=worst.roc_auc_interval if worst else None,
            worst_class_average_precision=worst.average_precision if worst else None,
            worst_class_average_precision_interval=(
                worst.average_precision_interval if worst else None
            ),
            review_recall=review.worst if review else None,
            review_recall_interval=review.worst_interval if review else None,
        )

    def trend_of(self, figure: HeadlineFigure) -> list[TrendPoint]:
        """The evaluations that one line may join for this figure, ending with this one."""
        now = TrendPoint(evaluation=self.evaluation, rejected=False, **dict(self.headline()))
        return [point for point in (*self.trend, now) if point.is_comparable(now, figure)]


@dataclass(frozen=True)
class Earlier:
    """An earlier evaluation of the same lineage."""

    name: str
    headline: Headline
    rejected: bool
    read_metrics: Callable[[], Metrics]
    """Called only for the one that was run last."""
