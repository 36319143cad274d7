"""Linked tables, summaries of their rows, and severities that come from them or from counts."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from severity_assets.collisions.clean import clean_collisions
from severity_assets.collisions.scoring_input import read_for_scoring
from severity_assets.collisions.tables import Join
from severity_assets.errors import SeverityError
from severity_assets.settings import Rows
from severity_assets.sources.read import read_frames
from tests.collisions.exports import as_list, assert_same_tables, clean, clean_table, town, write

TABLES = {
    "crashes": {"files": "crash*"},
    "roads": {"files": "road*", "link": "crash", "to": "id"},
    "people": {"files": "people*", "link": "crash", "to": "id", "many": True},
}
OF_PEOPLE = {"table": "people"}
AGE = OF_PEOPLE | {"column": "age", "missing": -1}
PREDICTORS = {
    "surface": {"kind": "category", "table": "roads", "spellings": {"Dry": 1, "Wet": 2}},
    "n": OF_PEOPLE | {"summary": "count"},
    "walker": OF_PEOPLE | {"summary": "any", "where": {"role": "foot"}},
    "youngest": AGE | {"summary": "least"},
    "oldest_driver": AGE | {"summary": "greatest", "where": {"role": "car"}},
    "first_role": OF_PEOPLE | {"kind": "category", "summary": "first", "column": "role"},
}
LINKED = town(tables=TABLES, predictors=PREDICTORS, key="id", date={"column": "day"})
PEOPLE_ONLY = LINKED.model_copy(update={"predictors": {"n": LINKED.predictors["n"]}})

CRASHES = "id,day,sev\n1,2020-01-05,low\n2,2020-02-05,high\n3,2020-03-05,low\n"
ROADS = "crash,surface\n2,2\n1,1\n"
PEOPLE = "id,crash,role,age,hurt\n1,2,foot,8,high\n2,1,car,-1,low\n3,2,car,40,\n4,2,car,71,low\n"


def folder(tmp_path, **changes):
    for name, text in ({"crashes": CRASHES, "roads": ROADS, "people": PEOPLE} | changes).items():
        if text is not None:
            write(tmp_path, text, f"{name}.csv")
    return tmp_path


def year_of(year, n=12, first_id=1):
    """Collisions with one or two people each, in turn."""
    ids = range(first_id, first_id + n)
    crashes = pd.DataFrame({"id": ids, "day": f"{year}-06-01", "sev": ["low", "high"] * (n // 2)})
    people = pd.DataFrame({"crash": [*ids, *ids[1::2]]})
    return crashes, people.assign(age=range(year % 100, year % 100 + len(people)))


def clean_frames(description=PEOPLE_ONLY, **frames):
    return clean_collisions(read_frames(frames), description)


def test_each_summary_gives_one_value_for_each_collision(tmp_path):
    table = clean(folder(tmp_path), LINKED).predictors
    assert {name: as_list(table[name]) for name in table} == {
        "surface": ["Dry", "Wet", None],
        "n": [1, 3, 0],
        "walker": ["no", "yes", "no"],
        "youngest": [None, 8, None],
        "oldest_driver": [None, 71, None],
        "first_role": ["car", "foot", None],
    }


def test_account_gives_the_unmatched_rows_of_both_sides(tmp_path):
    account = clean(folder(tmp_path, people=PEOPLE + "5,9,car,3,\n6,,car,3,\n"), LINKED).account
    assert account.files == {"crashes.csv": 3}
    assert account.joins[1] == Join("people", ("people.csv",), 6, 2, 1)
    assert any("people that belong to no collision: 2 of 6" in note for note in account.notes)


@given(st.lists(st.tuples(st.integers(1, 6), st.integers(0, 99)), max_size=12, unique=True))
@settings(max_examples=15, deadline=None, derandomize=True, database=None)
def test_summaries_agree_with_a_plain_group_by(rows):
    people = pd.DataFrame([(1, 100), *rows], columns=["crash", "age"])
    described = LINKED.model_copy(
        update={"predictors": {name: LINKED.predictors[name] for name in ("n", "youngest")}}
    )
    table = clean_frames(described, crashes=year_of(2020, 4)[0], people=people).predictors
    expected = people.groupby("crash")["age"].agg(["size", "min"]).reindex([1, 2, 3, 4])
    assert as_list(table["n"]) == as_list(expected["size"].fillna(0))
    assert as_list(table["youngest"]) == as_list(expected["min"])


def test_severity_is_the_worst_known_row_in_the_described_order(tmp_path):
    severity = {"table": "people", "column": "hurt"}
    cleaned = clean(folder(tmp_path), town(**LINKED.model_dump() | {"severity": severity}))
    assert as_list(cleaned.outcomes["severity"]) == ["low", "high"]
    assert cleaned.account.read_by_class["unknown"] == 1
    changes = {"severity": severity | {"without_rows": "low"}}
    cleaned = clean(tmp_path, town(**LINKED.model_dump() | changes))
    assert as_list(cleaned.outcomes["severity"]) == ["low", "high", "low"]


def test_severity_from_counts_is_unknown_where_a_worse_count_is_blank():
    counted = town(
        classes=["none", "hurt", "dead"], severity={"counts": {"hurt": "h", "dead": "d"}}
    )
    cleaned = clean_table(counted, h=[0, 2, 1, None, 1, None], d=[0, 0, 1, 1, None, 0])
    assert as_list(cleaned.outcomes["severity"]) == ["none", "hurt", "dead", "dead"]
    blank_for_zero = clean_table(counted, h=[None, 2, None], d=[None, None, 1])
    assert as_list(blank_for_zero.outcomes["severity"]) == ["none", "hurt", "dead"]
    with pytest.raises(SeverityError, match="no column d, which gives the count of dead"):
        clean_table(counted, h=[0, 1])


def test_columns_side_by_side_are_summarised_like_a_table():
    described = town(
        tables={"cars": {"side_by_side": {"type": ["t1", "t2", "t3"], "kph": ["k1", "k2", "k3"]}}},
        predictors={
            "n": {"table": "cars", "summary": "count"},
            "bikes": {"table": "cars", "summary": "count", "matching": {"type": "^bi"}},
            "fastest": {"table": "cars", "summary": "greatest", "column": "kph"},
        },
    )
    table = clean_table(
        described, t1=["Bike", "van", None], t2=["BICYCLE ", None, None], k1=[9, 50, None]
    ).predictors
    assert [as_list(table[name]) for name in table] == [[2, 1, 0], [2, 0, 0], [9, 50, None]]


def test_age_comes_from_the_year_of_birth(tmp_path):
    age = OF_PEOPLE | {"summary": "greatest", "column": "born", "derive": "age"}
    described = town(**LINKED.model_dump() | {"predictors": {"age": age}})
    source = folder(tmp_path, people="crash,born\n1,1990\n1,2001\n2,0\n3,2020\n")
    assert as_list(clean(source, described).predictors["age"]) == [30, None, 0]


def test_a_table_without_rows_gives_zeros_but_a_missing_one_stops(tmp_path):
    with pytest.raises(
        SeverityError, match=r"table 'people' is missing: no file is named people\*"
    ):
        clean(folder(tmp_path, people=None), LINKED)
    empty = clean(folder(tmp_path, people="crash,role,age\n"), LINKED)
    assert as_list(empty.predictors["n"]) == [0, 0, 0]


def test_a_second_row_in_a_one_to_one_table_stops(tmp_path):
    with pytest.raises(SeverityError, match="row 2 has 2 rows in the table 'roads'"):
        clean(folder(tmp_path, roads=ROADS + "2,1\n"), LINKED)


def test_a_bad_linked_value_is_quoted_with_its_own_file_and_row(tmp_path):
    with pytest.raises(SeverityError, match=r"people\.csv: 'old' in row 6 of column age"):
        clean(folder(tmp_path, people=PEOPLE + "5,9,car,1,\n6,3,car,old,\n"), LINKED)


def test_references_that_restart_each_year_stay_within_their_year():
    (crashes_19, people_19), (crashes_20, people_20) = year_of(2019), year_of(2020)
    described = town(
        **LINKED.model_dump() | {"key": (), "predictors": {"youngest": PREDICTORS["youngest"]}}
    )
    frames = {"crashes_2019": crashes_19, "crashes_2020": crashes_20, "people_2019": people_19}
    youngest = clean_frames(described, **frames, people_2020=people_20).predictors["youngest"]
    assert youngest.tolist() == [*range(19, 31), *range(20, 32)]
    with pytest.raises(SeverityError, match="'people' has no file for 2020"):
        clean_frames(described, **frames)
    with pytest.raises(SeverityError, match="people_2020: none of its rows"):
        clean_frames(
            described, crashes_2019=crashes_19, people_2019=people_19[:3], people_2020=people_20
        )
    merged = pd.concat([people_19, people_20])
    with pytest.raises(SeverityError, match="nothing tells whose rows people holds"):
        clean_frames(described, crashes_2019=crashes_19, crashes_2020=crashes_20, people=merged)
    with pytest.raises(SeverityError, match="same id on different dates"):
        clean_frames(described, crashes=pd.concat([crashes_19, crashes_20]), people=people_19)


def test_a_year_that_either_table_lacks_is_named():
    (crashes_19, people_19), (crashes_20, people_20) = year_of(2019), year_of(2020, first_id=50)
    with pytest.raises(SeverityError, match=r"'people' has no row for any of its 12 .* of 2020"):
        clean_frames(crashes=pd.concat([crashes_19, crashes_20]), people=people_19)
    with pytest.raises(SeverityError, match="people_2020: none of its rows belongs to a collision"):
        clean_frames(crashes_2019=crashes_19, people_2019=people_19, people_2020=people_20)
    with pytest.raises(SeverityError, match=r"none of its collisions has a row.*'1'.*'50'"):
        clean_frames(crashes=crashes_19, people=people_20)


def test_a_linked_table_counts_once_however_it_is_split_or_copied():
    crashes, people = year_of(2020)
    whole = clean_frames(crashes=crashes, people=people)
    copied = clean_frames(crashes=crashes, people=people, people_again=people[::-1].astype(float))
    assert_same_tables(copied, whole)
    assert copied.account.joins[0].n_rows_repeated == len(people)
    in_order = people.sort_values("crash")
    split = clean_frames(crashes=crashes, people_a=in_order[:8], people_b=in_order[8:])
    assert split.predictors["n"].tolist() == [1, 2] * 6
    with pytest.raises(SeverityError, match="people and people_new both hold the people of 12"):
        clean_frames(crashes=crashes, people=people, people_new=people.assign(age=0))
    with pytest.raises(SeverityError, match="row 1 stands 2 times"):
        clean_frames(crashes=crashes, people=pd.concat([people, people]))


def test_linked_rows_with_one_key_count_once():
    crashes, people = year_of(2020, 4)
    tables = TABLES | {"people": TABLES["people"] | {"key": "age"}}
    described = town(**PEOPLE_ONLY.model_dump() | {"tables": tables})
    cleaned = clean_frames(described, crashes=crashes, people=pd.concat([people, people[:2]]))
    assert cleaned.predictors["n"].tolist() == [1, 2, 1, 2]
    assert "Rows of the table people that were left out as repeats: 2." in cleaned.account.notes


def test_collisions_are_unknown_where_their_linked_file_lacks_the_column():
    crashes = year_of(2020, 2)[0]
    described = town(**LINKED.model_dump() | {"predictors": {"walker": PREDICTORS["walker"]}})
    with_role, without = pd.DataFrame({"crash": [1], "role": "car"}), pd.DataFrame({"crash": [2]})
    cleaned = clean_frames(described, crashes=crashes, people_a=with_role, people_b=without)
    assert as_list(cleaned.predictors["walker"]) == ["no", "Unknown"]


def test_a_collision_without_a_reference_is_unknown_and_not_without_rows(tmp_path):
    table = clean(folder(tmp_path, crashes=CRASHES + ",2020-04-05,low\n"), LINKED).predictors
    assert as_list(table["n"]) == [1, 3, 0, None]
    assert as_list(table["walker"]) == ["no", "yes", "no", "Unknown"]


def test_a_code_for_a_blank_may_have_a_typographic_minus(tmp_path):
    source = folder(tmp_path, people=PEOPLE.replace("-1", "\N{MINUS SIGN}1"))
    assert as_list(clean(source, LINKED).predictors["youngest"]) == [None, 8, None]


def test_a_file_of_no_table_is_left_out_and_named(tmp_path):
    notes = clean(folder(tmp_path, codes="code,word\n1,Dry\n"), LINKED).account.notes
    assert any(note.startswith("codes.csv was left out") for note in notes)


def test_a_restriction_on_a_linked_column_keeps_collisions_with_such_a_row(tmp_path):
    cleaned = clean(folder(tmp_path), LINKED, rows=Rows(where={"role": "car"}))
    assert cleaned.records["key"].tolist() == ["1", "2"]


def test_scoring_joins_the_same_way_and_needs_no_severity():
    crashes, people = year_of(2020, 4)
    raw = read_frames({"crashes": crashes[1:3].drop(columns="sev"), "people": people})
    (scored,) = read_for_scoring(raw, LINKED, ["n"])
    assert scored.predictors["n"].tolist() == [2, 1]
    assert scored.severity is None
    (scored,) = read_for_scoring(read_frames({"crashes": crashes, "people": people}), LINKED, ["n"])
    assert as_list(scored.severity) == ["low", "high"] * 2
    with pytest.raises(SeverityError, match="table 'people' is missing"):
        read_for_scoring(read_frames({"crashes": crashes}), LINKED, ["n"])


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize("step", [1, -1])
def test_a_linked_file_that_is_cut_short_is_named(shuffled, step):
    crashes, people = year_of(2020, n=200)
    people = people.sort_values("crash")[::step]
    crashes = crashes.sample(frac=1, random_state=0) if shuffled else crashes
    with pytest.raises(SeverityError, match=r"people: seems to be cut short.* the 100 after"):
        clean_frames(crashes=crashes, people=people[:150])


def test_collisions_without_rows_are_only_counted_if_scattered_few_or_unhurt():
    crashes, people = year_of(2020, n=200)
    by_severity = crashes.sort_values("sev", kind="stable")
    for kept, n_without in (("crash % 5 > 0", 40), ("crash <= 195", 5), ("crash % 2 == 0", 100)):
        cleaned = clean_frames(crashes=by_severity, people=people.query(kept))
        assert cleaned.account.joins[0].n_collisions_unmatched == n_without


def test_a_reference_typed_in_full_width_digits_is_linked(tmp_path):
    table = clean(folder(tmp_path, roads="crash,surface\n\uff12,2\n1,1\n"), LINKED).predictors
    assert as_list(table["surface"]) == ["Dry", "Wet", None]


def test_a_linked_table_with_only_its_header_stops_a_run_on_many_collisions():
    crashes, people = year_of(2020)
    with pytest.raises(SeverityError, match="people: has no rows, so all 12 collisions"):
        clean_frames(crashes=crashes, people=people[:0])
