"""Probabilities, decisions, ranks and reasons for new collisions."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from severity_assets.collisions.scoring_input import ScoringInput, read_for_scoring
from severity_assets.errors import SeverityError, Tell, stay_quiet
from severity_assets.features.encode import map_classes
from severity_assets.findings.review_list import ksi_probability
from severity_assets.performance.costs import decide
from severity_assets.report.wording import counted
from severity_assets.scoring.card import Card
from severity_assets.scoring.load import find_model, load_model, log_note
from severity_assets.scoring.model import Model, Ratings, join_ratings
from severity_assets.scoring.output import CLASH_SUFFIX, DECISION, P_KSI, RANK, REASONS
from severity_assets.scoring.prepare import prepare_predictors
from severity_assets.scoring.saved import REFIT_COMMAND
from severity_assets.settings import Settings, load_settings
from severity_assets.sources.raw import Raw
from severity_assets.sources.read import read_frames


@dataclass(frozen=True)
class ClassCount:
    severity: str
    expected: float
    observed: int


def score_collisions(
    table: pd.DataFrame | Mapping[str, pd.DataFrame],
    model: Model | str | Path | None = None,
    *,
    allow_synthetic: bool = False,
) -> pd.DataFrame:
    """`table` with `p_<class>` for each class, `decision`, `p_ksi`, `rank` and `reasons`.

    Linked tables come as a dict by table, and the main one is returned. `model` is a result's
    model, or names a saved model or its evaluation; by default it is the one in use. Its name, and
    anything odd in the table, go to this module's logger.
    """
    if isinstance(model, Model):
        _refuse_synthetic(model.card, "model", allow_synthetic, "allow_synthetic=True")
    elif not isinstance(model, str | Path | None):
        raise SeverityError(
            "model: is no model, name or path. Give a result's `model`, or the name or folder of "
            "an evaluation."
        )
    else:
        settings = load_settings()
        model = choose_model(
            model, settings, log_note, log_note, allow_synthetic, "allow_synthetic=True"
        )
    frames = table if isinstance(table, Mapping) else {"the table": table}
    inputs = read_inputs(read_frames(frames, keep_blank_rows=True), model)
    added = score_inputs(inputs, model, log_note)
    scored = pd.concat([frames[each.file.name] for each in inputs])
    return scored.assign(**{name: column.array for name, column in added.items()})


def choose_model(
    where: str | Path | None,
    settings: Settings,
    announce: Tell,
    tell: Tell,
    allow_synthetic: bool,
    how_to_allow: str,
) -> Model:
    """Opens the model that `where` names, or the one in use, and announces which it is."""
    folder = find_model(where, settings, tell)
    model = load_model(folder, settings, tell)
    _refuse_synthetic(model.card, folder, allow_synthetic, how_to_allow)
    announce(f"Model: {model.describe()}, in {folder}")
    return model


def _refuse_synthetic(card: Card, where: object, is_allowed: bool, how_to_allow: str) -> None:
    if card.synthetic and not is_allowed:
        raise SeverityError(
            f"{where}: this model was trained on synthetic data, so its scores mean nothing. "
            f"Train one on real data, or pass {how_to_allow}."
        )


def read_inputs(raw: Raw, model: Model) -> list[ScoringInput]:
    try:
        inputs = read_for_scoring(raw, model.card.description, model.training.names)
    except SeverityError as error:
        raise SeverityError(
            f"{error} A model reads with the description that it was saved with, so after "
            f"changing that, refit it with `{REFIT_COMMAND}`."
        ) from error
    for each in inputs:
        _check_input(each, model)
    return inputs


def score_inputs(
    inputs: Sequence[ScoringInput], model: Model, tell: Tell, progress: Tell = stay_quiet
) -> pd.DataFrame:
    """The new columns, for the rows of one input after another."""
    ratings = join_ratings([_rate(each, model, tell, progress) for each in inputs])
    taken = {name for each in inputs for name in each.file.table.columns}
    return _tabulate(ratings, model.card, taken, tell)


def _check_input(read: ScoringInput, model: Model) -> None:
    card, file = model.card, read.file
    needed = [*(f"p_{name}" for name in card.classes), DECISION]
    if taken := [name for name in needed if name in file.table.columns]:
        raise SeverityError(f"{file.name}: already has the columns {taken}. Rename or remove them.")
    if read.predictors.columns.empty and model.training.kinds:
        raise SeverityError(
            f"{file.name}: has none of the predictors of this {card.description.name} model "
            f"({', '.join(model.training.kinds)}). Choose another model with --dataset or --model."
        )


def _rate(read: ScoringInput, model: Model, tell: Tell, progress: Tell) -> Ratings:
    def note(message: str) -> None:
        tell(f"{read.file.name}: {message}")

    for sentence in read.notes:
        tell(sentence)
    is_filled = read.file.table.notna().any(axis=1).to_numpy()
    if n_blank := int((~is_filled).sum()):
        note(f"the training rows' class shares stand in for {counted(n_blank, 'blank records')}.")
    ratings = model.rate_unknown(len(is_filled))
    if is_filled.any():
        points = read.points[is_filled]
        predictors, known = prepare_predictors(read.predictors[is_filled], points, model, note)
        rated = model.rate(
            predictors, points, known, lambda done: progress(f"{read.file.name}: {done}")
        )
        ratings.probabilities[is_filled] = rated.probabilities
        ratings.reasons[is_filled] = rated.reasons
    return ratings


def _tabulate(ratings: Ratings, card: Card, taken: Collection[str], tell: Tell) -> pd.DataFrame:
    probabilities = ratings.probabilities
    added = pd.DataFrame(probabilities, columns=[f"p_{name}" for name in card.classes])
    worst = added.iloc[:, -1]
    added[DECISION] = np.array(card.classes)[decide(probabilities, np.array(card.costs))]
    added[P_KSI] = ksi_probability(probabilities, card.classes, card.description, card.target)
    added[RANK] = worst.rank(ascending=False, method="first").astype("int64")
    added[REASONS] = pd.array(ratings.reasons, dtype="str")
    clashes = {name: f"{name}{CLASH_SUFFIX}" for name in added if name in taken}
    for name, instead in clashes.items():
        if instead in taken:
            raise SeverityError(f"The input has both {name} and {instead}. Rename one of them.")
        tell(f"The input has a column {name}, so the score of that name is in {instead}.")
    return added.rename(columns=clashes)


def count_expected(
    inputs: Sequence[ScoringInput], added: pd.DataFrame, card: Card
) -> list[ClassCount]:
    """Among the rows with a known severity. Empty if there is none."""
    target_of = map_classes(card.description, card.target)
    outcomes = [
        np.full(len(each.file.table), None)
        if each.severity is None
        else each.severity.astype(object).map(target_of).to_numpy(object)
        for each in inputs
    ]
    observed = pd.Series(np.concatenate(outcomes))
    if observed.isna().all():
        return []
    expected = added.loc[observed.notna(), [f"p_{name}" for name in card.classes]].sum()
    n_observed = observed.value_counts()
    return [
        ClassCount(name, expected.get(f"p_{name}", 0.0), n_observed.get(name, 0))
        for name in dict.fromkeys(target_of.values())
    ]


def explain_decision(card: Card) -> str:
    return (
        "`decision` is the class with the least expected cost under decision.costs, not the "
        f"likeliest one: to count or rank {card.classes[-1]} cases, use p_{card.classes[-1]}."
    )
