import csv
import json
import os
from functools import partial

import numpy as np
import pandas as pd
import pytest
import skops.io

from severity_assets.cli import main
from severity_assets.datasets.sample import make_sample
from severity_assets.errors import SeverityError
from severity_assets.scoring.score import score_collisions
from severity_assets.storage.versions import hash_file
from tests.pipeline import export

ADDED = ["p_property_damage", "p_injury", "p_serious_injury", "p_fatal", "decision"]
COUNTS = ["PERSONCOUNT", "PEDCOUNT", "PEDCYLCOUNT", "VEHCOUNT"]


def new_rows():
    return export(seed=5).drop(columns=["SEVERITYCODE", "SEVERITYDESC"])


def score(home, rows, *flags, output="scored.csv"):
    rows.to_csv(home.path / "new.csv", index=False)
    return main(["score", str(home.path / "new.csv"), "--output", str(home.path / output), *flags])


def swap_estimator(home, estimator):
    (folder,) = home.latest.glob("model-*")
    skops.io.dump(estimator, folder / "estimator.skops")
    card = json.loads((folder / "model.json").read_text())
    card["checksums"]["estimator.skops"] = hash_file(folder / "estimator.skops")
    card["versions"]["scikit-learn"] = "0.1"
    (folder / "model.json").write_text(json.dumps(card))


def test_rows_order_and_columns_are_kept_and_python_gives_the_same(evaluated, capsys):
    rows = new_rows().iloc[[5, 3, 3, *range(200)]]
    assert score(evaluated, rows) == score(evaluated, rows, output="scored.parquet") == 0
    assert evaluated.metrics["recommended"] in capsys.readouterr().out
    given, scored = (pd.read_csv(evaluated.path / name) for name in ("new.csv", "scored.csv"))
    pd.testing.assert_frame_equal(scored.drop(columns=ADDED), given)
    assert list(scored)[-5:] == ADDED
    assert np.allclose(scored[ADDED[:4]].sum(axis=1), 1)
    pd.testing.assert_frame_equal(score_collisions(given), scored)
    pd.testing.assert_frame_equal(
        pd.read_parquet(evaluated.path / "scored.parquet")[ADDED], scored[ADDED]
    )
    assert score_collisions(given[::-1])[ADDED][::-1].equals(score_collisions(given)[ADDED])


def test_a_file_without_rows_gives_one_without_rows(evaluated):
    assert score(evaluated, new_rows()[:0]) == 0
    assert list(pd.read_csv(evaluated.path / "scored.csv"))[-5:] == ADDED


def test_letter_case_is_no_new_level_but_a_new_level_is_reported(evaluated, caplog):
    rows = new_rows()
    shouting = rows.assign(COLLISIONTYPE=rows["COLLISIONTYPE"].str.upper())
    assert score_collisions(shouting)[ADDED].equals(score_collisions(rows)[ADDED])
    assert "COLLISIONTYPE has unseen" not in caplog.text
    assert "drift" not in caplog.text
    assert score_collisions(rows.assign(WEATHER="Hail of frogs"))[ADDED].notna().all().all()
    assert "WEATHER has unseen levels: 'Hail of frogs'" in caplog.text
    assert "drift since training: WEATHER" in caplog.text


@pytest.mark.parametrize("absent", [COUNTS, ["COLLISIONTYPE"], ["UNDERINFL", "SPEEDING"]], ids=str)
def test_absent_or_emptied_predictors_keep_expected_counts_close(evaluated, caplog, absent):
    rows = export()
    rows = rows[rows["SEVERITYCODE"] != "0"]
    dropped = score_collisions(rows.drop(columns=absent))[ADDED[:4]]
    real = rows["SEVERITYCODE"].value_counts()[["1", "2", "2b", "3"]]
    assert dropped.sum().to_numpy() == pytest.approx(real.to_numpy(), rel=0.05)
    assert f"missing or empty predictors: {', '.join(absent)}" in caplog.text
    for blank in (None, "unknown"):
        emptied = rows.assign(**dict.fromkeys(absent, blank))
        assert score_collisions(emptied)[ADDED[:4]].equals(dropped)


def test_a_row_with_a_blank_count_is_scored_without_it_and_the_others_as_ever(evaluated):
    rows = new_rows()[:50]
    gappy = score_collisions(rows.assign(PEDCOUNT=rows["PEDCOUNT"].mask(rows.index < 10)))[ADDED]
    assert gappy[:10].equals(score_collisions(rows.drop(columns="PEDCOUNT"))[ADDED][:10])
    assert gappy[10:].equals(score_collisions(rows)[ADDED][10:])


def test_a_cell_that_starts_like_a_formula_stays_text(evaluated):
    notes = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "-122.3", "plain"]
    assert score(evaluated, new_rows()[:6].assign(**{"=note": notes})) == 0
    with (evaluated.path / "scored.csv").open() as file:
        written = [row["'=note"] for row in csv.DictReader(file)]
    assert written == ["'=1+1", "'+A1", "'-2+3", "'@SUM(A1)", "-122.3", "plain"]


@pytest.mark.parametrize(
    ("rows", "arguments", "message"),
    [
        (lambda: new_rows(), {"output": "new.csv"}, "is one of the input files"),
        (lambda: new_rows(), {"output": "scored.xlsx"}, "must end in .csv or .parquet"),
        (lambda: new_rows().assign(decision="mine"), {}, "already has the columns ['decision']"),
        (lambda: pd.DataFrame({"a": [1], "b": [2]}), {}, "none of the predictors"),
    ],
)
def test_a_mistake_gets_a_message_and_writes_nothing(evaluated, capsys, rows, arguments, message):
    assert score(evaluated, rows(), **arguments) == 1
    assert message in capsys.readouterr().err
    assert not list(evaluated.path.glob("scored*"))


def test_a_synthetic_model_needs_the_flag(home, capsys):
    assert score(home, new_rows()) == 1
    assert "holds no saved model" in capsys.readouterr().err
    home.put(make_sample(2000))
    assert home.run().success
    assert score(home, new_rows()) == 1
    assert "--allow-synthetic" in capsys.readouterr().err
    assert score(home, new_rows(), "--allow-synthetic") == 0


def test_every_kind_of_model_is_saved_and_reloaded(evaluated):
    models = {
        "extra": ["forest_oversampled", "forest_undersampled"],
        "custom": {"bayes": {"classifier": "sklearn.naive_bayes.BernoulliNB"}},
    }
    names = ["bayes", *models["extra"], "forest_balanced", "ordinal_boosting", "ordinal_logistic"]
    expected_fatal = set()
    for name in [*names, "majority_baseline"]:
        evaluated.configure(models=models | {"final": name})
        result = evaluated.run("final_model" if expected_fatal else "*")
        assert result.success, result.problem
        expected_fatal.add(score_collisions(new_rows().drop(columns="WEATHER"))["p_fatal"].sum())
    assert len(expected_fatal) == 7


def test_loading_runs_no_code_from_the_file(evaluated):
    swap_estimator(evaluated, partial(os.mkdir, str(evaluated.path / "ran")))
    with pytest.raises(SeverityError, match=r"it holds .*mkdir"):
        score_collisions(new_rows())
    assert not (evaluated.path / "ran").exists()


def test_a_model_that_an_upgrade_broke_says_so_with_the_command(evaluated):
    swap_estimator(evaluated, {"no longer": "a model"})
    with pytest.raises(SeverityError, match=r"saved with scikit-learn 0\.1.*`severity run`"):
        score_collisions(new_rows())


def test_a_damaged_model_is_noticed_and_the_next_run_mends_it(evaluated):
    before = score_collisions(new_rows())
    next(evaluated.latest.glob("model-*/counts.npy")).write_bytes(b"")
    with pytest.raises(SeverityError, match="missing or altered"):
        score_collisions(new_rows())
    assert evaluated.run().success
    assert score_collisions(new_rows()).equals(before)


def test_a_blanked_category_counts_as_absent_in_a_tiny_file_and_despite_one_value(evaluated):
    rows = new_rows()[:300]
    absent = score_collisions(rows.drop(columns="COLLISIONTYPE"))[ADDED]
    assert score_collisions(rows[:3].assign(COLLISIONTYPE=None))[ADDED].equals(absent[:3])
    nearly = rows.assign(COLLISIONTYPE=["Angles"] + [None] * 299)
    assert score_collisions(nearly)[ADDED][1:].equals(absent[1:])


def test_a_model_can_be_named_by_its_evaluation(evaluated):
    assert score_collisions(new_rows(), evaluated.latest).equals(score_collisions(new_rows()))
