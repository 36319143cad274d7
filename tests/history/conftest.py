import pytest

from tests.history.homes import Reports, unpack_format_1


@pytest.fixture
def reports(tmp_path, monkeypatch):
    monkeypatch.setenv("SEVERITY_HOME", str(tmp_path))
    return Reports(tmp_path / "reports")


@pytest.fixture
def old_home(tmp_path, monkeypatch):
    monkeypatch.setenv("SEVERITY_HOME", str(tmp_path))
    return unpack_format_1(tmp_path)
