"""Small synthetic tables, taken through the stages without Dagster."""

import numpy as np
import pandas as pd
from scipy.special import expit

from severity_assets.features.bundles import gather_bundles
from severity_assets.features.encode import encode_collisions
from severity_assets.features.impute import Imputed, fill_gaps
from severity_assets.features.split import assign_folds
from severity_assets.settings import Validation

CLASSES = ["slight", "serious", "fatal"]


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
    """The cases, and each row's position among them."""
    done = encoded(table)
    return gather_bundles(done, assign_folds(done.outcomes, Validation(**validation)))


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
