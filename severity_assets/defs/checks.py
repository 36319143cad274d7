"""The blocking checks. Each finds its offenders, as sentences."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
import pandas as pd

from severity_assets.collisions.leaks import find_leaks
from severity_assets.collisions.tables import Cleaned
from severity_assets.defs.run import RAW, Check, Run
from severity_assets.features.encode import Encoded, map_classes
from severity_assets.features.impute import Imputed
from severity_assets.features.split import Folds

OUR_FAULT = "This is a fault in the pipeline, not in your data: please report it."


def _count(outcomes: pd.DataFrame) -> Counter[str]:
    return Counter(outcomes["severity"].value_counts().to_dict())


def _differences(expected: Mapping[str, int], outcomes: pd.DataFrame, n_rows: int) -> list[str]:
    found = _count(outcomes)
    return [
        f"{name}: expected {expected.get(name, 0):,} rows, found {found[name]:,}."
        for name in {**expected, **found}
        if expected.get(name, 0) != found[name]
    ] + [f"{n_rows:,} rows of predictors have {len(outcomes):,} labels."] * (
        n_rows != len(outcomes)
    )


def _cleaned_rows(run: Run, cleaned: Cleaned) -> list[str]:
    expected = Counter(cleaned.account.read_by_class)
    n_raw, n_read = run.shown(RAW)["dagster/row_count"], expected.total()
    for dropped in cleaned.account.dropped_by_class.values():
        expected.subtract(dropped)
    lost = [f"{n_raw:,} rows were read, but {n_read:,} are accounted for."] * (n_raw != n_read)
    return lost + _differences(expected, cleaned.outcomes, len(cleaned.predictors))


def _imputed_rows(run: Run, imputed: Imputed) -> list[str]:
    expected = _count(run.value("cleaned_collisions").outcomes)
    return _differences(expected, imputed.outcomes, len(imputed.predictors))


def _encoded_rows(run: Run, encoded: Encoded) -> list[str]:
    target_of = map_classes(run.plan.description, run.plan.settings.target)
    expected: Counter[str] = Counter()
    for name, n_rows in _count(run.value("imputed_collisions").outcomes).items():
        expected[target_of[name]] += n_rows
    return _differences(expected, encoded.outcomes, len(encoded.one_hot))


def _leaks(run: Run, cleaned: Cleaned) -> list[str]:
    leaks = find_leaks(cleaned.predictors, cleaned.kinds, cleaned.outcomes["severity"])
    return [
        f"{leak.column} gives the label away: {leak.evidence.rstrip('.')}."
        for leak in leaks
        if leak.column not in run.plan.description.accepted_leaks
    ]


def _gaps(run: Run, imputed: Imputed) -> list[str]:
    gaps = imputed.predictors.isna().sum()
    return [f"{name} has {n_gaps:,} gaps." for name, n_gaps in gaps.items() if n_gaps]


def _overlaps(run: Run, folds: Folds) -> list[str]:
    group = pd.factorize(run.value("encoded_collisions").outcomes["group"])[0]
    offenders = []
    for split in folds.splits():
        trained = np.bincount(group, split.train) > 0
        if n_rows := np.count_nonzero(trained[group] & split.test):
            offenders.append(
                f"Repeat {split.repeat}, fold {split.fold} tests {n_rows:,} rows of collisions "
                "that it trains on."
            )
    return offenders


def _untested(run: Run, folds: Folds) -> list[str]:
    times_tested = np.zeros((folds.n_repeats, len(folds.tested_in)), dtype=np.int8)
    for split in folds.splits():
        times_tested[split.repeat] += split.test
    least = folds.scheme in ("stratified", "kfold")
    wrong = ((times_tested < least) | (times_tested > 1)).sum(axis=1)
    return [f"Repeat {index} does not test {n:,} rows once." for index, n in enumerate(wrong) if n]


_RECONCILE = "rows_reconcile", "Each class has the rows that the stage before left it.", OUR_FAULT
CLEANED_CHECKS = (
    Check(*_RECONCILE, _cleaned_rows),
    Check(
        "no_leaks",
        "No predictor all but determines a class, or a cut in the classes' order.",
        "Leave it out of the predictors or, if it is really known before the outcome, list it "
        "under `accepted_leaks` in the dataset description.",
        _leaks,
    ),
)
IMPUTED_CHECKS = (
    Check(*_RECONCILE, _imputed_rows),
    Check("no_gaps", "Every predictor has a value in every row.", OUR_FAULT, _gaps),
)
ENCODED_CHECKS = (Check(*_RECONCILE, _encoded_rows),)
FOLD_CHECKS = (
    Check(
        "train_and_test_apart", "No fold tests a collision that it trains on.", OUR_FAULT, _overlaps
    ),
    Check("rows_tested_once", "k-fold tests every row once in each repeat.", OUR_FAULT, _untested),
)
