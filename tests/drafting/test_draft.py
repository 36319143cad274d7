import re
import shlex
import tomllib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from severity_assets.datasets.sample import write_sample
from severity_assets.drafting.draft import draft_description, draft_from_counts
from severity_assets.errors import SeverityError
from severity_assets.sources.text import fold_text

N = 400
CLASSES = ["minor", "major"]
RNG = np.random.default_rng(1)


def make_table(**columns):
    rng = np.random.default_rng(0)
    base = {"outcome": rng.choice(CLASSES, N, p=[0.7, 0.3]), "road": rng.choice(["dry", "wet"], N)}
    return pd.DataFrame(base | {name: np.resize(cells, N) for name, cells in columns.items()})


def draft_text(folder, table, classes=CLASSES):
    table.to_csv(folder / "city.csv", index=False)
    return draft_description(str(folder / "city.csv"), "outcome", classes)


def draft(folder, table, classes=CLASSES):
    return tomllib.loads(draft_text(folder, table, classes))


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("a", ["Y", ""], {"kind": "flag"}),
        ("a", ["TRUE", "false"], {"kind": "flag"}),
        ("sex", ["M", "F"], {"kind": "category"}),
        ("a", [1, 4, 5, 9], {"kind": "category"}),
        ("a", ["None", "1", "2", "3+"], {"kind": "category"}),
        ("weather_id", [1, 2, 3], {"kind": "category"}),
        ("vehicles", [1, 2, 2, 3], {"kind": "count"}),
        ("PEDCOUNT", [0, 1], {"kind": "count"}),
        ("NumUnits", [1, 2, 3, 99], {"kind": "count", "missing": ["99"]}),
        ("age", [*range(100)], {"kind": "number"}),
        ("age", [20, 35, -1, "?"], {"kind": "number", "missing": ["?", "-1"]}),
        ("speed", [0, 30, 70, 998, 999], {"kind": "number", "missing": ["998", "999"]}),
        ("temperature", [-3, -1, 4, 20], {"kind": "number"}),
        ("a", ["1,5", "2,25"], {"kind": "number"}),
        ("a", [*range(300, 30_000, 100), "No Data"], {"kind": "number", "missing": ["No Data"]}),
        ("a", RNG.permutation(90_000)[:N], {"kind": "number"}),
        ("age", [*range(18, 80), *["UU"] * 9], {"kind": "number", "missing": ["UU"]}),
        ("a", RNG.normal(40, 8, N).astype(int), {"kind": "number"}),
        ("a", range(1, 41), {"kind": "category"}),
        ("a", range(111, 2600, 101), {"kind": "category"}),
        ("a", ["004", "013", "037"], {"kind": "category"}),
        ("a", [1, 2, 4, -1], {"kind": "category", "missing": ["-1"]}),
        ("a", [0, 1, -1], {"kind": "flag", "spellings": {"unknown": ["-1"]}}),
        ("hazards", [*[0] * 20, 11, 13, 21], {"kind": "category"}),
        ("hazards", [*[0] * 20, 1, *[2, 3] * 5], {"kind": "category"}),
        ("model_year", range(1995, 2024), {"kind": "number"}),
        ("traffic", np.random.default_rng(0).integers(100, 9000, N), {"kind": "number"}),
    ],
)
def test_columns_are_sorted_into_kinds(tmp_path, name, cells, expected):
    assert draft(tmp_path, make_table(**{name: cells}))["predictors"][name] == expected


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("a", [""], "always blank"),
        ("a", ["x", "X"], "constant"),
        ("a", [f"R{number}" for number in range(N)], "an identifier"),
        ("a", range(N), "an identifier"),
        ("a", [f"hit a pole at number {number}" for number in range(N)], "free text"),
        ("a", np.linspace(47.5, 47.7, N), "a coordinate"),
        ("C_YR", [2020, 2021], "the year"),
        ("a", [f"{n:08}" for n in [*RNG.integers(10**6, 10**8, N - 1), 7]], "an identifier"),
        ("Year", [2020, 2021], "the year"),
        ("cyclists_killed", [0] * 99 + [1], "speaks of injury or death"),
        ("a", make_table()["outcome"] == "major", "gives the label away"),
        ("a", ["01/02/2024", "03/04/2024"], "cannot go under [date]"),
    ],
)
def test_columns_are_left_out_with_the_reason(tmp_path, name, cells, reason):
    text = draft_text(tmp_path, make_table(**{name: cells}))
    assert list(tomllib.loads(text)["predictors"]) == ["road"]
    assert f"# - {name}: {reason}" in text


@pytest.mark.parametrize("name", ["OBJECTID", "_id"])
def test_a_row_number_is_not_the_key(tmp_path, name):
    table = make_table(**{name: range(N)}, case_id=range(7000, 7000 + N))
    assert draft(tmp_path, table)["key"] == ["case_id"]


def test_placeholders_do_not_cost_the_date(tmp_path):
    days = [*pd.date_range("2024-01-01", periods=40).strftime("%d.%m.%Y"), "00.00.0000", "?"]
    drafted = draft(tmp_path, make_table(Datum=days))
    assert drafted["date"] == {"column": "Datum", "order": "day_first"}
    assert {"00.00.0000", "?", "NA"} <= set(drafted["missing"])


def test_plainly_unknown_severities_are_counted(tmp_path):
    text = draft_text(tmp_path, make_table(outcome=[*CLASSES, "", "Not recorded", "-1"]))
    assert set(tomllib.loads(text)["severity"]["unknown"]) == {"Not recorded", "-1"}
    assert "unknown: 240" in text


@pytest.mark.parametrize("wording", ["Unknown", "No injury"])
def test_code_0_is_dropped_only_if_another_column_calls_it_unknown(tmp_path, wording):
    table = make_table(outcome=[0, 1, 2], text=[wording, "Slight", "Serious"])
    if wording == "Unknown":
        assert draft(tmp_path, table, ["1", "2"])["severity"]["unknown"] == ["0"]
    else:
        with pytest.raises(SeverityError, match=r"city\.csv.*'0' \(134\).*'unknown=0'"):
            draft(tmp_path, table, ["1", "2"])


def test_classes_can_be_named_merged_and_dropped(tmp_path):
    table = make_table(outcome=["O", "C", "B", "K", "9"])
    drafted = draft(tmp_path, table, ["none=O", "hurt = C=B", "K", "unknown=9"])
    assert drafted["classes"] == ["none", "hurt", "K"]
    assert drafted["severity"]["spellings"] == {"none": ["O"], "hurt": ["C", "B"]}
    assert drafted["severity"]["unknown"] == ["9"]


@pytest.mark.parametrize("classes", [["minor"], ["minor", "MINOR"], [*CLASSES, ""], ["a=1", "b=1"]])
def test_classes_that_make_no_order_are_refused(tmp_path, classes):
    with pytest.raises(SeverityError, match="two or more, all different"):
        draft(tmp_path, make_table(), classes)


def test_a_missing_severity_column_lists_the_columns(tmp_path):
    with pytest.raises(SeverityError, match=r"no column 'outcome'.*'result', 'road'"):
        draft(tmp_path, make_table().rename(columns={"outcome": "result"}))


def test_a_table_without_a_predictor_says_why(tmp_path):
    with pytest.raises(SeverityError, match=r"no column can serve.*road: constant"):
        draft(tmp_path, make_table(road=["dry"]))


def test_a_file_without_rows_is_refused(tmp_path):
    with pytest.raises(SeverityError, match="has a header but no rows"):
        draft(tmp_path, make_table().head(0))


def test_a_synthetic_source_is_called_synthetic(tmp_path):
    write_sample(tmp_path / "a.parquet", 2000)
    text = draft_description(str(tmp_path), "SEVERITYCODE", ["1", "2", "2b", "3"])
    assert "# The source is a synthetic sample." in text


AWKWARD = st.lists(
    st.sampled_from([*"\"'\\\n\r\t#[]{}.é死\x1b\x7f\u2028😀 ", "\nkey = 1\n", '"""']), max_size=6
).map(lambda parts: f"a{''.join(parts)}z")


@settings(max_examples=20)
@given(header=AWKWARD, value=AWKWARD)
def test_a_files_text_stays_text(tmp_path_factory, header, value):
    path = tmp_path_factory.mktemp("awkward") / "city.parquet"
    columns = {header: [value, "b"], f"{header}2": [value], "outcome": [value, "b", "b"]}
    make_table(**columns).to_parquet(path)
    drafted = tomllib.loads(draft_description(str(path), "outcome", ["b", value]))
    assert set(drafted) == {"name", "id", "unit", "classes", "severity", "predictors"}
    assert list(drafted["predictors"]) == ["road", header]
    assert fold_text(drafted["classes"][1]) == fold_text(value)


def test_date_with_the_year_before_the_months_name_is_found(tmp_path):
    dates = pd.date_range("2020-01-01", periods=N, freq="7h").strftime("%Y %b %d %I:%M:%S %p")
    assert draft(tmp_path, make_table(when=dates))["date"] == {"column": "when"}


def test_unreadable_date_is_not_taken_for_an_amount(tmp_path):
    dates = pd.date_range("2020-01-01", periods=N // 4, freq="3D").strftime("%d%m%Y")
    assert "# - Date: cannot go under [date]" in draft_text(tmp_path, make_table(Date=dates))


def test_year_month_and_day_make_the_date(tmp_path):
    dates = pd.date_range("2020-01-01", periods=N)
    drafted = draft(tmp_path, make_table(Day=dates.day, Month=dates.month, Year=dates.year))
    assert drafted["date"] == {"column": "Year-Month-Day", "parts": ["Year", "Month", "Day"]}
    assert drafted["predictors"]["weekend"]["derive"] == "weekend"


def test_a_year_in_two_digits_is_of_this_century(tmp_path):
    dates = pd.date_range("2018-01-01", periods=N)
    table = make_table(jour=dates.day, mois=dates.month, an=dates.year % 100)
    assert draft(tmp_path, table)["date"]["century"] == 2000


def test_day_of_the_week_makes_no_date(tmp_path):
    dates = pd.date_range("2020-01-01", periods=N)
    table = make_table(Day=dates.day_of_week + 1, Month=dates.month, Year=dates.year)
    assert "date" not in draft(tmp_path, table)


def test_daily_traffic_is_not_taken_for_a_serial_date(tmp_path):
    drafted = draft(tmp_path, make_table(traffic_per_day=range(20_000, 50_000, 1000)))
    assert drafted["predictors"]["traffic_per_day"] == {"kind": "number"}


@pytest.mark.parametrize(
    ("spelling", "order"),
    [("%m/%d/%Y", "month_first"), ("%d.%m.%Y", "day_first"), ("%Y-%m-%d", None)],
)
def test_the_order_of_dates_is_recorded_for_files_too_short_to_show_it(tmp_path, spelling, order):
    table = make_table(date=pd.date_range("2021-01-01", periods=N).strftime(spelling))
    assert draft(tmp_path, table)["date"].get("order") == order


def test_a_casualty_table_without_dates_is_grouped_by_its_collision_reference(tmp_path):
    table = make_table(accident_index=2022010352000 + np.arange(N) * 3 // 4, age=range(18, 81))
    assert draft(tmp_path, table)["group"] == {"columns": ["accident_index"]}


@pytest.mark.parametrize(
    "name", ["NB_VICTIMES_VELO", "NB_DECES_MOTO", "heridos", "Leichtverletzte"]
)
def test_casualty_counts_are_known_in_other_languages(tmp_path, name):
    table = make_table(**{name: [1, *[0] * 99], "victim_age": range(18, 81)})
    assert list(draft(tmp_path, table)["predictors"]) == ["road", "victim_age"]


@pytest.mark.parametrize(("middle", "least"), [("Injured", "Killed"), ("Serious injury",) * 2])
def test_any_injury_is_not_taken_for_a_serious_one(tmp_path, middle, least):
    classes = ["Unhurt", middle, "Killed"]
    found = draft(tmp_path, make_table(outcome=classes), classes)["ksi_from"]
    assert fold_text(found.replace("_", " ")) == fold_text(least)


def test_code_99_is_not_dropped_if_another_column_words_it_as_a_death(tmp_path):
    table = make_table(outcome=[1, 2, 99], text=["Minor", "Fatal", "Killed later"])
    with pytest.raises(SeverityError, match=r"'99' \(133\), worded as 'Killed later'"):
        draft(tmp_path, table, ["1", "2"])
    assert draft(tmp_path, table.drop(columns="text"), ["1", "2"])["severity"]["unknown"] == ["99"]


@pytest.mark.parametrize("value", ["REPORTED, NOT EVIDENT", "it's = 1,2"])
def test_the_advice_for_a_class_with_a_comma_works_as_printed(tmp_path, value):
    table = make_table(outcome=[value, "major"])
    with pytest.raises(SeverityError) as error:
        draft(tmp_path, table)
    [advice] = shlex.split(re.search("--classes (.*), or drop", str(error.value))[1])
    assert draft(tmp_path, table, advice.split(","))["severity"]["spellings"] == {"minor": [value]}


def test_of_people_and_the_unhurt_only_the_people_stay(tmp_path):
    unhurt = RNG.geometric(0.3, N)
    table = make_table(ilesos=unhurt)
    table["pessoas"] = unhurt + (table["outcome"] == "major")
    assert list(draft(tmp_path, table)["predictors"]) == ["road", "pessoas"]


def test_a_sampling_weight_marks_the_data_as_a_sample(tmp_path):
    table = make_table()
    table["w"] = 1 + RNG.lognormal(5, 0.7, N) / np.where(table["outcome"] == "major", 4, 1)
    drafted = draft(tmp_path, table)
    assert (drafted["sample_weight"], list(drafted["predictors"])) == ("w", ["road"])


def test_a_consequence_is_one_line_away_from_use(tmp_path):
    text = draft_text(tmp_path, make_table(towed=["Y", "N"]))
    drafted = tomllib.loads(text)
    assert drafted["predictors"]["towed"] == {"kind": "flag", "default": False}
    assert drafted["accepted_leaks"] == ["towed"]
    assert "Left out as a consequence" in text


@pytest.mark.parametrize(("ending", "is_asked"), [("Z", True), ("", False)])
def test_times_in_utc_ask_for_a_time_zone(tmp_path, ending, is_asked):
    times = pd.date_range("2020-01-01", periods=N, freq="7h").strftime(f"%Y-%m-%dT%H:%M{ending}")
    assert ("timezone" in draft_text(tmp_path, make_table(when=times))) == is_asked


def test_two_cities_with_one_file_name_are_different_datasets(tmp_path):
    one, other = (draft(tmp_path, make_table(light=[word, "dark"])) for word in ("day", "dusk"))
    assert one["name"] == other["name"]
    assert one["id"] != other["id"]


LONGITUDES, LATITUDES = RNG.uniform(-122.4, -122.2, N), RNG.uniform(47.5, 47.7, N)
EASTINGS, NORTHINGS = RNG.integers(420_000, 440_000, (2, N))


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"Lat": LATITUDES, "Lon": LONGITUDES}, {"x": "Lon", "y": "Lat", "crs": "EPSG:4326"}),
        ({"X": LATITUDES, "Y": LONGITUDES}, {"x": "Y", "y": "X", "crs": "EPSG:4326"}),
        ({"geometry_x": LONGITUDES, "geometry_y": LATITUDES}, {}),
        (
            {"easting_osgr": EASTINGS, "northing_osgr": NORTHINGS},
            {"x": "easting_osgr", "y": "northing_osgr", "crs": "EPSG:27700"},
        ),
        ({"X": EASTINGS, "Y": NORTHINGS}, None),
    ],
)
def test_place_is_drafted_where_the_data_shows_its_system(tmp_path, columns, expected):
    text = draft_text(tmp_path, make_table(**columns))
    assert tomllib.loads(text).get("place") == expected
    assert ('# crs = "EPSG:..."' in text) == (expected is None)


def test_counts_of_casualties_give_the_classes(tmp_path):
    make_table(hurt=[0, 1, 2, 0], dead=[0, 0, 1, 0]).to_csv(tmp_path / "a.csv", index=False)
    text = draft_from_counts(str(tmp_path), ["injury=hurt", "fatal=dead"])
    assert "no_injury: 200, injury: 100, fatal: 100" in text
    assert list(tomllib.loads(text)["predictors"]) == ["outcome", "road"]


@pytest.mark.parametrize("counts", [[], ["hurt"], ["a=hurt", "A=dead"], ["no_injury=hurt"]])
def test_counts_that_make_no_classes_are_refused(counts):
    with pytest.raises(SeverityError, match="CLASS=COLUMN"):
        draft_from_counts("a.csv", counts)


def test_periods_minutes_grids_and_worded_codes_are_left_out(run_draft, rng):
    days = pd.Series(pd.date_range("2020-01-01", periods=800))
    weather = rng.integers(3, size=800)
    table = pd.DataFrame(
        {
            "date": days.dt.strftime("%Y-%m-%d"),
            "severity": rng.choice(["slight", "serious"], 800),
            "fiscal": days.dt.year.map(lambda year: f"{year}/{year + 1}"),
            "quarter": days.dt.to_period("Q").astype("str"),
            "minute": rng.integers(60, size=800),
            "LINREFX": rng.uniform(3e5, 9e5, 800),
            "wx": weather,
            "sky": np.array(["Clear", "Rain", "Fog"])[weather],
            "built": rng.choice(["1990-1999", "2000-2009"], 800),
        }
    )
    _, cleaned = run_draft(table, "severity", ["slight", "serious"])
    assert set(cleaned.kinds) == {"sky", "built", "weekend"}


@pytest.mark.parametrize(
    ("middle", "is_serious"),
    [("Com Vítimas Feridas", False), ("Injury Crash", False), ("Serious Injury", True)],
)
def test_a_class_of_any_injury_is_not_serious(run_draft, rng, middle, is_serious):
    classes = ["none", middle, "fatal"]
    table = pd.DataFrame({"y": rng.choice(classes, 60), "light": rng.choice(["day", "dark"], 60)})
    assert run_draft(table, "y", classes)[0].ksi_from == (middle if is_serious else "fatal")


def test_ages_are_numbers_in_any_language_and_districts_are_not(run_draft, rng):
    table = pd.DataFrame({"wiek": rng.integers(17, 90, 400), "dzielnica": rng.integers(1, 60, 400)})
    _, cleaned = run_draft(table.assign(y=rng.choice(["a", "b"], 400)), "y", ["a", "b"])
    assert cleaned.kinds == {"wiek": "number", "dzielnica": "category"}
