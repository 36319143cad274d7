import tomllib

import pytest

from severity_assets.cli import main

TABLE = "road,hurt,dead\n" + "dry,0,0\nwet,1,0\nwet,0,0\ndry,1,1\ndry,2,0\n" * 2


@pytest.fixture
def source(tmp_path):
    (tmp_path / "a.csv").write_text(TABLE)
    return str(tmp_path / "a.csv")


def test_counts_stand_in_for_a_severity_column(source, capsys):
    assert main(["describe", source, "--severity-counts", "injury=hurt, fatal=dead"]) == 0
    assert tomllib.loads(capsys.readouterr().out)["classes"] == ["no_injury", "injury", "fatal"]


@pytest.mark.parametrize(
    "options", [["--severity-column", "hurt"], ["--severity-counts", "a=hurt", "--classes", "a,b"]]
)
def test_classes_go_with_a_severity_column_alone(source, capsys, options):
    assert main(["describe", source, *options]) != 0
    assert "Give --classes with --severity-column" in capsys.readouterr().err
