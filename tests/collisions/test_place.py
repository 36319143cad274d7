"""Coordinates, their reference systems, and sites."""

import json

import numpy as np
import pandas as pd
import pytest
from pyproj import Geod

from severity_assets.collisions.clean import clean_collisions
from severity_assets.collisions.predictors import select_predictors
from severity_assets.collisions.scoring_input import read_for_scoring
from severity_assets.collisions.sites import name_cells
from severity_assets.datasets.description import load_description
from severity_assets.errors import SeverityError
from severity_assets.sources.read import read_frames
from tests.collisions.exports import SEATTLE, as_list, clean, clean_table, town, write

DEGREES = {"x": "e", "y": "n", "crs": "EPSG:4326"}
LEEDS = {"e": [-1.55, -1.54, -1.53, -1.52], "n": [53.80, 53.81, 53.82, 53.83]}
FEET = {"e": [1272938, 1272000, 1271000, 1270000], "n": [259392, 250000, 240000, 230000]}


def placed(place=DEGREES, **columns):
    return clean_table(town(place=place), **columns)


def test_degrees_feet_and_geometry_in_one_folder_give_the_same_point(tmp_path):
    header = "INCKEY,SEVERITYCODE,WEATHER"
    write(tmp_path, f"{header},X,Y\n1,1,Clear,-122.32583,47.70135\n", "degrees.csv")
    write(tmp_path, f"{header},x,y\n2,2,Clear,1272938.1,259392.2\n", "feet.csv")
    feature = {
        "type": "Feature",
        "geometry": {"type": "Point", "coordinates": [-122.32583, 47.70135]},
        "properties": {"INCKEY": 3, "SEVERITYCODE": 1, "WEATHER": "Clear"},
    }
    write(tmp_path, json.dumps({"type": "FeatureCollection", "features": [feature]}), "a.geojson")
    records = clean(tmp_path).records
    assert records["longitude"].tolist() == pytest.approx([-122.32583] * 3, abs=1e-5)
    assert records["latitude"].tolist() == pytest.approx([47.70135] * 3, abs=1e-5)
    assert records["site"].nunique() == 1


def test_impossible_points_are_unknown_and_counted():
    east, north = ["0", "-1,55", "-1", "999", "x", None], ["0", "53,8", "-1", "53.8", "53.8", None]
    cleaned = placed(e=east, n=north)
    assert as_list(cleaned.records["latitude"]) == [None, 53.8, None, None, None, None]
    assert cleaned.account.n_unplaced == 5
    assert any("in 4 of its 6 rows" in note for note in cleaned.account.notes)


def test_longitude_0_is_a_place_only_where_the_meridian_runs_through_the_data():
    assert placed(e=[0, 0.02, -0.05, 0.3], n=[51.5] * 4).account.n_unplaced == 0
    assert placed(e=[0, -1.5, -1.6, -1.7], n=[53.8] * 4).account.n_unplaced == 1


def test_a_stray_point_is_unknown_but_an_overseas_part_is_not():
    north = np.linspace(48.8, 48.9, 200)
    assert placed(e=[2.3] * 199 + [-61.5], n=north).account.n_unplaced == 1
    assert placed(e=[2.3] * 190 + [-61.5] * 10, n=north).account.n_unplaced == 0


@pytest.mark.parametrize(
    ("place", "columns", "message"),
    [
        (DEGREES, FEET, "read as WGS 84, 4 of its points lie outside"),
        (DEGREES | {"crs": "EPSG:27700"}, LEEDS, "read as OSGB36"),
        (DEGREES | {"crs": "EPSG:32148"}, FEET, "e = 1272938, n = 259392 in row 1"),
        (DEGREES | {"bounds": [[-3, 50, -2, 51]]}, LEEDS, "outside `bounds`"),
        (DEGREES | {"crs": "EPSG:0"}, LEEDS, "'EPSG:0'.* is not a reference system"),
        (DEGREES | {"x": "lat"}, {"lat": LEEDS["n"], "n": LEEDS["e"]}, "does not run east"),
    ],
)
def test_a_wrong_system_stops_the_run(place, columns, message):
    with pytest.raises(SeverityError, match=message):
        placed(place, **columns)


def test_a_lost_sign_shows_against_the_time_zone():
    described = town(place=DEGREES, date={"timezone": "America/Chicago"})
    assert clean_table(described, e=[-87.6, -87.7], n=[41.8, 41.9]).account.n_unplaced == 0
    with pytest.raises(SeverityError, match=r"around 41\.8N 87\.6E, far from the time zone"):
        clean_table(described, e=[87.6, 87.6], n=[41.8, 41.8])


def test_without_bounds_the_account_says_where_the_points_lie():
    assert (
        "The collisions lie around 53.80N 1.55W."
        in placed(e=[-1.55] * 2, n=[53.8] * 2).account.notes[0]
    )


@pytest.mark.parametrize(("east", "north"), [(2.35, 48.85), (-52.3, 4.9), (166.4, -22.3), (25, 70)])
def test_cells_are_as_large_in_every_part_of_a_country(east, north):
    steps = np.arange(5000)
    for bearing in (0, 90):
        origin = [np.full(len(steps), value, float) for value in (east, north, bearing)]
        longitude, latitude, _ = Geod(ellps="WGS84").fwd(*origin, steps.astype(float))
        cells = name_cells(pd.DataFrame({"longitude": longitude, "latitude": latitude}), 250)
        assert cells.value_counts().median() == pytest.approx(250, abs=3)


def test_a_site_is_one_whatever_its_case_and_spaces():
    cleaned = placed({"site": "at"}, at=["Main St", "MAIN  ST ", "Main St", None, "unknown", "Elm"])
    assert as_list(cleaned.records["site"]) == ["Main St"] * 3 + [None, None, "Elm"]
    assert cleaned.account.cell_metres is None


def test_named_sites_and_cells_do_not_mix(tmp_path):
    write(tmp_path, "sev,x,at,e,n\nlow,a,Elm,-1.55,53.8\n", "named.csv")
    write(tmp_path, "sev,x,e,n\nhigh,b,-1.55,53.8\n", "unnamed.csv")
    cleaned = clean(tmp_path, town(place=DEGREES | {"site": "at", "cell_metres": 100}))
    assert (cleaned.records["site"].nunique(), cleaned.account.cell_metres) == (1, 100)


def test_points_reach_the_models_only_when_place_is_selected():
    assert placed(**LEEDS).points.shape == (4, 0)
    cleaned = placed(DEGREES | {"predictor": True}, **LEEDS)
    assert cleaned.points["longitude"].tolist() == LEEDS["e"]
    assert list(cleaned.predictors) == ["x"]
    absent = placed(DEGREES | {"predictor": True}, x=["a", "b"])
    assert (absent.points.shape, absent.account.missing_predictors) == ((2, 0), ("place",))
    assert select_predictors(SEATTLE, ["WEATHER"], ["place", "WEATHER"]) == ["WEATHER", "place"]
    with pytest.raises(SeverityError, match="'place' is not a predictor"):
        select_predictors(town(), None, ["place"])


def test_a_wrong_system_stops_scoring_only_if_the_model_uses_place():
    raw, described = read_frames({"new": pd.DataFrame(FEET).assign(x="a")}), town(place=DEGREES)
    (scored,) = read_for_scoring(raw, described, ["x"])
    assert scored.points.isna().all(axis=None)
    assert "coordinates were left out" in scored.notes[0]
    with pytest.raises(SeverityError, match="read as WGS 84"):
        read_for_scoring(raw, described, ["x", "place"])


def test_another_area_runs_under_a_built_in_place_but_not_under_the_users_own(tmp_path):
    table = pd.DataFrame({"SEVERITYCODE": [1, 2] * 2, "WEATHER": "Clear"})
    raw = read_frames({"tacoma": table.assign(X=LEEDS["e"], Y=LEEDS["n"])})
    path = tmp_path / "town.toml"
    path.write_text('extends = "seattle"\n')
    account = clean_collisions(raw, load_description(str(path))).account
    assert account.n_unplaced == 4
    assert any("coordinates were left out" in note and "`bounds`" in note for note in account.notes)
    path.write_text('extends = "seattle"\nplace.crs = "EPSG:4326"\n')
    with pytest.raises(SeverityError, match="outside `bounds`"):
        clean_collisions(raw, load_description(str(path)))
