import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from severity_assets.collisions.clean import clean_collisions
from severity_assets.errors import SeverityError
from severity_assets.sources.read import read_frames
from tests.collisions.exports import SEATTLE, town

TOWN = town(
    date={"column": "day", "time_column": "time"},
    predictors={"x": {"kind": "category"}, "n": {"kind": "count"}},
)
BY_COLLISION = town(**TOWN.model_dump(include={"date", "predictors"}), group={"columns": "ref"})


def collisions(n_rows=1000, n_levels=300, seed=0):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "sev": random.choice(["low", "high"], n_rows, p=[0.9, 0.1]),
            "day": pd.Timestamp("2021-01-01")
            + pd.to_timedelta(random.integers(90, size=n_rows), "D"),
            "time": random.integers(24, size=n_rows) * 100 + random.integers(60, size=n_rows),
            "x": random.zipf(1.3, n_rows) % n_levels,
            "n": random.poisson(2, n_rows),
        }
    )


def n_used(*parts, description=TOWN):
    raw = read_frames({"a.csv": pd.concat(parts)})
    return len(clean_collisions(raw, description).outcomes)


def shuffled(*parts):
    return pd.concat(parts).sample(frac=1, random_state=0, ignore_index=True)


TABLE = collisions()
UNDATED = TABLE.drop(columns=["day", "time"])
JOINS = {
    "whole": [TABLE, TABLE],
    "a few rows in order": [UNDATED, UNDATED[100:160]],
    "shuffled": [shuffled(UNDATED, UNDATED)],
    "three times": [shuffled(UNDATED, UNDATED, UNDATED)],
    "numbered anew": [shuffled(TABLE, TABLE[:300]).reset_index()],
    "tagged": [shuffled(UNDATED.assign(part="a"), UNDATED.assign(part="b"))],
    "a month, sorted in": [shuffled(TABLE, TABLE[TABLE["day"] < "2021-02"]).sort_values("time")],
    "a twentieth at random": [shuffled(TABLE, TABLE[:50])],
    "the rare class": [shuffled(UNDATED, UNDATED[UNDATED["sev"] == "high"])],
    "drawn with replacement": [TABLE.sample(frac=1, replace=True, random_state=0)],
}


@pytest.mark.parametrize("name", JOINS)
def test_a_file_joined_to_itself_stops_the_run(name):
    with pytest.raises(SeverityError, match=r"a\.csv overlaps itself: .* give a `key`"):
        n_used(*JOINS[name])


def test_the_error_names_a_copy_and_its_original():
    with pytest.raises(SeverityError, match=r"1,000 of its rows .* row 1,001 does row 1,"):
        n_used(TABLE, TABLE)


@settings(max_examples=12)
@given(
    n_rows=st.integers(100, 3000),
    n_levels=st.integers(2, 500),
    columns=st.sampled_from([[], ["time"], ["day", "time"], ["day", "time", "n"]]),
    is_sorted=st.booleans(),
)
def test_chance_twins_are_distinct_collisions(n_rows, n_levels, columns, is_sorted):
    table = collisions(n_rows, n_levels, seed=n_rows).drop(columns=columns)
    assert n_used(table.sort_values(list(table)) if is_sorted else table) == n_rows


@pytest.mark.parametrize("n_a_day", [2, 3, 5])
def test_a_sample_of_so_many_rows_a_day_has_no_copies(n_a_day):
    days = pd.date_range("2010-01-01", periods=1500).repeat(n_a_day)
    table = collisions(len(days), n_levels=2).drop(columns=["time", "n"]).assign(day=days)
    assert n_used(table) == len(table)
    with pytest.raises(SeverityError, match="overlaps itself"):
        n_used(shuffled(table, table))


def test_like_people_of_one_collision_are_no_copies_unless_all_stand_twice():
    crashes = TABLE.assign(ref=range(len(TABLE)))
    people = shuffled(crashes, crashes[:700])
    assert n_used(people, description=BY_COLLISION) == 1700
    with pytest.raises(SeverityError, match="overlaps itself"):
        n_used(shuffled(people, people), description=BY_COLLISION)


@pytest.mark.slow
@pytest.mark.parametrize("columns", [[], ["INCDTTM"], ["INCDATE", "INCDTTM"]])
def test_seattles_twins_are_distinct_but_a_doubled_year_is_not(shared_data, columns):
    table = pd.read_csv(shared_data / "seattle/sdot_2004_2019.csv.gz", dtype="str")
    year = table[table["INCDATE"].str.startswith("2016")].drop(columns=columns)
    assert n_used(table.drop(columns=columns), description=SEATTLE) == 186_204
    with pytest.raises(SeverityError, match="overlaps itself"):
        n_used(shuffled(year, year[::2]), description=SEATTLE)


def test_a_chance_excess_of_pairs_in_a_coarse_table_is_no_overlap():
    times = np.repeat([1, 2, 3, 4], [40, 44, 7, 13])
    rows = pd.DataFrame({"x": np.repeat(np.arange(len(times)), times), "n": 1})
    rows["sev"] = np.where(rows["x"] % 5, "low", "high")
    assert n_used(shuffled(rows)) == len(rows)
