"""Puts an evaluation under reports/ in one step, and judges it at the gate."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from severity_assets.history import evaluations as history
from severity_assets.history.evaluations import (
    METRICS,
    PAGE,
    PREDICTIONS,
    SUMMARY,
    Record,
    StoredEvaluation,
)
from severity_assets.history.gate import apply_gate, describe
from severity_assets.report.markdown import write_summary
from severity_assets.results.document import Study, build_metrics
from severity_assets.settings import Gate
from severity_assets.storage.files import flush, locked, scratch_folder, to_json, write_text
from severity_assets.storage.versions import hash_file

FILES = (METRICS, PAGE, PREDICTIONS)


def publish(reports: Path, key: str, study: Study) -> StoredEvaluation:
    """Adds the evaluation `key`, or mends it if one of its files is lost or altered."""
    # Imported here, because a run that finds its report has no need of Matplotlib.
    from severity_assets.report.page import render_page
    from severity_assets.report.predictions_file import write_predictions

    created, comparable = history.now(), history.list_evaluations(reports, study.series)
    names = [each.folder.name for each in comparable if each.record.key == key]
    name = names[0] if names else f"{created:%Y-%m-%d}-{key[:12]}"
    with scratch_folder(reports) as scratch, ThreadPoolExecutor() as background:
        draft = scratch / name
        draft.mkdir()
        writing = background.submit(write_predictions, study, draft / PREDICTIONS)
        metrics = build_metrics(study, name, [e for e in comparable if e.record.key != key])
        (draft / METRICS).write_text(to_json(metrics), encoding="utf-8")
        (draft / PAGE).write_text(render_page(metrics), encoding="utf-8")
        writing.result()
        for file in FILES:
            flush(draft / file)
        record = Record(
            key=key,
            series=study.series,
            headline=history.read_headline(metrics),
            checksums={file: hash_file(draft / file) for file in FILES},
            created=created,
            last_run=created,
        )
        history.write_record(draft, record)
        with locked(reports):
            return _put_in_place(draft, record, reports)


def _put_in_place(draft: Path, record: Record, reports: Path) -> StoredEvaluation:
    existing = history.find_evaluation(reports, record.key)
    if existing and existing.is_whole():
        return existing
    folder = existing.folder if existing else reports / draft.name
    if not folder.exists():
        return StoredEvaluation(draft.rename(folder), record)
    for file in FILES if existing else (*FILES, history.RECORD):
        (draft / file).replace(folder / file)
    return StoredEvaluation(folder, record).update(checksums=record.checksums)


def judge(
    evaluation: StoredEvaluation, gate: Gate, *, as_latest: bool
) -> tuple[StoredEvaluation, str | None]:
    """Also gives the gate's complaint, which depends on the history and so is never cached."""
    with locked(evaluation.folder.parent):
        evaluation = history.read_evaluation(evaluation.folder)
        record, judgement = evaluation.record, apply_gate(evaluation, gate)
        outcome = describe(judgement) if judgement else None
        rejected = bool(judgement.misses) if judgement else record.rejected
        write_text(evaluation.folder / SUMMARY, write_summary(evaluation.read_metrics(), outcome))
        evaluation = evaluation.update(
            accepted=record.accepted or (not rejected and record.headline.model is not None),
            passed=record.passed or (judgement is not None and not rejected),
            rejected=rejected,
            last_run=history.now() if as_latest else record.last_run,
        )
        if as_latest:
            history.point_latest(evaluation.folder)
    return evaluation, outcome if rejected else None
