"""Drafts for synthetic tables in the shapes that other cities publish, and for the real files."""

import numpy as np
import pandas as pd
import pytest

N = 3000


def draw_basics(rng):
    minutes = np.sort(rng.integers(2 * 365 * 24 * 60, size=N))
    when = pd.Timestamp("2021-01-01") + pd.to_timedelta(minutes, unit="min")
    return when, rng.choice(3, N, p=[0.78, 0.19, 0.03])


def pick(rng, *values, n=N):
    return np.array(values, dtype=object)[rng.integers(len(values), size=n)]


def test_british_codes(run_draft, rng):
    when, level = draw_basics(rng)
    table = pd.DataFrame(
        {
            "accident_index": [f"2021A{number:06}" for number in range(N)],
            "accident_year": when.year,
            "location_easting_osgr": rng.integers(400_000, 450_000, N),
            "longitude": rng.uniform(-2, 0, N).round(6),
            "latitude": rng.uniform(51, 54, N).round(6),
            "police_force": pick(rng, 1, 3, 4, 13, 44, 99),
            "accident_severity": 3 - level,
            "number_of_vehicles": rng.geometric(0.6, N),
            "date": when.strftime("%d/%m/%Y"),
            "day_of_week": when.day_of_week + 1,
            "time": when.strftime("%H:%M"),
            "first_road_number": rng.integers(1, 6000, N),
            "speed_limit": pick(rng, 20, 30, 40, 60, 70, -1),
            "light_conditions": pick(rng, 1, 4, 5, 6, 7, -1),
            "urban_or_rural_area": pick(rng, 1, 2),
            "age_of_driver": np.where(rng.random(N) < 0.1, -1, rng.integers(17, 90, N)),
            "lsoa_of_accident_location": [f"E0100{code:04}" for code in rng.integers(900, size=N)],
            "enhanced_collision": np.choose(level, [3, rng.integers(5, 8, N), 1]),
        }
    )
    description, cleaned = run_draft(table, "accident_severity", ["3", "2", "1"])
    assert cleaned.kinds == {
        "police_force": "category",
        "number_of_vehicles": "count",
        "day_of_week": "category",
        "speed_limit": "number",
        "light_conditions": "category",
        "urban_or_rural_area": "category",
        "age_of_driver": "number",
        "hour_band": "category",
    }
    assert (description.key, description.group) == (("accident_index",), None)
    assert cleaned.predictors["age_of_driver"].min() == 17
    assert cleaned.outcomes["severity"].cat.codes.tolist() == level.tolist()
    assert cleaned.outcomes["date"].tolist() == when.normalize().tolist()


def test_new_yorks_casualty_counts_and_streets(run_draft, rng):
    when, level = draw_basics(rng)
    table = pd.DataFrame(
        {
            "CRASH DATE": when.strftime("%m/%d/%Y"),
            "CRASH TIME": when.strftime("%H:00"),
            "BOROUGH": pick(rng, "BRONX", "QUEENS", "BROOKLYN", None),
            "ZIP CODE": rng.integers(10001, 10180, N),
            "LATITUDE": rng.uniform(40.5, 40.9, N),
            "LOCATION": [f"({y:.5f}, -73.9)" for y in rng.uniform(40.5, 40.9, N)],
            "ON STREET NAME": [f"{number} AVENUE" for number in rng.integers(700, size=N)],
            "NUMBER OF PERSONS INJURED": (level == 1) * rng.geometric(0.7, N),
            "NUMBER OF CYCLIST KILLED": (level == 2) * (rng.random(N) < 0.04),
            "AMBULANCES": (level > 0) * rng.geometric(0.9, N),
            "CONTRIBUTING FACTOR VEHICLE 1": pick(rng, "Unspecified", "Unsafe Speed", "Glare"),
            "COLLISION_ID": 4_000_000 + rng.permutation(N),
            "VEHICLE TYPE CODE 1": pick(rng, "Sedan", "SEDAN", "Taxi", "Bike"),
            "OUTCOME": np.array(["none", "hurt", "dead"])[level],
        }
    )
    description, cleaned = run_draft(table, "outcome", ["none", "hurt", "dead"])
    assert set(cleaned.kinds) == {
        "BOROUGH",
        "CONTRIBUTING FACTOR VEHICLE 1",
        "VEHICLE TYPE CODE 1",
        "hour_band",
        "weekend",
    }
    assert (description.key, description.group) == (("COLLISION_ID",), None)


def test_chicagos_flags_and_second_date(run_draft, rng):
    when, level = draw_basics(rng)
    classes = ["NO INDICATION OF INJURY", "REPORTED, NOT EVIDENT", "FATAL"]
    towed = (level > 0) | (rng.random(N) < 0.25)
    table = pd.DataFrame(
        {
            "CRASH_RECORD_ID": [rng.bytes(16).hex() for _ in range(N)],
            "DATE_POLICE_NOTIFIED": (when + pd.Timedelta(days=1)).strftime("%m/%d/%Y %I:%M:%S %p"),
            "CRASH_DATE_EST_I": pick(rng, "Y", "N", None, None),
            "CRASH_DATE": when.strftime("%m/%d/%Y %I:%M:%S %p"),
            "POSTED_SPEED_LIMIT": pick(rng, 15, 25, 30, 35),
            "LANE_CNT": pick(rng, 1, 2, 4, None),
            "CRASH_TYPE": np.where(towed, "INJURY AND / OR TOW", "NO INJURY / DRIVE AWAY"),
            "HIT_AND_RUN_I": pick(rng, "Y", None, None),
            "STREET_NO": rng.integers(1, 12000, N),
            "NUM_UNITS": rng.geometric(0.6, N),
            "NARRATIVE": [f"Unit 1 struck unit 2 near number {number}" for number in range(N)],
            "CITY": "CHICAGO",
            "MOST_SEVERE_INJURY": np.where(np.arange(N) < 7, None, np.array(classes)[level]),
        }
    )
    description, cleaned = run_draft(table, "MOST_SEVERE_INJURY", classes)
    assert cleaned.kinds == {
        "CRASH_DATE_EST_I": "flag",
        "POSTED_SPEED_LIMIT": "number",
        "LANE_CNT": "count",
        "HIT_AND_RUN_I": "flag",
        "NUM_UNITS": "count",
        "hour_band": "category",
        "weekend": "flag",
    }
    assert description.date.column == "CRASH_DATE"
    assert len(cleaned.unknown_dates) == 7


def test_french_rows_of_people(run_draft, rng):
    when, _ = draw_basics(rng)
    collisions = pd.DataFrame(
        {
            "Num_Acc": 202100000001 + np.arange(N),
            "jour": when.day,
            "mois": when.month,
            "an": when.year,
            "hrmn": when.strftime("%H:%M"),
            "lum": pick(rng, 1, 2, 3, 5),
            "atm": pick(rng, -1, 1, 2, 8),
            "adr": [f"Rue de l'Église {number}" for number in rng.integers(2000, size=N)],
            "lat": rng.uniform(43, 50, N),
            "long": rng.uniform(-1, 7, N),
            "larrout": rng.uniform(3, 12, N).round(1),
        }
    )
    people = collisions.loc[collisions.index.repeat(rng.integers(1, 4, N))]
    n = len(people)
    people = people.assign(
        id_usager=rng.permutation(n) + 500_000,
        id_vehicule=people["Num_Acc"] % 10_000 * 10 + rng.integers(2, size=n),
        catu=pick(rng, 1, 2, 3, n=n),
        an_nais=rng.integers(1930, 2015, n),
        grav=rng.choice([1, 4, 3, 2, -1], n, p=[0.41, 0.4, 0.15, 0.03, 0.01]),
    ).sample(frac=1, random_state=0)
    options = {"sep": ";", "decimal": ",", "encoding": "cp1252"}
    description, cleaned = run_draft(people, "grav", ["1", "4", "3", "2"], **options)
    assert (description.key, description.group.columns) == (("id_usager",), ("Num_Acc",))
    assert len(cleaned.predictors) == (people["grav"] > 0).sum()
    assert cleaned.kinds["lum"] == cleaned.kinds["catu"] == "category"
    assert cleaned.kinds["larrout"] == cleaned.kinds["an_nais"] == "number"
    assert not {"lat", "long", "adr", "id_vehicule", "an"} & set(cleaned.kinds)


SEATTLE = ["1", "2", "2b", "3"]
SEATTLE_PREDICTORS = {"PERSONCOUNT": "count", "SPEEDING": "flag", "UNDERINFL": "flag"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "class_counts", "key"),
    [
        ("sdot_2004_2019.csv.gz", [128_530, 54_497, 2_859, 318], ()),
        ("export_2018.csv", [1_258, 535, 27, 4], ("INCKEY",)),
        ("pedestrians_and_cyclists_2004_2022.csv", [1_528, 11_907, 1_526, 214], ()),
        ("export_2026_02.geojson", [566, 293, 75, 19], ("INCKEY",)),
    ],
)
def test_seattles_files(run_draft, shared_data, name, class_counts, key):
    description, cleaned = run_draft(shared_data / "seattle" / name, "SEVERITYCODE", SEATTLE)
    assert cleaned.outcomes["severity"].value_counts(sort=False).tolist() == class_counts
    assert (description.key, description.group) == (key, None)
    assert SEATTLE_PREDICTORS.items() <= cleaned.kinds.items()
    assert not {"INJURIES", "FATALITIES", "SEVERITYDESC", "X", "INTKEY"} & set(cleaned.kinds)
    assert cleaned.outcomes["date"].notna().all()


@pytest.mark.slow
def test_leeds_casualties_are_grouped_by_their_reference(run_draft, shared_data):
    classes = ["Slight=3", "Serious=2", "Fatal=1"]
    description, cleaned = run_draft(shared_data / "leeds", "Casualty Severity", classes)
    assert (description.key, description.group.columns) == ((), ("Reference Number",))
    assert cleaned.outcomes["severity"].value_counts(sort=False).tolist() == [22_448, 2_999, 186]
    assert cleaned.outcomes["group"].nunique() == 18_896
    assert cleaned.kinds["Age of Casualty"] == "number"


@pytest.mark.slow
@pytest.mark.parametrize("order", [[], ["Type_of_vehicle"]])
def test_addis_ababas_collisions_are_found_in_any_order(run_draft, shared_data, order):
    table = pd.read_csv(shared_data / "addis_ababa" / "rta.csv.gz", dtype="str")
    neighbours = (table["Time"] != table["Time"].shift()).cumsum()
    table = table.sort_values(order)
    classes = ["Slight Injury", "Serious Injury", "Fatal injury"]
    _, cleaned = run_draft(table, "Accident_severity", classes)
    assert cleaned.outcomes["severity"].value_counts(sort=False).tolist() == [10_415, 1_743, 158]
    assert cleaned.outcomes["group"].nunique() == pytest.approx(neighbours.max(), rel=0.05)
    assert "Casualty_severity" not in cleaned.kinds
    assert "Number_of_casualties" in cleaned.kinds


def test_the_severity_may_have_a_prefix_in_one_file(run_draft, rng):
    table = pd.DataFrame({"road": pick(rng, "dry", "wet", n=60), "level": ["a", "b"] * 30})
    files = {"one": table[:40], "two": table[40:].rename(columns={"level": "Crash: level"})}
    _, cleaned = run_draft(files, "level", ["a", "b"])
    assert len(cleaned.outcomes) == 60
