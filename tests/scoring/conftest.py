import pytest

from tests.scoring.towns import evaluate_town, save_town_model


@pytest.fixture(scope="session")
def town_result(tmp_path_factory):
    return evaluate_town(tmp_path_factory.mktemp("town"))


@pytest.fixture(scope="session")
def model(town_result):
    return town_result.model


@pytest.fixture
def saved(town_result, tmp_path, monkeypatch, _without_the_callers_settings):
    """The town's model, in a folder of this test's own."""
    monkeypatch.setenv("SEVERITY_HOME", str(tmp_path / "home"))
    return save_town_model(town_result.model, tmp_path)
