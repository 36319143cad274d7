import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from sklearn.metrics import confusion_matrix, roc_auc_score

from severity_assets import evaluate
from severity_assets.report.markdown import table
from severity_assets.report.page import render_page
from tests.pipeline import QUICK, export

HOSTILE = '<script>alert(1)</script> $\\frac$ {{ 7*7 }} | "x" ![a](http://127.0.0.1:9/x)'


@pytest.mark.parametrize(
    "settings",
    [
        pytest.param(
            {"validation": {"scheme": "kfold", "folds": 2, "repeats": 2}}, marks=pytest.mark.slow
        ),
        {"validation": {"scheme": "holdout", "repeats": 2}, "target": "fatal"},
        pytest.param(
            {"validation": {"scheme": "next_year", "folds": 2}, "target": "ksi"},
            marks=pytest.mark.slow,
        ),
    ],
    ids=lambda settings: settings["validation"]["scheme"],
)
def test_the_metrics_can_be_recomputed_from_the_predictions(tmp_path, settings):
    two_models = {"models": {"only": ["ordinal_logistic", "forest_balanced"]}}
    evaluate(export(), settings=QUICK | two_models | settings).save(tmp_path)
    metrics = json.loads((tmp_path / "metrics.json").read_text(), parse_constant=pytest.fail)
    predictions = pd.read_parquet(tmp_path / "predictions.parquet")
    classes, data = list(metrics["data"]["class_counts"]), metrics["data"]
    assert list(predictions) == [
        "model",
        "repeat",
        "fold",
        "row",
        "severity",
        *(f"p_{c}" for c in classes),
    ]
    assert data["rows_read"] == len(export()) == data["rows_used"] + sum(data["dropped"].values())
    assert set(predictions["model"]) == set(metrics["models"])
    for name, figures in metrics["models"].items():
        repeats = [rows for _, rows in predictions[predictions["model"] == name].groupby("repeat")]
        areas = [
            roc_auc_score(r["severity"] == classes[-1], r[f"p_{classes[-1]}"]) for r in repeats
        ]
        assert figures["per_class"][classes[-1]]["roc_auc"] == pytest.approx(np.mean(areas))
        confusions = [
            confusion_matrix(
                r["severity"], r.filter(like="p_").idxmax(axis=1).str[2:], labels=classes
            )
            for r in repeats
        ]
        assert np.allclose(figures["confusion"], np.mean(confusions, axis=0))


def test_the_recommended_model_has_the_lowest_log_loss_and_the_verdict_names_it(result):
    metrics = result.metrics.model_dump()
    best = min(metrics["models"], key=lambda name: metrics["models"][name]["log_loss"])
    assert metrics["recommended"] == best
    assert metrics["verdict"][0].startswith(f"Use “{metrics['models'][best]['label']}”")
    assert not metrics["models"]["majority_baseline"]["beats_baseline"]


@pytest.mark.slow
def test_without_signal_nothing_is_recommended_and_the_earlier_model_stays(evaluated):
    saved = sorted((evaluated.path / "reports").glob("2*/model-*"))
    rows, labels = export(), ["SEVERITYCODE", "SEVERITYDESC"]
    rows[labels] = rows[labels].sample(frac=1, random_state=0).to_numpy()
    evaluated.put(rows)
    result = evaluated.run()
    assert result.success
    assert evaluated.metrics["recommended"] is None
    assert evaluated.metrics["verdict"][0].startswith("No model can be recommended")
    assert "none was saved" in result.shown["final_model"]["outcome"]
    assert sorted((evaluated.path / "reports").glob("2*/model-*")) == saved
    evaluated.configure(gate={"max_log_loss": 99})
    assert "Gate failed: no model can be recommended" in evaluated.run().problem


def test_an_empty_class_a_tiny_class_and_a_missing_predictor_are_all_named():
    rows = export().drop(columns="WEATHER")
    is_fatal = rows["SEVERITYCODE"] == "3"
    rows = rows[(rows["SEVERITYCODE"] != "2b") & (is_fatal.cumsum() * is_fatal <= 1)]
    next_year = {"validation": {"scheme": "next_year", "folds": 2}}
    page = render_page(evaluate(rows, settings=QUICK | next_year).metrics)
    assert "so not used: WEATHER" in page
    assert "no row has it: serious injury" in page
    assert "too few collisions to judge fatal (0 tested)" in page


@pytest.mark.slow
def test_users_text_stays_text(home):
    rows = export()
    rows["WEATHER"] = rows["WEATHER"].replace("Raining", HOSTILE)
    rows["SEVERITYCODE"] = np.where(rows["SEVERITYCODE"] == "1", "_low", HOSTILE)
    home.put(rows.rename(columns={"WEATHER": HOSTILE}))
    text = json.dumps(HOSTILE)
    (home.path / "city.toml").write_text(
        f'name = "city"\ntitle = {text}\nunit = {text}\nclasses = ["_low", {text}]\n'
        f'severity.column = "SEVERITYCODE"\npredictors.{text}.kind = "category"\n'
        'predictors.COLLISIONTYPE.kind = "category"\n'
    )
    home.configure(dataset="city.toml")
    result = home.run()
    assert result.success, result.problem
    page = (home.latest / "report.html").read_text()
    assert page.count("<script") == 1
    assert "&lt;script&gt;alert(1)&lt;/script&gt; $\\frac$ {{ 7*7 }}" in page
    shown = [result.shown["raw_collisions"]["preview"], result.shown["metrics_report"]["verdict"]]
    for markdown in (*shown, (home.latest / "summary.md").read_text()):
        html = MarkdownIt().enable("table").render(markdown)
        assert "&lt;script&gt;" in html
        assert "<img" not in html


@given(st.text(alphabet="ab \n|*_`[]()<>!#\\&;~$:-", min_size=1))
def test_any_text_is_one_plain_cell_of_a_markdown_table(text):
    tokens = (
        MarkdownIt().enable(["table", "strikethrough"]).parse(table(["x", "y"], [[text, "end"]]))
    )
    cells = [token.children for token in tokens if token.type == "inline"][2:]
    assert {child.type for cell in cells for child in cell} == {"text"}
    assert ["".join(child.content for child in cell) for cell in cells] == [
        " ".join(text.split()),
        "end",
    ]
