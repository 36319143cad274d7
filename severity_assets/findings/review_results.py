"""The top of the review list, as the report holds it. Light to import."""

import datetime

import pandas as pd

from severity_assets.datasets.description import Description
from severity_assets.performance.result import Result

N_ROWS_SHOWN = 20


class ReviewRow(Result):
    rank: int
    source_file: str
    source_row: int
    key: str | None
    date: datetime.date | None
    site: str | None
    severity: str
    p_worst: float
    p_ksi: float | None
    """None where the target's classes do not tell killed or seriously injured from the rest."""
    reasons: str
    near_miss: bool
    """Rated among the riskiest, and yet it ended mildly."""


def mild_classes(description: Description) -> tuple[str, ...]:
    """The classes below `ksi_from`. Without that, all classes but the worst."""
    classes = description.classes
    return classes[: classes.index(description.ksi_from or classes[-1])]


def top_rows(review_list: pd.DataFrame, worst_class: str) -> list[ReviewRow]:
    top = review_list.head(N_ROWS_SHOWN)
    top = top.assign(p_worst=top[f"p_{worst_class}"], date=top["date"].dt.date).astype(object)
    return [
        ReviewRow.model_validate(row) for row in top.where(top.notna(), None).to_dict("records")
    ]
