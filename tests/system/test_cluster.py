import shutil
import time
from contextlib import ExitStack
from functools import partial

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_info

import severity_assets as sa
from severity_assets.datasets.sample import make_sample
from severity_assets.errors import SeverityError
from severity_assets.findings import odds_effects, sites
from severity_assets.models import cluster, parallel
from severity_assets.models.catalog import list_models
from severity_assets.settings import Settings
from tests.pipeline import QUICK
from tests.servers import dask_cluster, free_port
from tests.tables import bundles_of, collisions, cross_validate, placed_collisions

pytestmark = pytest.mark.slow

FOREST = list_models(Settings())["forest_balanced"]


def test_a_cluster_gives_the_local_figures(evaluated):
    local = evaluated.metrics["models"]
    for name in ("store", "reports"):
        shutil.rmtree(evaluated.path / name)
    with dask_cluster(evaluated, 2) as (address, _):
        evaluated.configure(compute={"dask_scheduler": address})
        code, output = evaluated.command("severity", "run")
    assert code == 0, output
    assert "Traceback" not in output
    assert evaluated.metrics["models"] == local


def test_a_task_that_ends_leaves_the_workers_other_tasks_on_one_thread(home):
    def threads_after(seconds):
        time.sleep(seconds)
        return {pool["num_threads"] for pool in threadpool_info()}

    with dask_cluster(home, 1) as (address, _), cluster.open_workers(address) as workers:
        workers.result(workers.submit(threads_after, 0))  # the worker's imports
        first = workers.submit(threads_after, 2)
        time.sleep(1)
        second = workers.submit(threads_after, 2)
        assert workers.result(first) == workers.result(second) == {1}


def test_every_fit_runs_on_the_cluster_and_gives_the_local_answers(home, monkeypatch):
    rows, settings = make_sample(6000), QUICK | {"add_predictors": ["place"]}
    home.put(rows)
    score = partial(sa.score_collisions, rows.head(50), allow_synthetic=True)
    here = sa.evaluate(rows, settings=settings)
    expected = score(here.model)
    with dask_cluster(home, 1) as (address, _), monkeypatch.context() as patch:
        # The workers load their own code, so only a fit in this process would fail.
        patch.delattr(parallel.LocalWorkers, "submit")
        patch.delattr(odds_effects, "fit_logistic")
        patch.delattr(sites, "estimate_risk")
        settings |= {"compute": {"dask_scheduler": address}}
        there = sa.evaluate(rows, settings=settings)
        model = there.model
        home.configure(**settings)
        assert home.run().success
        home.configure(**settings, decision={"review_share": 0.1})
        assert home.run().computed == {"metrics_report"}
    for table in ("comparison", "odds_ratios", "sites", "review_list", "predictions"):
        assert len(getattr(here, table))
        pd.testing.assert_frame_equal(getattr(there, table), getattr(here, table), check_exact=True)
    refitted = sa.load_evaluation("latest").review_list["reasons"]
    assert list(refitted[: len(here.review_list)]) == list(here.review_list["reasons"])
    for each in (model, None):
        assert score(each).equals(expected)


def test_place_and_a_classifiers_error_are_the_same_on_a_cluster(home):
    bundles, _ = bundles_of(placed_collisions(600), folds=2)
    custom = {"classifier": "sklearn.tree.DecisionTreeClassifier", "parameters": {"max_depth": -1}}
    catalog = list_models(Settings.model_validate({"models": {"custom": {"bad": custom}}}))
    with dask_cluster(home, 1) as (address, _):
        there = cross_validate(catalog["ordinal_boosting"], bundles, address)
        with pytest.raises(SeverityError, match="could not be fitted"):
            cross_validate(catalog["bad"], bundles, address)
    here = cross_validate(catalog["ordinal_boosting"], bundles)
    assert np.array_equal(there.probabilities, here.probabilities)
    assert np.array_equal(there.importance, here.importance, equal_nan=True)


def test_losing_the_scheduler_is_an_error(home, monkeypatch):
    monkeypatch.setattr(cluster, "STALL_SECONDS", 5)
    bundles, _ = bundles_of(collisions(2000), folds=20)
    with ExitStack() as running:
        address, _ = running.enter_context(dask_cluster(home, 1))
        with pytest.raises(SeverityError, match="is doing no work"):
            cross_validate(FOREST, bundles, address, progress=lambda message: running.close())


def kill_after_first_fold(worker):
    def progress(message):
        worker.kill()
        worker.wait()

    return progress


def test_losing_one_worker_changes_nothing_and_losing_the_last_is_an_error(home, monkeypatch):
    monkeypatch.setattr(cluster, "STALL_SECONDS", 5)
    bundles, _ = bundles_of(collisions(2000), folds=20, repeats=3)
    with dask_cluster(home, 2) as (address, workers):
        survived = cross_validate(
            FOREST, bundles, address, progress=kill_after_first_fold(workers[0])
        )
        with pytest.raises(SeverityError, match="is doing no work"):
            cross_validate(FOREST, bundles, address, progress=kill_after_first_fold(workers[1]))
    assert np.array_equal(survived.probabilities, cross_validate(FOREST, bundles).probabilities)


def test_a_worker_with_other_code_is_refused(home, monkeypatch):
    monkeypatch.setattr(cluster, "hash_code", lambda *_: "edited")
    with (
        dask_cluster(home, 1) as (address, _),
        pytest.raises(SeverityError, match="Install the same"),
    ):
        cross_validate(FOREST, bundles_of(collisions(100))[0], address)


def test_no_scheduler_and_no_workers_are_clear_errors(home):
    home.configure(compute={"dask_scheduler": f"tcp://127.0.0.1:{free_port()}"})
    assert "no scheduler answers" in home.run().problem
    with dask_cluster(home, 0) as (address, _):
        home.configure(compute={"dask_scheduler": address})
        assert "it has no workers" in home.run().problem
