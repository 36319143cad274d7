import os

import pandas as pd
import pytest

from severity_assets.cli import main
from severity_assets.cli.shared import print_table, say, tell
from tests.pipeline import N_ASSETS, export, finish


def test_run_is_quiet_and_ends_with_the_verdict_and_the_path(evaluated):
    code, output = evaluated.command("severity", "run")
    assert code == 0
    assert evaluated.metrics["verdict"][0] in output
    assert f"Report: {evaluated.latest.resolve() / 'report.html'}" in output
    assert output.count("cached") == N_ASSETS
    assert len(output.splitlines()) < 45


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "absent.csv"], "absent.csv: no such file"),
        (["run", "--dataset", "paris"], "paris"),
        (["run", "--config", "absent.toml"], "absent.toml"),
        (["sample", "sample.doc"], "sample.doc"),
    ],
)
def test_a_mistake_gets_one_line(home, capfd, arguments, message):
    assert main(arguments) == 1
    (line,) = capfd.readouterr().err.splitlines()
    assert line.startswith("error: ")
    assert message in line


def test_a_failed_gate_still_prints_the_summary(evaluated, capfd):
    evaluated.configure(gate={"max_log_loss": 0.01})
    config = (evaluated.path / "severity.toml").rename(evaluated.path / "gate.toml")
    assert main(["run", "--config", str(config)]) == 1
    printed = capfd.readouterr()
    assert "Report: " in printed.out
    assert printed.err.splitlines()[-1].startswith("error: Gate failed: log loss is")
    assert printed.err.endswith(f"The settings file is {config}.\n")


@pytest.mark.slow
def test_a_reader_that_has_left_stops_no_work(evaluated):
    reading, writing = os.pipe()
    os.close(reading)
    scoring = "severity", "score", "raw", "--output", "scored.csv"
    assert finish(evaluated.start(*scoring, stdout=writing, stderr=writing))[0] == 0
    os.close(writing)
    assert len(pd.read_csv(evaluated.path / "scored.csv")) == len(export())


def test_no_control_character_of_the_users_reaches_the_terminal(capsys):
    text = "Wet\x1b[2J\r\x9b\u202e\udcff é"
    say(text)
    tell(text)
    print_table([["Level"], [f"{text}\n"]])
    shown = r"Wet\x1b[2J\r\x9b\u202e\udcff é"
    assert capsys.readouterr() == (f"{shown}\nLevel\n{shown}\\n\n", f"{shown}\n")


def test_sample_writes_the_rows_asked_for(tmp_path):
    assert main(["sample", str(tmp_path / "sample.csv"), "--rows", "123"]) == 0
    assert len(pd.read_csv(tmp_path / "sample.csv")) == 123


@pytest.mark.slow
def test_a_drafted_description_runs_unedited(home, capfd):
    rows = export()
    path = home.put(rows[rows["SEVERITYCODE"] != "0"].drop(columns="SEVERITYDESC"))
    classes = "damage=1,injury=2,serious=2b,fatal=3"
    assert (
        main(["describe", str(path), "--severity-column", "SEVERITYCODE", "--classes", classes])
        == 0
    )
    (home.path / "city.toml").write_text(capfd.readouterr().out)
    assert main(["run", "--dataset", str(home.path / "city.toml")]) == 0
    assert home.metrics["data"]["class_counts"]["fatal"] == (rows["SEVERITYCODE"] == "3").sum()
    assert "FATALITIES" not in home.metrics["data"]["predictors"]
