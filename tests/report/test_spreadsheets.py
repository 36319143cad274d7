from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest

from severity_assets.errors import SeverityError
from severity_assets.report.spreadsheets import write_csv, write_workbook

TEXTS = [
    "=1+1",
    "+cmd",
    "-x",
    "@SUM(A1)",
    " =A1",
    "{=A1}",
    "http://127.0.0.1/",
    "<r>a&b</r>",
    "007",
]


def cells(frame, tmp_path):
    write_workbook({"Table": frame}, tmp_path / "out.xlsx")
    return list(openpyxl.load_workbook(tmp_path / "out.xlsx")["Table"].iter_rows())


@pytest.mark.parametrize("dtype", ["str", "category", "object"])
def test_a_csv_defuses_formulas_and_leaves_numbers_alone(tmp_path, dtype):
    frame = pd.DataFrame({"=head": pd.Series(["=1+1", "-1.5", "@a", "a", None], dtype=dtype)})
    write_csv(frame.assign(n=-2), tmp_path / "out.csv")
    written = pd.read_csv(tmp_path / "out.csv", keep_default_na=False)
    assert written.to_dict("list") == {"'=head": ["'=1+1", "-1.5", "'@a", "a", ""], "n": [-2] * 5}


def test_a_csv_takes_mixed_cells_and_no_rows(tmp_path):
    frame = pd.DataFrame({"mixed": [1, "=a", [1, 2]]})
    write_csv(frame, tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv")["mixed"].tolist() == ["1", "'=a", "[1, 2]"]
    write_csv(frame.head(0), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == '"mixed"\n'


def test_a_workbook_keeps_text_exactly_and_as_text(tmp_path):
    written = [row[0] for row in cells(pd.DataFrame({"=head": TEXTS}), tmp_path)]
    assert [cell.value for cell in written] == ["=head", *TEXTS]
    assert {(cell.data_type, cell.hyperlink) for cell in written} == {("s", None)}


def test_a_workbook_keeps_numbers_dates_gaps_and_long_keys(tmp_path):
    frame = pd.DataFrame(
        {
            "n": pd.array([3, None], dtype="Int64"),
            "p": [0.25, np.inf],
            "key": [123456789012345678, 1],
            "flag": pd.array([True, None], dtype="boolean"),
            "when": pd.to_datetime(["2020-01-02 03:04", None]).tz_localize("Europe/Paris"),
        }
    )
    assert [[cell.value for cell in row] for row in cells(frame, tmp_path)[1:]] == [
        [3, 0.25, "123456789012345678", True, datetime(2020, 1, 2, 3, 4)],
        [None, "inf", 1, None, None],
    ]


@pytest.mark.parametrize(
    ("column", "found"),
    [(np.zeros(1_048_576), "1,048,576 rows"), (["x" * 32_768], "32,768 characters")],
    ids=["rows", "text"],
)
def test_what_excel_cannot_hold_is_refused_and_not_cut_short(tmp_path, column, found):
    with pytest.raises(SeverityError, match=f"{found}.*CSV or Parquet"):
        write_workbook({"Table": pd.DataFrame({"x": column})}, tmp_path / "out.xlsx")
