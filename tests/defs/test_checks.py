"""A planted fault for every blocking check."""

from dataclasses import replace

import pytest

from severity_assets.defs import stages
from severity_assets.features.split import Folds
from tests.pipeline import export


def relabel(value):
    outcomes = value.outcomes.copy()
    outcomes.loc[outcomes["severity"].eq("fatal").idxmax(), "severity"] = "injury"
    return replace(value, outcomes=outcomes)


def lose_a_row(value):
    return replace(value, predictors=value.predictors[1:], outcomes=value.outcomes[1:])


def leave_a_gap(value):
    return replace(value, predictors=value.predictors.assign(VEHCOUNT=float("nan")))


def skip_a_row(folds):
    return replace(
        folds, tested_in=folds.tested_in.mask(folds.tested_in.index.to_series() == 0, -1)
    )


@pytest.mark.parametrize(
    ("function", "fault", "check", "offender"),
    [
        ("clean_collisions", lose_a_row, "rows_reconcile", "expected"),
        ("impute_collisions", relabel, "rows_reconcile", "fatal: expected"),
        ("impute_collisions", leave_a_gap, "no_gaps", "VEHCOUNT has"),
        ("encode_collisions", relabel, "rows_reconcile", "fatal: expected"),
        ("assign_folds", skip_a_row, "rows_tested_once", "does not test 1 rows once"),
    ],
)
def test_a_fault_blocks_this_run_and_later_ones(
    home, monkeypatch, function, fault, check, offender
):
    sound = getattr(stages, function)
    monkeypatch.setattr(stages, function, lambda *arguments: fault(sound(*arguments)))
    result = home.run()
    assert (result.success, result.failed_checks) == (False, {check})
    assert offender in result.problem
    assert "forest_balanced" not in result.shown
    assert "whose check failed" in home.run("forest_balanced").problem


def test_training_on_test_rows_is_caught(home, monkeypatch):
    def split(self, repeat, fold, sound=Folds.split):
        made = sound(self, repeat, fold)
        return replace(made, train=made.train | made.test)

    monkeypatch.setattr(Folds, "split", split)
    assert home.run().failed_checks == {"train_and_test_apart"}


def test_a_renamed_casualty_count_is_stopped_until_it_is_accepted(home):
    table = export()
    home.put(table.assign(PEDCOUNT=table["FATALITIES"]))
    for _ in ("fresh", "cached"):
        result = home.run()
        assert (result.success, result.failed_checks) == (False, {"no_leaks"})
        assert "PEDCOUNT gives the label away" in result.last_error
        assert str(home.path / "severity.toml") in result.last_error
    (home.path / "city.toml").write_text('extends = "seattle"\naccepted_leaks = ["PEDCOUNT"]')
    home.configure(dataset="city.toml")
    assert home.run().success
    assert "accepts Pedestrians" in (home.latest / "report.html").read_text()
