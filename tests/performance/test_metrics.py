import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics as reference

from severity_assets.models.predictions import Predictions
from severity_assets.performance.comparison import find_too_few
from severity_assets.performance.costs import cost_matrix, decide, select_costs
from severity_assets.performance.decisions import (
    Outcomes,
    cross_fit,
    measure_costs,
    measure_thresholds,
)
from severity_assets.performance.metrics import measure_model
from severity_assets.performance.out_of_fold import OutOfFold, split_repeats
from severity_assets.performance.ranking import Ranking
from severity_assets.performance.rates import rates_by_level
from tests.simulation import coverage, draw, figures
from tests.tables import CLASSES, bundles_of, collisions, imputed


def repeats_of(bundles, probabilities):
    return split_repeats(bundles, Predictions(np.array(probabilities, dtype=float), np.zeros(0)))


@pytest.mark.filterwarnings("ignore:.*do not sum to one")
@settings(max_examples=8)
@given(st.integers(0, 1000))
def test_figures_agree_with_scikit_learn_on_tied_probabilities(seed):
    bundles, bundle_of_row = bundles_of(collisions(300, seed))
    votes = np.random.default_rng(seed).multinomial(4, [0.5, 0.3, 0.2], len(bundles.n_rows)) / 4
    found = measure_model(repeats_of(bundles, [votes]), bundles)
    y, p = bundles.severity[bundle_of_row], votes[bundle_of_row]
    named = p.argmax(axis=1)
    assert found.accuracy == pytest.approx(reference.accuracy_score(y, named))
    assert found.log_loss == pytest.approx(reference.log_loss(y, p.clip(min=1e-6)))
    assert (found.confusion == reference.confusion_matrix(y, named)).all()
    for mean in ("macro", "weighted"):
        expected = reference.precision_recall_fscore_support(y, named, average=mean)[:3]
        assert list(dict(getattr(found, mean)).values()) == pytest.approx(expected)
    for rank, name in enumerate(CLASSES):
        own, truth = found.per_class[name], (y == rank, p[:, rank])
        assert own.f1 == pytest.approx(reference.f1_score(y == rank, named == rank))
        assert own.roc_auc == pytest.approx(reference.roc_auc_score(*truth))
        assert own.average_precision == pytest.approx(reference.average_precision_score(*truth))
        assert own.brier == pytest.approx(reference.brier_score_loss(*truth))
        assert sum(band.cases for band in own.reliability) == own.support


def test_what_is_undefined_is_null_and_never_zero():
    bundles, _ = bundles_of(imputed({"cars": np.arange(30)}, [2] + [1] * 9 + [0] * 20))
    found = measure_model(repeats_of(bundles, [np.tile([0.8, 0.1, 0.1], (30, 1))]), bundles)
    fatal = found.per_class["fatal"]
    assert (fatal.precision, fatal.precision_interval, fatal.recall) == (None, None, 0)
    by_fold = [fold.per_class["fatal"].roc_auc for fold in found.folds]
    assert (by_fold.count(None), by_fold.count(0.5)) == (4, 1)


def test_a_tie_at_the_cut_is_shared_whatever_the_row_order():
    for is_fatal in ([1, 1, 0, 0, 0, 0], [1, 0, 0, 0, 1, 0]):
        is_fatal = np.array(is_fatal, dtype=bool)
        ranking = Ranking(np.array([0.9, 0.5, 0.5, 0.5, 0.5, 0.1]), is_fatal, np.ones(6))
        assert ranking.n_found(2) == 1.25
        assert ranking.share_found(2 / 6, is_fatal).value == 0.625


def test_a_threshold_is_chosen_without_the_rows_that_it_is_judged_on():
    p = np.array([0.9, 0.8, 0.1, 0.4, 0.3, 0.35])
    rows = OutOfFold(np.array([1, 1, 0, 1, 1, 0]), np.column_stack([1 - p, p]), np.ones(6))
    # Part 0 gets 0.3 from part 1 and finds both; part 1 gets 0.8 and finds neither.
    totals = cross_fit(rows, np.eye(2).repeat(3, axis=1), np.array([1.0]))
    assert totals.ravel().tolist() == [2, 2, 4, 6]


def test_the_least_costly_class_can_be_an_unlikely_one():
    probabilities = np.array([[0.9, 0.1], [0.99, 0.01], [0.95, 0.05]])
    assert decide(probabilities, np.array([[0, 1], [19, 0]])).tolist() == [1, 0, 0]
    assert cost_matrix(None, np.array([90, 10])).round(2).tolist() == [[0, 0.56], [5, 0]]
    assert select_costs([[0, 1, 2], [3, 0, 4], [5, 6, 0]], CLASSES, ["slight", "fatal"]) == [
        [0, 2],
        [5, 0],
    ]


def test_balanced_cost_is_one_minus_macro_recall():
    bundles, _ = bundles_of(collisions(500))
    probabilities = np.random.default_rng(0).dirichlet([5, 2, 1], len(bundles.n_rows))
    for _, rule in measure_costs(repeats_of(bundles, [probabilities]), bundles, None):
        assert rule.cost == pytest.approx(1 - rule.macro_recall)


def test_copies_within_a_collision_do_not_narrow_a_levels_interval():
    def dry(copies):
        group = np.repeat(np.arange(100), copies)
        bundles, _ = bundles_of(
            imputed({"road": ["dry"] * len(group)}, 2 * (group < 10), group=group)
        )
        return rates_by_level(bundles, Outcomes(bundles.severity == 2))["road"][0].worst

    assert dry(1).rate == 0.1
    assert dry(1).interval == pytest.approx([0.0552, 0.1744], abs=1e-4)
    assert dry(4).interval == pytest.approx(dry(1).interval)


def test_repeats_do_not_narrow_intervals():
    bundles, good, poor = draw(np.random.default_rng(0), 3000, rarity=3)
    once, thrice = figures(bundles, good, poor), figures(bundles, good * 3, poor * 3)
    for key, (_, interval) in once.items():
        assert thrice[key][1] == pytest.approx(interval)


@pytest.mark.slow
@pytest.mark.parametrize(
    "design",
    [
        {"n_rows": 5000, "rarity": 4},
        {"n_rows": 1500, "rarity": 5},
        {"n_rows": 5000, "rarity": 4, "group_size": 3},
        {"n_rows": 5000, "rarity": 4, "n_repeats": 3},
    ],
    ids=str,
)
def test_intervals_cover_the_truth_about_95_times_in_100(design):
    for key, covered in coverage(500, **design).items():
        assert 0.91 <= covered <= 0.99, key


def test_holdout_thresholds_reach_their_target_with_few_distinct_rows():
    road = np.arange(20_000) % 10
    is_fatal = np.random.default_rng(0).random(20_000) < (road + 1) / 20
    bundles, _ = bundles_of(imputed({"road": road}, 2 * is_fatal), scheme="holdout")
    p = np.where(bundles.folds.split(0, 0).test, (bundles.pattern + 1) / 20, np.nan)
    for row in measure_thresholds(
        repeats_of(bundles, [np.column_stack([1 - p, 0 * p, p])]), bundles, 0.8
    ):
        assert row.target_recall - 0.03 <= row.recall <= row.target_recall + 0.2


def test_many_casualties_of_two_collisions_are_two_cases():
    group = np.repeat(np.arange(40), 6)
    bundles, _ = bundles_of(imputed({"cars": group}, 2 * (group < 2), group=group))
    found = measure_model(repeats_of(bundles, [np.eye(3)[bundles.severity]]), bundles)
    fatal = found.per_class["fatal"]
    assert (fatal.support, fatal.collisions) == (12, 2)
    assert fatal.recall_interval == pytest.approx([0.342, 1], abs=0.001)
    assert "fatal" in find_too_few(found, n_folds=5)
