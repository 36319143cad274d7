"""New rows' predictors as a model takes them, with notes on whatever is odd in them."""

from collections import Counter

import numpy as np
import pandas as pd
from scipy.special import bdtr

from severity_assets.collisions.tables import UNKNOWN, YES
from severity_assets.errors import Tell
from severity_assets.features.impute import MISSING_NUMBER, fill_gaps, is_numeric
from severity_assets.features.training import COORDINATES, PLACE, Training
from severity_assets.features.vocabulary import Feature
from severity_assets.performance.profile import profile_predictors, shifted_levels
from severity_assets.report.wording import agree, counted, shifted
from severity_assets.scoring.model import Model
from severity_assets.sources.text import fold_text

MAX_CHANCE = 1e-4
MAX_LEVELS_NAMED = 10


def prepare_predictors(
    read: pd.DataFrame, points: pd.DataFrame, model: Model, note: Tell
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The imputed predictors in the model's spellings, and which of their cells can be used."""
    training = model.training
    n_rows = training.count_classes().sum(axis=1)
    filled = fill_gaps(read, training.kinds)
    usable = {}
    for feature in model.fitted.vocabulary:
        name = feature.name
        if name in read and (read[name].notna().any() or feature.kind == "flag"):
            has_value = _has_value(training.patterns[name], feature)
            usable[name] = _usable_cells(read[name], feature, np.average(has_value, weights=n_rows))
    if PLACE in model.fitted.columns:
        usable[PLACE] = _usable_points(points, training)
    known = pd.DataFrame(
        {name: usable.get(name, False) for name in model.fitted.columns}, index=read.index
    )

    absent = [name for name in known if not known[name].any()]
    for name in known.columns.drop(absent):
        if n_blank := int((~known[name]).sum()):
            rows, verb = counted(n_blank, "rows"), agree(n_blank, "is", "are")
            note(f"{name} is blank or unknown in {rows}, which {verb} scored without it.")
    for feature in model.fitted.vocabulary:
        if feature.name not in absent and not is_numeric(feature.kind):
            filled[feature.name] = _respell(filled[feature.name], feature, note)
    if absent:
        note(f"missing or empty predictors: {', '.join(absent)}. Scored on the others.")
    _note_drift(filled.drop(columns=absent, errors="ignore"), model, note)
    return filled.reindex(columns=list(training.kinds)), known


def _has_value(trained: pd.Series, feature: Feature) -> pd.Series:
    return trained == YES if feature.kind == "flag" else ~trained.isin([UNKNOWN, MISSING_NUMBER])


def _usable_cells(column: pd.Series, feature: Feature, trained_share: float) -> pd.Series | bool:
    """`Unknown` is a blank in words, except in a flag, whose blank means no."""
    is_unknown = column == UNKNOWN
    if feature.kind == "flag":
        is_blank_usable = not _is_hardly_filled(column[~is_unknown], trained_share)
        return ~is_unknown & (column.notna() | is_blank_usable)
    column = column.mask(is_unknown)
    had_no_blank = is_numeric(feature.kind) and not feature.has_missing
    return column.notna() if had_no_blank or _is_hardly_filled(column, trained_share) else True


def _usable_points(points: pd.DataFrame, training: Training) -> pd.Series | bool:
    """A fit learns the case without a place from few rows, so many such rows get a refit."""
    column, trained = points[COORDINATES[0]], training.bundles[COORDINATES[0]]
    share = np.average(trained.notna(), weights=training.bundles["n_rows"])
    is_blank_absent = share == 1 or column.isna().all() or _is_hardly_filled(column, share)
    return column.notna() if is_blank_absent else True


def _is_hardly_filled(column: pd.Series, trained_share: float) -> bool:
    """In training a blank was evidence. It is none where a column is hardly filled any more."""
    n_filled, n_rows = column.count(), len(column)
    return bool(
        n_filled < trained_share * n_rows / 2 and bdtr(n_filled, n_rows, trained_share) < MAX_CHANCE
    )


def _respell(column: pd.Series, feature: Feature, note: Tell) -> pd.Series:
    spelling = {fold_text(level): level for level in feature.levels + feature.pooled}
    unseen = [
        f"{level!r} ({counted(n, 'rows')})"
        for level, n in column.value_counts().items()
        if n and fold_text(level) not in spelling
    ]
    if unseen:
        n_more = len(unseen) - MAX_LEVELS_NAMED
        more = f" and {n_more} more" if n_more > 0 else ""
        note(f"{feature.name} has unseen levels: {', '.join(unseen[:MAX_LEVELS_NAMED])}{more}.")
    return column.map(lambda level: spelling.get(fold_text(level), level)).astype("category")


def _note_drift(predictors: pd.DataFrame, model: Model, note: Tell) -> None:
    """A file may or may not hold rows like those of unknown severity, and neither is drift."""
    training = model.training
    trained = profile_predictors(training.patterns, training.count_classes().sum(axis=1))
    found = profile_predictors(predictors, np.ones(len(predictors)), like=trained)
    for name, now in found.items():
        used = Counter(trained[name].counts)
        read = used + Counter(model.card.unknown_profile[name].counts)
        moved = {shift.level for shift in shifted_levels(name, read, now.counts)}
        shifts = [each for each in shifted_levels(name, used, now.counts) if each.level in moved]
        if shifts:
            shift = max(shifts, key=lambda shift: shift.size)
            note(f"drift since training: {shifted(shift)}.")
