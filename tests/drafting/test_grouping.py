import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from severity_assets.drafting.circumstances import group_by_circumstances
from severity_assets.drafting.neighbours import group_neighbours, group_neighbours_in_a_day
from severity_assets.drafting.references import find_key, group_by_reference

WHEN = ["day", "minute"]
CIRCUMSTANCES = ["weather", "light", "road", "junction", "vehicles"]


def make_rows(n_collisions=600, most_people=3, seed=0):
    """One row per person, in order of time."""
    rng = np.random.default_rng(seed)
    collisions = pd.DataFrame(
        {
            "day": rng.integers(200, size=n_collisions),
            "minute": rng.integers(1440, size=n_collisions),
            "street": rng.integers(n_collisions // 3, size=n_collisions),
            "x": rng.integers(10**6, size=n_collisions),
            **{name: rng.integers(4, size=n_collisions) for name in CIRCUMSTANCES},
        }
    ).sort_values(WHEN, ignore_index=True)
    people = collisions.index.repeat(rng.integers(1, most_people + 1, n_collisions))
    rows = collisions.loc[people].reset_index(names="collision")
    return rows.assign(person=rows.index, age=rng.integers(90, size=len(rows)))


def by_circumstances(rows, when, candidates):
    moments = sum(rows[name] * {"day": 1440.0, "minute": 1.0}[name] for name in when)
    return group_by_circumstances(rows, when, moments.to_numpy(), candidates)


def count_groups(rows, grouping):
    columns = rows[list(grouping.columns)]
    if grouping.neighbours:
        return (columns != columns.shift()).any(axis=1).sum()
    return len(columns.drop_duplicates())


@pytest.mark.parametrize("when", [WHEN, ["day"], []])
def test_a_repeating_reference_is_the_group_wherever_its_rows_stand(when):
    rows = make_rows().sample(frac=1, random_state=0)
    rows["vehicle"] = rows["collision"] * 2 + rows["age"] % 2
    grouping = group_by_reference(rows, ["person", "vehicle", "street", "collision"], when, [])
    assert (grouping.columns, grouping.doubt) == (("collision",), "")


def test_a_reference_that_starts_again_is_joined_with_the_time():
    rows = make_rows()
    rows["collision"] %= 200
    assert group_by_reference(rows, ["collision"], WHEN, []) is None
    assert by_circumstances(rows, ["day"], ["collision"]).columns == ("day", "collision")


def test_time_and_place_stand_in_for_a_reference():
    rows = make_rows().sample(frac=1, random_state=0)
    assert count_groups(rows, by_circumstances(rows, WHEN, ["x"])) == 600


@settings(max_examples=10)
@given(seed=st.integers(0, 999), when=st.sampled_from([WHEN, ["minute"], []]))
def test_neighbours_are_found_without_a_reference(seed, when):
    rows = make_rows(seed=seed)[[*when, *CIRCUMSTANCES, "age"]]
    grouping = group_neighbours(rows, when)
    assert grouping.neighbours
    assert grouping.doubt
    assert "age" not in grouping.columns
    assert 590 <= count_groups(rows, grouping) <= 600


@settings(max_examples=15)
@given(
    seed=st.integers(0, 999),
    n_rows=st.integers(3, 3000),
    order=st.sampled_from([WHEN, ["street"], ["minute"], CIRCUMSTANCES]),
)
def test_single_rows_are_not_grouped_in_any_order(seed, n_rows, order):
    rows = make_rows(n_rows, most_people=1, seed=seed).sort_values(order)
    assert group_by_reference(rows, ["person", "street"], WHEN, []) is None
    assert group_neighbours(rows, [*WHEN, "x"]) is None
    for when in (WHEN, ["minute"]):
        assert by_circumstances(rows, when, ["street", "x", *CIRCUMSTANCES, "age"]) is None


@settings(max_examples=10)
@given(seed=st.integers(0, 999), when=st.sampled_from([WHEN, ["minute"]]))
def test_shared_circumstances_are_found_in_any_order(seed, when):
    rows = make_rows(2000, seed=seed).sort_values("age")
    grouping = by_circumstances(rows, when, [*CIRCUMSTANCES, "age"])
    assert "age" not in grouping.columns
    assert grouping.doubt
    assert 1960 <= count_groups(rows, grouping) <= 2000


def test_what_follows_from_the_time_of_day_makes_no_twins():
    rows = make_rows(5000, most_people=1)
    rows = rows.assign(light=rows["minute"] // 360, road=rows["minute"] // 60)
    assert by_circumstances(rows, ["minute"], [*CIRCUMSTANCES, "age"]) is None


def test_an_address_that_is_often_blank_is_not_taken_for_the_reference():
    rows = make_rows()
    rows["address"] = rows["collision"].where(rows["collision"] % 3 > 0, -1)
    assert group_by_reference(rows, ["address", "collision"], WHEN, []).columns == ("collision",)
    assert "blank" in group_by_reference(rows, ["address"], WHEN, []).doubt


def key_of(*files):
    rows = pd.concat(files, ignore_index=True)
    names = np.repeat(range(len(files)), [len(file) for file in files])
    return find_key(rows, names, ["collision", "person"], ["day"])


def test_a_reference_that_people_share_is_not_the_key():
    assert key_of(make_rows()) == "person"


def test_a_key_may_repeat_in_copied_rows_and_amended_files():
    rows = make_rows(most_people=1)
    assert key_of(pd.concat([rows, rows.head(9)]), rows.tail(50).assign(age=1)) == "collision"


def test_numbers_that_start_again_in_each_file_are_no_key():
    assert key_of(make_rows(most_people=1), make_rows(900, most_people=1, seed=1)) is None


def test_people_who_are_alike_in_every_column_are_not_merged():
    assert key_of(make_rows().assign(person=-1, age=0)) is None


def test_neighbours_are_found_in_a_file_sorted_by_a_bare_date():
    rows = make_rows()
    table = rows[["day", *CIRCUMSTANCES, "age"]]
    grouping = group_neighbours_in_a_day(table, ["day"])
    assert grouping.neighbours
    assert (rows.groupby("collision")[list(grouping.columns)].nunique() == 1).all(axis=None)
    assert count_groups(table, grouping) > 0.95 * 600


def test_a_days_weather_does_not_make_its_collisions_one():
    rows = make_rows(1500, most_people=1)
    table = rows[["day", *CIRCUMSTANCES, "age"]].assign(weather=rows["day"] % 4)
    assert group_neighbours_in_a_day(table, ["day"]) is None
