"""Which evaluations can be compared with one another, and on which figures."""

from typing import Literal

from severity_assets.performance.result import Interval, Result

HeadlineFigure = Literal[
    "log_loss", "worst_class_auc", "worst_class_average_precision", "review_recall"
]


class Lineage(Result):
    """Evaluations share a history, a gate and a model in use only when all of this is equal."""

    dataset: str
    severity_column: str
    classes: tuple[str, ...]
    target: str
    synthetic: bool
    dataset_id: str | None = None
    """The description's `id`, which tells apart datasets of the same name."""
    restriction: str | None = None
    """The `[rows]` settings as JSON, in one spelling whatever their order. None without any."""


class Headline(Result):
    """The recommended model's main figures, which are None without one."""

    rows_used: int
    scheme: str
    worst_class: str
    review_share: float
    model: str | None = None
    """The model's label."""
    log_loss: float | None = None
    log_loss_interval: Interval = None
    worst_class_auc: float | None = None
    worst_class_auc_interval: Interval = None
    worst_class_average_precision: float | None = None
    worst_class_average_precision_interval: Interval = None
    review_recall: float | None = None
    review_recall_interval: Interval = None

    def value(self, figure: HeadlineFigure) -> float | None:
        value: float | None = getattr(self, figure)
        return value

    def interval(self, figure: HeadlineFigure) -> Interval:
        interval: Interval = getattr(self, f"{figure}_interval")
        return interval

    def is_comparable(self, other: Headline, figure: HeadlineFigure) -> bool:
        """Whether the figure measures the same thing in both evaluations."""
        return (
            self.scheme == other.scheme
            and self.worst_class == other.worst_class
            and (figure != "review_recall" or self.review_share == other.review_share)
        )


class TrendPoint(Headline):
    evaluation: str
    rejected: bool
