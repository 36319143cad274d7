"""The guards between stages. The assets show them as blocking checks, and the library raises."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from severity_assets.collisions.leaks import check_leaks
from severity_assets.collisions.tables import Cleaned
from severity_assets.datasets.description import BUILT_IN, Description
from severity_assets.errors import SeverityError
from severity_assets.features.encode import Encoded
from severity_assets.features.impute import Imputed
from severity_assets.features.split import Folds
from severity_assets.sources.raw import Raw

OUR_FAULT = "This is a fault in the pipeline, not in your data: please report it."


@dataclass(frozen=True)
class Check:
    name: str
    description: str


ROWS_RECONCILE = Check("rows_reconcile", "Each class has the rows that the stage before left it.")
NO_LEAKS = Check("no_leaks", "No predictor, alone or with others, gives the severity away.")
NO_GAPS = Check("no_gaps", "Every predictor has a value in every row.")
FOLDS_APART = Check("train_and_test_apart", "No fold tests a collision that it trains on.")
TESTED_ONCE = Check("rows_tested_once", "k-fold tests every row once in each repeat.")


@dataclass(frozen=True)
class Checked[Value]:
    value: Value
    failures: dict[str, str]
    """By check that the value failed, its offenders."""

    def require(self, dataset: str) -> Value:
        """The value, if it passed. `dataset` is the setting of that name."""
        if self.failures:
            raise SeverityError(" ".join(explain_failures(self.failures, dataset).values()))
        return self.value


def explain_failures(
    failures: Mapping[str, str], dataset: str, settings_file: Path | None = None
) -> dict[str, str]:
    """By failed check, its offenders and what to do."""
    leak_remedy = _leak_remedy(dataset, settings_file)
    return {
        name: f"{offenders} {leak_remedy if name == NO_LEAKS.name else OUR_FAULT}"
        for name, offenders in failures.items()
    }


def name_settings_file(path: Path) -> str:
    return f"The settings file is {path}{'' if path.exists() else ', which you can create'}."


def _leak_remedy(dataset: str, settings_file: Path | None) -> str:
    accept = "if it is really known before the outcome, list it under `accepted_leaks`"
    if dataset not in BUILT_IN:
        return f"Edit {dataset}: remove its predictor or, {accept}. Then run again."
    remedy = (
        "Edit your settings: leave it out of `predictors` or, "
        f'{accept} in a description that has extends = "{dataset}". Then run again.'
    )
    return f"{remedy} {name_settings_file(settings_file)}" if settings_file else remedy


def check_cleaned(cleaned: Cleaned, raw: Raw, description: Description) -> Checked[Cleaned]:
    expected = Counter(cleaned.account.read_by_class)
    n_read, n_raw_rows = expected.total(), _count_main_rows(raw, cleaned)
    for dropped in cleaned.account.dropped_by_class.values():
        expected.subtract(dropped)
    lost = _differences(expected, cleaned.outcomes, len(cleaned.predictors))
    if n_raw_rows != n_read:
        lost.append(f"{n_raw_rows:,} rows were read, but {n_read:,} are accounted for.")
    leaks = [] if lost else check_leaks(cleaned, description)
    return _checked(cleaned, {ROWS_RECONCILE: lost, NO_LEAKS: leaks})


def check_imputed(imputed: Imputed, cleaned: Cleaned) -> Checked[Imputed]:
    lost = _differences(_count(cleaned.outcomes), imputed.outcomes, len(imputed.predictors))
    gaps = [f"{name} has {n:,} gaps." for name, n in imputed.predictors.isna().sum().items() if n]
    return _checked(imputed, {ROWS_RECONCILE: lost, NO_GAPS: gaps})


def check_encoded(
    encoded: Encoded, imputed: Imputed, target_classes: Mapping[str, str]
) -> Checked[Encoded]:
    expected: Counter[str] = Counter()
    for name, n_rows in _count(imputed.outcomes).items():
        expected[target_classes[name]] += n_rows
    lost = _differences(expected, encoded.outcomes, len(encoded.one_hot))
    return _checked(encoded, {ROWS_RECONCILE: lost})


def check_folds(folds: Folds, encoded: Encoded) -> Checked[Folds]:
    return _checked(folds, {FOLDS_APART: _overlaps(folds, encoded), TESTED_ONCE: _untested(folds)})


def _checked[Value](value: Value, offenders: Mapping[Check, list[str]]) -> Checked[Value]:
    failures = {check.name: " ".join(found) for check, found in offenders.items() if found}
    return Checked(value, failures)


def _count(outcomes: pd.DataFrame) -> Counter[str]:
    return Counter(outcomes["severity"].value_counts().to_dict())


def _differences(expected: Counter[str], outcomes: pd.DataFrame, n_rows: int) -> list[str]:
    found = _count(outcomes)
    offenders = [
        f"{name}: expected {expected[name]:,} rows, found {found[name]:,}."
        for name in {**expected, **found}
        if expected[name] != found[name]
    ]
    if n_rows != len(outcomes):
        offenders.append(f"{n_rows:,} rows of predictors have {len(outcomes):,} labels.")
    return offenders


def _overlaps(folds: Folds, encoded: Encoded) -> list[str]:
    group = pd.factorize(encoded.outcomes["group"])[0]
    offenders = []
    for split in folds.splits():
        trained = np.bincount(group, split.train) > 0
        if n_rows := np.count_nonzero(trained[group] & split.test):
            offenders.append(
                f"Repeat {split.repeat}, fold {split.fold} tests {n_rows:,} rows of collisions "
                "that it trains on."
            )
    return offenders


def _untested(folds: Folds) -> list[str]:
    times_tested = np.zeros((folds.n_repeats, len(folds.tested_in)), dtype=np.int8)
    for split in folds.splits():
        times_tested[split.repeat] += split.test
    least = 1 if folds.scheme in ("stratified", "kfold") else 0
    wrong = ((times_tested < least) | (times_tested > 1)).sum(axis=1)
    return [f"Repeat {index} does not test {n:,} rows once." for index, n in enumerate(wrong) if n]


def _count_main_rows(raw: Raw, cleaned: Cleaned) -> int:
    """The rows of linked tables are no collisions, and have an account of their own."""
    linked = {name for join in cleaned.account.joins for name in join.files}
    return sum(len(file.table) for file in raw.files if file.name not in linked)
