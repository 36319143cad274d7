import os
import re
import shlex
import shutil
import signal
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress

import dagster as dg
import psutil
import pytest

from tests.arcgis_stand_in import serve_layer, service_rows
from tests.pipeline import BIN, REPO, export
from tests.servers import (
    finished_runs,
    free_port,
    run_statuses,
    serving,
    severity_ui,
    wait_for,
    wait_for_assets,
)

pytestmark = pytest.mark.slow

ENDLESS = {"forest": {"trees": 5000}, "validation": {"folds": 20, "repeats": 20}}
POLLING = {"schedule": {"poll_seconds": 1}}


def test_the_daemon_follows_new_broken_and_mended_files(home):
    rows = export()
    home.put(rows[:1500])
    home.configure(**POLLING)
    with severity_ui(home) as (url, _):
        assert finished_runs(url, 1) == ["SUCCESS"]
        first = home.latest.resolve()

        home.put(rows[1500:].assign(SEVERITYDESC="Scratch"), "new.csv")
        assert finished_runs(url, 2) == ["SUCCESS", "FAILURE"]
        assert home.latest.resolve() == first

        home.put(rows[1500:], "new.csv")
        assert finished_runs(url, 3) == ["SUCCESS", "FAILURE", "SUCCESS"]
    assert home.metrics["data"]["rows_read"] == len(rows)
    assert home.metrics["changes"]["since"] == first.name


def test_the_schedule_downloads_and_evaluates(home):
    shutil.rmtree(home.path / "raw")
    with serve_layer(service_rows(export())) as layer:
        home.configure(source="sdot", download={"url": layer.url}, schedule={"cron": "* * * * *"})
        with severity_ui(home) as (url, _):
            assert finished_runs(url, 1)[0] == "SUCCESS"
    assert home.metrics["data"]["rows_read"] == len(export())


def units():
    """The systemd units in the manual, by file name."""
    manual = (REPO / "docs" / "automation.md").read_text()
    return dict(re.findall(r"(?ms)^```ini\n# (\S+\.service)\n(.*?)^```", manual))


def test_systemd_accepts_both_units(tmp_path):
    assert len(units()) == 2
    for name, unit in units().items():
        assert re.search(r"(?m)^ExecStart=/opt/severity-assets/", unit)
        (tmp_path / name).write_text(unit.replace("/opt/severity-assets/.venv/bin", str(BIN)))
        done = subprocess.run(["systemd-analyze", "verify", tmp_path / name], capture_output=True)
        assert done.returncode == 0, done.stderr


@contextmanager
def under_the_ui(home):
    with severity_ui(home) as (url, process):
        yield url, [process]


@contextmanager
def as_a_service(home):
    """The manual's two commands, on the `dagster.yaml` that the first release put in a home."""
    folder, port = home.path / "dagster", free_port()
    folder.mkdir(exist_ok=True)
    limit = "concurrency: {runs: {max_concurrent_runs: 1}}"
    (folder / "dagster.yaml").write_text(f"{limit}\nrun_monitoring: {{enabled: true}}\n")
    # On a first start both race to create Dagster's tables, and systemd would restart the loser.
    dg.DagsterInstance.from_config(str(folder)).dispose()
    with ExitStack() as stack:
        processes = []
        for unit in units().values():
            command = re.search(r"ExecStart=\S+/bin/(.*)", unit)[1].replace("3000", str(port))
            options = {"cwd": REPO, "env": {"DAGSTER_HOME": str(folder)}}
            processes.append(stack.enter_context(serving(home, *shlex.split(command), **options)))
        wait_for_assets(f"http://127.0.0.1:{port}")
        yield f"http://127.0.0.1:{port}", processes


@pytest.mark.parametrize("started", [under_the_ui, as_a_service])
def test_a_dead_run_frees_its_turn_and_a_long_one_keeps_it(home, started):
    home.configure(**ENDLESS, **POLLING)
    with started(home) as (url, processes):
        wait_for(lambda: run_statuses(url) == ["STARTED"])
        instance = dg.DagsterInstance.from_config(str(home.path / "dagster"))
        wait_for(lambda: instance.get_latest_materialization_event(dg.AssetKey("fold_splits")))
        time.sleep(12)  # a whole tick of the sensor
        assert run_statuses(url) == ["STARTED"]
        family = [each for one in processes for each in psutil.Process(one.pid).children(True)]
        for process in processes:
            os.killpg(process.pid, signal.SIGKILL)
        for child in family:
            with suppress(psutil.NoSuchProcess):
                child.kill()
    home.configure(**POLLING)
    restart = time.time()
    with started(home) as (url, _):
        assert finished_runs(url, 2) == ["FAILURE", "SUCCESS"]
    assert instance.get_run_records()[-1].end_time - restart < 60
