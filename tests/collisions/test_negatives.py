"""Negative numbers as accounting formats save them: `(1)` and `1-`."""

import pytest

from severity_assets.drafting.draft import draft_description
from severity_assets.errors import SeverityError
from tests.collisions.exports import as_list, clean, clean_table, cleaned_values, town, write

DEGREES = {"x": "e", "y": "n", "crs": "EPSG:4326"}

in_each_format = pytest.mark.parametrize("negative", ["-{}", "({})", " ({}) ", "{}-", "{}\u2212"])


@in_each_format
def test_a_number_keeps_its_sign(negative):
    values = [negative.format("3"), negative.format("1,200.5"), "7"]
    assert cleaned_values(values, {"kind": "number"}) == [-3, -1200.5, 7]


@in_each_format
def test_points_on_both_sides_of_the_meridian_are_placed(negative):
    east = [negative.format("0.12"), negative.format(".05"), "0.03", "0.2"]
    records = clean_table(town(place=DEGREES), e=east, n=[51.5] * 4).records
    assert records["longitude"].tolist() == pytest.approx([-0.12, -0.05, 0.03, 0.2])


@in_each_format
@pytest.mark.parametrize("described", ["-{}", "({})", "{}-"])
def test_a_code_is_matched_however_the_description_writes_it(negative, described):
    predictor = {
        "kind": "category",
        "missing": described.format(1),
        "spellings": {"Other": described.format(9)},
    }
    values = [negative.format(1), negative.format(9), "1"]
    assert cleaned_values(values, predictor) == [None, "Other", "1"]


@in_each_format
def test_a_linked_table_has_the_same_links_codes_and_conditions(tmp_path, negative):
    one, seven = negative.format(1), negative.format(7)
    write(tmp_path, "id,sev\n-7,low\n7,high\n")
    write(tmp_path, f"id,belt\n{seven},{one}\n7,1\n7,{one}\n7,{one}\n", "people.csv")
    description = town(
        tables={
            "crashes": {"files": "crash*"},
            "people": {"files": "people*", "link": "id", "many": True},
        },
        predictors={
            "unrecorded": {"table": "people", "summary": "count", "where": {"belt": -1}},
            "belt": {"table": "people", "summary": "first", "kind": "category", "missing": -1},
        },
    )
    table = clean(tmp_path, description).predictors
    assert as_list(table["unrecorded"]) == [1, 2]
    assert as_list(table["belt"]) == [None, "1"]


@pytest.mark.parametrize("negative", ["({})", "{}-"])
def test_the_draft_is_that_of_the_plain_file(tmp_path, negative):
    def draft(form):
        rows = [
            f"{'ab'[n % 2]},{form.format(1) if n % 7 == 0 else 20 + n % 45},"
            f"{form.format(1.5 + n / 1024)},{53.5 + n / 1024}\n"
            for n in range(200)
        ]
        path = write(tmp_path, "sev,age,longitude,latitude\n" + "".join(rows))
        lines = draft_description(str(path), "sev", ["a", "b"]).splitlines()
        return [line for line in lines if not line.startswith("id =")]

    assert draft(negative) == draft("-{}")


def test_an_open_range_and_a_remark_stay_as_written():
    values = ["-17", "18-64", "65-", "(none)", "(1) car", "-"]
    assert cleaned_values(values, {"kind": "category"}) == values


@in_each_format
def test_the_code_for_a_blank_is_found_among_ranges(negative):
    values = ["18-64 years", "65-", negative.format(1)]
    predictor = {"kind": "category", "missing": -1}
    assert cleaned_values(values, predictor) == ["18-64 years", "65-", None]


def test_one_number_with_a_minus_on_either_side_is_ambiguous():
    with pytest.raises(SeverityError, match="column x has both '-18' and '18-', which may be"):
        cleaned_values(["-18", "18-"], {"kind": "category"})


def test_coordinates_in_another_notation_are_named():
    east = ["0.03", "0.12 W", "0.05 W", "0.2 W"]
    with pytest.raises(SeverityError, match=r"'0\.12 W' in row 2 of column e is not a number"):
        clean_table(town(place=DEGREES), e=east, n=[51.5] * 4)
