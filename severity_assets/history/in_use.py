"""The model in use: one for each dataset, target and restriction, which scoring takes unasked."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from severity_assets.datasets.description import load_description
from severity_assets.errors import SeverityError, Tell, stay_quiet
from severity_assets.history.evaluations import list_evaluations, select_dataset
from severity_assets.history.origin import Origin, find_origin
from severity_assets.history.record import StoredEvaluation, now, read_evaluation
from severity_assets.history.standing import show_standing
from severity_assets.results.lineage import Lineage
from severity_assets.results.recorded import spell_restriction
from severity_assets.settings import Settings
from severity_assets.storage.files import locked

MIN_PERCENT_OF_ROWS = 90


@dataclass(frozen=True)
class Adoption:
    """What became of an evaluation's model."""

    in_use: bool
    sentences: list[str]


def find_rival(
    evaluations: Sequence[StoredEvaluation], lineage: Lineage, origin: Origin
) -> StoredEvaluation | None:
    """The evaluation whose model is in use where one of this lineage would be."""
    return next(reversed(_in_order_of_use(_select_rivals(evaluations, lineage, origin))), None)


def _select_rivals(
    evaluations: Sequence[StoredEvaluation], lineage: Lineage, origin: Origin
) -> list[StoredEvaluation]:
    """Ignores the classes: changing them starts a new history, but one model stays in use."""
    return [
        each
        for each in select_dataset(evaluations, lineage.dataset, lineage.dataset_id, origin)
        if each.record.lineage.model_copy(update={"classes": lineage.classes}) == lineage
    ]


def list_in_use(evaluations: Sequence[StoredEvaluation]) -> list[StoredEvaluation]:
    """Those whose model is in use, ending with the one that went into use last."""
    in_use, replaced = [], set[str]()
    for each in reversed(_in_order_of_use(evaluations)):
        if each.name not in replaced:
            in_use.append(each)
            rivals = _select_rivals(evaluations, each.record.lineage, each.record.origins[-1])
            replaced.update(rival.name for rival in rivals)
    return in_use[::-1]


def _in_order_of_use(evaluations: Sequence[StoredEvaluation]) -> list[StoredEvaluation]:
    used = [(since, each) for each in evaluations if (since := each.record.in_use_since)]
    return [each for _, each in sorted(used, key=lambda pair: pair[0])]


def describe_fall_in_rows(
    evaluation: StoredEvaluation, rival: StoredEvaluation | None
) -> str | None:
    """None if the evaluation has enough rows for its model to replace the rival's."""
    n_rows = evaluation.record.headline.rows_used
    if rival is None or n_rows * 100 >= rival.record.headline.rows_used * MIN_PERCENT_OF_ROWS:
        return None
    return (
        f"it has {n_rows:,} rows, under {MIN_PERCENT_OF_ROWS}% of the "
        f"{rival.record.headline.rows_used:,} behind the model in use"
    )


def say_what_stays(evaluation: StoredEvaluation, rival: StoredEvaluation | None) -> str:
    if rival is None:
        return "No model is in use for this dataset and target."
    source = "this evaluation" if rival.name == evaluation.name else rival.name
    return f"The earlier model stays in use: {rival.record.model}, from {source}."


def offer_model(evaluation: StoredEvaluation, name: str | None) -> Adoption:
    """Puts a saved model in use, unless it is a trial's or rests on too few rows.

    `name` is None when the evaluation has no model to save.
    """
    with locked(evaluation.folder.parent):
        evaluation = read_evaluation(evaluation.folder)
        record, evaluations = evaluation.record, list_evaluations(evaluation.folder.parent)
        rival = find_rival(evaluations, record.lineage, record.origins[-1])
        stays, fall = say_what_stays(evaluation, rival), describe_fall_in_rows(evaluation, rival)
        if name is None:
            sentences = ["No model is recommended, so none was saved.", stays]
            return _record(evaluation, Adoption(False, sentences))
        if record.trial and rival and rival.name == evaluation.name:
            # `severity use` chose this trial, and running it again must not change its model.
            return _record(evaluation, Adoption(name == record.model, [f"Saved {name}.", stays]))
        if record.trial or fall:
            why = f"this is the trial {record.trial}" if record.trial else fall
            sentences = [
                f"Saved {name}, but it is not in use: {why}.",
                stays,
                f"To switch to this one, run `severity use {record.trial or evaluation.name}`.",
            ]
            evaluation = evaluation.update(model=name, in_use_since=None)
            return _record(evaluation, Adoption(False, sentences))
        stays_chosen = record.on_purpose and rival is not None and rival.name == evaluation.name
        evaluation = evaluation.update(model=name, in_use_since=now(), on_purpose=stays_chosen)
        sentence = f"Saved {name}, and put it in use for {_scoring_of(evaluation)}."
        return _record(evaluation, Adoption(True, [sentence]))


def use_model(evaluation: StoredEvaluation) -> None:
    """Puts the evaluation's saved model in use on purpose, whatever its number of rows."""
    with locked(evaluation.folder.parent):
        record = read_evaluation(evaluation.folder).record
        is_held_back = not (record.accepted_model or record.trial or record.rejected)
        evaluation = evaluation.update(
            in_use_since=now(),
            on_purpose=True,
            accepted_model=record.model if is_held_back else record.accepted_model,
        )
        sentence = f"{record.model} was put in use with `severity use` on {now():%Y-%m-%d}."
        _record(evaluation, Adoption(True, [sentence]))


def _scoring_of(evaluation: StoredEvaluation) -> str:
    is_restricted = evaluation.record.lineage.restriction is not None
    return "scoring under the same [rows] settings" if is_restricted else "`severity score`"


def _record(evaluation: StoredEvaluation, adoption: Adoption) -> Adoption:
    evaluation = evaluation.update(model_sentences=tuple(adoption.sentences))
    show_standing(evaluation, is_warning=evaluation.record.rejected or not adoption.in_use)
    return adoption


def find_in_use(reports: Path, settings: Settings, tell: Tell) -> StoredEvaluation:
    """The evaluation whose model scoring takes: of those in use, the last to go into use.

    Real data comes before synthetic data. Within a dataset the settings' target comes first, and
    their restriction must be the model's, unless `severity use` chose another.
    """
    evaluations, wanted = list_evaluations(reports, tell), []
    if "dataset" in settings.model_fields_set:
        description = load_description(settings.dataset)
        origin = find_origin(description, settings.dataset)
        evaluations = select_dataset(evaluations, description.name, description.id, origin)
        wanted.append(settings.dataset)
    if "target" in settings.model_fields_set:
        evaluations = [e for e in evaluations if e.record.lineage.target == settings.target]
        wanted.append(settings.target)
    restriction = spell_restriction(settings.rows)
    candidates = [
        each
        for each in list_in_use(evaluations)
        if each.record.lineage.restriction == restriction
        or (each.record.on_purpose and restriction is None)
    ]
    if not candidates:
        raise _explain_none_in_use(reports, wanted, evaluations)
    real = [each for each in candidates if not each.record.lineage.synthetic]
    candidates = real or candidates
    last = candidates[-1].record
    lineage = last.lineage
    of_dataset = select_dataset(candidates, lineage.dataset, lineage.dataset_id, last.origins[-1])
    preferred = [
        each
        for each in of_dataset
        if each.record.on_purpose or each.record.lineage.target == settings.target
    ]
    return (preferred or candidates)[-1]


def is_scorings_choice(evaluation: StoredEvaluation, settings: Settings) -> bool:
    try:
        return find_in_use(evaluation.folder.parent, settings, stay_quiet).name == evaluation.name
    except SeverityError:
        return False


def _explain_none_in_use(
    reports: Path, wanted: Sequence[str], evaluations: Sequence[StoredEvaluation]
) -> SeverityError:
    of_what = f" for {', '.join(wanted)}" if wanted else ""
    if any(each.record.model for each in evaluations):
        return SeverityError(
            f"{reports}: no model{of_what} is in use under these settings. Those saved belong to "
            "trials or to other [rows] settings. `severity list` shows them: name one with "
            "--model, or choose one with `severity use`."
        )
    return SeverityError(
        f"{reports}: holds no saved model{of_what}. Make one with `severity run SOURCE`."
    )
