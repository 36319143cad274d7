"""What an analyst would run instead, with no report: the study's three forests, or CatBoost.

Usage: python benchmarks/plain_script.py forests|catboost FILE

The file is Seattle's CSV, or a Parquet file of numbers that is already joined and encoded, with
the classes under `severity`.
"""

import sys

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import classification_report, roc_auc_score
from sklearn.model_selection import StratifiedKFold

PREDICTORS = [
    *("ADDRTYPE", "COLLISIONTYPE", "JUNCTIONTYPE", "WEATHER", "ROADCOND", "LIGHTCOND"),
    *("INATTENTIONIND", "UNDERINFL", "SPEEDING"),
    *("PERSONCOUNT", "PEDCOUNT", "PEDCYLCOUNT", "VEHCOUNT"),
]


def cross_validate(model, x, y):
    probabilities = np.zeros((len(y), y.max() + 1))
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(x, y):
        probabilities[test] = model.fit(x[train], y[train]).predict_proba(x[test])
    print(classification_report(y, probabilities.argmax(axis=1), zero_division=0))
    print([roc_auc_score(y == k, p) for k, p in enumerate(probabilities.T)])


def read(path):
    if path.endswith(".parquet"):
        table = pd.read_parquet(path)
        return table.drop(columns="severity"), table["severity"]
    table = pd.read_csv(path, dtype={"SEVERITYCODE": str})
    severity = table["SEVERITYCODE"].map({"1": 0, "2": 1, "2b": 2, "3": 3}).dropna().astype(int)
    return pd.get_dummies(table.loc[severity.index, PREDICTORS]), severity


if __name__ == "__main__":
    predictors, severity = read(sys.argv[2])
    x, y = predictors.to_numpy("float32"), severity.to_numpy()
    if sys.argv[1] == "catboost":
        from catboost import CatBoostClassifier

        cross_validate(CatBoostClassifier(silent=True, allow_writing_files=False), x, y)
    else:
        for weights in (None, "balanced", "balanced_subsample"):
            cross_validate(
                RandomForestClassifier(class_weight=weights, n_jobs=-1, random_state=0), x, y
            )
