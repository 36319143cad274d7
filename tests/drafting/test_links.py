"""Drafts for folders of linked tables."""

from functools import partial

import pandas as pd
import pytest

from severity_assets.errors import SeverityError

N = 300
CLASSES = ["slight", "serious"]


@pytest.fixture
def run(run_draft):
    return partial(run_draft, column="severity", classes=CLASSES)


@pytest.fixture
def crashes(rng):
    days = pd.date_range("2021-07-01", periods=N).strftime("%Y-%m-%d")
    columns = {"date": days, "light": rng.choice(["day", "dark"], N)}
    return pd.DataFrame({"crash_id": range(5000, 5000 + N), **columns}).assign(
        severity=rng.choice(CLASSES, N)
    )


@pytest.fixture
def vehicles(rng, crashes):
    rows = crashes.loc[crashes.index.repeat(rng.integers(1, 4, N)), ["crash_id"]]
    return rows.assign(
        kind=rng.choice(["car", "van"], len(rows)), age=rng.integers(18, 90, len(rows))
    )


def test_the_rows_of_a_linked_table_are_summarised(run, crashes, vehicles):
    description, cleaned = run({"city_crashes": crashes, "city_vehicles": vehicles})
    assert list(description.tables) == ["crashes", "vehicles"]
    by_crash = vehicles.assign(is_van=vehicles["kind"] == "van").groupby("crash_id")
    assert cleaned.predictors["n_vehicles"].tolist() == by_crash.size().tolist()
    assert cleaned.predictors["vehicles_kind_van"].tolist() == by_crash["is_van"].sum().tolist()
    assert cleaned.predictors["vehicles_age_least"].tolist() == by_crash["age"].min().tolist()


def test_a_summary_does_not_take_the_name_of_a_column(run, rng, crashes, vehicles):
    crashes["n_vehicles"] = rng.integers(1, 9, N)
    _, cleaned = run({"crashes": crashes, "vehicles": vehicles})
    assert cleaned.predictors["n_vehicles"].tolist() == crashes["n_vehicles"].tolist()
    assert cleaned.predictors["n_vehicles_2"].sum() == len(vehicles)


def test_years_are_one_table_and_a_code_list_is_none(run, crashes, vehicles):
    codes = pd.DataFrame({"code": [1, 2], "meaning": ["car", "van"]})
    tables = {"crash_2021": crashes[:100], "crash_2022": crashes[100:], "codes": codes}
    is_early = vehicles["crash_id"] < 5100
    tables |= {"crash_2021_units": vehicles[is_early], "crash_2022_units": vehicles[~is_early]}
    description, cleaned = run(tables)
    assert len(description.tables) == 2
    assert cleaned.predictors.filter(regex="^n_").sum().item() == len(vehicles)


def test_a_link_may_have_another_name_than_the_key(run, crashes, vehicles):
    own_ids = vehicles.assign(id=range(5000, 5000 + len(vehicles)))
    description, _ = run({"crashes": crashes.rename(columns={"crash_id": "id"}), "units": own_ids})
    assert (description.tables["units"].link, description.tables["units"].to) == (
        ("crash_id",),
        ("id",),
    )


def test_a_table_of_the_hurt_gives_only_its_pedestrians(run, rng, crashes, vehicles):
    hurt = vehicles.assign(kind=rng.choice(["Driver", "Pedestrian"], len(vehicles)))
    crashes["size"] = hurt.groupby("crash_id").size().to_numpy()
    description, cleaned = run({"crashes": crashes, "casualties": hurt})
    assert description.tables["casualties"].only_hurt
    assert set(cleaned.kinds) == {"light", "weekend", "casualties_kind_pedestrian"}


@pytest.mark.parametrize(("others", "only_hurt"), [("slight", True), ("9", False)])
def test_the_severity_is_the_worst_of_a_table_of_people(run, crashes, vehicles, others, only_hurt):
    worst = crashes.pop("severity")
    people = vehicles.assign(severity=worst).reset_index(drop=True)
    people.loc[people["crash_id"].duplicated(), "severity"] = others
    description, cleaned = run({"a": crashes, "people": people}, classes=[*CLASSES, "unknown=9"])
    assert cleaned.outcomes["severity"].tolist() == worst.tolist()
    assert description.tables["people"].only_hurt == only_hurt


def test_a_collision_without_a_casualty_is_of_the_least_class(run, crashes):
    hurt = crashes[["crash_id"]].assign(severity=crashes.pop("severity"))[:200]
    _, cleaned = run({"crashes": crashes, "casualties": hurt}, classes=["damage", *CLASSES])
    assert (cleaned.outcomes["severity"] == "damage").sum() == 100


def test_a_linked_column_that_gives_the_label_away_goes_whole(run, crashes, vehicles):
    vehicles["x7"] = crashes["severity"].map({"slight": "a", "serious": "b"})
    _, cleaned = run({"crashes": crashes, "vehicles": vehicles})
    assert cleaned.predictors.filter(like="x7").empty


def test_tables_that_share_no_reference_are_refused(run, crashes, vehicles):
    with pytest.raises(SeverityError, match=r"vehicles\.csv: has no column 'severity'.*linked"):
        run({"crashes": crashes, "vehicles": vehicles.assign(crash_id=vehicles["crash_id"] + N)})


@pytest.mark.slow
@pytest.mark.parametrize(
    ("folder", "column", "classes", "class_counts"),
    [
        ("stats19", "collision_severity", ["3", "2", "1"], [2_861, 1_164, 35]),
        ("stats19", "casualty_severity", ["3", "2", "1"], [2_861, 1_164, 35]),
        ("france", "grav", ["1", "4", "3", "2"], [37_619, 17_937, 3_284]),
    ],
)
def test_national_data(run, shared_data, folder, column, classes, class_counts):
    _, cleaned = run(shared_data / folder, column=column, classes=classes)
    assert cleaned.outcomes["severity"].value_counts(sort=False).tolist() == class_counts
    assert cleaned.records["longitude"].notna().mean() > 0.95
    assert not [name for name in cleaned.kinds if "casualt" in name or "attend" in name]
