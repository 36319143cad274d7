import gc
import threading
import weakref
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from severity_assets.models import cross_validation, parallel
from severity_assets.models.build import build_learner
from severity_assets.models.catalog import list_models
from severity_assets.models.fitting import prepare, submit_fit
from severity_assets.models.learner import fit_learner
from severity_assets.models.parallel import local_workers
from severity_assets.settings import Settings
from tests.tables import bundles_of, cross_validate, placed_collisions

CATALOG = list_models(Settings.model_validate({"forest": {"trees": 30}}))


@pytest.fixture
def one_thread(monkeypatch):
    monkeypatch.setattr(parallel, "cpu_count", lambda: 1)


@given(st.lists(st.lists(st.integers(0, 100), max_size=3), min_size=1, max_size=30))
def test_any_graph_of_tasks_gives_what_plain_calls_give(needs):
    futures, expected = [], []
    with local_workers() as workers:
        for age, wanted in enumerate(needs):
            earlier = [each % age for each in wanted] if age else []
            futures.append(workers.submit(lambda *n: 1 + sum(n), *(futures[at] for at in earlier)))
            expected.append(1 + sum(expected[at] for at in earlier))
        assert [workers.result(each) for each in futures] == expected


def test_an_older_task_goes_first_although_a_later_one_was_ready_sooner(one_thread):
    ran, all_queued = [], threading.Event()
    with local_workers() as workers:
        first = workers.submit(all_queued.wait)
        workers.submit(lambda _: ran.append("older"), first)
        last = workers.submit(ran.append, "later")
        all_queued.set()
        workers.result(last)
    assert ran == ["older", "later"]


def test_two_tasks_that_need_the_gil_run_together_only_if_nothing_else_is_ready(monkeypatch):
    monkeypatch.setattr(parallel, "cpu_count", lambda: 2)
    ran, all_queued, first_began, second_ran = [], *(threading.Event() for _ in range(3))

    def first():
        first_began.set()
        return second_ran.wait(10)

    with local_workers() as workers:
        workers.submit(all_queued.wait)
        running = workers.submit(first, needs_gil=True)
        first_began.wait()
        second = workers.submit(ran.append, "needs the GIL", needs_gil=True)
        workers.submit(ran.append, "later")
        workers.submit(lambda _: second_ran.set(), second)
        all_queued.set()
        assert workers.result(running)
    assert ran == ["later", "needs the GIL"]


def test_folds_that_were_fitted_ahead_do_not_shorten_the_time_left(one_thread, monkeypatch):
    """Two of five folds are in at once, and the others take a minute each."""
    clock = iter([0, 0, 0, 60, 120, 180, 180])
    monkeypatch.setattr(cross_validation, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    bundles, told = bundles_of(placed_collisions(300), folds=5)[0], []
    with local_workers() as workers:
        validation = cross_validation.CrossValidation(workers, bundles)
        validation.start(CATALOG["majority_baseline"]).wait(told.append)
    assert [each.partition(", ")[2] for each in told[:3]] == ["", "", "about 60 s left"]


def test_a_failure_reaches_the_tasks_that_need_it_and_no_other():
    with local_workers() as workers:
        needing = workers.submit(abs, workers.submit(divmod, 1, 0))
        assert workers.result(workers.submit(abs, -1)) == 1
        with pytest.raises(ZeroDivisionError):
            workers.result(needing)


def test_stopping_drops_the_tasks_that_have_not_begun(one_thread):
    ran, stopping = [], threading.Event()
    with local_workers() as workers:
        running = workers.submit(stopping.wait)
        workers.submit(ran.append, running)
        workers.submit(ran.append, "queued")
        threading.Timer(0.1, stopping.set).start()
    assert ran == []


def test_a_result_is_freed_once_its_last_task_has_run(one_thread):
    all_queued = threading.Event()
    gc.disable()
    try:
        with local_workers() as workers:
            rows = workers.submit(np.zeros, workers.submit(lambda: int(all_queued.wait())))
            watch = workers.submit(weakref.ref, rows)
            del rows
            all_queued.set()
            assert workers.result(workers.submit(lambda reference: reference(), watch)) is None
    finally:
        gc.enable()


@pytest.mark.parametrize("name", ["ordinal_boosting", "forest_balanced", "majority_baseline"])
def test_a_fit_in_tasks_is_the_fit_in_one_piece(name):
    bundles, _ = bundles_of(placed_collisions(300), folds=2)
    learner, training = build_learner(CATALOG[name], bundles.classes), bundles.training()
    with local_workers() as workers:
        prepared = workers.submit(prepare, learner, training)
        joined = workers.result(submit_fit(workers, learner, len(bundles.classes), prepared))
        whole = fit_learner(learner, training)
    rows = bundles.select(slice(None))
    assert np.array_equal(joined.predict(*rows), whole.predict(*rows))


def test_models_share_each_folds_place_and_get_the_figures_that_they_get_alone(monkeypatch):
    bundles, _ = bundles_of(placed_collisions(600), folds=2)
    specs = [CATALOG["ordinal_logistic"], CATALOG["ordinal_boosting"]]
    alone = [cross_validate(spec, bundles).probabilities for spec in specs]
    searches, search = [], cross_validation.learn_neighbourhood
    monkeypatch.setattr(
        cross_validation, "learn_neighbourhood", lambda rows: searches.append(1) or search(rows)
    )
    with local_workers() as workers:
        started = list(map(cross_validation.CrossValidation(workers, bundles).start, specs))
        together = [each.wait(lambda message: None).probabilities for each in started]
    assert np.array_equal(together, alone)
    assert len(searches) == 2
