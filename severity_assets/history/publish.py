"""Puts an evaluation under reports/ in one step."""

from collections.abc import Callable
from pathlib import Path

from severity_assets.history.evaluations import (
    check_trial_name,
    find_evaluation,
    list_evaluations,
    select_lineage,
)
from severity_assets.history.origin import Origin
from severity_assets.history.record import (
    RECORD,
    Record,
    StoredEvaluation,
    checksum_page,
    now,
    write_record,
)
from severity_assets.report.folder import PAGE
from severity_assets.results.lineage import Lineage
from severity_assets.results.metrics import Earlier, Metrics
from severity_assets.storage.files import locked, scratch_folder
from severity_assets.storage.sealed import checksum_files, put_in_place

Write = Callable[[Path, str, list[Earlier]], Metrics]
"""Writes an evaluation's files into a folder, given its name and the evaluations before it."""


def publish(
    reports: Path,
    key: str,
    lineage: Lineage,
    origin: Origin,
    write: Write,
    trial: str | None = None,
) -> StoredEvaluation:
    """Adds the evaluation `key`, or mends it if one of its files is lost or altered."""
    created, existing = now(), find_evaluation(reports, key, trial)
    name = f"{created:%Y-%m-%d}-{key[:12]}"
    if trial is not None:
        check_trial_name(trial)
        name = f"{name}-{trial}"
    if existing:
        name = existing.name
    comparable = select_lineage(list_evaluations(reports), lineage, origin)
    earlier = [_as_earlier(each) for each in comparable if each.name != name and each.is_readable()]
    with scratch_folder(reports) as scratch:
        draft = scratch / name
        draft.mkdir()
        metrics = write(draft, name, earlier)
        checksums = checksum_files(draft) | {PAGE: checksum_page(draft)}
        record = Record(
            key=key,
            trial=trial,
            lineage=lineage,
            origins=(origin,),
            headline=metrics.headline(),
            checksums=checksums,
            created=created,
            last_run=created,
        )
        with locked(reports):
            return _put_in_place(draft, record, reports)


def _as_earlier(evaluation: StoredEvaluation) -> Earlier:
    record = evaluation.record
    return Earlier(evaluation.name, record.headline, record.rejected, evaluation.read_metrics)


def _put_in_place(draft: Path, record: Record, reports: Path) -> StoredEvaluation:
    """Another run may have published the same evaluation in the meantime."""
    folder = reports / draft.name
    if existing := find_evaluation(reports, record.key, record.trial):
        if existing.is_whole():
            return existing
        folder = existing.folder
        record = existing.record.model_copy(update={"checksums": record.checksums})
    write_record(draft, record)
    put_in_place(draft, folder, RECORD)
    return StoredEvaluation(folder, record)
