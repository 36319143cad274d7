"""The evaluations kept under reports/: one folder each, and `latest`, a link to the last run's."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from pydantic import BaseModel

from severity_assets.errors import SeverityError
from severity_assets.performance.metrics import Figures
from severity_assets.report.verdict import review_row, worst_class
from severity_assets.storage.files import replacing, write_text
from severity_assets.storage.versions import hash_file

FORMAT_VERSION = 1
LATEST = "latest"
RECORD = "record.json"
METRICS = "metrics.json"
PAGE = "report.html"
PREDICTIONS = "predictions.parquet"
SUMMARY = "summary.md"


class Lineage(BaseModel, frozen=True):
    """Evaluations are compared only when all of this is equal."""

    dataset: str
    severity_column: str
    classes: tuple[str, ...]
    target: str
    synthetic: bool


class Headline(BaseModel, frozen=True):
    """The recommended model's main figures, which are None without one."""

    rows_used: int
    scheme: str
    worst_class: str
    review_share: float
    model: str | None = None
    log_loss: float | None = None
    log_loss_interval: list[float] | None = None
    worst_class_auc: float | None = None
    worst_class_auc_interval: list[float] | None = None
    worst_class_average_precision: float | None = None
    worst_class_average_precision_interval: list[float] | None = None
    review_recall: float | None = None
    review_recall_interval: list[float] | None = None


class Record(BaseModel, frozen=True):
    """The one small file of an evaluation that later runs read and update."""

    format_version: int = FORMAT_VERSION
    key: str
    series: Lineage
    headline: Headline
    checksums: dict[str, str]
    created: datetime
    last_run: datetime
    accepted: bool = False
    """It has passed, or has run without a gate before any rejected it."""
    passed: bool = False
    """It has passed a gate."""
    rejected: bool = False
    """By the last gate that judged it."""
    model: str | None = None
    model_saved: datetime | None = None


@dataclass(frozen=True)
class StoredEvaluation:
    folder: Path
    record: Record

    def read_metrics(self) -> Figures:
        try:
            metrics: Figures = json.loads((self.folder / METRICS).read_bytes())
        except (OSError, ValueError) as error:
            raise _damaged(self.folder / METRICS) from error
        return metrics

    def is_whole(self) -> bool:
        return files_match(self.folder, self.record.checksums)

    def update(self, **changes: object) -> "StoredEvaluation":
        """Rereads the record first. The caller holds the lock on the reports folder."""
        record = read_evaluation(self.folder).record.model_copy(update=changes)
        write_record(self.folder, record)
        return StoredEvaluation(self.folder, record)


def now() -> datetime:
    return datetime.now(UTC)


def files_match(folder: Path, checksums: dict[str, str]) -> bool:
    return all(
        (folder / name).is_file() and hash_file(folder / name) == checksum
        for name, checksum in checksums.items()
    )


def write_record(folder: Path, record: Record) -> None:
    write_text(folder / RECORD, record.model_dump_json(indent=1) + "\n")


def read_evaluation(folder: Path) -> StoredEvaluation:
    try:
        content = json.loads((folder / RECORD).read_bytes())
        check_format(folder, content["format_version"], FORMAT_VERSION)
        return StoredEvaluation(folder, Record.model_validate(content))
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise _damaged(folder / RECORD) from error


def check_format(folder: Path, found: int, newest_known: int) -> None:
    if found > newest_known:
        raise SeverityError(
            f"{folder}: written in format {found} by a later severity-assets. Upgrade to read it."
        )


def _damaged(path: Path) -> SeverityError:
    return SeverityError(f"{path}: is damaged. Restore it, or move its folder out of reports/.")


def list_evaluations(reports: Path, series: Lineage | None = None) -> list[StoredEvaluation]:
    """From the one run longest ago to the one run last."""
    folders = [path.parent for path in reports.glob(f"[!.]*/{RECORD}")]
    found = [read_evaluation(folder) for folder in folders if folder.name != LATEST]
    wanted = [each for each in found if series in (None, each.record.series)]
    return sorted(wanted, key=lambda each: each.record.last_run)


def find_evaluation(reports: Path, key: str) -> StoredEvaluation | None:
    return next((each for each in list_evaluations(reports) if each.record.key == key), None)


def point_latest(folder: Path) -> None:
    """The caller holds the lock on the reports folder."""
    latest = folder.parent / LATEST
    if latest.is_dir() and not latest.is_symlink():
        # Some ways of copying a home turn the link into a folder.
        latest.rename(folder.parent / f".{LATEST}-copied-{now():%Y%m%dT%H%M%S%f}")
    with replacing(latest) as link:
        link.symlink_to(folder.name, target_is_directory=True)


def read_headline(metrics: Figures) -> Headline:
    worst, name = worst_class(metrics), metrics["recommended"]
    headline = Headline(
        rows_used=metrics["data"]["rows_used"],
        scheme=metrics["settings"]["validation"]["scheme"],
        worst_class=worst,
        review_share=metrics["review_share"],
    )
    if name is None:
        return headline
    model, review = metrics["models"][name], review_row(metrics, name)
    figures = {
        "model": model["label"],
        "log_loss": model["log_loss"],
        "log_loss_interval": model["log_loss_interval"],
    }
    if worst not in metrics["too_few_to_judge"]:
        for suffix in ("", "_interval"):
            figures |= {
                f"worst_class_auc{suffix}": model["per_class"][worst][f"roc_auc{suffix}"],
                f"worst_class_average_precision{suffix}": model["per_class"][worst][
                    f"average_precision{suffix}"
                ],
                f"review_recall{suffix}": review[f"worst{suffix}"],
            }
    return headline.model_copy(update=figures)
