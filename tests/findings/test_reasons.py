import re

import numpy as np
import pandas as pd
import pytest

from severity_assets.features.impute import MISSING_NUMBER
from severity_assets.findings import reasons
from severity_assets.findings.reasons import explain
from severity_assets.models.build import build_learner
from severity_assets.models.catalog import list_models
from severity_assets.models.learner import fit_learner
from severity_assets.models.parallel import single_threaded
from severity_assets.settings import Settings
from tests.findings.towns import check_reasons
from tests.tables import CLASSES, bundles_of, collisions, imputed

CATALOG = list_models(Settings.model_validate({"forest": {"trees": 5}}))


@pytest.fixture(autouse=True)
def _on_one_thread():
    with single_threaded():
        yield


def fit(table, name="ordinal_logistic"):
    training = bundles_of(table)[0].training()
    return fit_learner(build_learner(CATALOG[name], CLASSES), training), training


def own_labels(table):
    return {name: name for name in table.predictors}


@pytest.mark.parametrize("name", ["ordinal_logistic", "ordinal_boosting", "forest_balanced"])
def test_every_reason_is_true_of_the_models_rating(name):
    table = collisions(1500)
    fitted, training = fit(table, name)
    rows = table.predictors.head(25)
    texts = explain(fitted, training, rows, own_labels(table))
    assert check_reasons(fitted, rows, texts) > 10


def test_the_baseline_has_no_reasons():
    table = collisions(200)
    fitted, training = fit(table, "majority_baseline")
    assert set(explain(fitted, training, table.predictors, own_labels(table))) == {""}


def test_reasons_use_labels_and_put_the_strongest_first():
    rng = np.random.default_rng(0)
    fast, walkers, belt = rng.random((3, 4000)) < 0.2
    is_fatal = rng.random(4000) < 0.02 * 6**fast * 2.5**walkers * 0.3**belt
    columns = {"fast": np.where(fast, "yes", "no"), "walkers": walkers * 1}
    columns["belt"] = np.where(belt, "worn", "none")
    table = imputed(columns, 2 * is_fatal, kinds={"fast": "flag"})
    labels = {"fast": "Speeding", "walkers": "Pedestrians", "belt": "Belt"}
    texts = pd.Series(explain(*fit(table), table.predictors, labels))
    pattern = r"Speeding \([\d.]+% without\); Pedestrians: 1 \([\d.]+% if 0\)"
    assert texts[fast & walkers].str.fullmatch(pattern).all()
    assert (texts[~fast & ~walkers] == "").all()


@pytest.mark.parametrize("thorough_share", [0, 0.1])
def test_the_strongest_three_are_found_among_many_predictors(thorough_share, monkeypatch):
    monkeypatch.setattr(reasons, "THOROUGH_SHARE", thorough_share)
    rng = np.random.default_rng(0)
    flags = rng.random((6000, 30)) < 0.3
    is_fatal = rng.random(6000) < 0.01 * 4.0 ** flags[:, [7, 19, 28]].sum(axis=1)
    table = imputed({f"c{k}": flags[:, k] * 1 for k in range(30)}, 2 * is_fatal)
    rows = table.predictors[flags[:, [7, 19, 28]].all(axis=1)]
    texts = explain(*fit(table), rows, own_labels(table))
    assert {frozenset(re.findall(r"c\d+", text)) for text in texts} == {
        frozenset({"c7", "c19", "c28"})
    }


def test_a_rows_reasons_depend_on_neither_other_rows_nor_batches(monkeypatch):
    monkeypatch.setattr(reasons, "MAX_CANDIDATES", 1)
    table = collisions(600)
    model, labels = fit(table), own_labels(table)
    together = explain(*model, table.predictors, labels)
    monkeypatch.setattr(reasons, "ROWS_PER_BATCH", 7)
    assert explain(*model, table.predictors.iloc[30:10:-1], labels) == together[30:10:-1]
    assert explain(*model, table.predictors.head(0), labels) == []


def test_a_missing_number_is_called_unknown():
    age = np.tile([30, 40, 50, np.nan], 100)
    table = imputed({"age": age}, 2 * np.isnan(age) * (np.arange(400) % 8 == 3))
    row = pd.DataFrame({"age": [MISSING_NUMBER]})
    [text] = explain(*fit(table), row, {"age": "Age"})
    assert re.fullmatch(r"Age: unknown \(.*% if 40\)", text)
