"""What a release stored must open in every later one. The archives are never made again.

Commit 5730479 made both. format_1.tar.xz holds one evaluation of `severity sample --rows 1200`.
format_1_families.tar.xz is a home of 600 synthetic collisions: an evaluation that passed a gate,
with a model of each family and two custom ones, and one that was rejected. Its scored.csv holds
what each model gave for new.csv, with all predictors and without `cars`.
"""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from severity_assets.cli import main
from severity_assets.datasets.sample import make_sample
from severity_assets.history.record import read_evaluation
from severity_assets.scoring.load import load_model
from severity_assets.scoring.saved import read_card
from severity_assets.scoring.score import score_collisions
from severity_assets.settings import Settings
from severity_assets.storage.sealed import checksum_files
from tests.history.homes import ACCEPTED, REJECTED, Reports, unpack_format_1
from tests.pipeline import Home
from tests.tables import model_cases

MODELS = [
    "majority_baseline",
    "ordinal_logistic",
    "ordinal_boosting",
    "forest_balanced",
    "forest_balanced_subsample",
    "forest_oversampled",
    "forest_smote",
    "forest_undersampled",
    "bayes",
    "heavy",
]
REFITTED = ["majority_baseline", "ordinal_logistic"]
every_model = pytest.mark.parametrize("name", model_cases({name: name for name in MODELS}))


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    return unpack_format_1(tmp_path_factory.mktemp("format_1"))


@pytest.fixture(autouse=True)
def _a_home_of_its_own(tmp_path, monkeypatch, _without_the_callers_settings):
    monkeypatch.setenv("SEVERITY_HOME", str(tmp_path))


def assert_scores_as_then(stored, folder, name, without):
    told = []
    model = load_model(folder, Settings(), told.append)
    if name not in REFITTED:
        assert told == []
    else:
        (refitted,) = told
        assert refitted.endswith("It gives the probabilities that it gave then.")
    rows, then = pd.read_csv(stored / "new.csv"), pd.read_csv(stored / "scored.csv")
    expected = then[(then["model"] == name) & (then["without"] == without)]
    scored = score_collisions(rows.drop(columns=without, errors="ignore"), model)
    columns = ["p_slight", "p_serious", "p_fatal"]
    assert scored[columns].to_numpy() == pytest.approx(expected[columns].to_numpy(), abs=1e-6)
    assert list(scored["decision"]) == list(expected["decision"])


@every_model
def test_a_model_gives_the_probabilities_that_it_gave(stored, name):
    assert_scores_as_then(stored, stored / "reports" / ACCEPTED / f"model-{name}", name, "nothing")


@pytest.mark.parametrize(
    "name",
    [
        *model_cases({name: name for name in MODELS if name != "ordinal_boosting"}),
        pytest.param("ordinal_boosting", marks=pytest.mark.imbalanced),
    ],
)
def test_so_does_its_refit_without_a_predictor(stored, name):
    """Boosting runs under imbalanced-learn's scikit-learn 1.9, since 1.10 draws other columns."""
    assert_scores_as_then(stored, stored / "reports" / ACCEPTED / f"model-{name}", name, "cars")


@every_model
def test_a_model_copied_without_its_evaluation_is_the_same(stored, tmp_path, name):
    original, copy = stored / "reports" / ACCEPTED / f"model-{name}", tmp_path / "copy"
    shutil.copytree(original, copy)
    assert_scores_as_then(stored, copy, name, "nothing")
    to_refit_for = pd.read_csv(stored / "new.csv").drop(columns="cars")
    assert score_collisions(to_refit_for, copy).equals(score_collisions(to_refit_for, original))


def test_a_boosting_whose_fit_is_lost_is_made_again(stored, tmp_path):
    copy, told = tmp_path / ACCEPTED, []
    shutil.copytree(stored / "reports" / ACCEPTED, copy)
    (copy / "model-ordinal_boosting" / "estimator.skops").write_bytes(b"")
    model = load_model(copy / "model-ordinal_boosting", Settings(), told.append)
    assert "its stored fit is missing or altered" in told[0]
    then = pd.read_csv(stored / "scored.csv").query("model == 'ordinal_boosting'")
    now = score_collisions(pd.read_csv(stored / "new.csv"), model)["p_slight"]
    assert np.corrcoef(now, then.query("without == 'nothing'")["p_slight"])[0, 1] > 0.99


def test_a_model_of_a_built_in_description_opens(tmp_path, caplog):
    shutil.unpack_archive(Path(__file__).with_name("format_1.tar.xz"), tmp_path)
    scored = score_collisions(make_sample(300).drop(columns="WEATHER"), allow_synthetic=True)
    assert "was refitted" not in caplog.text
    assert scored["p_injury"].std() > 0.05


def test_a_model_stays_in_use_without_its_evaluations_figures(old_home):
    rows = pd.read_csv(old_home / "new.csv")
    before = score_collisions(rows)
    (old_home / "reports" / ACCEPTED / "metrics.json").unlink()
    assert score_collisions(rows).equals(before)


def test_a_model_reads_times_in_utc_as_it_was_trained_to(stored):
    card = read_card(stored / "reports" / ACCEPTED / "model-bayes")
    assert card.description.date.as_written


def test_reading_and_carrying_on_change_no_stored_file(old_home, capsys):
    reports = Reports(old_home / "reports")
    before = {name: checksum_files(reports.path / name) for name in (ACCEPTED, REJECTED)}
    assert main(["list"]) == main(["compare", REJECTED, ACCEPTED]) == 0
    assert main(["score", str(old_home / "new.csv"), "--output", str(old_home / "out.csv")]) == 0
    assert "ordinal_logistic, target severity, trained on 600 rows" in capsys.readouterr().out
    worse = reports.run("worse", 0.7, max_worst_class_auc_drop=0.02)
    assert f"went from 0.7791 in {ACCEPTED}" in worse.said
    assert worse.earlier == [ACCEPTED, REJECTED]
    assert "gate.pinned" in reports.run("worse", pinned=REJECTED, max_log_loss_rise=1).said
    assert not reports.run("small", n_rows=539).in_use
    assert {name: checksum_files(reports.path / name) for name in before} == before


def test_use_changes_the_record_alone_and_keeps_the_gates_state(old_home, capsys):
    reports, folder = Reports(old_home / "reports"), old_home / "reports" / ACCEPTED
    reports.run("newer")
    files, record = checksum_files(folder), read_evaluation(folder).record
    assert main(["use", ACCEPTED]) == 0
    assert reports.in_use() == ACCEPTED
    changed = {name for name, each in checksum_files(folder).items() if each != files[name]}
    assert changed == {"record.json"}
    now = read_evaluation(folder)
    assert now.is_whole()
    differing = {field for field, value in now.record if value != getattr(record, field)}
    assert differing == {"in_use_since", "on_purpose", "model_sentences"}
    assert "passes it over" not in capsys.readouterr().out
    (old_home / "severity.toml").write_text('target = "ksi"')
    assert main(["use", ACCEPTED]) == 0
    assert "passes it over" in capsys.readouterr().out
    assert main(["use", REJECTED]) == 1
    assert "saved no model" in capsys.readouterr().err


@pytest.mark.slow
def test_a_run_carries_on_the_history_and_the_gate(old_home):
    home = Home(old_home)
    home.put(pd.read_csv(old_home / "raw" / "collisions.csv")[:-5])
    home.configure(dataset="town.toml", gate={"pinned": ACCEPTED, "max_log_loss_rise": 0.1})
    result = home.run()
    assert result.success, result.problem
    assert [each["rejected"] for each in home.metrics["trend"]] == [False, True]
    assert Reports(old_home / "reports").in_use() == home.latest.resolve().name
