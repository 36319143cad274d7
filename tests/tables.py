"""Small synthetic tables, taken through the stages without Dagster."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from severity_assets.collisions.clean import clean_collisions
from severity_assets.collisions.predictors import select_predictors
from severity_assets.datasets.description import load_description
from severity_assets.errors import stay_quiet
from severity_assets.features.bundles import gather_bundles
from severity_assets.features.encode import encode_collisions
from severity_assets.features.impute import Imputed, fill_gaps, impute_collisions
from severity_assets.features.split import assign_folds
from severity_assets.models.cluster import open_workers
from severity_assets.models.cross_validation import CrossValidation
from severity_assets.settings import Validation
from severity_assets.sources.find import find_files, fingerprint
from severity_assets.sources.read import read_files

CLASSES = ["slight", "serious", "fatal"]
RESAMPLED = ["forest_oversampled", "forest_smote", "forest_undersampled"]


def model_cases(values_by_name):
    """For `parametrize`, with the models that need imbalanced-learn marked."""
    return [
        pytest.param(value, id=name, marks=[pytest.mark.imbalanced] if name in RESAMPLED else [])
        for name, value in values_by_name.items()
    ]


def imputed(columns, severity, classes=CLASSES, group=None, date=None, kinds=None):
    """Text columns are categories and the others counts, unless `kinds` says otherwise."""
    table = pd.DataFrame(columns)
    is_number = {name: pd.api.types.is_numeric_dtype(table[name]) for name in table}
    kinds = {name: "count" if is_number[name] else "category" for name in table} | (kinds or {})
    table = table.astype({name: float if is_number[name] else "category" for name in table})
    outcomes = pd.DataFrame(
        {
            "severity": pd.Categorical.from_codes(severity, classes, ordered=True),
            "date": pd.to_datetime(pd.Series([None] * len(table) if date is None else date)),
            "group": np.arange(len(table)) if group is None else group,
        }
    )
    return Imputed(fill_gaps(table, kinds), kinds, outcomes)


def encoded(table):
    return encode_collisions(table, {c: c for c in table.outcomes["severity"].cat.categories})


def bundles_of(table, **validation):
    """The bundles, and each row's position among them."""
    done = encoded(table)
    return gather_bundles(done, assign_folds(done.outcomes, Validation(**validation)))


def cross_validate(spec, bundles, dask_scheduler=None, progress=stay_quiet):
    with open_workers(dask_scheduler) as workers:
        return CrossValidation(workers, bundles).start(spec).wait(progress)


def fold_fit(spec, bundles, predictions, split):
    with open_workers(None) as workers:
        fit = CrossValidation(workers, bundles).fit_behind(spec, predictions, (0, split.fold))
        return workers.result(workers.submit(lambda fitted: fitted, fit))


def collisions(n_rows, seed=0, signal=1.0, group_size=1, classes=CLASSES):
    """`road` and `vehicles` carry the signal; `weather` is noise."""
    rng = np.random.default_rng(seed)
    road, vehicles = rng.integers(4, size=n_rows), rng.poisson(1.5, n_rows)
    worse = expit(signal * (0.8 * road + 0.4 * vehicles - 1.8) - 1.0)
    severity = (rng.random((len(classes) - 1, n_rows)) < worse).cumprod(axis=0).sum(axis=0)
    columns = {
        "road": np.array(["lane", "street", "avenue", "highway"])[road],
        "weather": rng.choice(["dry", "wet", "ice", "fog", "snow"], n_rows),
        "vehicles": vehicles,
    }
    date = pd.Timestamp("2015-01-01") + pd.to_timedelta(
        np.sort(rng.integers(1460, size=n_rows)), "D"
    )
    return imputed(columns, severity, classes, np.arange(n_rows) // group_size, date)


def placed_collisions(n_rows, group_size=1, n_sites=1000):
    """Only place carries a signal: 10% are serious in the west, and 70% in the east."""
    rng, group = np.random.default_rng(0), np.arange(n_rows) // group_size
    east, north = rng.random((n_sites, 2))[rng.integers(n_sites, size=n_rows)][group].T
    severity = (rng.random(n_rows) < np.where(east < 0.5, 0.1, 0.7)).astype(int)
    table = imputed({"weather": rng.choice(["dry", "wet"], n_rows)}, severity, group=group)
    return replace(table, points=pd.DataFrame({"longitude": east, "latitude": 50 + north}))


def read_imputed(source, dataset):
    """Real files, with place among the predictors."""
    description = load_description(dataset)
    raw = read_files(fingerprint(find_files(str(source))), description)
    names = select_predictors(description, None, ["place"])
    return impute_collisions(clean_collisions(raw, description, names))
