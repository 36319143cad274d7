"""A small synthetic town, in which pedestrians, highways and high limits make collisions worse."""

import numpy as np
import pandas as pd

from severity_assets import evaluate
from severity_assets.scoring.saved import save_model

CLASSES = ["slight", "serious", "fatal"]
PROBABILITIES = [f"p_{name}" for name in CLASSES]
ADDED = [*PROBABILITIES, "decision", "p_ksi", "rank", "reasons"]
DESCRIPTION = """
name = "town"
title = "Synthetic town collisions"
classes = ["slight", "serious", "fatal"]
severity.column = "outcome"
date.column = "day"
[predictors]
road = { kind = "category" }
pedestrian = { kind = "flag" }
cars = { kind = "count" }
limit = { kind = "number" }
"""
QUICK = {"validation": {"folds": 2}, "models": {"only": ["ordinal_logistic"]}}


def town(n_rows=1500, seed=0, eastern_risk=0):
    rng = np.random.default_rng(seed)
    road = rng.choice(["lane", "street", "highway"], n_rows, p=[0.3, 0.5, 0.2])
    on_foot, limit = rng.random(n_rows) < 0.2, rng.choice([20, 30, 50, 70], n_rows)
    x, y = rng.uniform(-1.6, -1.5, n_rows).round(5), rng.uniform(53.7, 53.8, n_rows).round(5)
    harm = 1.2 * (road == "highway") + 2 * on_foot + limit / 30 + eastern_risk * (x > -1.55)
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(n_rows) % 366, "D")
    columns = {
        "day": days.strftime("%Y-%m-%d"),
        "road": road,
        "pedestrian": np.where(on_foot, "Y", "N"),
        "cars": rng.integers(1, 4, n_rows),
        "limit": limit,
        "x": x,
        "y": y,
        "outcome": np.take(CLASSES, np.digitize(harm + rng.logistic(size=n_rows), [2.8, 4.6])),
    }
    return pd.DataFrame(columns)


def new_rows(n_rows=300):
    return town(n_rows, seed=5).drop(columns="outcome")


def evaluate_town(folder, rows=None, description=DESCRIPTION, **settings):
    (folder / "town.toml").write_text(description)
    rows = town() if rows is None else rows
    return evaluate(rows, dataset=str(folder / "town.toml"), settings=QUICK | settings)


def save_town_model(model, folder):
    save_model(folder / "model", model.card, model.pack())
    return folder / "model"
