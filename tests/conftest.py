import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from tests.pipeline import Home, export

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"


def pytest_runtest_setup(item):
    if item.get_closest_marker("imbalanced"):
        pytest.importorskip("imblearn", reason="needs imbalanced-learn: run make test-slow")


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("needs the real collision files in ../shared/data")
    return SHARED_DATA


@pytest.fixture(autouse=True)
def _without_the_callers_settings(monkeypatch):
    _forget_settings(monkeypatch)


def _forget_settings(monkeypatch):
    for name in list(os.environ):
        if name.startswith("SEVERITY_") or name == "DAGSTER_HOME":
            monkeypatch.delenv(name)
    monkeypatch.setenv("DAGSTER_DISABLE_TELEMETRY", "1")


@pytest.fixture
def home(tmp_path, monkeypatch, _without_the_callers_settings):
    """With quick settings and one file in raw/."""
    home = Home(tmp_path / "home")
    monkeypatch.setenv("SEVERITY_HOME", str(home.path))
    home.configure()
    home.put(export())
    return home


@pytest.fixture(scope="session")
def _evaluated_once(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("evaluated"))
    home.configure()
    home.put(export())
    with pytest.MonkeyPatch.context() as patch:
        _forget_settings(patch)
        patch.setenv("SEVERITY_HOME", str(home.path))
        result = home.run()
    assert result.success, result.problem
    return home.path


@pytest.fixture
def evaluated(_evaluated_once, home):
    """`home` after one whole run."""
    shutil.copytree(_evaluated_once, home.path, symlinks=True, dirs_exist_ok=True)
    return home
