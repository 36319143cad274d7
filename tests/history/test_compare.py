import shutil

import pandas as pd
import pytest

from severity_assets.cli import main
from severity_assets.history.compare import compare_evaluations
from tests.scoring.towns import evaluate_town, town

WEAK = ["road", "cars", "limit"]


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    root, rows = tmp_path_factory.mktemp("compared"), town()
    results = {
        "weak": evaluate_town(root, predictors=WEAK),
        "full": evaluate_town(root, rows.assign(another_column=1), decision={"review_share": 0.1}),
        "fewer": evaluate_town(root, rows[:-1]),
        "reversed": evaluate_town(root, rows[::-1]),
    }
    for name, result in results.items():
        result.save(root / name)
    return {name: root / name for name in results}


def compare(folders, capsys, first, second):
    assert main(["compare", str(folders[first]), str(folders[second])]) == 0
    return " ".join(capsys.readouterr().out.split())


def test_the_same_rows_are_paired_and_what_differs_is_named(folders, capsys):
    said = compare(folders, capsys, "weak", "full")
    assert "predictors that the other lacks pedestrian" in said
    assert "decision.review_share 0.05 0.1" in said
    assert "Paired on the same 1,500 rows, B is clearly better than A in log loss" in said
    assert "B is clearly worse than A in log loss" in compare(folders, capsys, "full", "weak")


def test_the_paired_figures_are_those_of_the_reports(folders):
    comparison = compare_evaluations(folders["weak"], folders["full"])
    first, second, paired = (
        comparison.first.headline(),
        comparison.second.headline(),
        comparison.paired,
    )
    assert paired.log_loss.value == pytest.approx(second.log_loss - first.log_loss, abs=1e-6)
    assert paired.worst_class_auc.first == pytest.approx(first.worst_class_auc)
    assert paired.review_recall.second == pytest.approx(second.review_recall)


def test_an_evaluation_does_not_differ_from_itself(folders, capsys):
    said = compare(folders, capsys, "full", "full")
    assert "Their data and settings are the same" in said
    assert "no difference is beyond noise" in said


@pytest.mark.parametrize(
    ("other", "why"), [("fewer", "1,500 against 1,499"), ("reversed", "order")]
)
def test_other_rows_are_not_paired(folders, capsys, other, why):
    said = compare(folders, capsys, "weak", other)
    assert "cannot be paired" in said
    assert why in said
    assert "B minus A" not in said


def test_evaluations_that_tested_no_row_in_common_are_not_paired(folders, tmp_path):
    halves = [shutil.copytree(folders["full"], tmp_path / name) for name in ("even", "odd")]
    for remainder, folder in enumerate(halves):
        tested = pd.read_parquet(folder / "predictions.parquet")
        tested[tested["row"] % 2 == remainder].to_parquet(folder / "predictions.parquet")
    assert compare_evaluations(*halves).why_unpaired == "no row was tested in both"
