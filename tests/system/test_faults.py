import gzip
import json
import os
import random
import re
import resource
import shutil
import signal
import subprocess
import time
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tomlkit

from severity_assets.history.record import read_evaluation
from severity_assets.scoring.load import find_model
from severity_assets.scoring.saved import read_card
from severity_assets.scoring.score import score_collisions
from severity_assets.settings import Settings
from severity_assets.sources import limits
from tests.pipeline import BIN, MATERIALIZE, QUICK, export, finish

pytestmark = pytest.mark.slow


def stored(home):
    reports = home.path / "reports"
    return {path: path.read_bytes() for path in reports.glob("2*/**/*") if path.is_file()}


def assert_whole(home):
    assert read_evaluation(home.latest).is_whole()
    assert len(pd.read_parquet(home.latest / "predictions.parquet"))
    assert read_card(find_model(None, Settings()))
    assert score_collisions(export()[:5])["p_fatal"].notna().all()


def test_a_run_killed_at_any_moment_loses_nothing_and_resumes(evaluated, tmp_path):
    def restart():
        shutil.rmtree(evaluated.path)
        shutil.copytree(tmp_path / "before", evaluated.path, symlinks=True)
        process = evaluated.start("severity", "run")
        return process, process.stdout.readline()

    evaluated.put(export(seed=1))
    shutil.copytree(evaluated.path, tmp_path / "before", symlinks=True)
    process, _ = restart()
    start = time.monotonic()
    assert finish(process)[0] == 0
    duration, expected = time.monotonic() - start, evaluated.metrics["models"]
    rng, n_killed = random.Random(0), 0
    for moment in range(20):
        process, first_line = restart()
        time.sleep(0.9 * duration * (moment + rng.random()) / 20)
        process.kill()
        code, output = finish(process)
        n_killed += code == -signal.SIGKILL
        assert_whole(evaluated)
        resumed = evaluated.run()
        assert resumed.success, resumed.problem
        assert not resumed.computed & set(re.findall(r"(\w+) +done", first_line + output))
        assert evaluated.metrics["models"] == expected
        assert len(evaluated.evaluations) == 2
    assert n_killed >= 10


def test_ctrl_c_stops_the_forest_that_is_growing(home):
    validation, models = {"folds": 20, "repeats": 20}, {"only": ["forest_balanced"]}
    home.configure(forest={"trees": 5000}, validation=validation, models=models)
    process = home.start(
        "severity", "run", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    next(line for line in process.stdout if "majority_baseline" in line)  # the last before it
    time.sleep(3)
    process.send_signal(signal.SIGINT)
    code, output = finish(process, timeout=30)
    assert (code, output.strip()) == (
        130,
        "Stopped. The next run resumes from the finished assets.",
    )


@pytest.mark.parametrize("n_bytes", [2_000, 200_000], ids=["in the cache", "in the report"])
def test_a_full_disk_is_a_clear_error_with_nothing_lost(evaluated, n_bytes):
    def refuse_larger_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (n_bytes, n_bytes))

    before = stored(evaluated)
    evaluated.put(export(seed=1))
    code, output = evaluated.command("severity", "run", preexec_fn=refuse_larger_files)
    assert code == 1
    assert "its disk has room" in output.splitlines()[-1]
    assert "Traceback" not in output
    assert stored(evaluated) == before
    assert evaluated.run().success


def test_a_read_only_home_is_a_clear_error_with_nothing_lost(evaluated):
    before = stored(evaluated)
    evaluated.put(export(seed=1))
    subprocess.run(["chmod", "-R", "a-w", evaluated.path], check=True)
    # Permissions bind root only once it has given up this privilege.
    unprivileged = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
    command = [*(unprivileged if os.geteuid() == 0 else []), BIN / "severity", "run"]
    result = subprocess.run(command, capture_output=True, text=True)
    subprocess.run(["chmod", "-R", "u+w", evaluated.path], check=True)
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1
    assert f"Check that {evaluated.path} is writable" in line
    assert stored(evaluated) == before


def test_four_runs_at_once_on_a_tiny_cache_each_report_their_own(home):
    runs = {}
    for n_rows, n_trees in [(1500, 2), (1500, 5), (1700, 2), (1800, 4)]:
        source, config = home.put(export()[:n_rows], f"{n_rows}.csv"), home.path / f"{n_trees}.toml"
        config.write_text(
            tomlkit.dumps(QUICK | {"forest": {"trees": n_trees}, "cache": {"max_gb": 1e-9}})
        )
        runs[n_rows, n_trees] = {"SEVERITY_SOURCE": str(source), "SEVERITY_CONFIG": str(config)}
    started = {key: home.start(*MATERIALIZE, "*", env=env) for key, env in runs.items()}
    for (n_rows, n_trees), process in started.items():
        code, output = finish(process)
        assert code == 0, output
        folder = Path(re.search(r"Report: (\S+)/report.html", output)[1])
        metrics = json.loads((folder / "metrics.json").read_text())
        assert (metrics["data"]["rows_read"], metrics["settings"]["forest"]["trees"]) == (
            n_rows,
            n_trees,
        )
        assert (
            pd.read_parquet(folder / "predictions.parquet")["row"].max() + 1
            == metrics["data"]["rows_used"]
        )
    assert len(home.evaluations) == 4
    assert_whole(home)


def gzip_bomb(path):
    path.write_bytes(gzip.compress(b"0,0\n" * 2_500_000) * 1000)


def zip_bomb(path):
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive,
        archive.open("a.csv", "w") as file,
    ):
        for _ in range(40):
            file.write(b"0,0\n" * 2_500_000)


def too_large(path):
    with path.open("wb") as file:
        file.truncate(limits.MAX_BYTES + 1)


def too_long(path):
    path.write_bytes(b"SEVERITYCODE,WEATHER\n" + b"1,a\n" * (limits.MAX_ROWS + 1))


def too_wide(path):
    path.write_text("SEVERITYCODE" + "".join(f",c{n}" for n in range(limits.MAX_COLUMNS)) + "\n")


def too_many_levels(path):
    rows = "".join(f"{n % 2 + 1},w{n}\n" for n in range(limits.MAX_LEVELS + 1))
    path.write_text("SEVERITYCODE,WEATHER\n" + rows)


def too_many_cells(path):
    column = pd.Categorical.from_codes(np.zeros(1_000_000, dtype="int8"), ["1"])
    pd.DataFrame({f"c{n}": column for n in range(251)}).to_parquet(path)


@pytest.mark.parametrize(
    ("write", "suffix"),
    [
        (gzip_bomb, "csv.gz"),
        (zip_bomb, "zip"),
        (too_large, "csv"),
        (too_long, "csv"),
        (too_wide, "csv"),
        (too_many_levels, "csv"),
        (too_many_cells, "parquet"),
    ],
)
def test_input_past_a_limit_is_refused_under_a_memory_cap(home, write, suffix):
    def cap_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (1_800_000_000, 1_800_000_000))

    write(home.path / f"input.{suffix}")
    code, output = home.command("severity", "run", f"input.{suffix}", preexec_fn=cap_memory)
    assert code == 1
    assert "limit of" in output.splitlines()[-1], output
    assert "Traceback" not in output
