import dagster as dg
import pytest

from severity_assets.datasets.sample import make_sample
from severity_assets.defs import automation
from severity_assets.plan import make_plan
from severity_assets.settings import load_settings
from tests.pipeline import export


@pytest.fixture
def tick(home):
    """Ticks the sensor n times, and gives the run keys that it asked for."""
    sensor, cursor = automation.build_sensor(make_plan(load_settings())), [None]

    def tick(n=1):
        keys = []
        for _ in range(n):
            context = dg.build_sensor_context(cursor=cursor[0])
            result, cursor[0] = sensor(context), context.cursor
            keys += [result.run_key] if isinstance(result, dg.RunRequest) else []
        return keys

    return tick


def test_each_change_of_content_starts_one_run_even_a_change_back(home, tick):
    keys = tick(4)
    for seed in (1, 0):
        home.put(export(seed=seed))
        keys += tick(4)
    assert len(keys) == len(set(keys)) == 3


def test_a_touch_or_a_lock_file_starts_none(home, tick):
    tick(2)
    (home.path / "raw" / "collisions.csv").touch()
    for name in ("~$collisions.xlsx", ".~lock.collisions.csv#", "new.csv.crdownload"):
        (home.path / "raw" / name).write_text("busy")
    assert tick(4) == []


def test_a_growing_file_waits_until_it_stands_still(home, tick):
    for n_rows in (100, 200, 300):
        home.put(export()[:n_rows])
        assert tick() == []
    assert len(tick()) == 1


def test_an_idle_tick_opens_no_data(home, tick, monkeypatch):
    tick(2)
    monkeypatch.setattr(automation, "fingerprint", lambda paths: pytest.fail("read the data"))
    assert tick(3) == []


def test_a_broken_file_gets_a_run_and_so_does_its_repair(home, tick):
    home.put(export()).write_bytes(b"PAR1 broken")
    assert len(tick(3)) == 1
    home.put(export())
    assert len(tick(3)) == 1


def test_neither_sensor_nor_schedule_evaluates_synthetic_data(home, tick):
    home.configure(schedule={"cron": "30 7 * * 2", "timezone": "Europe/London"})
    schedule = automation.build_schedule(make_plan(load_settings()))
    assert (schedule.cron_schedule, schedule.execution_timezone) == ("30 7 * * 2", "Europe/London")
    assert isinstance(schedule(dg.build_schedule_context()), dg.RunRequest)
    path = home.put(make_sample(200))
    for _ in ("a sample in raw/", "nothing in raw/"):
        assert isinstance(schedule(dg.build_schedule_context()), dg.SkipReason)
        assert tick(3) == []
        path.unlink(missing_ok=True)
    home.configure(source="sdot")
    assert isinstance(schedule(dg.build_schedule_context()), dg.RunRequest)
