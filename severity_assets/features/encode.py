"""The table as numbers: one-hot columns, the target's classes, and equal rows collapsed."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from severity_assets.collisions.tables import Kind
from severity_assets.datasets.description import Description
from severity_assets.errors import SeverityError
from severity_assets.features.impute import Imputed
from severity_assets.features.vocabulary import (
    Vocabulary,
    learn_vocabulary,
    one_hot_columns,
    to_codes,
)
from severity_assets.settings import Target

MAX_PREDICTORS = 200
MAX_COLUMNS = 3_000
MAX_CELLS = 1_000_000_000


@dataclass(frozen=True)
class Collapsed:
    """All that the models take. Each fold learns its own encoding, from its training rows."""

    patterns: pd.DataFrame
    """The distinct rows of predictors."""
    kinds: dict[str, Kind]
    outcomes: pd.DataFrame
    """Per collision: `severity` in the target's classes, `date`, `group` and `pattern`."""
    points: pd.DataFrame
    """Row for row with `outcomes`, where place is a predictor."""

    @property
    def classes(self) -> list[str]:
        return list(self.outcomes["severity"].cat.categories)


@dataclass(frozen=True)
class Encoded(Collapsed):
    """Adds the whole table's one-hot columns, which are for people and never reach a model."""

    one_hot: pd.DataFrame
    vocabulary: Vocabulary


def encode_collisions(imputed: Imputed, target_classes: dict[str, str]) -> Encoded:
    if not imputed.kinds:
        raise SeverityError("Place cannot be the only predictor. Add another to `predictors`.")
    patterns, pattern = collapse(imputed.predictors)
    vocabulary = learn_vocabulary(patterns, imputed.kinds, np.bincount(pattern))
    severity = _regroup(imputed.outcomes["severity"], target_classes)
    return Encoded(
        patterns,
        imputed.kinds,
        imputed.outcomes.assign(severity=severity, pattern=pattern),
        imputed.points,
        _one_hot_table(imputed.predictors, vocabulary),
        vocabulary,
    )


def _one_hot_table(predictors: pd.DataFrame, vocabulary: Vocabulary) -> pd.DataFrame:
    names = [name for feature in vocabulary for name in feature.columns]
    for what, found, limit in (
        ("predictors", len(vocabulary), MAX_PREDICTORS),
        ("one-hot columns", len(names), MAX_COLUMNS),
        ("one-hot cells", len(predictors) * len(names), MAX_CELLS),
    ):
        if found > limit:
            raise SeverityError(
                f"{found:,} {what} is past the limit of {limit:,}. "
                "Select fewer predictors with the `predictors` setting."
            )
    columns = one_hot_columns(to_codes(predictors, vocabulary), vocabulary)
    return pd.DataFrame(dict(zip(names, columns, strict=True)), copy=False)


def collapse(table: pd.DataFrame) -> tuple[pd.DataFrame, NDArray[np.int64]]:
    """The distinct rows, sorted, and each row's position among them."""
    if table.columns.empty:
        return pd.DataFrame(index=range(min(1, len(table)))), np.zeros(len(table), dtype=np.int64)
    position = table.groupby(list(table.columns), observed=True, dropna=False).ngroup().to_numpy()
    example = np.empty(position.max(initial=-1) + 1, dtype=np.int64)
    example[position] = np.arange(len(table))
    return table.iloc[example].reset_index(drop=True), position


def map_classes(description: Description, target: Target) -> dict[str, str]:
    """The target's class for each of the dataset's."""
    classes = description.classes
    if target == "severity":
        return {name: name for name in classes}
    least = classes[-1] if target == "fatal" else description.ksi_from
    if least is None:
        raise SeverityError(
            f'target = "ksi": the description {description.name!r} does not say which classes '
            "count as killed or seriously injured. Set `ksi_from` in it."
        )
    name, cut = least if target == "fatal" else "ksi", classes.index(least)
    return {own: name if rank >= cut else f"not_{name}" for rank, own in enumerate(classes)}


def _regroup(severity: pd.Series, target_classes: dict[str, str]) -> pd.Categorical:
    codes, classes = pd.Index([target_classes[own] for own in severity.cat.categories]).factorize()
    if len(classes) < 2:
        raise SeverityError(
            f"Every row is {classes[0]!r} under this target, so there is nothing to predict. "
            "Add data that holds the other class, or change `target`."
        )
    return pd.Categorical.from_codes(codes[severity.cat.codes], classes, ordered=True)
