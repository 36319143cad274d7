"""Which records become rows, where they stood, and their points."""

import json

import pandas as pd
import pytest

from severity_assets.errors import SeverityError
from severity_assets.sources.find import fingerprint
from severity_assets.sources.raw import GEOMETRY_X, GEOMETRY_Y
from severity_assets.sources.read import read_files
from tests.collisions.exports import as_list, clean, town, write
from tests.sources.writers import delimited, workbook


def table_of(path, **options):
    return read_files(fingerprint([path]), town(), **options).files[0].table


def features(tmp_path, geometries, **document):
    document["features"] = [{"properties": {"sev": "low"}, "geometry": g} for g in geometries]
    return table_of(write(tmp_path, json.dumps(document), "a.json"))


@pytest.mark.parametrize("blank", [",", " , ,"])
def test_index_counts_every_record_and_blank_ones_can_be_kept(tmp_path, blank):
    path = write(tmp_path, f'Title\nsev,x\nlow,"a\nb"\n\n{blank}\nsev,x\nhigh,c\n')
    assert table_of(path)["sev"].to_dict() == {0: "low", 3: "high"}
    assert table_of(path, keep_blank_rows=True).index.tolist() == [0, 1, 3]


@pytest.mark.parametrize("keys", [[10, 20, 30], [3, 2, 1], [1, 5, 6]])
def test_a_key_saved_as_the_index_of_a_parquet_file_is_a_column(tmp_path, keys):
    frame = pd.DataFrame({"id": keys, "sev": "low"}).set_index("id")
    assert table_of(write(tmp_path, frame.to_parquet()))["id"].tolist() == keys
    assert list(table_of(write(tmp_path, frame.rename_axis(None).to_parquet()))) == ["sev"]


@pytest.mark.parametrize(
    "fields", [{"properties": None, "geometry": None, "geometry_name": "g"}, {"properties": {}}, {}]
)
def test_a_feature_without_properties_is_a_blank_record(tmp_path, fields):
    both = [{"properties": {"sev": "low"}}, {"type": "Feature", "id": 2, **fields}]
    path = write(tmp_path, json.dumps({"features": both}), "a.geojson")
    assert table_of(path).to_dict("list") == {"sev": ["low"]}
    assert as_list(table_of(path, keep_blank_rows=True)["sev"]) == ["low", None]


def test_points_become_columns(tmp_path):
    geometries = [
        {"type": "Point", "coordinates": [-1.5, 53.8, 40]},
        {"type": "MultiPoint", "coordinates": [[-1.25, 53]]},
        {"x": 2.5, "y": 48},
        {"x": "NaN", "y": None},
        {"type": "LineString", "coordinates": [[0, 0], [1, 1]]},
        None,
    ]
    table = features(tmp_path, geometries)
    assert as_list(table[GEOMETRY_X]) == ["-1.5", "-1.25", "2.5", None, None, None]
    assert as_list(table[GEOMETRY_Y]) == ["53.8", "53", "48", None, None, None]


@pytest.mark.parametrize(
    "system",
    [
        {"spatialReference": {"wkid": 102100}},
        {"spatialReference": {"wkid": 102100, "latestWkid": 3857}},
        {"crs": {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::3857"}}},
    ],
)
def test_points_in_a_stated_system_become_degrees(tmp_path, system):
    quarter_of_the_equator = 10_018_754.17
    table = features(tmp_path, [{"x": quarter_of_the_equator, "y": 0}, {"x": 0, "y": 0}], **system)
    assert as_list(table[GEOMETRY_X].astype(float).round(6)) == [90, None]


def test_an_unknown_system_is_quoted(tmp_path):
    with pytest.raises(SeverityError, match="'EPSG:1', which is not a known one"):
        features(tmp_path, [{"x": 1, "y": 1}], spatialReference={"wkid": 1})


LINKED = town(
    tables={"crashes": {"files": "crash*"}, "people": {"files": "pe*", "link": "id", "many": True}},
    predictors={"oldest": {"table": "people", "summary": "greatest", "column": "age"}},
)
CRASHES = [["id", "sev"], [1, "low"], [2, "high"]]
PEOPLE = [["People", "in", "2024"], ["id", "age", "seat"], [1, 30, 1], [1, 41, 2], [2, 7, 1]]


def test_linked_tables_may_have_titles_and_stand_beside_an_unreadable_code_list(tmp_path):
    write(tmp_path, delimited(CRASHES), "crashes.csv")
    write(tmp_path, delimited(PEOPLE), "people.csv")
    write(tmp_path, "code,word\n1,front\n2,back,left\n3,roof\n4,boot\n5\n", "codes.csv")
    cleaned = clean(tmp_path, LINKED)
    assert cleaned.predictors["oldest"].tolist() == [41, 7]
    assert any("codes.csv was left out" in note for note in cleaned.account.notes)


def test_linked_tables_may_be_the_sheets_of_one_workbook(tmp_path):
    path = write(tmp_path, workbook(Crashes=CRASHES, People=PEOPLE, About=[["Ours"]]), "2024.xlsx")
    assert clean(path, LINKED).predictors["oldest"].tolist() == [41, 7]
