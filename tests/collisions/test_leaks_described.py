"""The blocking check, on real files and written descriptions."""

import numpy as np
import pandas as pd
import pytest

from severity_assets.collisions.clean import clean_collisions
from severity_assets.collisions.leaks import check_leaks
from severity_assets.datasets.description import Description, load_description
from severity_assets.sources.find import find_files, fingerprint
from severity_assets.sources.read import read_files, read_frames
from tests.collisions.exports import town


def check(table, predictors, **keys):
    given = {"name": "a", "classes": ["1", "2", "2b", "3"], "predictors": predictors, **keys}
    description = Description(**given, severity={"column": "SEVERITYCODE", "unknown": "0"})
    return check_leaks(clean_collisions(read_frames({"a": table}), description), description)


def as_counts(*names):
    return {name: {"kind": "count"} for name in names}


def test_the_descriptions_sampling_weight_is_no_predictor_unless_it_is_accepted():
    table = pd.DataFrame({"SEVERITYCODE": ["1", "2"] * 9, "W": range(18)})
    predictors = {"size": {"kind": "number", "column": "W"}}
    assert check(table, predictors) == []
    [sentence] = check(table, predictors, sample_weight="w")
    assert sentence.startswith("size gives the label away: it is a sampling weight")
    assert check(table, predictors, sample_weight="w", accepted_leaks="size") == []


@pytest.fixture(scope="module")
def seattle_2016(shared_data):
    table = pd.read_csv(shared_data / "seattle" / "sdot_2004_2019.csv.gz", dtype={1: "str"})
    return table[table["INCDATE"].str.startswith("2016")].reset_index(drop=True)


@pytest.mark.slow
def test_seattles_deaths_are_found_when_split_in_three(seattle_2016):
    fatal = np.flatnonzero(seattle_2016["FATALITIES"])
    parts = {"PED_K": fatal[:6], "BIKE_K": fatal[6:8], "OCC_K": fatal[8:16]}
    table = seattle_2016.assign(**{k: seattle_2016.index.isin(v) * 1 for k, v in parts.items()})
    sentences = check(table, as_counts("PEDCOUNT", *parts))
    assert [sentence.split()[0] for sentence in sentences] == list(parts)


@pytest.mark.slow
def test_seattles_people_minus_the_unhurt_is_found(seattle_2016):
    table = seattle_2016.eval("UNHURT = PERSONCOUNT - INJURIES - FATALITIES")
    table["UNHURT"] = table["UNHURT"].clip(lower=0)
    [sentence] = check(table, as_counts("PEDCOUNT", "PERSONCOUNT", "VEHCOUNT", "UNHURT"))
    assert "PERSONCOUNT minus UNHURT" in sentence


@pytest.mark.slow
@pytest.mark.parametrize("name", ["leeds", "stats19", "new_york", "france"])
def test_every_predictor_of_a_built_in_dataset_passes(shared_data, name):
    description = load_description(name)
    raw = read_files(fingerprint(find_files(str(shared_data / name))), description)
    cleaned = clean_collisions(raw, description, list(description.predictors))
    assert check_leaks(cleaned, description) == []


@pytest.mark.parametrize(
    ("predictor", "is_leak"),
    [
        ({"kind": "count"}, False),
        ({"kind": "count", "column": "pedestrians injured"}, True),
        ({"table": "people", "summary": "any", "where": {"role": "foot"}}, True),
    ],
)
def test_pedestrians_who_are_known_only_as_casualties_are_a_leak(predictor, is_leak):
    crashes = pd.DataFrame({"id": range(1200), "sev": ["low", "high"] * 600})
    crashes["pedestrians"] = crashes["pedestrians injured"] = (crashes["id"] % 10 == 1) * 1
    hurt = crashes[crashes["sev"] == "high"]
    people = hurt[["id"]].assign(role=hurt["pedestrians"].map({0: "car", 1: "foot"}))
    tables = {"crashes": {"files": "c*"}, "people": {"files": "p*", "link": "id", "many": True}}
    described = town(tables=tables, predictors={"pedestrians": predictor}, key="id")
    cleaned = clean_collisions(read_frames({"crashes": crashes, "people": people}), described)
    assert bool(check_leaks(cleaned, described)) == is_leak
