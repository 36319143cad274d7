import re
from pathlib import Path

import pytest

from severity_assets.datasets import sections
from severity_assets.datasets.description import BUILT_IN, Description, load_description
from severity_assets.errors import SeverityError

TOWN = """
name = "town"
classes = ["slight", "serious", "fatal"]
{top}
[severity]
column = "sev"
[predictors.road_type]
kind = "category"
{predictor}
"""
PEOPLE = """
tables.crashes.files = "c*"
tables.people = { files = "p*", link = "id", many = true, only_hurt = true }
"""


def load(tmp_path, text):
    path = tmp_path / "town.toml"
    path.write_text(text, encoding="utf-8-sig")
    return load_description(str(path))


@pytest.mark.parametrize("name", BUILT_IN)
def test_built_in_description_survives_json(name):
    description = load_description(name)
    assert Description.model_validate_json(description.model_dump_json()) == description


def test_what_is_left_unsaid_gets_a_default(tmp_path):
    description = load(tmp_path, TOWN.format(top="", predictor=""))
    assert description.title == "town collisions"
    assert description.ksi_from == "serious"
    assert description.predictors["road_type"].label == "road type"


def test_two_classes_have_no_ksi_cut_by_default(tmp_path):
    text = TOWN.format(top="", predictor="").replace('"serious", ', "")
    assert load(tmp_path, text).ksi_from is None


def test_extending_a_built_in_changes_only_what_is_given(tmp_path):
    description = load(tmp_path, 'extends = "seattle"\npredictors.month.default = true')
    seattle = load_description("seattle")
    assert description.predictors["month"].default
    assert description.predictors["month"].derive == "month"
    assert description.severity == seattle.severity


@pytest.mark.parametrize(
    ("top", "predictor", "message"),
    [
        ("colour = 1", "", "colour: unknown key"),
        ('ksi_from = "slight"', "", "ksi_from: 'slight' is not one of"),
        ('accepted_leaks = "hurt"', "", "accepted_leaks: 'hurt'"),
        ('files = [{name = "*", coding = "old"}]', "", "files.coding: 'old'"),
        ('date.timezone = "Mars/Olympus"', "", "date.timezone: 'Mars/Olympus'"),
        ('encoding = "klingon"', "", "encoding: 'klingon'"),
        ('extends = "paris"', "", "extends: 'paris'"),
        ("", 'derive = "month"', "month needs date.column"),
        ('date.column = "day"', 'derive = "weekend"', "weekend needs kind = 'flag'"),
        ("", 'patterns = {A = "("}', "is not a regular expression"),
        ("name =", "", "is not valid TOML"),
        ('place = { x = "e", y = "n" }', "", "place: give `crs`"),
        ("place.bounds = [[0, 60, 1, 50]]", "", "west, south, east, north"),
        ('tables.cars = { files = "c*", link = "id" }', "", "tables: exactly one"),
        ("", 'table = "cars"', "road_type.table: 'cars' is not one of"),
        ("", 'summary = "first"', "a `summary` needs the `table`"),
        (PEOPLE, 'table = "people"', "so give a `summary`"),
        (PEOPLE, 'table = "people"\nsummary = "count"', "needs kind = 'count'"),
        (PEOPLE, 'table = "people"\nsummary = "first"', "lists only the people who were hurt"),
    ],
)
def test_mistake_names_the_file_and_the_key(tmp_path, top, predictor, message):
    with pytest.raises(SeverityError, match=rf"town\.toml: .*{message}"):
        load(tmp_path, TOWN.format(top=top, predictor=predictor))


@pytest.mark.parametrize("classes", ['"slight", "Slight"', '"slight", "unknown"', '"slight"'])
def test_classes_are_two_or_more_and_distinct(tmp_path, classes):
    text = TOWN.format(top="", predictor="").replace('"slight", "serious", "fatal"', classes)
    with pytest.raises(SeverityError, match="classes"):
        load(tmp_path, text)


def test_unknown_dataset_lists_the_built_in_ones():
    with pytest.raises(SeverityError, match=r"paris: .*leeds, new_york, seattle"):
        load_description("paris")


@pytest.mark.parametrize(
    ("section", "prefix"),
    [
        (Description, ""),
        (sections.Severity, "severity."),
        (sections.Date, "date."),
        (sections.Place, "place."),
        (sections.Table, ""),
        (sections.Predictor, ""),
    ],
)
def test_every_key_is_documented(section, prefix):
    manual = (Path(__file__).parents[2] / "docs/descriptions.md").read_text()
    keys = [prefix + key for key in section.model_fields]
    assert [key for key in keys if not re.search(rf"`\[*{key}[].`]", manual)] == []
