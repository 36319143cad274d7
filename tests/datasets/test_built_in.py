"""The built-in descriptions, on their publishers' files and on small ones in other years' forms."""

import pandas as pd
import pytest

from severity_assets.collisions.leaks import check_leaks
from severity_assets.datasets.description import BUILT_IN, load_description
from tests.collisions.exports import as_list, clean, write

FRANCE, STATS19, NEW_YORK = map(load_description, ["france", "stats19", "new_york"])


@pytest.mark.parametrize("name", BUILT_IN)
def test_each_has_place_and_subgroups(name):
    description = load_description(name)
    assert description.place.bounds
    assert description.subgroups


@pytest.mark.parametrize(
    ("description", "file_name", "table"),
    [
        (FRANCE, "caracteristiques_2016.csv", "collisions"),
        (FRANCE, "carcteristiques-2022.csv", "collisions"),
        (FRANCE, "2023/caract-2023.csv", "collisions"),
        (FRANCE, "Vehicules_2024.csv", "vehicles"),
        (FRANCE, "vehicules-immatricules-baac-2019.csv", None),
        (STATS19, "dft-road-casualty-statistics-collision-2023.csv", "collisions"),
        (STATS19, "dft-road-casualty-statistics-accident-last-5-years.csv", "collisions"),
        (STATS19, "dft-road-casualty-statistics-vehicle-2023.csv", "vehicles"),
        (STATS19, "collisions.zip/dft-road-casualty-statistics-casualty-2023.csv", "casualties"),
        (STATS19, "dftRoadSafetyData_Casualties_2018.csv", "casualties"),
        (STATS19, "dft-road-casualty-statistics-road-safety-open-dataset-data-guide.xlsx", None),
    ],
)
def test_published_file_names_find_their_table(description, file_name, table):
    assert description.table_of(file_name) == table


def test_france_reads_the_format_until_2018_beside_that_of_2023(tmp_path):
    files = {
        "caracteristiques_2009": "Num_Acc\tan\tmois\tjour\thrmn\tagg\tlat\tlong\n"
        "200900000001\t9\t2\t1\t1445\t2\t5055737\t0294992\n",
        "lieux_2009": "Num_Acc,catr,surf\n200900000001,3,0\n",
        "vehicules_2009": "Num_Acc,catv\n200900000001,07\n200900000001,01\n",
        "usagers_2009": "Num_Acc,catu,grav,secu,an_nais\n200900000001,1,1,11,1979\n"
        "200900000001,1,2,22,\n",
        "caract-2023": "Accident_Id;jour;mois;an;hrmn;agg;lat;long\n"
        "202300000001;07;05;2023;06:00;1;-20,88;55,45\n",
        "lieux-2023": "Num_Acc;catr;surf;nbv;vma\n202300000001;4;2;#VALEURMULTI;30\n"
        "202300000001;3;2; -1;80\n",
        "vehicules-2023": "Num_Acc;catv\n202300000001;30\n",
        "usagers-2023": "Num_Acc;catu;grav;secu1;an_nais\n202300000001;1; -1; -1;\n"
        "202300000001;3;4;0;2003\n",
    }
    for name, text in files.items():
        write(tmp_path, text, f"{name}.csv")
    cleaned = clean(tmp_path, FRANCE)
    assert as_list(cleaned.outcomes["severity"]) == ["fatal", "slight"]
    assert as_list(cleaned.records["date"]) == list(pd.to_datetime(["2009-02-01", "2023-05-07"]))
    assert cleaned.points.to_numpy().ravel() == pytest.approx([2.94992, 50.55737, 55.45, -20.88])
    expected = {
        "area": ["Urban", "Rural"],
        "hour_band": ["10-14", "06-09"],
        "surface": [None, "Wet"],
        "speed_limit": [None, 80],
        "cars": [1, 0],
        "unprotected": ["yes", "no"],
        "oldest": [30, 20],
    }
    assert {name: as_list(cleaned.predictors[name]) for name in expected} == expected


def test_stats19_reads_the_older_names_and_codes(tmp_path):
    write(
        tmp_path,
        "Accident_Index,Location_Easting_OSGR,Location_Northing_OSGR,Longitude,Latitude,"
        "Accident_Severity,Date,1st_Road_Class,Junction_Detail,Speed_limit\n"
        "201801A1,430000,433000,NULL,NULL,1,01/02/2018,3,6,NULL\n"
        "201801A2,430000,433000,-1.5,53.8,3,02/02/2018,6,-1,30\n",
        "dftRoadSafetyData_Accidents_2018.csv",
    )
    write(tmp_path, "Accident_Index,Vehicle_Type\n201801A1,9\n201801A2,1\n", "Veh.csv")
    write(tmp_path, "Accident_Index,Casualty_Class\n201801A1,3\n201801A2,1\n", "Cas.csv")
    cleaned = clean(tmp_path, STATS19)
    assert as_list(cleaned.outcomes["severity"]) == ["fatal", "slight"]
    assert as_list(cleaned.predictors["junction"]) == ["Crossroads", None]
    assert cleaned.subgroups["pedestrians"].tolist() == [True, False]
    assert cleaned.records["latitude"].tolist() == pytest.approx([53.79, 53.8], abs=0.01)


def test_new_york_reads_the_names_of_its_api(tmp_path):
    text = (
        "crash_date,crash_time,number_of_persons_injured,number_of_persons_killed,collision_id,"
        "vehicle_type_code1,vehicle_type_code2,vehicle_type_code_3\n"
        "2014-09-11T00:00:00.000,2:39,2,0,1,PASSENGER VEHICLE,BICYCLE,Motorbike\n"
        "2021-09-11T00:00:00.000,9:35,0,0,2,Pick-up Truck,,\n"
    )
    cleaned = clean(write(tmp_path, text), NEW_YORK)
    assert as_list(cleaned.outcomes["severity"]) == ["injury", "no_injury"]
    names = ["vehicles", "cars", "bicycle", "truck"]
    assert cleaned.predictors[names].to_numpy().tolist() == [
        [3, 1, "yes", "no"],
        [1, 0, "no", "no"],
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "counts", "n_unplaced"),
    [
        ("france", [37_619, 17_937, 3_284], 21),
        ("stats19", [2_861, 1_164, 35], 0),
        ("new_york", [11_457, 6_637, 34], 834),
    ],
)
def test_published_data_gives_its_class_counts_in_words(shared_data, name, counts, n_unplaced):
    description = load_description(name)
    cleaned = clean(shared_data / name, description)
    assert cleaned.outcomes["severity"].value_counts(sort=False).tolist() == counts
    assert (cleaned.account.n_unplaced, cleaned.account.missing_predictors) == (n_unplaced, ())
    assert list(cleaned.subgroups) == list(description.subgroups)
    levels = cleaned.predictors.select_dtypes("category").melt()["value"].dropna().unique()
    assert not [level for level in levels if level.lstrip("-").isdigit()]
    assert check_leaks(cleaned, description) == []
