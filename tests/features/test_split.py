import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import StratifiedKFold

from severity_assets.errors import SeverityError
from severity_assets.features.split import assign_folds
from severity_assets.settings import Validation
from tests.tables import bundles_of, collisions

SCHEMES = ["stratified", "kfold", "holdout", "next_year"]


@given(st.sampled_from(SCHEMES), st.integers(2, 7), st.integers(1, 4), st.integers(0, 99))
def test_no_collision_straddles_a_split(scheme, n_folds, group_size, seed):
    outcomes = collisions(200, seed, group_size=group_size).outcomes
    folds = assign_folds(outcomes, Validation(scheme=scheme, folds=n_folds, repeats=2, seed=seed))
    for split in folds.splits():
        assert split.train.any()
        assert split.test.any()
        assert not set(outcomes["group"][split.train]) & set(outcomes["group"][split.test])


@given(st.integers(2, 10), st.integers(0, 99))
def test_stratified_folds_differ_by_at_most_one_row_in_each_class(n_folds, seed):
    outcomes = collisions(300, seed).outcomes
    folds = assign_folds(outcomes, Validation(folds=n_folds, seed=seed))
    counts = pd.crosstab(folds.tested_in["repeat_0"], outcomes["severity"])
    assert list(counts.index) == list(range(n_folds))
    assert (counts.max() - counts.min()).max() <= 1


def test_stratified_folds_are_those_of_scikit_learn():
    outcomes = collisions(300).outcomes
    ours = assign_folds(outcomes, Validation(seed=7)).splits()
    theirs = StratifiedKFold(5, shuffle=True, random_state=7).split(outcomes, outcomes["severity"])
    for split, (_, test) in zip(ours, theirs, strict=True):
        assert np.array_equal(np.flatnonzero(split.test), test)


def test_the_seed_decides_the_folds_and_repeats_differ():
    outcomes = collisions(200).outcomes
    a, again, b = (
        assign_folds(outcomes, Validation(seed=s, repeats=2)).tested_in for s in (1, 1, 2)
    )
    assert a.equals(again)
    assert not a.equals(b)
    assert not a["repeat_0"].equals(a["repeat_1"])


def test_holdout_tests_a_fifth_of_each_class():
    outcomes = collisions(1000).outcomes
    (split,) = assign_folds(outcomes, Validation(scheme="holdout", folds=3)).splits()
    tested = outcomes["severity"][split.test].value_counts(sort=False)
    assert np.allclose(tested, outcomes["severity"].value_counts(sort=False) / 5, atol=1)
    assert (split.train == ~split.test).all()


def test_next_year_trains_only_on_earlier_years_and_never_on_undated_rows():
    outcomes = collisions(400).outcomes
    outcomes.loc[::7, "date"] = pd.NaT
    year = outcomes["date"].dt.year
    folds = assign_folds(outcomes, Validation(scheme="next_year", folds=2))
    assert folds.years == (2017, 2018)
    for split, tested in zip(folds.splits(), folds.years, strict=True):
        assert (split.test == (year == tested)).all()
        assert (split.train == (year < tested)).all()


def test_next_year_without_dates_says_so():
    outcomes = collisions(100).outcomes.assign(date=pd.NaT)
    with pytest.raises(SeverityError, match="no dates"):
        assign_folds(outcomes, Validation(scheme="next_year"))


def test_too_few_collisions_is_an_error():
    with pytest.raises(SeverityError, match="Too little to evaluate: 10 collisions"):
        assign_folds(collisions(100, group_size=10).outcomes, Validation())


def test_cases_hold_every_row_with_its_class():
    table = collisions(2000)
    bundles, bundle_of_row = bundles_of(table, repeats=2)
    assert len(bundles.n_rows) < bundles.n_rows.sum() == 2000
    assert (bundles.severity[bundle_of_row] == table.outcomes["severity"].cat.codes).all()


def test_mistyped_years_take_up_no_fold():
    outcomes = collisions(400).outcomes
    outcomes.loc[:2, "date"] = pd.to_datetime(["2031-01-01", "2091-01-01", "1901-01-01"])
    folds = assign_folds(outcomes, Validation(scheme="next_year", folds=2))
    assert folds.years == (2017, 2018)
    assert not any((split.train | split.test)[:3].any() for split in folds.splits())
