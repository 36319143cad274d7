import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import severity_assets as sa
from tests.pipeline import QUICK, export

TABLES = ("comparison", "odds_ratios", "subgroups", "review_list", "sites", "predictions")
ONE_MODEL = QUICK | {"models": {"only": ("ordinal_logistic",)}}


@pytest.fixture(scope="module")
def result():
    return sa.evaluate(export(), settings=ONE_MODEL)


def assert_same_tables(one, other):
    for name in (*TABLES, "collisions"):
        pd.testing.assert_frame_equal(getattr(one, name), getattr(other, name), obj=name)


def test_the_library_and_the_assets_give_the_same_figures(evaluated):
    ours = sa.evaluate(evaluated.path / "raw", "seattle", evaluated.path / "severity.toml")
    theirs = sa.load_evaluation(evaluated.latest)
    assert (
        ours.metrics.model_copy(update={"evaluation": theirs.metrics.evaluation}) == theirs.metrics
    )
    assert json.loads(theirs.metrics.model_dump_json()) == evaluated.metrics
    assert_same_tables(ours, theirs)
    rows = export(seed=1)[:50]
    pd.testing.assert_frame_equal(sa.score_collisions(rows, ours.model), sa.score_collisions(rows))


def test_a_frame_gives_the_figures_of_its_file_and_is_left_as_it_was(result, tmp_path):
    export().to_csv(tmp_path / "a.csv", index=False)
    frame = pd.read_csv(tmp_path / "a.csv").set_axis(range(5, 5 + len(export())))
    before = frame.copy()
    for data in (frame, str(tmp_path / "*.csv")):
        assert sa.evaluate(data, settings=ONE_MODEL).metrics.models == result.metrics.models
    pd.testing.assert_frame_equal(frame, before)


def test_progress_hears_of_each_step_in_turn():
    told = []
    sa.evaluate(export(), settings=ONE_MODEL, progress=told.append)
    assert list(dict.fromkeys(message.partition(":")[0] for message in told)) == [
        *("Cleaning the rows", "Encoding the predictors", "Odds ratios"),
        *("majority_baseline", "ordinal_logistic", "The review list's reasons"),
    ]


def test_every_prediction_leads_back_to_its_collision(result):
    traced = result.predictions.merge(result.collisions, on="row")
    source = export().iloc[traced["source_row"] - 1]
    assert traced["key"].tolist() == source["INCKEY"].astype(str).tolist()
    assert (traced["severity"] == "fatal").tolist() == (source["SEVERITYCODE"] == "3").tolist()


def test_the_library_stops_a_leak_in_the_words_of_the_check(home):
    table = export()
    path = home.put(table.assign(PEDCOUNT=table["FATALITIES"]))
    with pytest.raises(sa.SeverityError, match="PEDCOUNT gives the label away") as refusal:
        sa.evaluate(path)
    assert "severity.toml" not in str(refusal.value)
    assert str(refusal.value) in home.run().last_error


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"data": [1, 2]}, "found a list"),
        ({"data": "absent.csv"}, "absent.csv: no such file"),
        ({"data": "a.csv", "settings": {"forest": {"tres": 1}}}, "forest.tres: unknown key"),
        ({"data": "a.csv", "dataset": "paris"}, "paris"),
        ({"data": "a.csv", "dataset": QUICK}, "pass settings as `settings=`"),
        ({"data": "a.csv", "settings": [1]}, "settings: found a list"),
    ],
)
def test_a_mistake_is_named(arguments, message):
    with pytest.raises(sa.SeverityError, match=message):
        sa.evaluate(**arguments)


def test_a_saved_result_opens_and_scores_as_it_did(result, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "mine.txt").touch()
    for _ in ("first", "over the first"):
        assert result.verdict[0][:4] in result.save(tmp_path / "out").read_text()
    page = sa.load_evaluation(tmp_path / "out").save(tmp_path / "copy")
    loaded, rows = sa.load_evaluation(str(page)), export()[:20]
    assert loaded.metrics == result.metrics
    assert_same_tables(loaded, result)
    pd.testing.assert_frame_equal(
        sa.score_collisions(rows, loaded.model), sa.score_collisions(rows, result.model)
    )
    assert (tmp_path / "out" / "mine.txt").exists()


def test_saving_replaces_no_file_of_the_users(result, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(sa.SeverityError, match=r"already holds report\.html"):
        result.save(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_saving_into_the_current_folder_writes_nothing_above_it(result, tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    os.utime(tmp_path, (0, 0))
    assert result.save(".") == tmp_path / "here" / "report.html"
    assert tmp_path.stat().st_mtime == 0
    assert not list(Path().glob(".*"))


def test_a_model_that_cannot_be_saved_does_not_cost_the_report(result, tmp_path, monkeypatch):
    monkeypatch.setattr("skops.io.dumps", lambda fitted: 1 / 0)
    with pytest.raises(sa.SeverityError, match="all but the model is saved"):
        result.save(tmp_path)
    assert sa.load_evaluation(tmp_path).metrics == result.metrics


def test_a_notebook_shows_the_verdict_and_the_comparison(result):
    shown = result._repr_markdown_()
    assert "Use “Ordinal logistic”" in shown
    assert "| Majority baseline |" in shown


def run_python(code, folder):
    done = subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_evaluate_loads_no_dagster_writes_nothing_and_leaves_the_host_alone(tmp_path):
    export().to_csv(tmp_path / "a.csv", index=False)
    code = f"""
import gc, os, sys
before = gc.get_threshold(), gc.isenabled(), gc.get_freeze_count()
import severity_assets as sa
assert "pandas" not in sys.modules
assert sa.evaluate("a.csv", settings={ONE_MODEL!r}).model
assert "dagster" not in sys.modules
assert os.listdir() == ["a.csv"]
sa.dagster_definitions
assert before == (gc.get_threshold(), gc.isenabled(), gc.get_freeze_count())
"""
    run_python(code, tmp_path)


def test_a_cached_run_loads_no_library_that_only_computes(evaluated):
    code = """
import inspect, sys, severity_assets
from severity_assets.cli import main
inspect.getmembers(severity_assets)
sys.stderr = sys.stdout
assert main(["run"]) == 0
assert not {"sklearn", "scipy", "matplotlib", "skops", "pyproj"} & sys.modules.keys()
"""
    run_python(code, evaluated.path)
