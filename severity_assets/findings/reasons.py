"""Why a model rates a collision as it does, in plain words.

A reason is a value without which the model would rate the worst class lower. It is found by asking
the model again, with that one value put to the usual one, so it holds for any family of model.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from severity_assets.collisions.tables import NO, UNKNOWN, YES, Kind
from severity_assets.features.encode import collapse
from severity_assets.features.impute import is_numeric
from severity_assets.features.training import PLACE, Training
from severity_assets.features.vocabulary import Matrix
from severity_assets.findings.phrases import join_phrases, name_value, show_share, show_value
from severity_assets.models.learner import Fitted

Floats = NDArray[np.float64]
Positions = NDArray[np.intp]

MAX_REASONS = 3
MIN_RATIO = 1.1
"""A value is a reason only if it makes the worst class this many times as likely."""
THOROUGH_SHARE = 0.1
"""A row that is rated like this riskiest share of training rows has every unusual value tested."""
MAX_CANDIDATES = 4
"""Any other row has only this many tested, the most promising, which keeps wide tables cheap."""
N_SAMPLED_ROWS = 500
N_TRIAL_ROWS = 8
TRIAL_STEPS = 64
"""Numbers are rounded to this many steps before a trial. The codes of levels stay as they are."""
ROWS_PER_BATCH = 20_000
PLACE_LABEL = "Location"


def explain(
    fitted: Fitted,
    training: Training,
    predictors: pd.DataFrame,
    labels: Mapping[str, str],
    points: pd.DataFrame | None = None,
) -> list[str]:
    """For each row of imputed `predictors`, up to three reasons, the strongest first.

    Each ends with the worst class's probability without it: “Speeding (1.2% without)”. A row's
    reasons do not depend on the other rows.
    """
    if predictors.empty:
        return [""] * len(predictors)
    names = [feature.name for feature in fitted.vocabulary]
    table = predictors[names].reset_index(drop=True)
    has_place = points is not None and PLACE in fitted.columns
    if has_place:
        # Hardly any two rows with coordinates are alike.
        distinct, position = table, np.arange(len(table))
    else:
        distinct, position = collapse(table)
    codes = fitted.encode(distinct, points if has_place else None)
    usual = _usual_row(fitted, training)
    usual_codes = fitted.encode(usual)[0]

    rating = _predict_worst(fitted, codes)
    is_risky = rating > _least_risky_rating(fitted, training)
    row, predictor = _list_candidates(fitted, training, codes, usual_codes, is_risky)
    without = np.empty(len(row))
    for batch, probabilities in fitted.predict_swapped(codes, usual_codes, row, predictor):
        without[batch] = probabilities[:, -1]
    is_reason = rating[row] > MIN_RATIO * without
    reasons = pd.DataFrame({"row": row, "predictor": predictor, "without": without})[is_reason]
    reasons = reasons.sort_values("without", kind="stable").groupby("row").head(MAX_REASONS)

    by_row: list[list[str]] = [[] for _ in range(len(distinct))]
    values, contrasts = _word_reasons(fitted, reasons, distinct, usual, labels)
    for at, value, chance, contrast in zip(
        reasons["row"].tolist(), values, reasons["without"].tolist(), contrasts, strict=True
    ):
        by_row[at].append(f"{value} ({show_share(chance)} {contrast})")
    texts = [join_phrases(each) for each in by_row]
    return [texts[at] for at in position]


def _usual_row(fitted: Fitted, training: Training) -> pd.DataFrame:
    """The training rows' median of each number, and their commonest known level of the rest."""
    n_rows = training.count_classes().sum(axis=1)
    usual = {}
    for feature in fitted.vocabulary:
        if is_numeric(feature.kind):
            usual[feature.name] = pd.Series([feature.typical])
        else:
            column = training.patterns[feature.name].cat
            counts = np.bincount(column.codes, n_rows, len(column.categories))
            commonest = np.where(column.categories == UNKNOWN, 0.5, counts).argmax()
            usual[feature.name] = pd.Series([column.categories[commonest]], dtype="category")
    return pd.DataFrame(usual)


def _least_risky_rating(fitted: Fitted, training: Training) -> float:
    """Where the riskiest `THOROUGH_SHARE` of the training rows begins, judged from a sample."""
    reached = training.bundles["n_rows"].cumsum()
    sampled = reached.searchsorted(np.linspace(0, reached.iloc[-1], N_SAMPLED_ROWS))
    patterns = training.patterns.iloc[training.bundles["pattern"].iloc[sampled]]
    return float(np.quantile(fitted.predict(patterns)[:, -1], 1 - THOROUGH_SHARE))


def _list_candidates(
    fitted: Fitted, training: Training, codes: Matrix, usual: Matrix, is_risky: NDArray[np.bool_]
) -> tuple[Positions, Positions]:
    """Pairs of a row and the position of a predictor, among `fitted.columns`, to ask about."""
    is_asked = fitted.find_differences(codes, usual)
    screened = np.flatnonzero(~is_risky & (is_asked.sum(axis=1) > MAX_CANDIDATES))
    if len(screened):
        promise = _measure_promise(fitted, training, codes[screened], usual, is_asked[screened])
        best = np.argpartition(-promise, MAX_CANDIDATES, axis=1)[:, :MAX_CANDIDATES]
        is_asked[screened] = False
        is_asked[screened[:, None], best] = True
    row, predictor = np.nonzero(is_asked)
    return row, predictor


def _measure_promise(
    fitted: Fitted, training: Training, codes: Matrix, usual: Matrix, is_unusual: NDArray[np.bool_]
) -> Matrix:
    """By row and predictor, the factor by which its value raises the trial rows' rating."""
    promise = np.zeros(is_unusual.shape, dtype=np.float32)
    trial_rows = _trial_rows(fitted, training)
    for predictor, (name, columns) in enumerate(fitted.columns.items()):
        rows = np.flatnonzero(is_unusual[:, predictor])
        if name == PLACE:
            promise[rows, predictor] = np.inf
        elif len(rows):
            tried = np.r_[usual[columns], codes[rows, columns.start]]
            chances = _try_values(fitted, trial_rows, columns.start, tried)
            promise[rows, predictor] = chances[1:] / chances[0]
    return promise


def _trial_rows(fitted: Fitted, training: Training) -> Matrix:
    """A few training rows of the gravest class, where the model is most sensitive."""
    severity = training.bundles["severity"]
    gravest = training.bundles["pattern"][severity == severity.max()].to_numpy()
    chosen = gravest[np.linspace(0, len(gravest) - 1, N_TRIAL_ROWS).astype(int)]
    return fitted.encode(training.patterns.iloc[chosen])


def _try_values(fitted: Fitted, trial_rows: Matrix, column: int, values: Matrix) -> Floats:
    """For each value, the trial rows' mean chance of the worst class when they all have it."""
    fraction, exponent = np.frexp(values)
    rounded = np.ldexp(np.trunc(fraction * TRIAL_STEPS) / TRIAL_STEPS, exponent)
    position, distinct = pd.factorize(rounded, use_na_sentinel=False)
    trials = np.tile(trial_rows, (len(distinct), 1))
    trials[:, column] = distinct.repeat(len(trial_rows))
    chances = _predict_worst(fitted, trials).reshape(len(distinct), -1).mean(axis=1)
    return np.asarray(chances[position] + np.finfo(np.float32).eps)


def _predict_worst(fitted: Fitted, codes: Matrix) -> Floats:
    batches = np.split(codes, range(ROWS_PER_BATCH, len(codes), ROWS_PER_BATCH))
    return np.concatenate([fitted.predict_codes(batch)[:, -1] for batch in batches])


def _word_reasons(
    fitted: Fitted,
    reasons: pd.DataFrame,
    predictors: pd.DataFrame,
    usual: pd.DataFrame,
    labels: Mapping[str, str],
) -> tuple[NDArray[np.object_], NDArray[np.object_]]:
    """For each reason, the row's value in words, and what it was put to."""
    values = np.full(len(reasons), PLACE_LABEL, dtype=object)
    contrasts = np.full(len(reasons), "if unknown", dtype=object)
    rows, names = reasons["row"].to_numpy(), list(fitted.columns)
    for feature in fitted.vocabulary:
        name, kind = feature.name, feature.kind
        is_own = reasons["predictor"].to_numpy() == names.index(name)
        position, distinct = pd.factorize(predictors[name].iloc[rows[is_own]])
        words = [name_value(labels[name], kind, value) for value in distinct]
        values[is_own] = np.array(words, dtype=object)[position]
        words = [_contrast(kind, value, usual[name][0]) for value in distinct]
        contrasts[is_own] = np.array(words, dtype=object)[position]
    return values, contrasts


def _contrast(kind: Kind, value: str | float, usual: str | float) -> str:
    return "without" if (kind, value, usual) == ("flag", YES, NO) else f"if {show_value(usual)}"
