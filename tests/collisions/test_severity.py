import pandas as pd
import pytest

from severity_assets.errors import SeverityError
from tests.collisions.exports import SEATTLE, clean, seattle, town, write

CODE = "SEVERITYCODE"
CODE_AND_TEXT = "SEVERITYCODE,SEVERITYDESC"


def classes(tmp_path, header, rows, description=SEATTLE):
    text = "".join(f"{row},{end}\n" for row, end in [(header, "VEHCOUNT"), *((r, 1) for r in rows)])
    return clean(write(tmp_path, text), description).outcomes["severity"].tolist()


@pytest.mark.parametrize(
    ("header", "rows", "expected"),
    [
        (CODE, ["3", "2B"], ["fatal", "serious_injury"]),
        (CODE, ["3.0", "4.0"], ["serious_injury", "fatal"]),
        ("MAXSEVERITYCODE", ["3", "2b"], ["fatal", "serious_injury"]),
        (CODE_AND_TEXT, ["2b,Serious Injury Collision", "3,", "0,"], ["serious_injury", "fatal"]),
        (CODE, ["1", "2", "0", ""], ["property_damage", "injury"]),
        ("SEVERITYDESC", ["fatality collision ", "Injury"], ["fatal", "injury"]),
        (
            CODE_AND_TEXT,
            ["3,Fatality Collision", "3,Serious Injury Collision", "2b,", "4,"],
            ["fatal", "serious_injury", "serious_injury", "fatal"],
        ),
        (
            "SEVERITYCODE,MAXSEVERITYCODE",
            ["3,", "2b,", ",3", ",4"],
            ["fatal", "serious_injury", "serious_injury", "fatal"],
        ),
    ],
)
def test_codes_are_read_in_the_coding_that_the_file_shows(tmp_path, header, rows, expected):
    assert classes(tmp_path, header, rows) == expected


@pytest.mark.parametrize(
    ("header", "rows", "cause"),
    [
        (CODE, ["1", "3"], "nothing here tells which"),
        (CODE, ["2b", "3", "4"], "mixes codings"),
        (CODE_AND_TEXT, ["3,Fatality Collision", "3,", "1,"], "nothing here tells which"),
        (CODE_AND_TEXT, ["3,Serious Injury Collision", "3,", "2b,"], "mixes codings"),
        ("SEVERITYCODE,MAXSEVERITYCODE", ["2b,", ",3"], "nothing here tells which"),
        (CODE_AND_TEXT, ["2b,Serious Injury Collision", "3,", "1,"], "nothing here tells which"),
        (CODE_AND_TEXT, ["2,", "3,", "4,Fatal Collision"], "nothing here tells which"),
    ],
)
def test_code_3_is_never_guessed(tmp_path, header, rows, cause):
    with pytest.raises(SeverityError, match=f"'3' in row 2 .* serious injury .*{cause}"):
        classes(tmp_path, header, rows)


COUNTED = "SEVERITYCODE,SERIOUSINJURIES,FATALITIES"


@pytest.mark.parametrize(
    ("header", "rows", "evidence"),
    [
        (COUNTED, ["2b,1,0", "3,1,1", "3,2,0"], "fatal, but FATALITIES is 0"),
        (COUNTED, ["2b,1,0", "3,1,1", "3,0,0"], "fatal, but FATALITIES is 0"),
        (f"{CODE},FATALITIES", ["2b,0", "3,1", "3,0"], "fatal, but FATALITIES is 0"),
        (COUNTED, ["4,0,1", "3,1,0", "3,1,1"], "serious injury, but FATALITIES is 1"),
        (f"{CODE},SERIOUSINJURIES", ["4,0", "3,1", "3,0"], "injury, but SERIOUSINJURIES is 0"),
    ],
)
def test_any_one_casualty_count_exposes_rows_of_another_coding(tmp_path, header, rows, evidence):
    with pytest.raises(SeverityError, match=f"'3' in row 3 .*{evidence}.*mixes codings"):
        classes(tmp_path, header, rows)
    assert sorted(classes(tmp_path, header, rows[:2])) == ["fatal", "serious_injury"]


def test_blank_or_harmless_counts_contradict_nothing(tmp_path):
    assert classes(tmp_path, COUNTED, ["2b,1,0", "3,1,"]) == ["serious_injury", "fatal"]
    assert classes(tmp_path, COUNTED, ["4,0,1", "3,0,0"]) == ["fatal", "serious_injury"]


OLD_EXPORT = [*["2b"] * 9, "3", "1"] * 3


def by_day(codes):
    days = pd.date_range("2020-01-01", periods=len(codes))
    return [f"{code},{day:%Y-%m-%d}" for code, day in zip(codes, days, strict=True)]


def test_a_run_of_dates_with_many_3s_and_no_2b_stops_the_run(tmp_path):
    header, rows = f"{CODE},INCDATE", by_day([*OLD_EXPORT, *["3"] * 12])
    with pytest.raises(SeverityError, match=r"2020-02-01 to 2020-02-14 .* 13 times with no '2b'"):
        classes(tmp_path, header, sorted(rows))
    assert classes(tmp_path, header, sorted(rows[:-9])).count("fatal") == 6
    assert classes(tmp_path, header, by_day(["4", *["3"] * 40])).count("serious_injury") == 40


def test_without_dates_a_run_of_rows_stops_it_unless_they_are_sorted(tmp_path):
    rows = [*OLD_EXPORT, *["3", "1", "2"] * 12]
    with pytest.raises(SeverityError, match="13 times with no '2b'"):
        classes(tmp_path, CODE, rows)
    assert classes(tmp_path, CODE, sorted(rows)).count("fatal") == 15


def test_one_files_coding_says_nothing_about_another(tmp_path):
    write(tmp_path, "SEVERITYCODE,VEHCOUNT\n2b,7\n3,8\n", "old.csv")
    with pytest.raises(SeverityError, match=r"crashes\.csv: '3'"):
        clean(write(tmp_path, "SEVERITYCODE,VEHCOUNT\n1,1\n3,1\n").parent)


@pytest.mark.parametrize(("coding", "expected"), [("old", "fatal"), ("new", "serious_injury")])
def test_file_rule_settles_the_coding(tmp_path, coding, expected):
    rules = [{"name": "other.csv", "coding": "old"}, {"name": "Crash*", "coding": coding}]
    assert classes(tmp_path, CODE, ["1", "3"], seattle(files=rules))[1] == expected


def test_file_rule_cannot_overrule_the_files_own_codes(tmp_path):
    with pytest.raises(SeverityError, match="contradict coding = 'old'"):
        classes(tmp_path, CODE, ["4", "3"], seattle(files=[{"name": "*", "coding": "old"}]))


def test_text_that_overrides_a_code_is_noted(tmp_path):
    text = f"{CODE_AND_TEXT},VEHCOUNT\n1,Fatal Collision,1\n2,,1\n"
    cleaned = clean(write(tmp_path, text))
    assert cleaned.outcomes["severity"].tolist() == ["fatal", "injury"]
    assert "In 1 of the rows of crashes.csv the severity text overrode" in cleaned.account.notes[0]


@pytest.mark.parametrize(("row", "quoted"), [("7,", "7"), ("2,Bruised", "Bruised")])
def test_undescribed_severity_is_quoted(tmp_path, row, quoted):
    with pytest.raises(SeverityError, match=f"'{quoted}' in row 2 .* is not a severity"):
        classes(tmp_path, CODE_AND_TEXT, ["1,", row])


def test_described_spelling_is_not_taken_for_a_blank(tmp_path):
    description = town(severity={"column": "sev", "spellings": {"low": "N/A"}})
    cleaned = clean(write(tmp_path, "sev,x\nN/A,a\nhigh,b\nnull,c\n"), description)
    assert cleaned.account.read_by_class == {"low": 1, "high": 1, "unknown": 1}


def test_spelling_of_two_classes_is_refused(tmp_path):
    description = town(severity={"column": "sev", "spellings": {"low": "1", "high": "1.0"}})
    with pytest.raises(SeverityError, match="both 'low' and 'high'"):
        clean(write(tmp_path, "sev,x\nlow,a\n"), description)


def test_file_of_another_city_lists_its_columns(tmp_path):
    with pytest.raises(SeverityError, match=r"no column SEVERITYCODE.* sev, x\. .*describe"):
        clean(write(tmp_path, "sev,x\nlow,a\n"))


def test_file_rule_settles_the_part_of_a_merged_file_that_has_no_text(tmp_path):
    rows = ["2b,Serious Injury Collision", "3,Fatality Collision", "3,", "1,"]
    found = classes(tmp_path, CODE_AND_TEXT, rows, seattle(files=[{"name": "*", "coding": "new"}]))
    assert found == ["serious_injury", "fatal", "serious_injury", "property_damage"]
