"""Two evaluations side by side: what differs, and paired differences on the same rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from severity_assets.history.record import DamagedError, read_metrics
from severity_assets.performance.paired import Paired, compare_predictions
from severity_assets.report.folder import COLLISIONS, PREDICTIONS
from severity_assets.results.metrics import Metrics


@dataclass(frozen=True)
class Change:
    what: str
    first: str
    second: str


@dataclass(frozen=True)
class Comparison:
    first: Metrics
    second: Metrics
    changes: list[Change]
    paired: Paired | None
    """Of each evaluation's featured model, at the second's review share."""
    why_unpaired: str | None


class _UnpairedError(Exception):
    """Says why two evaluations cannot be paired."""


def compare_evaluations(first_folder: Path, second_folder: Path) -> Comparison:
    first, second = read_metrics(first_folder), read_metrics(second_folder)
    changes = list_changes(first, second)
    try:
        paired = _pair(first_folder, first, second_folder, second)
    except _UnpairedError as why:
        return Comparison(first, second, changes, None, str(why))
    return Comparison(first, second, changes, paired, None)


def list_changes(first: Metrics, second: Metrics) -> list[Change]:
    before, after = _describe(first), _describe(second)
    changes = [
        Change(what, before.get(what, "not set"), after.get(what, "not set"))
        for what in before | after
        if before.get(what) != after.get(what)
    ]
    own = [
        ", ".join(name for name in one.data.labels if name not in other.data.labels)
        for one, other in ((first, second), (second, first))
    ]
    return [Change("predictors that the other lacks", *own), *changes] if any(own) else changes


def _describe(metrics: Metrics) -> dict[str, str]:
    data = metrics.data
    # The predictors that were used are listed in place of the settings that chose them.
    settings = metrics.settings.model_dump(mode="json", exclude={"predictors", "add_predictors"})
    return {
        "dataset": data.dataset,
        "files": ", ".join(data.files),
        "data hash": data.data_hash[:12],
        "rows used": f"{data.rows_used:,}",
        **{f"{name} rows": f"{n_rows:,}" for name, n_rows in data.class_counts.items()},
        "period": " to ".join(data.period) or "no dates",
        **dict(_flatten(settings)),
        **{f"{name} version": version for name, version in metrics.versions.items()},
    }


def _flatten(table: dict[str, object], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        elif value not in (None, []):
            shown = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
            yield f"{prefix}{key}", shown


def _pair(first_folder: Path, first: Metrics, second_folder: Path, second: Metrics) -> Paired:
    if first.data.classes != second.data.classes:
        raise _UnpairedError("they predict different classes")
    if first.data.rows_used != second.data.rows_used:
        raise _UnpairedError(
            f"their rows differ ({first.data.rows_used:,} against {second.data.rows_used:,})"
        )
    records = [_read_records(folder) for folder in (first_folder, second_folder)]
    before, before_severity = _read_predictions(first_folder, first)
    after, after_severity = _read_predictions(second_folder, second)
    in_both = (before_severity >= 0) & (after_severity >= 0)
    has_same_outcomes = (before_severity == after_severity)[in_both].all()
    if not (has_same_outcomes and _are_same_records(first, second, *records)):
        raise _UnpairedError("their rows differ, or are in another order")
    if not in_both.any():
        raise _UnpairedError("no row was tested in both")
    groups = [each["group"].to_numpy() for each in records if each is not None]
    if not groups and first.data.n_groups < first.data.rows_used:
        raise _UnpairedError("format 1 did not record which rows belong to one collision")
    # The coarser grouping gives the safer intervals.
    group = min(groups, key=lambda each: len(np.unique(each)), default=None)
    return compare_predictions(before, after, after_severity, group, second.review_share)


def _are_same_records(
    first: Metrics, second: Metrics, before: pd.DataFrame | None, after: pd.DataFrame | None
) -> bool:
    """A file that gained a column has another hash, and the same keys and dates."""
    is_same_source = (first.data.data_hash, first.data.restriction) == (
        second.data.data_hash,
        second.data.restriction,
    )
    if before is None or after is None:
        return is_same_source
    marks = [name for name in ("key", "date") if before[name].count() and after[name].count()]
    if not marks:
        return is_same_source
    return bool(before[marks].equals(after[marks]))


def _read_records(folder: Path) -> pd.DataFrame | None:
    """None in format 1."""
    if not (folder / COLLISIONS).exists():
        return None
    return _read_parquet(folder / COLLISIONS, ["key", "date", "group"])


def _read_predictions(
    folder: Path, metrics: Metrics
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """The probabilities by repeat, row and class, and each row's class. Untested is NaN and -1."""
    classes, n_rows = metrics.data.classes, metrics.data.rows_used
    columns = [f"p_{name}" for name in classes]
    table = _read_parquet(
        folder / PREDICTIONS,
        ["repeat", "row", "severity", *columns],
        [("model", "=", metrics.featured)],
    )
    probabilities = np.full((table["repeat"].max() + 1, n_rows, len(classes)), np.nan)
    probabilities[table["repeat"], table["row"]] = table[columns]
    severity = np.full(n_rows, -1, dtype=np.int64)
    severity[table["row"]] = pd.Categorical(table["severity"], classes).codes
    return probabilities, severity


def _read_parquet(
    path: Path, columns: list[str], filters: list[tuple[str, str, str]] | None = None
) -> pd.DataFrame:
    try:
        return pd.read_parquet(path, columns=columns, filters=filters)
    except (OSError, ValueError) as error:
        raise DamagedError(path) from error
