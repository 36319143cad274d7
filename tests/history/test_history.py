"""The history through whole runs."""

import pytest

from severity_assets.cli import main
from tests.history.homes import Reports
from tests.pipeline import MATERIALIZE, export

pytestmark = pytest.mark.slow

WEAK = ["ADDRTYPE", "SPEEDING", "UNDERINFL", "VEHCOUNT", "PEDCYLCOUNT", "PERSONCOUNT"]


def in_use(home):
    return Reports(home.path / "reports").in_use()


def test_every_distinct_evaluation_is_kept_and_latest_follows_the_last_run(evaluated):
    (first,) = evaluated.evaluations
    rows = export()
    evaluated.put(rows.assign(ROADCOND=rows["ROADCOND"].replace("Wet", "Damp"))[:-50])
    assert evaluated.run().success
    assert in_use(evaluated) != first
    changes, (earlier,) = evaluated.metrics["changes"], evaluated.metrics["trend"]
    assert changes["since"] == earlier["evaluation"] == first
    assert changes["rows_used"][0] > changes["rows_used"][1]
    assert changes["levels_appeared"] == {"ROADCOND": ["Damp"]}
    assert changes["levels_vanished"]["ROADCOND"] == ["Wet"]
    assert {shift["column"] for shift in changes["shifts"]} == {"ROADCOND"}
    evaluated.put(rows)
    assert not evaluated.run().computed
    assert (len(evaluated.evaluations), evaluated.latest.resolve().name) == (2, first)
    assert in_use(evaluated) == first


def test_a_file_cut_short_is_saved_and_scores_only_once_it_is_chosen(evaluated, capsys):
    first = in_use(evaluated)
    source = evaluated.put(export()[:1200])
    assert evaluated.run().success
    assert "it is not in use" in (evaluated.latest / "report.html").read_text()
    scoring = ["score", str(source), "--output", str(evaluated.path / "scored.csv")]
    assert main(scoring) == 0
    assert first in capsys.readouterr().out
    assert main(["use", "latest"]) == main(scoring) == 0
    assert first not in capsys.readouterr().out


def test_a_trials_source_is_not_the_one_that_a_later_asset_takes_up(evaluated):
    before = evaluated.latest.resolve(), in_use(evaluated)
    export(seed=1).to_csv(evaluated.path / "other.csv", index=False)
    assert main(["run", str(evaluated.path / "other.csv"), "--trial", "other"]) == 0
    (evaluated.path / "raw" / "collisions.csv").unlink()
    assert evaluated.run("metrics_report+").success
    assert (evaluated.latest.resolve(), in_use(evaluated)) == before


def test_bad_data_leaves_the_last_report_and_model(evaluated):
    before = evaluated.latest.resolve(), in_use(evaluated)
    evaluated.put(export().assign(SEVERITYDESC="Scratch"))
    assert "Scratch" in evaluated.run().problem
    assert (evaluated.latest.resolve(), in_use(evaluated)) == before


def test_a_lost_page_and_a_damaged_model_are_written_again(evaluated):
    files = [evaluated.latest / "report.html", *evaluated.latest.glob("model-*/counts.npy")]
    before = [file.read_bytes() for file in files]
    files[0].unlink()
    files[1].write_bytes(b"")
    assert evaluated.run().computed == {"metrics_report"}
    assert [file.read_bytes() for file in files] == before


def test_a_missed_floor_fails_every_time_with_the_report_written_and_the_model_kept(evaluated):
    first = in_use(evaluated)
    evaluated.put(export(seed=1))
    evaluated.configure(gate={"min_worst_class_auc": 0.999})
    code, output = evaluated.command(*MATERIALIZE, "*")
    metrics = evaluated.metrics
    area = metrics["models"][metrics["recommended"]]["per_class"]["fatal"]["roc_auc"]
    line = f"AUC is {area:.4f}, which misses gate.min_worst_class_auc = 0.999 by {0.999 - area:.2g}"
    assert code != 0
    assert line in output
    assert line in (evaluated.latest / "report.html").read_text()
    assert "Gate failed" in (evaluated.latest / "summary.md").read_text()
    for selection in ("*", "final_model"):
        result = evaluated.run(selection)
        assert (result.success, result.computed) == (False, set())
        assert line in result.problem
    assert in_use(evaluated) == first
    assert len(evaluated.evaluations) == 2


def test_a_rejected_evaluation_never_becomes_the_baseline(evaluated):
    (good,) = evaluated.evaluations
    for predictors in (WEAK, [*WEAK, "ROADCOND"]):
        evaluated.configure(predictors=predictors, gate={"max_log_loss_rise": 0.02})
        assert f"in {good} to" in evaluated.run().problem
    assert [each["rejected"] for each in evaluated.metrics["trend"]] == [False, True]


def test_another_classs_figure_neither_meets_a_floor_on_fatal_nor_joins_its_trend(evaluated):
    rows = export()
    evaluated.put(rows[rows["SEVERITYCODE"] != "3"])
    evaluated.configure(gate={"min_worst_class_auc": 0.5})
    assert "fatal AUC cannot be judged" in evaluated.run().problem
    (earlier,) = evaluated.metrics["trend"]
    assert (earlier["worst_class"], earlier["worst_class_auc"]) == ("fatal", None)


def test_drift_warns_without_blocking(home):
    rows = export(8000)
    rows.loc[rows["INCDATE"].str[:4] == "2019", "ROADCOND"] = "Damp"
    home.put(rows)
    result = home.run()
    assert (result.success, result.failed_checks) == (True, {"no_drift"})
    assert "“Damp” went from 0% to 100%" in result.problem
