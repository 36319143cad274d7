"""Probabilities and decisions for new collisions."""

import logging
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import binom

from severity_assets.collisions.clean import read_predictors
from severity_assets.collisions.tables import UNKNOWN, YES
from severity_assets.errors import SeverityError
from severity_assets.features.impute import MISSING_NUMBER, fill_gaps, is_numeric
from severity_assets.features.vocabulary import Feature
from severity_assets.models.catalog import list_models
from severity_assets.performance.costs import decide
from severity_assets.performance.profile import profile_predictors, shifted_levels
from severity_assets.report.wording import shifted
from severity_assets.scoring.model import Model, load_model
from severity_assets.scoring.saved import REFIT_COMMAND, find_model, named_model, read_card
from severity_assets.settings import Settings, find_home, load_settings
from severity_assets.sources.raw import RawFile
from severity_assets.sources.text import fold_text

Tell = Callable[[str], None]

MAX_CHANCE = 1e-4
MAX_LEVELS_NAMED = 10

_warn = logging.getLogger(__name__).warning


def score_collisions(
    table: pd.DataFrame, model: str | Path | None = None, *, allow_synthetic: bool = False
) -> pd.DataFrame:
    """`table` with a `p_<class>` column for each class, and `decision`.

    `model` is a saved model's folder; by default it is the one that `severity score` would use.
    Its name, and anything odd in the table, go to this module's logger.
    """
    loaded = open_model(model, load_settings(), allow_synthetic, _warn)
    return score_file(RawFile("the table", "", table), loaded, _warn)


def open_model(
    folder: str | Path | None, settings: Settings, allow_synthetic: bool, tell: Tell
) -> Model:
    folder = named_model(Path(folder)) if folder else find_model(find_home() / "reports", settings)
    card = read_card(folder)
    if card.synthetic and not allow_synthetic:
        raise SeverityError(
            f"{folder}: this model was trained on synthetic data, so its scores mean nothing. "
            "Train one on real data with `severity run SOURCE`, or pass --allow-synthetic."
        )
    data = "synthetic data" if card.synthetic else card.description.title
    tell(f"Model: {card.name}, target {card.target}, trained on {data}, in {folder}")
    packages = [spec.package for spec in list_models(settings).values() if spec.package]
    return load_model(folder, card, packages)


def score_file(file: RawFile, model: Model, tell: Tell) -> pd.DataFrame:
    card = model.card
    added = [*(f"p_{name}" for name in card.classes), "decision"]
    if taken := [name for name in added if name in file.table.columns]:
        raise SeverityError(f"{file.name}: already has the columns {taken}. Rename or remove them.")
    try:
        read = read_predictors(file, card.description, list(model.kinds))
    except SeverityError as error:
        raise SeverityError(
            f"{error} A model reads with the description that it was saved with, so after "
            f"changing that, refit it with `{REFIT_COMMAND}`."
        ) from error
    if read.columns.empty:
        raise SeverityError(
            f"{file.name}: has none of the predictors of this {card.description.name} model "
            f"({', '.join(model.kinds)}). Choose another model with --dataset or --model."
        )

    def note(message: str) -> None:
        tell(f"{file.name}: {message}")

    predictors, known = _prepare(read, model, note)
    _note_drift(predictors.loc[:, known.any(axis=0)], model, note)
    probabilities = model.predict(predictors, known)
    decision = np.array(card.classes)[decide(probabilities, np.array(card.costs))]
    return file.table.assign(**dict(zip(added, [*probabilities.T, decision], strict=True)))


def _prepare(
    read: pd.DataFrame, model: Model, note: Tell
) -> tuple[pd.DataFrame, NDArray[np.bool_]]:
    """The imputed predictors in the model's spellings, and which of their cells can be used."""
    filled = fill_gaps(read, model.kinds).reindex(columns=list(model.kinds))
    known = np.ones(filled.shape, dtype=bool)
    absent = []
    for index, feature in enumerate(model.card.vocabulary):
        name = feature.name
        if name not in read or (read[name].isna().all() and feature.kind != "flag"):
            known[:, index] = False
        else:
            known[:, index] = _usable_cells(read[name], model, feature)
        if not known[:, index].any():
            absent.append(name)
            continue
        if n_blank := np.count_nonzero(~known[:, index]):
            note(f"{name} is blank or unknown in {n_blank:,} rows, which are scored without it.")
        if not is_numeric(feature.kind):
            filled[name] = _respell(filled[name], feature, note)
    if absent:
        note(f"missing or empty predictors: {', '.join(absent)}. Scored on the others.")
    return filled, known


def _usable_cells(column: pd.Series, model: Model, feature: Feature) -> pd.Series | bool:
    """`Unknown` is a blank in words, except in a flag, whose blank means no."""
    is_unknown = column == UNKNOWN
    if feature.kind == "flag":
        is_blank_usable = not _blanks_are_absent(column[~is_unknown], model, feature)
        return ~is_unknown & (column.notna() | is_blank_usable)
    column = column.mask(is_unknown)
    return column.notna() if _blanks_are_absent(column, model, feature) else True


def _blanks_are_absent(column: pd.Series, model: Model, feature: Feature) -> bool:
    """In training a blank was evidence. It is none where a column is hardly filled any more."""
    if is_numeric(feature.kind) and not feature.has_missing:
        return True
    trained = model.patterns[feature.name]
    has_value = (
        trained == YES if feature.kind == "flag" else ~trained.isin([UNKNOWN, MISSING_NUMBER])
    )
    share = np.average(has_value, weights=model.counts.sum(axis=1))
    n_filled, n_rows = column.count(), len(column)
    return bool(n_filled < share * n_rows / 2 and binom.cdf(n_filled, n_rows, share) < MAX_CHANCE)


def _respell(column: pd.Series, feature: Feature, note: Tell) -> pd.Series:
    spelling = {fold_text(level): level for level in feature.levels + feature.pooled}
    counts = column.value_counts()
    unseen = [
        f"{level!r} ({n:,} rows)"
        for level, n in counts.items()
        if n and fold_text(level) not in spelling
    ]
    if unseen:
        more = f" and {len(unseen) - MAX_LEVELS_NAMED} more" * (len(unseen) > MAX_LEVELS_NAMED)
        note(f"{feature.name} has unseen levels: {', '.join(unseen[:MAX_LEVELS_NAMED])}{more}.")
    return column.map(lambda level: spelling.get(fold_text(level), level)).astype("category")


def _note_drift(predictors: pd.DataFrame, model: Model, note: Tell) -> None:
    """A file may or may not hold rows like those of unknown severity, and neither is drift."""
    trained = profile_predictors(model.patterns, model.counts.sum(axis=1))
    found = profile_predictors(predictors, np.ones(len(predictors)), like=trained)
    for name, profile in found.items():
        used: Counter[str] = Counter(trained[name]["counts"])
        read = used + Counter(model.card.unknown_profile[name]["counts"])
        moved = {shift.level for shift in shifted_levels(name, read, profile["counts"])}
        shifts = [s for s in shifted_levels(name, used, profile["counts"]) if s.level in moved]
        if shifts:
            largest = max(shifts, key=lambda shift: abs(shift.after - shift.before))
            note(f"drift since training: {shifted(asdict(largest))}.")
