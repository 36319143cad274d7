"""What every model in the catalog must do."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from severity_assets.errors import SeverityError
from severity_assets.features.vocabulary import learn_vocabulary, to_codes
from severity_assets.models import parallel
from severity_assets.models.build import build_learner
from severity_assets.models.catalog import list_models
from severity_assets.performance.out_of_fold import split_repeats
from severity_assets.settings import Settings
from tests.tables import (
    CLASSES,
    RESAMPLED,
    bundles_of,
    collisions,
    cross_validate,
    imputed,
    model_cases,
)

CATALOG = list_models(
    Settings.model_validate(
        {
            "forest": {"trees": 8},
            "models": {
                "extra": RESAMPLED,
                "custom": {
                    "tree": {
                        "classifier": "sklearn.tree.DecisionTreeClassifier",
                        "parameters": {"min_samples_leaf": 20, "splitter": "random"},
                        "class_weight": {"fatal": 2},
                    },
                    "heavy": {"class_weight": {"fatal": 10}},
                },
            },
        }
    )
)
every_model = pytest.mark.parametrize("spec", model_cases(CATALOG))


def worst_auc(spec, bundles):
    return split_repeats(bundles, cross_validate(spec, bundles))[0].rankings[-1].roc_auc().value


@every_model
@pytest.mark.parametrize("n_classes", [2, 5])
def test_it_finds_a_signal_with_any_number_of_classes(spec, n_classes):
    bundles, _ = bundles_of(collisions(1500, signal=2, classes=list("abcde")[:n_classes]), folds=2)
    assert (worst_auc(spec, bundles) > 0.65) == (spec.family != "baseline")


@every_model
def test_a_class_missing_from_training_keeps_its_column_and_awkward_columns_do_no_harm(spec):
    rng = np.random.default_rng(0)
    columns = {
        "road": rng.choice(["a", "b", None], 60),
        "speed": np.where(rng.random(60) < 0.3, np.nan, rng.normal(size=60)),
        "never": np.full(60, np.nan),
        "same": np.ones(60),
    }
    table = imputed(columns, [2] + [1] * 4 + [0] * 55, kinds={"speed": "number"})
    bundles, bundle_of_row = bundles_of(table, folds=3)
    (probabilities,) = cross_validate(spec, bundles).probabilities
    assert np.allclose(probabilities.sum(axis=1), 1)
    assert probabilities.min() >= 0
    assert probabilities[bundle_of_row[0], 2] == 0


@every_model
def test_nothing_about_other_test_rows_reaches_a_prediction(spec):
    bundles, _ = bundles_of(collisions(600), scheme="holdout")
    test = bundles.folds.split(0, 0).test
    watched = test & (np.arange(len(test)) % 2 == 0)
    strange = pd.DataFrame({"road": ["canal"], "weather": ["hail"], "vehicles": [99.0]})
    patterns = pd.concat([bundles.patterns, strange], ignore_index=True)
    tampered = replace(
        bundles,
        patterns=patterns.astype({"road": "category", "weather": "category"}),
        pattern=np.where(test & ~watched, len(patterns) - 1, bundles.pattern),
        severity=np.where(test, 2 - bundles.severity, bundles.severity),
    )
    before, after = (cross_validate(spec, each).probabilities[0] for each in (bundles, tampered))
    assert np.allclose(before[watched], after[watched], rtol=0, atol=1e-12)


@every_model
def test_results_do_not_depend_on_the_number_of_cores(spec, monkeypatch):
    bundles, _ = bundles_of(collisions(400), folds=2)
    results = []
    for n_jobs in (1, 4):
        monkeypatch.setattr(parallel, "cpu_count", lambda n=n_jobs: n)
        results.append(cross_validate(spec, bundles).probabilities)
    assert np.array_equal(*results)


@pytest.mark.slow
@every_model
@pytest.mark.parametrize("scheme", ["stratified", "kfold", "holdout", "next_year"])
def test_with_shuffled_labels_it_does_not_beat_chance(spec, scheme):
    """Each collision has three identical rows, which any leak across a split would exploit."""
    rng, n_collisions = np.random.default_rng(0), 2000
    table, group = collisions(n_collisions), np.repeat(np.arange(n_collisions), 3)
    columns = table.predictors.assign(place=rng.integers(200, size=n_collisions)).iloc[group]
    severity = rng.permutation(table.outcomes["severity"].cat.codes)[group]
    dates = table.outcomes["date"].to_numpy()[group]
    shuffled = imputed(columns.reset_index(drop=True), severity, group=group, date=dates)
    bundles, _ = bundles_of(shuffled, scheme=scheme, folds=3)
    n_fatal = (
        bundles.n_rows[(bundles.severity == 2) & (bundles.folds.tested_in["repeat_0"] >= 0)].sum()
        / 3
    )
    assert worst_auc(spec, bundles) < 0.5 + 3.5 * np.sqrt(1 / (12 * n_fatal))


@pytest.mark.imbalanced
def test_resampling_evens_out_the_classes_and_keeps_every_real_row():
    from severity_assets.models.resampled import oversample, smote

    bundles, _ = bundles_of(collisions(1500))
    counts = bundles.training().count_classes()
    vocabulary = learn_vocabulary(bundles.patterns, bundles.kinds, counts.sum(axis=1))
    codes, synthetic = smote(to_codes(bundles.patterns, vocabulary), counts, vocabulary, 0)
    copied = oversample(counts, 0)
    assert set(copied.sum(axis=0)) == set(synthetic.sum(axis=0)) == {counts.sum(axis=0).max()}
    assert (copied >= counts).all()
    assert (codes % 1 == 0).all()


def test_importance_is_per_predictor_and_passes_over_noise():
    bundles, _ = bundles_of(collisions(4000))
    road, weather, vehicles = cross_validate(CATALOG["ordinal_logistic"], bundles).importance.mean(
        axis=0
    )
    assert (road > vehicles).all()
    assert (vehicles > 5 * np.abs(weather)).all()


@pytest.mark.parametrize(
    ("classifier", "parameters", "message"),
    [
        ("sklearn.tree.Tree", {}, "cannot make"),
        ("pathlib.Path", {}, "not a scikit-learn estimator"),
        ("sklearn.svm.LinearSVC", {}, "no probabilities"),
        ("sklearn.naive_bayes.GaussianNB", {"depth": 3}, "depth"),
    ],
)
def test_an_unusable_classifier_is_named_by_its_setting(classifier, parameters, message):
    options = {"classifier": classifier, "parameters": parameters, "seed": 0}
    with pytest.raises(SeverityError, match=f"models.custom.tree.*{message}"):
        build_learner(replace(CATALOG["tree"], options=options), CLASSES)


@pytest.mark.parametrize("name", ["ordinal_logistic", "ordinal_boosting"])
def test_one_category_alone_gives_its_levels_rates(name):
    severity = [0] * 900 + [2] * 100 + [0] * 500 + [2] * 500
    bundles, bundle_of_row = bundles_of(
        imputed({"road": ["lane"] * 1000 + ["highway"] * 1000}, severity)
    )
    fatal = cross_validate(CATALOG[name], bundles).probabilities[0, bundle_of_row, 2]
    assert [fatal[:1000].mean(), fatal[1000:].mean()] == pytest.approx([0.1, 0.5], abs=0.01)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("classifier", "parameters"),
    [
        ("sklearn.tree.DecisionTreeClassifier", {"max_depth": -1}),
        ("sklearn.neighbors.KNeighborsClassifier", {"n_neighbors": 500}),
        ("sklearn.naive_bayes.GaussianNB", {"var_smoothing": 0.0}),
    ],
)
def test_a_classifier_that_fails_or_gives_no_numbers_is_blamed(classifier, parameters):
    options = {"classifier": classifier, "parameters": parameters, "seed": 0}
    bundles, _ = bundles_of(imputed({"road": list("abc") * 20}, [0, 1, 2] * 20))
    with pytest.raises(SeverityError, match=r"could not .*models\.custom"):
        cross_validate(replace(CATALOG["tree"], options=options), bundles)
