import csv
import json
import stat
from functools import partial

import openpyxl
import pandas as pd
import pytest

from severity_assets import score_collisions
from severity_assets.cli import main
from tests.scoring.towns import ADDED, PROBABILITIES, new_rows, town


@pytest.fixture
def score(saved, tmp_path):
    def score(rows, *flags, output="scored.csv"):
        """`rows` is a table, or the name of a file that is already there."""
        source = rows if isinstance(rows, str) else "new.csv"
        if not isinstance(rows, str):
            rows.to_csv(tmp_path / source, index=False)
        paths = [str(tmp_path / source), "--output", str(tmp_path / output), "--model", str(saved)]
        return main(["score", *paths, *flags])

    return score


def write_geojson(rows, path):
    features = [
        {
            "type": "Feature",
            "geometry": {"type": "Point", "coordinates": [row.pop("x"), row.pop("y")]},
            "properties": row,
        }
        for row in rows.to_dict("records")
    ]
    features[1]["geometry"] = None
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return features


@pytest.mark.parametrize(
    ("output", "read"),
    [
        ("a.csv", pd.read_csv),
        ("a.parquet", pd.read_parquet),
        ("a.xlsx", partial(pd.read_excel, engine="openpyxl")),
    ],
)
def test_each_format_holds_what_python_gives_and_is_replaced_next_time(
    score, model, tmp_path, output, read
):
    assert score(new_rows(5), output=output) == score(new_rows(), output=output) == 0
    written, expected = read(tmp_path / output), score_collisions(new_rows(), model)
    assert list(written) == list(expected)
    assert list(written["road"]) == list(expected["road"])
    pd.testing.assert_frame_equal(written[ADDED].fillna({"reasons": ""}), expected[ADDED])


def test_the_command_names_the_model_and_explains_the_decision(score, capsys):
    assert score(new_rows(1)) == 0
    said = capsys.readouterr().out
    assert "1,500 rows of Synthetic town collisions from 2020-01-01 to 2020-12-31" in said
    assert "Scored 1 row into" in said
    assert "`decision` is the class with the least expected cost" in said
    assert "Expected against observed" not in said


def test_expected_and_observed_cover_the_rows_with_an_outcome(score, tmp_path, capsys):
    rows = town(400, seed=3)
    rows.loc[300:, "outcome"] = None
    assert score(rows) == 0
    expected = pd.read_csv(tmp_path / "scored.csv")["p_fatal"][:300].sum()
    observed = (rows["outcome"] == "fatal").sum()
    assert capsys.readouterr().out.split()[-3:] == ["fatal", f"{expected:.1f}", str(observed)]


def test_a_blank_record_keeps_its_place(score, tmp_path):
    assert score(new_rows(20).reindex([0, -1, *range(1, 20)])) == 0
    scored = pd.read_csv(tmp_path / "scored.csv")
    assert list(scored["road"].isna()) == [False, True] + [False] * 19
    assert scored[PROBABILITIES].notna().all(axis=None)


def test_a_cell_that_starts_like_a_formula_stays_text(score, tmp_path):
    notes = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "-122.3", "plain"]
    rows = new_rows(6).assign(**{"=note": notes})
    assert score(rows) == score(rows, output="scored.xlsx") == 0
    with (tmp_path / "scored.csv").open() as file:
        written = [row["'=note"] for row in csv.DictReader(file)]
    assert written == ["'=1+1", "'+A1", "'-2+3", "'@SUM(A1)", "-122.3", "plain"]
    sheet = openpyxl.load_workbook(tmp_path / "scored.xlsx").active
    assert "f" not in {cell.data_type for row in sheet for cell in row}


def test_a_geojsons_points_are_kept_as_columns_or_as_geometry(score, tmp_path):
    rows = new_rows(4).assign(note='"}\n')
    given = write_geojson(rows, tmp_path / "new.geojson")
    for output in ("scored.csv", "scored.geojson", "scored.geojson"):
        assert score("new.geojson", output=output) == 0
    assert pd.read_csv(tmp_path / "scored.csv")["geometry_x"][0] == rows["x"][0]
    written = json.loads((tmp_path / "scored.geojson").read_text())["features"]
    assert [each["geometry"] for each in written] == [each["geometry"] for each in given]
    assert list(written[0]["properties"]) == [*given[0]["properties"], *ADDED]
    assert written[0]["properties"].items() >= given[0]["properties"].items()


def test_excel_gets_numbers_as_numbers_and_codes_as_text(score, tmp_path):
    codes = {"zip": ["007", "8"], "clause": ["1.10", "2"], "key": ["1" * 18, "2"], "n": ["5", None]}
    assert score(new_rows(2).assign(**codes), output="scored.xlsx") == 0
    header, row, _ = openpyxl.load_workbook(tmp_path / "scored.xlsx").active.values
    first = dict(zip(header, row, strict=True))
    assert [first[name] for name in codes] == ["007", "1.10", "1" * 18, 5]
    assert first["x"] == new_rows(2)["x"][0]


def test_a_file_that_we_did_not_write_is_replaced_only_on_request(score, tmp_path, capsys):
    precious = tmp_path / "training.csv"
    town().to_csv(precious, index=False)
    precious.chmod(0o600)
    before = precious.read_bytes()
    assert score(new_rows(5), output=precious.name) == 1
    assert "--overwrite" in capsys.readouterr().err
    assert precious.read_bytes() == before
    assert score(new_rows(5), "--overwrite", output=precious.name) == 0
    assert stat.S_IMODE(precious.stat().st_mode) == 0o600
    pd.read_csv(precious).assign(my_notes="checked").to_csv(precious, index=False)
    assert score(new_rows(5), output=precious.name) == 1


def test_an_earlier_output_in_the_source_folder_is_not_scored_again(score, tmp_path):
    (tmp_path / "in").mkdir()
    new_rows(5).to_csv(tmp_path / "in" / "new.csv", index=False)
    assert score("in", output="in/scored.csv") == score("in", output="in/scored.csv") == 0
    assert len(pd.read_csv(tmp_path / "in" / "scored.csv")) == 5


@pytest.mark.parametrize(
    ("rows", "output", "message"),
    [
        (new_rows(5), "new.csv", "is one of the input files"),
        (new_rows(5), "scored.ods", "must end in .csv"),
        (new_rows(5), "scored.geojson", "no row has coordinates"),
        (pd.DataFrame({"a": [1], "b": [2]}), "scored.csv", "none of the predictors"),
    ],
)
def test_a_mistake_gets_a_message_and_writes_nothing(
    score, tmp_path, capsys, rows, output, message
):
    assert score(rows, "--overwrite", output=output) == 1
    assert message in capsys.readouterr().err
    assert not list(tmp_path.glob("scored*"))
