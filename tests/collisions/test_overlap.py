import gzip
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from severity_assets.collisions.clean import clean_collisions
from severity_assets.errors import SeverityError
from severity_assets.sources.raw import Raw, RawFile
from tests.collisions.exports import SEATTLE, assert_same_tables, clean, seattle, write

KEYED = "INCKEY,SEVERITYCODE,INCDATE,VEHCOUNT\n"


def join(*tables, description=SEATTLE):
    frames = (pd.read_csv(io.StringIO(each)) if isinstance(each, str) else each for each in tables)
    files = [RawFile(f"{index}.csv", str(index), frame) for index, frame in enumerate(frames)]
    return clean_collisions(Raw(tuple(files), "", synthetic=False), description)


@pytest.fixture(scope="module")
def year():
    """Ten collisions a day without a key, many of them alike."""
    random, n_rows = np.random.default_rng(0), 3_650
    return pd.DataFrame(
        {
            "INCDATE": pd.date_range("2021-01-01", periods=365).repeat(10),
            "SEVERITYCODE": random.choice([1, 2], n_rows),
            "WEATHER": random.choice(["Raining", "Overcast", "Snowing"], 365).repeat(10),
            "VEHCOUNT": random.poisson(2, n_rows),
            "PERSONCOUNT": random.poisson(3, n_rows),
        }
    )


def test_newest_export_wins_whatever_its_name_or_place():
    old = KEYED + "1,1,2020-01-01,1\n2,0,2020-01-02,2\n3,2,2020-01-03,3\n"
    new = KEYED + "2.0,2,2020-01-02,2\n3,0,2020-01-03,3\n4,4,2020-01-09,4\n"
    cleaned = join(new, old)
    assert cleaned.outcomes["severity"].tolist() == ["property_damage", "injury", "fatal"]
    assert cleaned.predictors["VEHCOUNT"].tolist() == [1, 2, 4]
    assert cleaned.account.dropped_by_class == {
        "repeat of a record": {"injury": 1, "unknown": 1},
        "unknown severity": {"unknown": 1},
    }
    assert_same_tables(cleaned, join(old, new))


def test_amendment_date_tells_exports_of_one_period_apart():
    text = "INCKEY,SEVERITYCODE,INCDATE,VEHCOUNT,MODDTTM\n1,1,2020-01-01,1,\n2,{},2020-01-02,1,{}\n"
    new, old = text.format(4, "2020-03-01"), text.format(2, "2020-02-01")
    assert join(new, old).outcomes["severity"].max() == "fatal"
    assert join(new + old.split("\n", 1)[1]).outcomes["severity"].max() == "fatal"


def test_exports_that_disagree_with_nothing_to_date_them_stop_the_run():
    text = KEYED + "1,1,2020-01-01,1\n2,{},2020-01-02,1\n"
    with pytest.raises(SeverityError, match=r"0\.csv and 1\.csv: INCKEY 2 differs"):
        join(text.format(2), text.format(4))
    assert len(join(text.format(2), text.format(2)).outcomes) == 2


def test_later_row_of_a_key_wins_within_a_file_and_blank_keys_stay_apart():
    rows = ["1,1,2020-01-01,1", "1,2,2020-01-01,1", ",1,2020-01-01,1", ",1,2020-01-01,1"]
    cleaned = join(KEYED + "\n".join(rows))
    assert cleaned.outcomes["severity"].tolist() == ["injury", *["property_damage"] * 2]
    assert "The later row was kept" in cleaned.account.notes[0]


def test_key_that_restarts_each_year_is_refused_until_the_date_joins_it():
    years = [
        KEYED + "".join(f"{key},{1 + key % 2},{year}-01-01,1\n" for key in range(6))
        for year in (2020, 2021)
    ]
    with pytest.raises(SeverityError, match="does not identify a record"):
        join(*years)
    assert len(join(*years, description=seattle(key=["INCKEY", "INCDATE"])).outcomes) == 12


@pytest.mark.parametrize("placeholder", ["0", "TBD", "1.23E+11"])
def test_placeholder_key_never_merges_collisions_of_many_dates(placeholder):
    true_repeats = "".join(f"{key},1,2020-01-01,1\n" for key in range(1, 21)) * 2
    rows = "".join(f"{{0}},4,2020-02-0{day},1\n" for day in (1, 2, 3))
    with pytest.raises(SeverityError, match=r"INCKEY \S+ stands on 3 different dates"):
        join(KEYED + true_repeats + rows.format(placeholder))
    assert join(KEYED + true_repeats + rows.format("")).outcomes["severity"].eq("fatal").sum() == 3


@given(st.lists(st.dictionaries(st.integers(1, 9), st.sampled_from("0124")), max_size=3))
def test_each_key_counts_once_and_all_rows_reconcile(weeks):
    exports, newest = [], {}
    for week, codes in enumerate([{20: "1", 21: "2"}, *weeks], start=1):
        rows = "".join(f"{key},{code},2020-01-01,{key}\n" for key, code in codes.items())
        exports.append(f"{KEYED}{rows}{100 + week},0,2020-02-0{week},0\n")
        newest |= codes
    cleaned = join(*reversed(exports))
    assert sorted(cleaned.predictors["VEHCOUNT"]) == sorted(k for k in newest if newest[k] != "0")
    for name, n_read in cleaned.account.read_by_class.items():
        n_dropped = sum(each.get(name, 0) for each in cleaned.account.dropped_by_class.values())
        assert n_read == n_dropped + cleaned.outcomes["severity"].tolist().count(name)


def test_second_copies_count_once_but_equal_rows_are_distinct(tmp_path):
    text = "SEVERITYCODE,VEHCOUNT\n1,2\n1,2\n2,1\n"
    write(tmp_path, text)
    write(tmp_path, text, "crashes (1).csv")
    write(tmp_path, gzip.compress(text.replace(",", ";").encode()), "crashes.csv.gz")
    cleaned = clean(tmp_path)
    assert len(cleaned.outcomes) == 3
    dropped = {"second copy of a file": {"property_damage": 4, "injury": 2}}
    assert cleaned.account.dropped_by_class == dropped


@pytest.mark.parametrize(
    "split",
    [
        pytest.param(lambda year: (year[:-70], year), id="cumulative"),
        pytest.param(lambda year: (year[:1870], year[1800:]), id="a week in both"),
        pytest.param(lambda year: (year[:99].assign(INCKEY=range(99)), year), id="one has a key"),
        pytest.param(
            lambda year: (year[:900].drop(columns="INCDATE"), year.drop(columns="INCDATE")),
            id="undated",
        ),
    ],
)
def test_overlap_without_a_key_stops_the_run(year, split):
    with pytest.raises(SeverityError, match=r"csv overlap: .* export both with INCKEY"):
        join(*split(year))


@pytest.mark.parametrize("columns", [[], ["INCDATE"], ["VEHCOUNT", "PERSONCOUNT"]])
@pytest.mark.parametrize("share", [0.5, 0.05])
def test_chance_likeness_is_not_overlap(year, columns, share):
    in_first = np.random.default_rng(1).random(len(year)) < share
    table = year.drop(columns=columns)
    assert len(join(table[in_first], table[~in_first]).outcomes) == len(year)


def test_files_cut_in_the_middle_of_a_day_do_not_overlap(year):
    assert len(join(year[:1805], year[1805:]).outcomes) == len(year)


def test_mistyped_year_does_not_make_an_old_export_the_newest(tmp_path):
    header = "INCKEY,SEVERITYCODE,INCDATE,VEHCOUNT\n"
    january = "".join(f"{day},1,2020-01-{day:02},2\n" for day in range(1, 32))
    write(tmp_path, f"{header}{january}40,2,2091-01-31,1\n", "old.csv")
    write(tmp_path, f"{header}{january}40,4,2020-01-31,1\n41,1,2020-02-01,1\n", "new.csv")
    counts = clean(tmp_path).outcomes["severity"].value_counts().to_dict()
    assert counts == {"property_damage": 32, "fatal": 1}


@pytest.mark.parametrize("columns", [[], ["INCDATE"]])
def test_keyed_rows_that_come_again_without_their_key_stop_the_run(year, columns):
    keyless = year.drop(columns=columns).assign(SDOT_COLCODE=1, PEDCOUNT=np.arange(len(year)) % 97)
    keyed = keyless.assign(INCKEY=range(len(year)))
    with pytest.raises(SeverityError, match=r"0\.csv overlaps itself: 900 rows .* without INCKEY"):
        join(pd.concat([keyed, keyless[:900]], ignore_index=True))
    with pytest.raises(SeverityError, match="csv overlap: 900 rows"):
        join(keyed, pd.concat([keyed[:9], keyless[9:909]], ignore_index=True))
    some_blank = keyed.assign(INCKEY=keyed["INCKEY"].mask(keyed.index % 3 == 0))
    assert len(join(some_blank).outcomes) == len(year)


def test_placeholder_key_never_merges_collisions_without_dates(year):
    table = year[:300].drop(columns="INCDATE").assign(INCKEY=[0] * 80 + list(range(1, 221)))
    with pytest.raises(SeverityError, match="INCKEY 0 stands on 80 rows that differ"):
        join(table)
    assert len(join(table.replace({"INCKEY": {0: None}})).outcomes) == 300


def test_key_that_restarts_in_files_without_dates_is_refused(year):
    table = year.drop(columns="INCDATE")
    with pytest.raises(SeverityError, match="no more alike than any two"):
        join(table[:99].assign(INCKEY=range(99)), table[99:199].assign(INCKEY=range(100)))


def test_two_plainly_different_collisions_under_one_key_are_both_kept():
    header = "INCKEY,SEVERITYCODE,WEATHER,LIGHTCOND,VEHCOUNT,PERSONCOUNT\n"
    two_collisions = "1,1,Raining,Dusk,2,2\n1,4,Overcast,Dawn,1,3\n"
    one_that_was_completed = "2,0,,Unknown,0,0\n2,2,Snowing,Daylight,3,4\n"
    cleaned = join(header + two_collisions * 2 + one_that_was_completed)
    assert cleaned.outcomes["severity"].tolist() == ["property_damage", "fatal", "injury"]
    assert any("1 of the keys stand on two rows" in note for note in cleaned.account.notes)


def test_a_stack_of_exports_with_many_amendments_is_no_placeholder():
    rows = [
        f"{key},{key},2020-01-01,{week if key == 1 else 1}" for week in range(9) for key in (1, 2)
    ]
    assert join(KEYED + "\n".join(rows)).predictors["VEHCOUNT"].tolist() == [8, 1]


@pytest.mark.parametrize("columns", [[], ["INCDATE"]])
def test_records_without_details_are_alike_whether_or_not_they_have_a_key(year, columns):
    plain = year[::3].assign(SEVERITYCODE=0, WEATHER=None, VEHCOUNT=0, PERSONCOUNT=1)
    table = pd.concat([year.assign(PERSONCOUNT=year.index + 2), plain], ignore_index=True)
    keys = pd.Series(table.index).mask((table.index >= len(year)) & (table.index % 9 == 0))
    assert len(join(table.drop(columns=columns).assign(INCKEY=keys)).outcomes) == len(year)
