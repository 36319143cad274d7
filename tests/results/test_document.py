import json
import tarfile
from pathlib import Path

import pytest

from severity_assets.errors import stay_quiet
from severity_assets.models.parallel import local_workers
from severity_assets.plan import make_plan
from severity_assets.results import tables
from severity_assets.results.document import build_metrics
from severity_assets.results.metrics import Earlier, Metrics
from severity_assets.results.recorded import spell_restriction
from severity_assets.settings import Rows, Settings
from severity_assets.sources.read import read_frames
from severity_assets.study import run_study
from tests.pipeline import export

SETTINGS = {"models": {"only": ["ordinal_logistic"]}, "validation": {"folds": 2}, "target": "ksi"}


def list_for_review(study):
    with local_workers() as workers:
        return study.list_for_review(workers, stay_quiet)


@pytest.fixture(scope="module")
def build():
    plan = make_plan(Settings.model_validate(SETTINGS))
    study = run_study(read_frames({"synthetic": export()}), plan, stay_quiet)
    review_list = list_for_review(study)
    return lambda *earlier: build_metrics(study, review_list, "now", earlier)


def test_subgroups_that_the_data_cannot_form_are_listed(build):
    assert build().data.missing_subgroups == []
    plan = make_plan(Settings.model_validate(SETTINGS))
    raw = read_frames({"synthetic": export().head(500).drop(columns="PEDCOUNT")})
    study = run_study(raw, plan, stay_quiet)
    data = build_metrics(study, list_for_review(study), "now", []).data
    assert data.missing_subgroups == ["pedestrians", "motor_vehicles_only"]


def earlier(metrics, name, **headline):
    return Earlier(name, metrics.headline().model_copy(update=headline), False, lambda: metrics)


def holds(whole, part):
    if isinstance(part, dict):
        return all(holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return all(holds(*pair) for pair in zip(whole, part, strict=True))
    return (whole, type(whole)) == (part, type(part))


def test_metrics_of_format_1_come_back_with_every_key_and_value():
    with tarfile.open(Path(__file__).parents[1] / "history/format_1.tar.xz") as archive:
        name = next(name for name in archive.getnames() if name.endswith("metrics.json"))
        stored = json.load(archive.extractfile(name))
    metrics = Metrics.model_validate(stored)
    assert holds(json.loads(metrics.model_dump_json()), stored)
    assert tables.subgroups(metrics).empty
    assert tables.odds_ratios(metrics).empty


def test_the_document_survives_json_and_gives_its_tables(build):
    metrics = build(earlier(build(), "before"))
    assert Metrics.model_validate_json(metrics.model_dump_json()) == metrics
    comparison = tables.comparison(metrics).set_index("model")
    assert (
        comparison.loc["ordinal_logistic", "log_loss"]
        == metrics.models["ordinal_logistic"].log_loss
    )
    groups = tables.subgroups(metrics)
    assert groups.query("kind == 'year'")["n_rows"].sum() == metrics.data.rows_used
    assert {"pedestrians", "cyclists", "motor_vehicles_only", "dark"} <= set(groups["subgroup"])


def test_one_earlier_evaluation_is_used_throughout(build):
    metrics = build()
    found = build(earlier(metrics, "b", log_loss=0.9), earlier(metrics, "a again", log_loss=0.1))
    assert found.changes.since == found.trend[-1].evaluation == "a again"
    assert found.changes.before.log_loss == found.trend[-1].log_loss == 0.1


def test_a_trend_never_joins_other_review_shares_or_schemes(build):
    metrics = build()
    found = build(
        earlier(metrics, "same"),
        earlier(metrics, "longer list", review_share=0.2),
        earlier(metrics, "holdout", scheme="holdout"),
    )
    assert [each.evaluation for each in found.trend_of("review_recall")] == ["same", "now"]
    assert [each.evaluation for each in found.trend_of("log_loss")] == [
        "same",
        "longer list",
        "now",
    ]


def test_what_moved_most_is_named_even_when_it_moved_little(build):
    metrics = build()
    assert build(earlier(metrics, "same")).changes.moved_most is None
    before = metrics.model_copy(deep=True)
    before.data.profile["SPEEDING"].counts["yes"] += 20
    before.data.profile["WEATHER"].counts["Hail of frogs"] = 1
    changes = build(earlier(before, "before")).changes
    assert (changes.shifts, changes.moved_most.column) == ([], "SPEEDING")
    assert changes.levels_vanished == {"WEATHER": ["Hail of frogs"]}


def test_a_restriction_is_the_same_in_any_order():
    first = Rows(where={"LIGHT": ["Dusk", "Dawn"], "PEDCOUNT": {"min": 1}})
    second = Rows(where={"PEDCOUNT": {"min": 1.0}, "LIGHT": ["Dawn", "Dusk"]})
    assert spell_restriction(first) == spell_restriction(second)
    assert spell_restriction(first) != spell_restriction(Rows(where={"LIGHT": "Dusk"}))
    assert spell_restriction(Rows()) is None
