import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss, roc_auc_score

from severity_assets.models.catalog import BASELINE, list_models
from severity_assets.models.predictions import Predictions
from severity_assets.performance.assessment import Policy, assess_models
from severity_assets.performance.paired import compare_predictions
from severity_assets.performance.subgroups import Membership
from severity_assets.settings import Settings
from tests.simulation import draw
from tests.tables import bundles_of, imputed

N_ROWS, MODEL = 4000, "ordinal_logistic"
RNG = np.random.default_rng(0)
ON_FOOT, RISK = RNG.random(N_ROWS) < 0.08, RNG.integers(1, 10, N_ROWS) ** 3 / 8000
"""The model knows that pedestrians are at risk, and nothing about which of them."""
RATED = np.where(ON_FOOT, 0.3 + RISK / 100, RISK)
IS_FATAL = RNG.random(N_ROWS) < RATED
ODD = np.arange(N_ROWS) % 2 == 1
DATES = pd.Series(pd.to_datetime(np.where(ODD, "2020-05-01", "2021-05-01")))
NOBODY = np.zeros(N_ROWS, dtype=bool)


def assess(subgroups=None, without_details=NOBODY, importance=(), is_fatal=IS_FATAL, **validation):
    table = imputed(
        {"rated": RATED, "lane": ODD * 0}, is_fatal * 1, ["slight", "fatal"], date=DATES
    )
    bundles, bundle_of_row = bundles_of(table, **validation)
    untested = np.where(bundles.folds.tested_in.to_numpy().T < 0, np.nan, 1)[:, :, None]

    def predict(p, importance=()):
        return Predictions(np.column_stack([1 - p, p]) * untested, np.array(importance))

    rated = bundles.patterns["rated"].to_numpy()[bundles.pattern]
    return assess_models(
        bundles,
        list_models(Settings.model_validate({"models": {"only": [MODEL]}})),
        {BASELINE: predict(rated * 0 + is_fatal.mean()), MODEL: predict(rated, importance)},
        Policy(0.1, 0.8, None, ()),
        Membership(bundle_of_row, pd.DataFrame(subgroups), DATES, without_details),
    )


def test_a_groups_figures_are_those_of_its_rows_even_where_it_splits_bundles():
    found = assess({"odd": ODD}).subgroups
    (odd,) = found.groups
    assert (odd.n_rows, odd.n_worst) == (2000, IS_FATAL[ODD].sum())
    assert odd.expected == pytest.approx(RATED[ODD].sum())
    assert odd.roc_auc == pytest.approx(roc_auc_score(IS_FATAL[ODD], RATED[ODD]))
    assert odd.observed_to_expected_interval[0] < 1 < odd.observed_to_expected_interval[1]
    assert found.years[0] == odd.model_copy(update={"subgroup": "2020"})
    n_found = sum(year.review_recall * year.n_worst for year in found.years)
    assert n_found == pytest.approx(found.overall.review_recall * IS_FATAL.sum())


def test_only_a_large_group_that_is_ranked_much_worse_is_named():
    few_on_foot = ON_FOOT & (np.arange(N_ROWS) < 700)
    groups = {"odd": ODD, "on_foot": ON_FOOT, "few_on_foot": few_on_foot}
    found = assess(groups).subgroups
    assert found.much_worse == ["on_foot"]
    assert found.groups[1].review_recall == 1
    assert found.groups[2].roc_auc < found.overall.roc_auc - 0.1


def test_a_small_or_empty_group_gets_counts_and_no_judgement():
    for group in assess({"few": np.arange(N_ROWS) < 50, "nobody": NOBODY}).subgroups.groups:
        assert (group.too_few, group.roc_auc, group.review_recall) == (True, None, None)


def test_groups_hold_only_the_rows_that_were_tested():
    found = assess(scheme="next_year").subgroups
    assert [(year.subgroup, year.n_rows) for year in found.years] == [("2021", 2000)]


def test_records_without_details_matter_only_where_they_flatter_the_headline():
    assert assess().without_details is None
    assert not assess(without_details=np.arange(N_ROWS) < 20).without_details.matters
    easy = (RATED < 0.005) & ~IS_FATAL
    found = assess(without_details=easy)
    assert found.without_details.matters
    expected = roc_auc_score(IS_FATAL[~easy], RATED[~easy])
    assert found.without_details.worst_class_auc == pytest.approx(expected)
    assert found.without_details.review_recall < found.subgroups.overall.review_recall


def test_importance_is_ordered_by_the_worst_class_if_that_can_be_judged():
    rises_and_falls = [[[0.3, 0.01], [0.1, 0.2]], [[0.3, np.nan], [0.1, 0.2]]]
    for is_fatal, first in ((IS_FATAL, "lane"), (np.arange(N_ROWS) < 5, "rated")):
        found = assess(importance=rises_and_falls, is_fatal=is_fatal)
        assert found.importance.predictors[0].predictor == first
    assert (assess().importance, found.balanced_against_unweighted) == (None, None)


def two_evaluations():
    bundles, good, poor = draw(np.random.default_rng(0), 2000, rarity=3)
    return poor[0].probabilities[None], good[0].probabilities[None], bundles.severity


def test_a_paired_gain_is_the_second_figure_minus_the_first_on_rows_that_both_tested():
    poor, good, severity = two_evaluations()
    good = good.repeat(2, axis=0)
    good[:, :500] = np.nan
    paired = compare_predictions(poor, good, severity, None, 0.05)
    assert paired.n_rows == 1500
    assert paired.log_loss.first == pytest.approx(log_loss(severity[500:], poor[0, 500:]))
    auc = paired.worst_class_auc
    assert auc.second == pytest.approx(roc_auc_score(severity[500:], good[0, 500:, 1]))
    assert auc.value == pytest.approx(auc.second - auc.first)
    assert auc.interval[0] > 0
    assert not compare_predictions(poor, poor, severity, None, 0.05).log_loss.beyond_noise


def test_copies_within_a_collision_do_not_narrow_a_paired_interval():
    poor, good, severity = two_evaluations()
    once = compare_predictions(poor, good, severity, None, 0.05)
    copy = np.arange(2000).repeat(3)
    thrice = compare_predictions(poor[:, copy], good[:, copy], severity[copy], copy * 10**12, 0.05)
    for figure in ("log_loss", "worst_class_auc", "review_recall"):
        assert getattr(thrice, figure).interval == pytest.approx(getattr(once, figure).interval)


def test_a_group_with_few_cases_is_not_large_whatever_its_share():
    is_fatal = IS_FATAL & (np.arange(N_ROWS) < 600)
    found = assess({"on_foot": ON_FOOT}, is_fatal=is_fatal).subgroups
    (group,) = found.groups
    assert 0.1 * found.overall.n_worst < group.n_worst < 20
    assert group.roc_auc_interval[1] < found.overall.roc_auc
    assert group.roc_auc < found.overall.roc_auc - 0.1
    assert found.much_worse == []
