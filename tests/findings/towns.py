"""Synthetic towns as cleaned collisions, and a check of reasons against their model."""

import re

import numpy as np
import pandas as pd
import pytest

from severity_assets.collisions.tables import Account, Cleaned
from severity_assets.datasets.description import Description
from severity_assets.report.page import templates
from tests.tables import CLASSES

METRES_PER_DEGREE = 111_195


def describe(classes=CLASSES, **more):
    predictors = {"light": {"kind": "category"}, "speeding": {"kind": "flag"}}
    given = {"name": "town", "classes": classes, "severity": {"column": "severity"}}
    return Description.model_validate(given | {"predictors": predictors} | more)


def town(n_rows=3000, n_sites=300, years=6, seed=0):
    """One row a collision. Sites lie 200 m apart, and differ in how busy they are."""
    rng = np.random.default_rng(seed)
    busy = rng.gamma(0.8, size=n_sites)
    site = rng.choice(n_sites, n_rows, p=busy / busy.sum())
    speeding = rng.random(n_rows) < 0.15
    is_ksi = rng.random(n_rows) < np.where(speeding, 0.25, 0.05)
    north, east = np.array(np.divmod(site, 20)) * 200 / METRES_PER_DEGREE
    days = np.sort(rng.integers(round(365.25 * years), size=n_rows))
    columns = {
        "severity": np.array(CLASSES)[is_ksi * (1 + (rng.random(n_rows) < 0.2))],
        "date": pd.Timestamp("2015-01-01") + pd.to_timedelta(days, "D"),
        "site": [f"Junction {each}" for each in site],
        "longitude": 30 + east,
        "latitude": 1 + north,
        "light": rng.choice(["Day", "Dusk", "Dark"], n_rows, p=[0.7, 0.1, 0.2]),
        "speeding": np.where(speeding, "yes", "no"),
        "group": np.arange(n_rows),
    }
    return pd.DataFrame(columns)


def clean(rows, classes=CLASSES, has_place=False):
    rows = rows.reset_index(drop=True)
    present = [name for name in classes if name in set(rows["severity"])]
    severity = pd.Categorical(rows["severity"], present, ordered=True)
    records = rows[["date", "site", "longitude", "latitude"]].assign(
        source_file="town.csv", source_row=rows.index + 1, key=rows.index.astype("str")
    )
    predictors = rows[["light", "speeding"]].astype("category")
    return Cleaned(
        predictors=predictors,
        kinds={"light": "category", "speeding": "flag"},
        outcomes=rows[["date", "group"]].assign(severity=severity),
        unknown_dates=rows[["date"]].head(0),
        unknown_predictors=predictors.head(0),
        account=Account("", True, {}, {}, {}, (), (), ()),
        records=records,
        subgroups=rows[[]],
        without_details=np.zeros(len(rows), dtype=bool),
        points=rows[["longitude", "latitude"] if has_place else []],
    )


def sites_section(summary):
    return templates().get_template("sites.html").render(sites=summary)


def check_reasons(fitted, rows, texts, points=None):
    """Reads each reason as a person would, asks the model again, and counts those it checked."""
    n_checked = 0
    for at, text in enumerate(texts):
        row, point = rows.iloc[[at]], None if points is None else points.iloc[[at]]
        rating = fitted.predict(row, point)[0, -1]
        reasons = re.findall(r"(\w+)(?:: ([^(]+))? \((under )?([\d.]+)% (?:if )?([^)]+)\)", text)
        assert len(reasons) == len(text.split("; ") if text else []) <= 3
        for name, value, is_under, percent, usual in reasons:
            if name == "Location":
                without = fitted.predict(row)[0, -1]
            else:
                is_number = row[name].dtype == float
                assert row[name].item() == (float(value) if is_number else value or "yes")
                usual = "no" if usual == "without" else usual
                other = float(usual) if is_number else pd.Categorical([usual])
                without = fitted.predict(row.assign(**{name: other}), point)[0, -1]
            assert without < rating / 1.1
            stated = float(percent) / 100
            assert without < stated if is_under else without == pytest.approx(stated, rel=0.05)
            n_checked += 1
    return n_checked
