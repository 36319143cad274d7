import datetime

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from severity_assets.collisions.columns import DescribedFile
from severity_assets.collisions.dates import needs_time_zone, read_days, read_minutes
from severity_assets.errors import SeverityError
from severity_assets.sources.raw import RawFile
from tests.collisions.exports import as_list, cleaned_values, town

PACIFIC = {"timezone": "America/Los_Angeles"}


def dated(values, files=(), **date):
    description = town(date={"column": "when", **date}, files=files)
    return DescribedFile(RawFile("town.csv", "", pd.DataFrame({"when": values})), description)


def days(values, **date):
    return [str(day)[:10] for day in read_days(dated(values, **date), "when")]


@pytest.mark.parametrize(
    "text",
    [
        *("2025-09-27", "2025/09/27 00:00:00+00", "2025-09-27T00:00:00.000Z", "20250927"),
        *("9/27/2025 7:00:00 AM", "9/27/25 23:59", "27.09.2025", "27-Sep-25", "27SEP2025"),
        *("Sat, 27 Sep 2025 00:00:00 GMT", "September 27th, 2025", "27 Sept 2025"),
        *("2025 Sep 27 11:30:00 PM", "2025 September 27", "202509270130", "20250927013000"),
        *("45927", "45927.75", "45927,75", "1758931200000", "1758956400000", "1758956400"),
        *("2025-09-28T03:30:00Z", "2025-09-27T05:30:00+05:30", "2025-09-27T23:00:00-07:00"),
    ],
)
def test_every_spelling_gives_the_local_day(text):
    assert days([text, None, "Unknown"], **PACIFIC) == ["2025-09-27", "NaT", "NaT"]


@given(
    st.lists(st.dates(datetime.date(1970, 1, 1), datetime.date(2060, 1, 1)), max_size=8),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m-%d-%y %H:%M", "%d %b %Y", "%Y%m%d"]),
)
def test_one_telling_date_settles_the_whole_column(dates, spelling):
    dates = [*dates, datetime.date(2020, 1, 31)]
    assert days([date.strftime(spelling) for date in dates]) == list(map(str, dates))


def test_order_that_nothing_shows_must_be_described():
    with pytest.raises(SeverityError, match=r"'01/02/2024' in row 2 .*day or the month first"):
        days(["03/03/2024", "01/02/2024"])
    assert days(["01/02/2024"], order="day_first") == ["2024-02-01"]
    rule = {"name": "town.*", "date_order": "month_first"}
    assert days(["01/02/2024"], order="day_first", files=[rule]) == ["2024-01-02"]


def test_dates_that_contradict_the_described_order_win_with_a_note():
    file = dated(["01/02/2024", "13/02/2024"], order="month_first")
    assert str(read_days(file, "when")[0]).startswith("2024-02-01")
    assert "read with the day first" in file.notes[0]


def test_column_in_both_orders_is_refused():
    with pytest.raises(SeverityError, match="holds both 13/02/2024 and 02/13/2024"):
        days(["01/02/2024", "13/02/2024", "02/13/2024"], order="month_first")


def test_column_that_a_spreadsheet_half_converted_is_refused():
    with pytest.raises(SeverityError, match="swapped by a spreadsheet"):
        days(["2024-01-03", "2024-02-03", "2024-11-03", "13/03/2024", "14/03/2024"])


@pytest.mark.parametrize("text", ["soon", "2024-02-30", "2024", "17:02"])
def test_what_is_no_date_is_quoted(text):
    with pytest.raises(SeverityError, match=f"'{text}' in row 1 of column when is not a date"):
        days([text])


@pytest.mark.parametrize(
    ("values", "minutes"),
    [
        (["17:02:00", "0:00", "12:04 AM", "12:04 pm"], [1022, 0, 4, 724]),
        (["15", "0815", "2335"], [15, 495, 1415]),
        (["15", "0", "7"], [900, 0, 420]),
        (["0.75"], [1080]),
        (["1/2/2020 4:55:00 PM", "1/2/2020", "2020-01-02 00:00:00"], [1015, None, None]),
        (["45927.75", "45927"], [1080, None]),
        (["2025-09-28T03:30:00Z", "2025-09-28T00:00Z", "2025-01-28T03:30Z"], [1230, 1020, 1170]),
    ],
)
def test_time_of_day_is_local_and_unknown_for_a_bare_date(values, minutes):
    assert as_list(read_minutes(dated(values, **PACIFIC))) == minutes


@pytest.mark.parametrize("text", ["25:00", "1275", "9999", "dusk", "1/2/2020 25:00"])
def test_what_is_no_time_is_quoted(text):
    with pytest.raises(SeverityError, match=f"'{text}' .* is not a time of day"):
        read_minutes(dated([text]))


@pytest.mark.parametrize(
    ("derive", "kind", "expected"),
    [
        ("hour_band", "category", ["00-05", "06-09", None]),
        ("weekend", "flag", ["no", "yes", "Unknown"]),
        ("month", "category", ["January", "February", None]),
    ],
)
def test_predictors_derive_from_the_date(derive, kind, expected):
    values = ["2025-01-31 05:59", "2025-02-01 06:00", None]
    predictor = {"kind": kind, "derive": derive}
    assert cleaned_values(values, predictor, date={"column": "x"}) == expected


@pytest.mark.parametrize("text", ["202509271705", "20250927170500", "1,705", "1.705", "1\u00a0705"])
def test_time_without_a_colon_is_read(text):
    assert read_minutes(dated([text], **PACIFIC)).tolist() == [17 * 60 + 5]


def test_short_year_in_front_is_not_taken_for_the_day():
    dates = pd.date_range("2019-01-01", "2021-12-31")
    with pytest.raises(SeverityError, match=r"'19-01-01' in row 1 .* may have the year first"):
        days(dates.strftime("%y-%m-%d"))
    assert days(dates.strftime("%d-%m-%y")) == list(dates.strftime("%Y-%m-%d"))


def days_from_parts(**columns):
    description = town(date={"column": "when", "parts": ["y", "m", "d"]})
    file = DescribedFile(RawFile("town.csv", "", pd.DataFrame(columns)), description)
    return [str(day)[:10] for day in read_days(file, "when")]


def test_date_is_made_from_year_month_and_day():
    found = days_from_parts(y=[2024.0, 2024, 2025], m=["02", "March", "1"], d=[1, 4, None])
    assert found == ["2024-02-01", "2024-03-04", "NaT"]


@pytest.mark.parametrize(
    ("year", "day", "message"),
    [(24, 1, "'24' .* not a year"), (2024, 30, "'2024-2-30' .* not a date")],
)
def test_parts_that_make_no_date_are_quoted(year, day, message):
    with pytest.raises(SeverityError, match=message):
        days_from_parts(y=[year], m=[2], d=[day])


@pytest.mark.parametrize(
    "text", ["2025-09-28T03:30Z", "2025-09-28 03:30:00+00:00", "1759030200000"]
)
def test_times_in_utc_give_no_time_of_day_without_a_time_zone(text):
    file = dated([text, "2025-09-29"])
    assert needs_time_zone(file)
    assert as_list(read_minutes(file)) == [None, None]
    assert "Set timezone under [date]" in file.notes[0]
    assert read_minutes(file, local_only=False)[0] == 3 * 60 + 30
    assert read_minutes(dated([text], **PACIFIC))[0] == 20 * 60 + 30
    assert read_minutes(dated([text], as_written=True))[0] == 3 * 60 + 30


def test_times_with_their_local_offset_need_no_time_zone():
    file = dated(["2025-01-28T03:30Z", "2025-07-28T03:30+01:00"])
    assert not needs_time_zone(file)
    assert as_list(read_minutes(file)) == [210, 210]
