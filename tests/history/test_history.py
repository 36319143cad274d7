import json
import shutil

import pytest

from severity_assets.datasets.sample import make_sample
from severity_assets.errors import SeverityError
from severity_assets.history.evaluations import list_evaluations, read_evaluation
from severity_assets.history.publish import judge
from severity_assets.scoring.saved import find_model
from severity_assets.settings import Gate, Settings
from tests.pipeline import MATERIALIZE, export

DROP = {"max_worst_class_auc_drop": 0.02}
WEAK = ["ADDRTYPE", "SPEEDING", "UNDERINFL", "VEHCOUNT", "PEDCYLCOUNT", "PERSONCOUNT"]


def current_model(home):
    return find_model(home.path / "reports", Settings())


def test_every_distinct_evaluation_is_kept_and_latest_follows_the_last_run(evaluated):
    (first,) = evaluated.evaluations
    rows = export()
    evaluated.put(rows.assign(ROADCOND=rows["ROADCOND"].replace("Wet", "Damp"))[:-50])
    assert evaluated.run().success
    changes, (earlier,) = evaluated.metrics["changes"], evaluated.metrics["trend"]
    assert changes["since"] == earlier["evaluation"] == first
    assert changes["rows_used"][0] > changes["rows_used"][1]
    assert changes["levels_appeared"] == {"ROADCOND": ["Damp"]}
    assert changes["levels_vanished"]["ROADCOND"] == ["Wet"]
    assert {shift["column"] for shift in changes["shifts"]} == {"ROADCOND"}
    evaluated.put(rows)
    assert not evaluated.run().computed
    assert (len(evaluated.evaluations), evaluated.latest.resolve().name) == (2, first)
    assert current_model(evaluated).parent.name == first


def test_other_targets_and_synthetic_data_are_never_compared_or_overwritten(evaluated):
    model = current_model(evaluated)
    evaluated.configure(target="ksi")
    assert evaluated.run().success
    assert (evaluated.metrics["changes"], evaluated.metrics["trend"]) == (None, [])
    evaluated.configure()
    evaluated.put(make_sample(2000))
    assert evaluated.run().success
    assert (evaluated.metrics["changes"], evaluated.metrics["trend"]) == (None, [])
    assert find_model(evaluated.path / "reports", Settings()) == model
    assert find_model(evaluated.path / "reports", Settings(target="ksi")) != model


def test_bad_data_leaves_the_last_report_and_model(evaluated):
    before = evaluated.latest.resolve(), current_model(evaluated)
    evaluated.put(export().assign(SEVERITYDESC="Scratch"))
    assert "Scratch" in evaluated.run().problem
    assert (evaluated.latest.resolve(), current_model(evaluated)) == before


def test_a_lost_page_is_written_again(evaluated):
    page = (evaluated.latest / "report.html").read_text()
    (evaluated.latest / "report.html").unlink()
    assert evaluated.run().computed == {"metrics_report"}
    assert (evaluated.latest / "report.html").read_text() == page


def test_a_later_format_is_refused_by_name(evaluated):
    record = evaluated.latest / "record.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | {"format_version": 99}))
    with pytest.raises(SeverityError, match="format 99"):
        list_evaluations(evaluated.path / "reports")


def test_a_missed_floor_fails_every_time_with_the_report_written_and_the_model_kept(evaluated):
    model = current_model(evaluated)
    evaluated.put(export(seed=1))
    evaluated.configure(gate={"min_worst_class_auc": 0.999})
    code, output = evaluated.command(*MATERIALIZE, "*")
    metrics = evaluated.metrics
    area = metrics["models"][metrics["recommended"]]["per_class"]["fatal"]["roc_auc"]
    line = f"AUC is {area:.4f}, which misses gate.min_worst_class_auc = 0.999 by {0.999 - area:.2g}"
    assert code != 0
    assert line in output
    assert "Gate failed" in (evaluated.latest / "summary.md").read_text()
    for selection in ("*", "final_model"):
        result = evaluated.run(selection)
        assert (result.success, result.computed) == (False, set())
        assert line in result.problem
    assert current_model(evaluated) == model
    assert len(evaluated.evaluations) == 2


def test_a_rejected_evaluation_never_becomes_the_yardstick(evaluated):
    (good,) = evaluated.evaluations
    for predictors in (WEAK, WEAK, [*WEAK, "ROADCOND"]):
        evaluated.configure(predictors=predictors, gate={"max_log_loss_rise": 0.02})
        assert f"in {good} to" in evaluated.run().problem
    assert [each["rejected"] for each in evaluated.metrics["trend"]] == [False, True]


@pytest.fixture
def add(evaluated):
    """Adds an evaluation with this fatal AUC, or reruns it, and gives the gate's complaint."""
    template = read_evaluation(evaluated.latest.resolve())
    source = template.folder.rename(evaluated.path / "template")

    def add(name, area=None, scheme="stratified", **gate):
        folder = evaluated.path / "reports" / name
        if not folder.exists():
            shutil.copytree(source, folder)
            figures = {"worst_class_auc": area, "scheme": scheme}
            headline = template.record.headline.model_copy(update=figures)
            read_evaluation(folder).update(key=name, headline=headline, accepted=False)
        return judge(read_evaluation(folder), Gate(**gate), as_latest=True)[1]

    return add


def test_a_pin_stops_small_drops_from_adding_up(add):
    assert add("a", 0.9, **DROP) is add("b", 0.885, **DROP) is add("c", 0.87, **DROP) is None
    assert add("c", **DROP) is None
    assert add("c", pinned="a", **DROP).endswith("= 0.02 by 0.01.")
    assert "gate.pinned" in add("c", pinned="typo", **DROP)


def test_a_rejection_outlasts_an_ungated_run_and_a_pin_but_not_a_gate_that_is_met(add):
    add("good", 0.9)
    assert "in good" in add("bad", 0.6, **DROP)
    assert add("bad") is None
    assert "in good" in add("bad", **DROP)
    assert "in good" in add("worse", 0.59, **DROP)
    assert "gate.pinned" in add("bad", pinned="bad", **DROP)
    assert add("bad", min_worst_class_auc=0.5) is add("worse", **DROP) is None


def test_an_ungated_experiment_does_not_replace_a_yardstick_that_passed(add):
    assert add("good", 0.9, **DROP) is add("experiment", 0.58) is None
    assert "in good" in add("bad", 0.62, **DROP)


def test_an_evaluation_is_not_its_own_yardstick(add):
    add("good", 0.9)
    add("bad", 0.6)
    assert "in good" in add("bad", **DROP)
    assert "in good" in add("worse", 0.59, **DROP)


def test_the_yardstick_survives_a_stricter_gate_another_scheme_and_a_missing_figure(add):
    add("good", 0.9)
    assert add("good", min_worst_class_auc=0.95)
    assert "in good" in add("bad", 0.6, **DROP)
    add("good", min_worst_class_auc=0.5)
    add("yearly", 0.61, scheme="next_year")
    add("too few", None)
    assert "in good" in add("bad", **DROP)


def test_a_drop_without_a_yardstick_says_so(add, evaluated):
    assert add("first", 0.9, **DROP) is None
    assert "with no earlier figure" in (evaluated.latest / "summary.md").read_text()


def test_the_trend_never_shows_one_classs_figure_as_anothers(evaluated):
    rows = export()
    evaluated.put(rows[rows["SEVERITYCODE"] != "3"])
    assert evaluated.run().success
    (earlier,) = evaluated.metrics["trend"]
    assert (earlier["worst_class"], earlier["worst_class_auc"]) == ("fatal", None)


def test_a_floor_on_fatal_is_not_met_by_another_class(home):
    rows = export()
    home.put(rows[rows["SEVERITYCODE"] != "3"])
    home.configure(gate={"min_worst_class_auc": 0.5})
    assert "fatal AUC cannot be judged" in home.run().problem


def test_drift_warns_without_blocking(home):
    rows = export(8000)
    rows.loc[rows["INCDATE"].str[:4] == "2019", "ROADCOND"] = "Damp"
    home.put(rows)
    result = home.run()
    assert (result.success, result.failed_checks) == (True, {"no_drift"})
    assert "ROADCOND “Damp” went from 0% to 100%" in result.problem
