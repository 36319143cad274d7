"""The evaluations of a home, as the rows of a table."""

from collections.abc import Sequence

from severity_assets.history.in_use import list_in_use
from severity_assets.history.record import Record, StoredEvaluation
from severity_assets.report.wording import fixed, loss

HEADER = ["Evaluation", "Dataset", "Rows", "Model", "Log loss", "Worst-class AUC", "Standing"]


def describe_evaluations(evaluations: Sequence[StoredEvaluation]) -> list[list[str]]:
    """A header, then each evaluation with the figures of the model that it saved or recommends."""
    in_use = {each.name for each in list_in_use(evaluations)}
    rows = [HEADER]
    for each in evaluations:
        record, headline = each.record, each.record.headline
        if record.model and each.is_readable():
            headline = each.read_metrics().headline(record.model)
        rows.append(
            [
                each.name,
                _name_dataset(record),
                f"{headline.rows_used:,}",
                headline.model or "none",
                "" if headline.log_loss is None else loss(headline.log_loss),
                "" if headline.worst_class_auc is None else fixed(headline.worst_class_auc),
                _describe_standing(record, each.name in in_use),
            ]
        )
    return rows


def _name_dataset(record: Record) -> str:
    lineage = record.lineage
    details = [
        lineage.dataset_id,
        "synthetic" if lineage.synthetic else None,
        None if lineage.target == "severity" else f"target {lineage.target}",
        "restricted" if lineage.restriction else None,
    ]
    shown = ", ".join(filter(None, details))
    return f"{lineage.dataset} ({shown})" if shown else lineage.dataset


def _describe_standing(record: Record, is_in_use: bool) -> str:
    saving = "model saved" if record.model else "no model saved"
    marks = [
        "* in use" if is_in_use else None,
        f"trial {record.trial}" if record.trial else None,
        "gate failed" if record.rejected else None,
        "passed the gate" if record.passed and not record.rejected else None,
        None if is_in_use else saving,
    ]
    return ", ".join(filter(None, marks))
