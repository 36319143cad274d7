"""Takes an evaluation through the gate, and records and words the outcome."""

from collections.abc import Sequence
from dataclasses import dataclass

from severity_assets.history.evaluations import list_evaluations, point_latest, select_lineage
from severity_assets.history.gate import GateResult, apply_gate, list_limits
from severity_assets.history.in_use import describe_fall_in_rows, find_rival, say_what_stays
from severity_assets.history.origin import Origin
from severity_assets.history.record import Record, StoredEvaluation, now, read_evaluation
from severity_assets.history.standing import show_standing
from severity_assets.report.folder import PAGE
from severity_assets.settings import Settings
from severity_assets.storage.files import locked
from severity_assets.words import listed

NO_GATE = "No gate is set, so no figure was checked against a limit."


@dataclass(frozen=True)
class Judgement:
    evaluation: StoredEvaluation
    model: str | None
    """The one that was judged and is to be saved: `models.final`, or else the recommended one."""
    passed: bool
    """True too when no gate is set."""
    sentences: list[str]


def judge(
    evaluation: StoredEvaluation,
    settings: Settings,
    *,
    as_latest: bool,
    origin: Origin | None = None,
) -> Judgement:
    """The outcome depends on the history, and so is never cached. `origin` is this run's."""
    reports = evaluation.folder.parent
    recommended = evaluation.read_metrics().recommended
    model, is_set = settings.models.final or recommended, bool(list_limits(settings.gate))
    with locked(reports):
        evaluation = read_evaluation(evaluation.folder)
        record, damage = evaluation.record, list[str]()
        origin = origin or record.origins[-1]
        evaluations = list_evaluations(reports, damage.append)
        history = select_lineage(evaluations, record.lineage, origin)
        rival = find_rival(evaluations, record.lineage, origin)
        fall = describe_fall_in_rows(evaluation, rival)
        misses, sentences = list[str](), [NO_GATE]
        if is_set:
            result = apply_gate(evaluation, model, settings.gate, history)
            misses = _list_misses(result, fall, damage)
            sentences = _word_outcome(misses, result.unmeasured)
            if model != recommended:
                sentences.append(f"It judged {model}, which models.final names.")
        if misses:
            sentences += [
                say_what_stays(evaluation, rival),
                _point_to_last_accepted(evaluation, history),
                _advise(has_fallen=fall is not None),
            ]
        changes = _note_outcome(record, model, is_set, passed=not misses and fall is None)
        evaluation = evaluation.update(
            **changes,
            origins=(*(each for each in record.origins if each != origin), origin),
            last_run=now() if as_latest else record.last_run,
            gate_sentences=(*sentences, *damage),
            model_sentences=(),
        )
        show_standing(evaluation, is_warning=bool(misses or damage))
        if as_latest and not record.trial:
            point_latest(evaluation.folder)
    return Judgement(evaluation, model, not misses, [*sentences, *damage])


def _list_misses(result: GateResult, fall: str | None, damage: Sequence[str]) -> list[str]:
    misses = [*result.misses, fall] if fall else list(result.misses)
    if damage and result.unmeasured:
        misses.append(
            f"{listed(result.unmeasured)} has no earlier figure, and a damaged record may hold it"
        )
    return misses


def _word_outcome(misses: Sequence[str], unmeasured: Sequence[str]) -> list[str]:
    if misses:
        return [f"Gate failed: {'; '.join(misses)}."]
    if unmeasured:
        return [f"Gate passed, with no earlier figure for {listed(unmeasured)}."]
    return ["Gate passed."]


def _point_to_last_accepted(
    evaluation: StoredEvaluation, history: Sequence[StoredEvaluation]
) -> str:
    accepted = [each for each in history if each.record.accepted_model]
    if not accepted:
        return "No report has been accepted yet."
    last = max(accepted, key=lambda each: (not each.record.rejected, each.record.last_run))
    itself = ": this one, when it ran before" if last.name == evaluation.name else ""
    return f"The last accepted report is {last.folder.parent.name}/{last.name}/{PAGE}{itself}."


def _advise(*, has_fallen: bool) -> str:
    if has_fallen:
        return (
            "Check that the source is complete. If fewer rows are intended, run once without the "
            "gate, and put that model in use with `severity use`."
        )
    return (
        "Check what changed in the data and settings, and run again. If this result is good "
        "enough, loosen [gate] in the settings file."
    )


def _note_outcome(
    record: Record, model: str | None, is_set: bool, *, passed: bool
) -> dict[str, object]:
    """The changes to a record by which it becomes, stays or ceases to be a baseline."""
    if is_set and not passed:
        # A miss by another model says nothing against the one that was accepted.
        return {"rejected": record.rejected or record.accepted_model in (None, model)}
    if is_set:
        return {
            "accepted_model": None if record.trial else model,
            "passed": True,
            "rejected": False,
        }
    if passed and not (record.trial or record.rejected or record.passed):
        return {"accepted_model": model or record.accepted_model}
    return {}
