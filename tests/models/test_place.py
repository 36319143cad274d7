from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from severity_assets.features.neighbours import COLUMNS, N_NEAREST, learn_neighbourhood
from severity_assets.models.build import build_learner
from severity_assets.models.catalog import list_models
from severity_assets.models.learner import fit_learner
from severity_assets.models.predictions import Predictions
from severity_assets.performance.out_of_fold import split_repeats
from severity_assets.settings import Settings
from tests.tables import (
    CLASSES,
    bundles_of,
    cross_validate,
    fold_fit,
    imputed,
    placed_collisions,
    read_imputed,
)

CATALOG = list_models(Settings.model_validate({"forest": {"trees": 3}}))
ordinal = pytest.mark.parametrize("name", ["ordinal_logistic", "ordinal_boosting"])


def without_place(table):
    return replace(table, points=table.points[[]])


def log_loss(name, table):
    bundles, _ = bundles_of(table, folds=2)
    return split_repeats(bundles, cross_validate(CATALOG[name], bundles))[0].log_loss().value


@ordinal
def test_it_finds_a_dangerous_district_and_a_row_without_coordinates_gets_the_average(name):
    table = placed_collisions(2500)
    fitted = fit_learner(build_learner(CATALOG[name], CLASSES), bundles_of(table)[0].training())
    points = pd.DataFrame({"longitude": [0.1, 0.9, np.nan], "latitude": [50.5, 50.5, np.nan]})
    rows = table.predictors.iloc[:3]
    assert 1 - fitted.predict(rows, points)[:, 0] == pytest.approx([0.1, 0.7, 0.4], abs=0.13)
    assert np.array_equal(fitted.predict(rows)[2], fitted.predict(rows, points)[2])


def test_a_forest_does_not_get_place():
    table = placed_collisions(200)
    with_it, without = (
        log_loss("forest_unweighted", each) for each in (table, without_place(table))
    )
    assert with_it == pytest.approx(without)


def test_a_collisions_own_outcome_never_reaches_its_columns():
    training = bundles_of(placed_collisions(150, group_size=3))[0].training()
    bundles, before = training.bundles, learn_neighbourhood(training)[1]
    for collision in range(5):
        own = (bundles["group"] == collision).to_numpy()
        changed = bundles.assign(severity=np.where(own, 2, bundles["severity"]))
        after = learn_neighbourhood(replace(training, bundles=changed))[1]
        assert np.allclose(before[own], after[own], equal_nan=True)
        assert not np.allclose(before[~own], after[~own], equal_nan=True)


def test_the_nearest_are_counted_in_collisions_and_measured_in_metres():
    """Five slight collisions are at the spot, and 200 fatal ones a tenth of a degree north."""
    points = pd.DataFrame({"longitude": 0.0, "latitude": [0.0] * 5 + [0.1] * 200})
    table = replace(imputed({"road": ["a"] * 205}, [0] * 5 + [2] * 200), points=points)
    neighbourhood, _ = learn_neighbourhood(bundles_of(table)[0].training())
    found = dict(zip(COLUMNS, neighbourhood.encode(points[:1], 1)[0], strict=True))
    for n in N_NEAREST:
        assert found[f"severity of the nearest {n}"] == pytest.approx(2 * (n - 5) / n)
        assert found[f"distance of the nearest {n}"] == pytest.approx(11_119 * (n - 5) / n, 1e-3)


@ordinal
def test_a_fold_that_trains_on_no_coordinates_still_scores(name):
    table = placed_collisions(60)
    table.points.iloc[1:] = np.nan
    assert log_loss(name, table) < 1.5


@ordinal
def test_a_folds_fit_is_the_same_from_memory_and_made_again(name):
    bundles, _ = bundles_of(placed_collisions(700, group_size=2), scheme="holdout")
    predictions, split = cross_validate(CATALOG[name], bundles), bundles.folds.split(0, 0)
    assert bundles.names[predictions.importance[0, :, 0].argmax()] == "place"
    for each in (predictions, Predictions(predictions.probabilities, predictions.importance)):
        again = fold_fit(CATALOG[name], bundles, each, split).predict(*bundles.select(split.test))
        assert np.allclose(again, predictions.probabilities[0, split.test], rtol=0, atol=1e-12)


def shuffle_by_collision(table):
    """Every row of a collision gets one label, which any leak across its rows would exploit."""
    group = pd.factorize(table.outcomes["group"])[0]
    worst = table.outcomes["severity"].groupby(group).max()
    shuffled = worst.sample(frac=1, random_state=0).array[group]
    return replace(table, outcomes=table.outcomes.assign(severity=shuffled))


@pytest.mark.slow
@ordinal
@pytest.mark.parametrize("data", ["synthetic", "leeds"])
def test_with_shuffled_labels_place_gains_nothing_and_costs_little(name, data, request):
    if data == "leeds":
        table = read_imputed(request.getfixturevalue("shared_data") / "leeds", "leeds")
    else:
        table = placed_collisions(9000, group_size=3, n_sites=100)
    table = shuffle_by_collision(table)
    assert -0.002 < log_loss(name, table) - log_loss(name, without_place(table)) < 0.02
