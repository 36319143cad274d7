import pytest

from severity_assets.defs.assemble import build_definitions
from severity_assets.errors import SeverityError
from severity_assets.plan import make_plan
from severity_assets.settings import Settings, load_settings


def test_every_setting_is_optional(tmp_path, monkeypatch):
    monkeypatch.setenv("SEVERITY_HOME", str(tmp_path))
    assert load_settings() == Settings()


def test_flag_beats_variable_beats_file(home, monkeypatch):
    home.configure(source="from_file.csv", dataset="city.toml")
    assert load_settings().source == str(home.path / "from_file.csv")
    assert load_settings().dataset == str(home.path / "city.toml")
    monkeypatch.setenv("SEVERITY_SOURCE", "from_variable.csv")
    assert load_settings().source == "from_variable.csv"
    assert load_settings(source="from_flag.csv", dataset="leeds").source == "from_flag.csv"


def test_a_settings_file_that_is_named_must_exist(tmp_path):
    with pytest.raises(SeverityError, match=r"absent\.toml"):
        load_settings(str(tmp_path / "absent.toml"))


def test_a_file_saved_on_windows_reads_the_same(home):
    (home.path / "severity.toml").write_bytes(b"\xef\xbb\xbf[forest]\r\ntrees = 7\r\n")
    assert load_settings().forest.trees == 7


@pytest.mark.parametrize(
    ("settings", "key"),
    [
        ({"forrest": {}}, "forrest: unknown key"),
        ({"forest": {"trees": 0}}, "forest.trees"),
        ({"forest": {"trees": True}}, "forest.trees"),
        ({"validation": {"scheme": "random"}}, "validation.scheme"),
        ({"decision": {"review_share": 5}}, "decision.review_share"),
        ({"decision": {"costs": [[0, 1], [1]]}}, "decision.costs"),
        ({"decision": {"costs": [[0, 1], [1, 0]]}}, "decision.costs"),
        ({"gate": {"min_worst_class_auc": float("nan")}}, "gate.min_worst_class_auc"),
        ({"gate": {"pinned": "x"}}, "gate"),
        ({"schedule": {"timezone": "Seattle"}}, "schedule.timezone"),
        ({"schedule": {"cron": "weekly"}}, "schedule.cron"),
        ({"models": {"final": "best"}}, "models.final"),
        ({"models": {"custom": {"My model": {"classifier": "a.B"}}}}, "models.custom"),
        ({"models": {"custom": {"fold_splits": {"classifier": "a.B"}}}}, "models.custom"),
        ({"models": {"custom": {"forest_smote": {"classifier": "a.B"}}}}, "models.custom"),
        ({"models": {"custom": {"w": {"class_weight": {"fatl": 2}}}}}, "w.class_weight"),
        ({"models": {"custom": {"input": {"classifier": "a.B"}}}}, "models.custom.input"),
        ({"predictors": ["INJURIES"]}, "INJURIES"),
    ],
)
def test_a_bad_setting_is_refused_by_its_key_before_any_work(home, settings, key):
    home.configure(**settings)
    with pytest.raises(SeverityError, match=key):
        build_definitions(make_plan(load_settings()))
