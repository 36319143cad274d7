"""Later steps' work is queued early, and is otherwise as if each step had run alone."""

import shutil
import threading
import warnings
from itertools import count
from types import SimpleNamespace

import dagster as dg
import pytest
from threadpoolctl import threadpool_info

from severity_assets.defs import results
from severity_assets.defs.assets import Step
from severity_assets.defs.resources import Compute
from severity_assets.models import cross_validation, parallel
from tests.pipeline import FORESTS, MATERIALIZE, export


@pytest.fixture
def calls(monkeypatch):
    """Each asset's name, after "start" when its work is queued or "finish" when it is awaited."""
    calls, start, finish = [], Compute.start, Compute.finish

    def watch_start(self, key, submit):
        return start(self, key, lambda: calls.append(("start", key[0])) or submit())

    def watch_finish(self, key, tell):
        calls.append(("finish", key[0]))
        return finish(self, key, tell)

    monkeypatch.setattr(Compute, "start", watch_start)
    monkeypatch.setattr(Compute, "finish", watch_finish)
    return calls


def test_every_fit_is_queued_once_before_any_is_awaited(home, calls, monkeypatch):
    write = results.write_files
    monkeypatch.setattr(results, "write_files", lambda *a: calls.append("report") or write(*a))
    assert home.run().success
    started, finished = calls[:8], calls[8:16]
    assert [("finish", name) for _, name in started] == finished
    assert {name for _, name in started[-3:]} == FORESTS
    assert calls[16:] == [("start", "final_model"), "report", ("finish", "final_model")]


def test_no_work_starts_for_an_asset_that_is_cached_or_not_selected(evaluated, calls):
    for name in ("risk_factors", "ordinal_logistic", "forest_balanced", "final_model"):
        shutil.rmtree(evaluated.path / "store" / name)
    assert evaluated.run(["risk_factors", "ordinal_boosting", "forest_balanced"]).success
    assert [name for call, name in calls if call == "start"] == ["risk_factors", "forest_balanced"]


def test_a_model_that_cannot_start_fails_in_its_own_step_alone(home):
    home.configure(models={"custom": {"absent": {"classifier": "sklearn.tree.Absent"}}})
    result = home.run()
    assert "models.custom.absent" in result.problem
    assert "absent" not in result.shown
    assert FORESTS | {"risk_factors", "ordinal_boosting"} <= result.computed


def test_each_long_step_tells_the_time_left(home, monkeypatch):
    minutes = count(step=60)
    clock, told = SimpleNamespace(monotonic=lambda: next(minutes)), []
    for module in (cross_validation, parallel):
        monkeypatch.setattr(module, "time", clock)
    monkeypatch.setattr(parallel, "cpu_count", lambda: 1)
    monkeypatch.setattr(Step, "log", lambda step, message: told.append(message))
    assert home.run().success
    timed = [message.partition(", about")[0] for message in told if message.endswith(" left")]
    assert {"forest_balanced: fold 1 of 3", "The review list's reasons: fold 2 of 3"} <= set(timed)
    assert "Odds ratios: part 1 of 8" in timed
    assert timed[-1] == f"Fitting {home.metrics['recommended']} on all rows"


def test_nothing_beside_a_fit_counts_on_a_warning_being_hidden(home, calls, monkeypatch):
    """Filters are the whole process's, so a fit on another thread may lift them at any moment."""
    warned, rows = set(), export()
    home.put(rows.assign(INCDATE="2019-" + rows["INCDATE"].str[5:7] + "-01", INCDTTM=None))

    def note(message, *details, **more):
        fits_may_run = calls and ("finish", "final_model") not in calls
        if fits_may_run or threading.current_thread() is not threading.main_thread():
            warned.add(str(message))

    monkeypatch.setattr(parallel, "cpu_count", lambda: 1)
    monkeypatch.setattr(warnings, "warn", note)
    assert home.run().shown["site_ranking"]["dagster/row_count"]
    assert warned == set()


def test_a_users_asset_after_the_fits_has_its_threads_back(home):
    @dg.asset
    def own(context, metrics_report, final_model):
        context.add_output_metadata({"threads": threads()})

    def threads():
        return min(pool["num_threads"] for pool in threadpool_info())

    before = threads()
    assert home.run(own_assets=[own]).shown["own"]["threads"] == before


@pytest.mark.slow
def test_no_warning_is_printed_once_dagsters_own_is_hidden_as_the_manual_says(home):
    code, output = home.command(*MATERIALIZE, "*", env={"PYTHONWARNINGS": "ignore:::click.core"})
    assert code == 0, output
    assert "Warning" not in output
