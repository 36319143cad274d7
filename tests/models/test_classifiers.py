import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.model_selection import cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils.estimator_checks import parametrize_with_checks

from severity_assets.models import OrdinalBoostingClassifier, OrdinalLogisticClassifier
from severity_assets.models.build import build_learner
from severity_assets.models.catalog import list_models
from severity_assets.models.learner import fit_learner
from severity_assets.settings import Settings
from tests.tables import CLASSES, bundles_of, collisions

KINDS = {
    "ordinal_logistic": OrdinalLogisticClassifier,
    "ordinal_boosting": OrdinalBoostingClassifier,
}
both = pytest.mark.parametrize("kind", KINDS.values())


def labelled(n_rows):
    table = collisions(n_rows, signal=2)
    return table.predictors.astype({"road": str}), table.outcomes["severity"].astype(str)


@pytest.mark.slow
@parametrize_with_checks([kind() for kind in KINDS.values()])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("name", KINDS)
def test_it_gives_the_pipelines_probabilities(name):
    table = collisions(500)
    training = bundles_of(table)[0].training()
    merged = type(training).from_counts(
        training.patterns, training.kinds, CLASSES, training.count_classes()
    )
    ours = fit_learner(build_learner(list_models(Settings())[name], CLASSES), merged)
    classifier = KINDS[name]().fit(table.predictors, table.outcomes["severity"])
    assert list(classifier.order_) == CLASSES
    assert list(classifier.classes_) == ["fatal", "serious", "slight"]
    expected = ours.predict(table.predictors)[:, ::-1]
    assert np.allclose(classifier.predict_proba(table.predictors), expected)


@both
def test_it_works_in_a_pipeline_and_under_cross_validation_with_text_and_gaps(kind):
    x, y = labelled(400)
    x.loc[::7, ["road", "weather", "vehicles"]] = np.nan
    for model in (
        kind(CLASSES),
        make_pipeline(SimpleImputer(strategy="most_frequent"), kind(CLASSES)),
        make_pipeline(OneHotEncoder(handle_unknown="ignore"), kind(CLASSES)),
    ):
        assert cross_val_score(model, x, y, cv=2, scoring="roc_auc_ovr").min() > 0.6


def test_the_stated_order_survives_cross_val_predict():
    x, y = labelled(300)
    model, split = OrdinalLogisticClassifier(CLASSES), (np.arange(150), np.arange(150, 300))
    predicted = cross_val_predict(model, x, y, cv=[split, split[::-1]], method="predict_proba")
    assert np.allclose(predicted[150:], model.fit(x[:150], y[:150]).predict_proba(x[150:]))


@both
def test_fractional_weights_move_the_probabilities(kind):
    x, y = labelled(400)
    weight = np.where(y == "fatal", 2.5, 1.0)
    fatal = kind(CLASSES).fit(x, y, sample_weight=weight).predict_proba(x)[:, 0]
    assert weight @ fatal == pytest.approx(weight[y == "fatal"].sum(), rel=0.05)


def test_a_code_is_the_same_level_beside_a_gap_and_a_new_level_scores():
    x = pd.DataFrame({"light": pd.Categorical([1, 2] * 50)})
    model = OrdinalLogisticClassifier().fit(x, [0, 1] * 50)
    worse = model.predict_proba(pd.DataFrame({"light": [1, 2, None, 9]}))[:, 1]
    assert worse == pytest.approx([0, 1, 0.5, 0.5], abs=0.02)


@pytest.mark.parametrize(
    ("column", "classes", "message"),
    [
        ([1, 2], ["a"], r"y holds \['b'\]"),
        ([1, 2], ["a", "b", "a"], "twice"),
        ([1, -np.inf], None, "infinity"),
        (pd.to_datetime(["2020-01-01"] * 2), None, "dates or times"),
    ],
)
def test_bad_input_is_named(column, classes, message):
    with pytest.raises(ValueError, match=message):
        OrdinalLogisticClassifier(classes).fit(pd.DataFrame({"x": column}), ["a", "b"])


@pytest.mark.slow
def test_the_catalog_and_stored_predictions_load_no_scikit_learn():
    modules = "severity_assets.models.catalog, severity_assets.models.predictions"
    code = f"import sys, {modules}; assert 'sklearn' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
