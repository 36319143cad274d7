"""Shows the gate's outcome, and what became of the model, in summary.md and on the page."""

from severity_assets.history.record import StoredEvaluation
from severity_assets.report.folder import PAGE, SUMMARY
from severity_assets.report.markdown import write_summary
from severity_assets.report.standing import with_standing
from severity_assets.results.metrics import FORMAT_VERSION
from severity_assets.storage.files import write_text


def show_standing(evaluation: StoredEvaluation, *, is_warning: bool) -> None:
    """A report that is damaged or of format 1 is left as it is. The caller holds the lock."""
    if not (evaluation.is_readable() and (evaluation.folder / PAGE).is_file()):
        return
    record, metrics = evaluation.record, evaluation.read_metrics()
    if metrics.format_version < FORMAT_VERSION:
        return
    sentences = [*record.gate_sentences, *record.model_sentences]
    write_text(evaluation.folder / SUMMARY, write_summary(metrics, sentences))
    page = (evaluation.folder / PAGE).read_bytes().decode(errors="replace")
    write_text(evaluation.folder / PAGE, with_standing(page, sentences, is_warning=is_warning))
