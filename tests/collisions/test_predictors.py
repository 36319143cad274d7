import io

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from severity_assets.errors import SeverityError
from severity_assets.sources import limits
from severity_assets.sources.raw import RawFile
from severity_assets.sources.read import read_frames
from severity_assets.sources.text import fold_text, tidy_text
from tests.collisions.exports import (
    EXPORT,
    SEATTLE,
    as_list,
    clean,
    clean_table,
    cleaned_values,
    read,
    read_predictors,
    town,
    write,
)

CATEGORY, FLAG, COUNT, NUMBER = ({"kind": kind} for kind in ("category", "flag", "count", "number"))


def test_spellings_of_one_level_take_the_commonest():
    values = ["wet/damp", "Wet / Damp", " Wet  / Damp", "None", "UNKNOWN", " ", "#N/A", "3.0", "03"]
    expected = [*["Wet / Damp"] * 3, "None", "Unknown", None, None, "3", "3"]
    assert cleaned_values(values, CATEGORY) == expected


@given(st.text("aAbé  -–/3.0", max_size=8))
def test_case_and_outer_spaces_never_make_a_new_level(text):
    assert fold_text(f" {text.upper()}\u00a0") == fold_text(text) == fold_text(tidy_text(text))


@given(st.permutations(["dry", "Dry", "DRY", "Wet", "wet", "wet"]))
def test_shown_spelling_does_not_depend_on_row_order(values):
    assert set(cleaned_values(values, CATEGORY)) == {"DRY", "wet"}


def test_spellings_come_before_patterns():
    road = CATEGORY | {"spellings": {"Motorway": ["A1", 1]}, "patterns": {"A": r"A\d+"}}
    values = ["a1", "1.0", "a61", "motorway", "B2"]
    assert cleaned_values(values, road) == ["Motorway", "Motorway", "A", "Motorway", "B2"]


def test_flags_are_yes_no_unknown_or_blank():
    values = ["Y", "1.0", "TRUE", "n", "0", "No", "Unknown", "", "9"]
    expected = [*["yes"] * 3, *["no"] * 3, "Unknown", None, "Unknown"]
    assert cleaned_values(values, FLAG | {"spellings": {"unknown": 9}}) == expected


@pytest.mark.parametrize(
    ("values", "numbers"),
    [
        (["1.5", "−2", "1e3", ".5", "n/a", "Unknown"], [1.5, -2, 1000, 0.5, None, None]),
        (["1,5", "1,234", "1.234", "1 234,5"], [1.5, 1.234, 1234, 1234.5]),
        (["1,234", "1,234.5"], [1234, 1234.5]),
        (["-1", "-1.0", "4"], [None, None, 4]),
    ],
)
def test_numbers_follow_the_decimal_mark_that_the_column_shows(values, numbers):
    assert cleaned_values(values, NUMBER | {"missing": -1}) == numbers


@given(st.lists(st.floats(-1e12, 1e12), min_size=1, max_size=5))
def test_any_number_survives_as_text(numbers):
    assert cleaned_values(list(map(repr, numbers)), NUMBER) == numbers


def test_comma_that_could_be_either_must_be_described():
    with pytest.raises(SeverityError, match=r"'1,234' in row 2 .*decimal_mark"):
        cleaned_values(["7", "1,234"], NUMBER)
    assert cleaned_values(["1,234"], NUMBER, decimal_mark=".") == [1234]
    assert cleaned_values(["1,234"], NUMBER, decimal_mark=",") == [1.234]


def test_point_that_could_mark_thousands_is_noted(tmp_path):
    path = write(tmp_path, "sev;x\nlow;900\nhigh;12.500\n")
    assert "read as decimal points" in clean(path, town(predictors={"x": NUMBER})).account.notes[0]


@pytest.mark.parametrize(
    ("predictor", "value", "problem"),
    [
        (FLAG, "maybe", "is neither yes nor no"),
        (COUNT, "-1", "is not a count"),
        (COUNT, "2.5", "is not a count"),
        (NUMBER, "1e999", "is not a number"),
        (NUMBER, "about 3", "is not a number"),
    ],
)
def test_value_of_the_wrong_kind_is_quoted_with_its_place(predictor, value, problem):
    with pytest.raises(SeverityError, match=f"town.csv: '{value}' in row 2 of column x {problem}"):
        cleaned_values(["1", value], predictor)


def test_too_many_levels_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_LEVELS", 2)
    with pytest.raises(SeverityError, match="column x has 3 different values"):
        cleaned_values(["a", "b", "c"], CATEGORY)


def test_scoring_cleans_as_evaluation_does_but_keeps_every_row(tmp_path):
    path = write(tmp_path, EXPORT)
    scored = read_predictors(read(path).files[0], SEATTLE, ["ROADCOND", "WEATHER", "SPEEDING"])
    evaluated = clean(path).predictors[["WEATHER", "SPEEDING"]]
    pd.testing.assert_frame_equal(scored.drop(index=2).reset_index(drop=True), evaluated)


def test_dataframe_from_pandas_gives_the_files_result(tmp_path):
    text = (
        "INCDATE,INCDTTM,SDOT_COLCODE,UNDERINFL,SPEEDING,PEDROWNOTGRNT,VEHCOUNT,ROADCOND\n"
        "2020-02-01,2/1/2020 4:55:00 PM,01,1,True,,2,\n"
        "2020-03-02,3/2/2020 1:00:00 AM,,,False,,,\n"
    )
    frame = pd.read_csv(io.StringIO(text), parse_dates=["INCDATE"]).set_axis(["b", "b"])
    names = list(SEATTLE.predictors)
    from_file = read_predictors(read(write(tmp_path, text)).files[0], SEATTLE, names)
    for table in (frame, frame.convert_dtypes(), frame.astype(object), frame.astype("category")):
        from_frame = read_predictors(read_frames({"table": table}).files[0], SEATTLE, names)
        pd.testing.assert_frame_equal(from_frame, from_file)
    assert from_file.loc[0, ["SDOT_COLCODE", "UNDERINFL", "weekend"]].tolist() == [
        "1",
        "yes",
        "yes",
    ]


def test_scoring_ignores_dates_that_no_predictor_needs():
    file = RawFile("table", "", pd.DataFrame({"INCDATE": ["soon"], "VEHCOUNT": [2]}))
    assert read_predictors(file, SEATTLE, ["VEHCOUNT"])["VEHCOUNT"].tolist() == [2]


def test_scoring_a_table_without_rows_gives_none():
    file = RawFile("table", "", pd.read_csv(io.StringIO("INCDTTM,WEATHER,VEHCOUNT\n")))
    assert read_predictors(file, SEATTLE, list(SEATTLE.predictors)).shape == (0, 5)


def test_bytes_are_read_as_text_even_if_they_are_none():
    assert cleaned_values([b"Dry", b"\xff"], {"kind": "category"}) == ["Dry", "\ufffd"]


def test_a_full_stop_after_a_word_makes_no_level_of_its_own():
    cleaned = clean_table(town(), x=["Dry", "Dry.", "Dry", "..."], sev=["low", "high."] * 2)
    assert as_list(cleaned.predictors["x"]) == ["Dry", "Dry", "Dry", "..."]
    assert as_list(cleaned.outcomes["severity"]) == ["low", "high"] * 2
