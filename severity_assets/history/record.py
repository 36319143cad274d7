"""One evaluation on disk: its folder, and the small record that later runs read and update."""

import hashlib
import json
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from severity_assets.errors import SeverityError
from severity_assets.history.migrations import upgrade_record
from severity_assets.history.origin import Origin
from severity_assets.report.folder import METRICS, PAGE
from severity_assets.report.standing import with_standing
from severity_assets.results.lineage import Headline, Lineage
from severity_assets.results.metrics import FORMAT_VERSION, Metrics
from severity_assets.storage.files import write_text
from severity_assets.storage.sealed import Checksums, files_match

RECORD = "record.json"
MODEL_PREFIX = "model-"


class DamagedError(SeverityError):
    def __init__(self, path: Path) -> None:
        super().__init__(
            f"{path}: is missing or damaged. Restore it, or move its folder out of reports/."
        )


class Record(BaseModel, frozen=True):
    format_version: int = FORMAT_VERSION
    key: str
    trial: str | None = None
    lineage: Lineage
    origins: tuple[Origin, ...]
    """Copies of one description give one evaluation, so it can have several."""
    headline: Headline
    checksums: Checksums
    created: datetime
    last_run: datetime
    accepted_model: str | None = None
    """The model with which it passed a gate, or ran without one before any rejected it. Later
    gates measure from that model's figures."""
    passed: bool = False
    """It has passed a gate."""
    rejected: bool = False
    """The last gate that judged it failed."""
    model: str | None = None
    """The model that it saved last."""
    in_use_since: datetime | None = None
    """When that model last went into use. Another may have taken its place since."""
    on_purpose: bool = False
    """It went into use through `severity use`."""
    gate_sentences: tuple[str, ...] = ()
    model_sentences: tuple[str, ...] = ()


@dataclass(frozen=True)
class StoredEvaluation:
    folder: Path
    record: Record

    @property
    def name(self) -> str:
        return self.folder.name

    def read_metrics(self) -> Metrics:
        """Shared with other callers, so not to be changed."""
        if self.is_readable():
            return _read_sound_metrics(self.folder, self.record.checksums[METRICS])
        return read_metrics(self.folder)

    def model_folder(self, name: str) -> Path:
        return self.folder / f"{MODEL_PREFIX}{name}"

    def is_readable(self) -> bool:
        """Whether its figures are as they were written."""
        return files_match(self.folder, {METRICS: self.record.checksums.get(METRICS, "")})

    def is_whole(self) -> bool:
        others = dict(self.record.checksums)
        page_checksum = others.pop(PAGE, None)
        return (
            (self.folder / PAGE).is_file()
            and checksum_page(self.folder) == page_checksum
            and files_match(self.folder, others)
        )

    def update(self, **changes: object) -> StoredEvaluation:
        """Rereads the record first. The caller holds the lock on the reports folder."""
        record = read_evaluation(self.folder).record.model_copy(update=changes)
        write_record(self.folder, record)
        return StoredEvaluation(self.folder, record)


def now() -> datetime:
    return datetime.now(UTC)


def checksum_page(folder: Path) -> str:
    """Leaves out the page's standing, which changes between runs."""
    page = (folder / PAGE).read_bytes().decode(errors="replace")
    return hashlib.sha256(with_standing(page, []).encode()).hexdigest()


def write_record(folder: Path, record: Record) -> None:
    write_text(folder / RECORD, record.model_dump_json(indent=1) + "\n")


def read_evaluation(folder: Path) -> StoredEvaluation:
    try:
        content = read_document(folder / RECORD)
        if content["format_version"] == 1:
            content = upgrade_record(content, folder)
        return StoredEvaluation(folder, Record.model_validate(content))
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise DamagedError(folder / RECORD) from error


def read_metrics(folder: Path) -> Metrics:
    try:
        return Metrics.model_validate(read_document(folder / METRICS))
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise DamagedError(folder / METRICS) from error


@lru_cache(maxsize=1)
def _read_sound_metrics(folder: Path, checksum: str) -> Metrics:
    """A run asks for one evaluation's figures many times."""
    return read_metrics(folder)


def read_document(path: Path) -> dict[str, Any]:
    """A JSON file of ours, unless a later release wrote it."""
    content: dict[str, Any] = json.loads(path.read_bytes())
    if content["format_version"] > FORMAT_VERSION:
        raise SeverityError(
            f"{path}: written in format {content['format_version']} by a later severity-assets. "
            "Upgrade to read it."
        )
    return content
