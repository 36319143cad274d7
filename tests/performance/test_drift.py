from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from severity_assets.performance.drift import measure_drift
from tests.stages import read_shared
from tests.tables import encoded, imputed

DAYS = pd.date_range("2016-01-01", "2020-06-30").repeat(12)
RECENT = DAYS >= "2020-01-01"


def drift(change=lambda table: None, since=DAYS[0], until=DAYS[-1]):
    rng = np.random.default_rng(0)
    is_winter = DAYS.month.isin([11, 12, 1, 2])
    table = pd.DataFrame(
        {
            "weather": np.where(rng.random(len(DAYS)) < 0.1 + 0.7 * is_winter, "Rain", "Fine"),
            "distracted": np.where(rng.random(len(DAYS)) < 0.15, "yes", None),
            "severity": rng.choice([-1, 0, 1, 2], len(DAYS), p=[0.1, 0.6, 0.28, 0.02]),
            "date": DAYS,
        }
    )
    change(table)
    table = table[table["date"].between(since, until) | (table["date"].dt.year > 2090)]
    known = table[table["severity"] >= 0].reset_index(drop=True)
    rows = imputed(
        known[["weather", "distracted"]],
        known["severity"],
        date=known["date"],
        kinds={"distracted": "flag"},
    )
    return measure_drift(encoded(rows), table["date"][table["severity"] < 0], 180)


def moved(result):
    return {(shift.column, shift.level) for shift in result.shifts}


@pytest.mark.parametrize("until", pd.date_range("2019-01-07", "2020-06-29", freq="6W"))
def test_ordinary_growth_and_the_seasons_stay_quiet(until):
    result = drift(until=until)
    assert result.judged
    assert moved(result) == set()


@pytest.mark.parametrize(
    ("column", "old", "new", "expected"),
    [
        ("distracted", "yes", None, ("distracted", "yes")),
        ("weather", "Fine", "Clear", ("weather", "Clear")),
        ("severity", -1, 0, ("severity", "unknown")),
    ],
)
def test_a_change_in_recording_is_caught_despite_a_mistyped_date(column, old, new, expected):
    def change(table):
        table.loc[RECENT & (table[column] == old), column] = new
        table.loc[1, ["date", "severity"]] = pd.Timestamp("2091-01-01"), 0

    result = drift(change)
    assert expected in moved(result)
    assert {name for name, _ in moved(result)} == {column}


def test_without_earlier_years_drift_is_not_judged():
    assert not drift(until=pd.Timestamp("2016-09-01")).judged


@pytest.mark.parametrize("since", ["2018-11-01", "2018-12-01", "2017-11-01"])
def test_a_part_year_is_compared_only_with_the_same_months(since):
    result = drift(since=pd.Timestamp(since), until=pd.Timestamp("2019-12-31"))
    assert result.judged
    assert moved(result) == set()
    assert result.rows == pytest.approx(result.earlier_rows, rel=0.25)


def test_months_missing_from_the_window_are_left_out_of_the_earlier_years():
    def lose_the_winter(table):
        table.loc[RECENT & (DAYS < "2020-03-01"), "date"] = pd.NaT

    result = drift(lose_the_winter)
    assert moved(result) == set()
    assert "2020-02-23" < result.start <= "2020-03-01"


def test_a_change_in_recording_is_caught_in_thirteen_months():
    def rename(table):
        table.loc[RECENT & (table["weather"] == "Fine"), "weather"] = "Clear"

    assert ("weather", "Clear") in moved(drift(rename, since=pd.Timestamp("2019-06-01")))


def test_many_rows_on_one_placeholder_date_do_not_shrink_the_window_to_their_week():
    def misdate(table):
        table.loc[: len(table) // 4, "date"] = pd.Timestamp("2020-01-15")

    assert drift(misdate).end == "2020-06-30"


def test_the_worst_class_that_moved_is_the_one_to_name():
    def upgrade(table):
        table.loc[RECENT & (table["severity"] == 0) & (table.index % 2 == 0), "severity"] = 1

    result = drift(upgrade)
    assert moved(result) == {("severity", "slight"), ("severity", "serious")}
    assert [shift.level for shift in result.leading()] == ["serious"]


@pytest.mark.slow
def test_under_a_tenth_of_seattles_thirteen_month_extracts_warn_about_the_season(shared_data):
    cleaned, table, _ = read_shared(shared_data / "seattle/sdot_2004_2019.csv.gz")
    dates, warned = table.outcomes["date"], []
    for end in pd.date_range("2005-02-01", "2019-01-01", freq="MS"):
        period = end - pd.DateOffset(months=13), end - pd.Timedelta(days=1)
        extract = replace(table, outcomes=table.outcomes[dates.between(*period)])
        unknown = cleaned.unknown_dates["date"]
        result = measure_drift(extract, unknown[unknown.between(*period)], 180)
        assert result.judged
        warned.append(any(s.column in ("WEATHER", "ROADCOND", "LIGHTCOND") for s in result.shifts))
    assert np.mean(warned) < 0.1
