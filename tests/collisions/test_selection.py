"""Restrictions, subgroups, records without details, and what traces a row."""

import numpy as np
import pandas as pd
import pytest

from severity_assets.errors import SeverityError
from severity_assets.settings import Rows
from tests.collisions.exports import clean, clean_table, town, write

CRASHES = """\
INCKEY,SEVERITYCODE,INCDATE,WEATHER,LIGHTCOND,SPEEDING,PEDCOUNT,BEAT
01,1,2020-01-13,Clear,Dusk,,1,7
02,2,2020-02-01,Partly Cloudy,DUSK ,Y,2,7.0
03,0,2020-02-02,,Dusk,,1,8
,,,,,,,
04,1,2020-03-04,Raining,Dark - Street Lights On,Y,0,12
05,2,2020-03-25,,Unknown,,0,
06,1,,Unknown,Dawn,,0,12
"""


def restricted(tmp_path, **rows):
    return clean(write(tmp_path, CRASHES), rows=Rows(**rows))


@pytest.mark.parametrize(
    ("rows", "keys", "words"),
    [
        ({"since": "2020-02-01", "until": "2020-03-04"}, "24", "from 2020-02-01 to 2020-03-04"),
        ({"until": "2020-02-01"}, "12", "until 2020-02-01"),
        ({"where": {"PEDCOUNT": {"min": 1}}}, "12", "where Pedestrians is at least 1"),
        ({"where": {"PEDCOUNT": 0}}, "456", "where Pedestrians is 0"),
        ({"where": {"LIGHTCOND": ["dusk", "Dawn"]}}, "126", "where Light is dusk or Dawn"),
        ({"where": {"WEATHER": "Clear"}}, "12", "where Weather is Clear or Partly Cloudy"),
        ({"where": {"WEATHER": "Unknown"}}, "56", "where Weather is Unknown"),
        ({"where": {"SPEEDING": True}}, "24", "where Speeding is yes"),
        ({"where": {"SPEEDING": "N"}}, "156", "where Speeding is no"),
        ({"where": {"weekend": "no"}}, "145", "where Weekend is no"),
        ({"where": {"beat": 7}}, "12", "where beat is 7"),
        ({"where": {"BEAT": {"min": 7, "max": 12}}}, "1246", "where BEAT is from 7 to 12"),
    ],
)
def test_restriction_keeps_the_rows_that_it_names(tmp_path, rows, keys, words):
    cleaned = restricted(tmp_path, **rows)
    assert "".join(key[1] for key in cleaned.records["key"]) == keys
    assert cleaned.account.restriction == words


def test_rows_outside_a_restriction_are_accounted_for(tmp_path):
    cleaned = restricted(tmp_path, where={"PEDCOUNT": {"max": 0}})
    assert cleaned.account.dropped_by_class == {
        "outside the restriction": {"property_damage": 1, "injury": 1, "unknown": 1}
    }
    assert cleaned.unknown_dates.empty
    assert restricted(tmp_path).account.restriction is None


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ({"since": "2021-01-01"}, "the data runs from 2020-01-13 to 2020-03-25"),
        ({"until": "2020-01-31"}, "only property_damage rows until 2020-01-31"),
        ({"where": {"PEDS": 1}}, "no predictor or column 'PEDS'"),
        ({"where": {"LIGHTCOND": ["Dusk", "Dawm"]}}, "is never 'Dawm'.* values are 'Dusk'"),
        ({"where": {"BEAT": "__import__('os')"}}, "BEAT is never"),
        ({"where": {"LIGHTCOND": {"min": 1}}}, "has levels and no numbers"),
    ],
)
def test_a_restriction_that_cannot_be_meant_stops(tmp_path, rows, message):
    with pytest.raises(SeverityError, match=message):
        restricted(tmp_path, **rows)


def test_a_listed_value_that_merely_does_not_occur_is_noted(tmp_path):
    notes = restricted(tmp_path, where={"LIGHTCOND": ["Dusk", "Other"]}).account.notes
    assert "LIGHTCOND is never 'Other', which the restriction asks for." in notes


def test_a_restriction_judges_a_record_by_its_newest_version(tmp_path):
    amended = CRASHES + "01,1,2020-01-13,Clear,Dusk,,0,7\n07,1,2020-01-14,Clear,Dusk,,3,7\n"
    cleaned = clean(write(tmp_path, amended), rows=Rows(where={"PEDCOUNT": {"min": 1}}))
    assert cleaned.records["key"].tolist() == ["02", "07"]


def test_records_give_the_row_in_the_file_and_the_key_as_written(tmp_path):
    records = restricted(tmp_path).records
    assert records["source_row"].tolist() == [1, 2, 5, 6, 7]
    assert records.iloc[2, :4].tolist() == ["crashes.csv", 5, "04", pd.Timestamp("2020-03-04")]


def test_subgroups_and_details_do_not_depend_on_the_selected_predictors(tmp_path):
    cleaned = clean(write(tmp_path, CRASHES), predictors=["SPEEDING"])
    assert cleaned.subgroups.to_dict("list") == {
        "pedestrians": [True, True, False, False, False],
        "dark": [False, False, True, False, False],
    }
    assert "The subgroup cyclists was left out: no file has PEDCYLCOUNT." in cleaned.account.notes
    assert cleaned.without_details.tolist() == [False, False, False, True, False]


def merged_flags(*months):
    """The levels that a flag gets, given its values in each month."""
    days = pd.date_range("2020-01-01", periods=30 * len(months))
    flags = np.concatenate([np.resize(np.array(month, object), 30) for month in months])
    described = town(date={"column": "day"}, predictors={"x": {"kind": "flag"}})
    return clean_table(described, day=days[::-1], x=flags[::-1], id=range(len(days))).predictors[
        "x"
    ]


SPELLED, BLANK, YES_OR_BLANK = ["N", "Y", None, "N", "N"], [None], ["Y", *[None] * 29]


@pytest.mark.parametrize(
    ("months", "n_unknown"),
    [
        ([SPELLED, SPELLED, BLANK, BLANK, BLANK], 90),
        ([SPELLED, BLANK, BLANK, BLANK, SPELLED], 90),
        ([SPELLED, BLANK, SPELLED], 0),
        ([YES_OR_BLANK, BLANK, BLANK, BLANK], 0),
        ([SPELLED, BLANK, BLANK, BLANK, YES_OR_BLANK, BLANK], 0),
    ],
)
def test_a_flag_that_spells_out_no_is_unknown_where_it_is_long_blank(months, n_unknown):
    assert (merged_flags(*months) == "Unknown").sum() == n_unknown
