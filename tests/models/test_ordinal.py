import tracemalloc

import numpy as np
import pytest
from scipy.special import expit

from severity_assets.models import binning
from severity_assets.models.boosting import USUAL_ROUNDS, OrdinalBoosting
from severity_assets.models.learner import fit_learner
from severity_assets.models.logistic import OrdinalLogistic
from severity_assets.progress import word_time_left
from tests.tables import bundles_of, collisions, imputed


def numbers(n_rows, n_columns, signal, group_size=1):
    """Each collision's rows are identical."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(n_rows, n_columns))
    worse = rng.random(n_rows) < expit(signal * (np.sin(3 * x) * np.roll(x, 1, axis=1)).sum(axis=1))
    group = np.repeat(np.arange(n_rows), group_size)
    columns = {f"x{index}": column[group] for index, column in enumerate(x.T)}
    table = imputed(columns, worse[group].astype(int), ["same", "worse"], group)
    return bundles_of(table)[0].training()


def rounds_of(training):
    (step,) = fit_learner(OrdinalBoosting(), training).learner.steps_
    return step.model[0][1]


def test_boosting_grows_on_a_rich_signal_and_stops_on_noise_that_a_collisions_rows_repeat():
    assert rounds_of(numbers(4000, 4, signal=3)) > 1.5 * USUAL_ROUNDS
    assert rounds_of(numbers(1500, 4, signal=0, group_size=5)) < USUAL_ROUNDS / 4


def test_flags_that_share_a_column_keep_their_effects(monkeypatch):
    monkeypatch.setattr(binning, "MIN_FLAG_CELLS", 0)
    rng = np.random.default_rng(0)
    flags = rng.random((5, 4000)) < np.array([[0.1], [0.2], [0.3], [0.5], [0.8]])
    chance = expit(2.0 * flags[0] - 2.0 * flags[1] + flags[2] * flags[4] - 1)
    columns = {f"flag{at}": np.where(flag, "yes", "no") for at, flag in enumerate(flags)}
    table = imputed(columns, (rng.random(4000) < chance).astype(int), ["same", "worse"])
    fitted = fit_learner(OrdinalBoosting(), bundles_of(table)[0].training())
    assert len(fitted.learner.columns_) == 2
    assert np.abs(fitted.predict(table.predictors)[:, 1] - chance).mean() < 0.03


def test_held_out_rows_are_whole_collisions():
    training = bundles_of(collisions(900, group_size=3))[0].training()
    held_out = np.bincount(training.collision, training.sample(0.2, np.random.default_rng(0)))
    assert set(held_out) == {0, 3}
    assert held_out.mean() / 3 == pytest.approx(0.2, abs=0.07)


@pytest.mark.parametrize("learner", [OrdinalLogistic(), OrdinalBoosting()])
def test_it_expects_as_many_cases_as_it_was_trained_on(learner):
    training = bundles_of(collisions(1500))[0].training()
    counts = training.count_classes()
    expected = counts.sum(axis=1) @ fit_learner(learner, training).predict(training.patterns)
    assert expected == pytest.approx(counts.sum(axis=0), rel=0.04)


def test_the_sparse_solver_finds_scikit_learns_fit():
    table, rng = collisions(800), np.random.default_rng(0)
    speed = np.where(rng.random(800) < 0.2, np.nan, rng.gamma(2, 20, 800))
    columns = table.predictors.assign(speed=speed, same=1.0)
    training = bundles_of(imputed(columns, table.outcomes["severity"].cat.codes))[0].training()
    ours, theirs = (
        fit_learner(OrdinalLogistic(solver), training).predict(training.patterns)
        for solver in ("lbfgs", "newton-cholesky")
    )
    assert np.abs(ours - theirs).max() < 1e-3


@pytest.mark.slow
def test_the_logistic_model_takes_under_60_bytes_for_each_number():
    training = numbers(60_000, 30, signal=1)
    tracemalloc.start()
    fit_learner(OrdinalLogistic(), training)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 60 * training.patterns.size


def test_progress_gives_the_time_left():
    assert word_time_left(8, 2, 5) == ", about 12 s left"
    assert word_time_left(60, 1, 5) == ", about 4 min left"
    assert word_time_left(60, 5, 5) == ""


@pytest.mark.parametrize("signal", [0.3, 2.5])
def test_a_boosted_step_with_many_cases_expects_them_without_an_offset(signal):
    rng = np.random.default_rng(0)
    x = rng.integers(6, size=(400_000, 3))
    worse = rng.random(len(x)) < expit(signal * (x.sum(axis=1) - 12) - 1)
    table = imputed(dict(zip("abc", x.T, strict=True)), worse.astype(int), ["mild", "grave"])
    training = bundles_of(table)[0].training()
    fitted, counts = fit_learner(OrdinalBoosting(), training), training.count_classes()
    assert fitted.learner.steps_[0].offset == 0
    expected = counts.sum(axis=1) @ fitted.predict(training.patterns)
    assert expected == pytest.approx(counts.sum(axis=0), rel=0.01)
