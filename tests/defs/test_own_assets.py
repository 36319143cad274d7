"""What a user's own asset gets from ours."""

import dagster as dg
import pandas as pd
import pytest

import severity_assets as sa
from severity_assets.collisions.tables import Cleaned
from severity_assets.defs.assemble import build_definitions
from severity_assets.plan import make_plan
from severity_assets.settings import load_settings
from tests.pipeline import export


def reader(got):
    @dg.asset
    def mine(
        raw_collisions: pd.DataFrame,
        cleaned_collisions: pd.DataFrame,
        imputed_collisions: pd.DataFrame,
        encoded_collisions: pd.DataFrame,
        fold_splits: pd.DataFrame,
        ordinal_boosting: pd.DataFrame,
        risk_factors: pd.DataFrame,
        site_ranking: pd.DataFrame,
        metrics_report: sa.Evaluation,
        final_model,
    ) -> None:
        got.update(locals())

    return mine


@pytest.mark.parametrize("selection", ["*", "mine"])
def test_it_gets_tables_predictions_and_the_evaluation(evaluated, selection):
    got = {}
    result = evaluated.run(selection, [reader(got)])
    assert result.success, result.problem
    evaluation, cleaned = got["metrics_report"], got["cleaned_collisions"]
    assert len(got["raw_collisions"]) == len(export())
    for name in ("cleaned_collisions", "imputed_collisions", "encoded_collisions", "fold_splits"):
        assert len(got[name]) == evaluation.metrics.data.rows_used
    assert "WEATHER=Raining" in got["encoded_collisions"]
    source_keys = export()["INCKEY"].to_numpy()[cleaned["source_row"] - 1]
    assert cleaned["key"].tolist() == [str(key) for key in source_keys]
    expected = evaluation.predictions.query("model == 'ordinal_boosting'").reset_index(drop=True)
    pd.testing.assert_frame_equal(got["ordinal_boosting"], expected)
    pd.testing.assert_frame_equal(got["risk_factors"], evaluation.odds_ratios)
    pd.testing.assert_frame_equal(got["site_ranking"], evaluation.sites)
    assert sa.score_collisions(export()[:3], got["final_model"])["p_fatal"].between(0, 1).all()


def test_what_it_does_to_a_table_reaches_no_other_asset(home):
    @dg.asset
    def a_vandal(encoded_collisions: pd.DataFrame) -> None:
        del encoded_collisions["WEATHER=Raining"]

    @dg.asset(deps=[a_vandal])
    def a_witness(encoded_collisions: pd.DataFrame) -> None:
        assert "WEATHER=Raining" in encoded_collisions

    assert home.run("*a_witness", [a_vandal, a_witness]).success


def test_a_value_loads_outside_any_run_and_never_from_other_data(evaluated):
    def load(name, **options):
        return build_definitions(make_plan(load_settings())).load_asset_value(name, **options)

    assert len(load("cleaned_collisions")) == evaluated.metrics["data"]["rows_used"]
    assert load("cleaned_collisions", python_type=Cleaned).account.files
    assert load("metrics_report").recommended == evaluated.metrics["recommended"]
    evaluated.put(export(seed=1))
    with pytest.raises(dg.Failure, match="raw_collisions is out of date"):
        load("cleaned_collisions")


def test_a_table_that_failed_a_check_is_refused(home):
    @dg.asset
    def mine(cleaned_collisions: pd.DataFrame) -> None:
        pytest.fail("it ran")

    table = export()
    home.put(table.assign(PEDCOUNT=table["FATALITIES"]))
    assert not home.run("*mine", [mine]).success
    assert "PEDCOUNT gives the label away" in home.run("mine", [mine]).problem


IN_PROCESSES = """
import dagster as dg
from severity_assets import definitions

@dg.asset
def mine(cleaned_collisions, metrics_report) -> None:
    assert len(cleaned_collisions) == metrics_report.metrics.data.rows_used

job = dg.define_asset_job("apart", "metrics_report*", executor_def=dg.multiprocess_executor)
defs = dg.Definitions.merge(definitions.defs, dg.Definitions(assets=[mine], jobs=[job]))
"""


@pytest.mark.slow
def test_each_asset_can_run_in_a_process_of_its_own(evaluated):
    (evaluated.path / "mine.py").write_text(IN_PROCESSES)
    code, output = evaluated.command("dagster", "job", "execute", "-f", "mine.py", "-j", "apart")
    assert code == 0, output
    assert output.count("STEP_WORKER_STARTED") == output.count("STEP_SUCCESS") == 3
