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


@pytest.mark.parametrize("by_file", [True, False])
def test_references_may_start_again_each_year(run, rng, crashes, vehicles, by_file):
    crashes["share"] = rng.random(N)
    vehicles["share"] = crashes["share"]
    later = crashes.assign(date=pd.date_range("2023-01-01", periods=N).strftime("%Y-%m-%d"))
    one_each = vehicles.drop_duplicates("crash_id").assign(share=lambda x: x["share"] / 2)
    later["share"] /= 2
    tables = {"crashes": (crashes, later), "vehicles": (vehicles, one_each)}
    if by_file:
        files = {f"{x}_{y}": tables[x][i] for x in tables for i, y in enumerate((2021, 2023))}
    else:
        files = {
            name: pd.concat([old.assign(batch="A"), new.assign(batch="B")])
            for name, (old, new) in tables.items()
        }
    description, cleaned = run(files)
    assert description.tables["vehicles"].link == ("crash_id", "batch")[: 1 if by_file else 2]
    assert cleaned.predictors["n_vehicles"].tolist() == [
        *vehicles.groupby("crash_id").size(),
        *[1] * N,
    ]


def test_a_few_repeats_do_not_turn_a_table_into_counts(run, rng, crashes):
    roads = crashes[["crash_id"]].assign(road=rng.choice(["street", "lane"], N))
    _, cleaned = run({"crashes": crashes, "roads": pd.concat([roads, roads[:3]])})
    assert cleaned.predictors["roads_road"].tolist() == roads["road"].tolist()


@pytest.mark.parametrize(
    ("grades", "with_vehicles", "only_hurt"),
    [
        (["NO INDICATION OF INJURY", "MINOR"], False, False),
        (["NOT SERIOUSLY INJURED", "MAJOR"], False, True),
        ([0, 1], True, False),
        ([0, 1], False, True),
    ],
)
def test_words_or_a_row_for_each_vehicle_show_the_unhurt(
    run, rng, crashes, vehicles, grades, with_vehicles, only_hurt
):
    people = vehicles[["crash_id", "age"]].assign(injury=rng.choice(grades, len(vehicles)))
    others = {"vehicles": vehicles.drop(columns="age")} if with_vehicles else {}
    description, _ = run({"crashes": crashes, "people": people, **others})
    assert description.tables["people"].only_hurt == only_hurt


def test_a_table_whose_rows_give_the_label_away_goes_whole(run, crashes, vehicles):
    hurt = vehicles[crashes["severity"].reindex(vehicles.index) == "serious"]
    _, cleaned = run(
        {"crashes": crashes, "x": hurt.assign(rare=["a"] * 4 + [""] * (len(hurt) - 4))}
    )
    assert set(cleaned.kinds) == {"light", "weekend"}


def test_a_year_of_manufacture_is_a_number_and_not_the_collisions_year(run, rng, crashes, vehicles):
    vehicles["built"] = rng.choice([0, *range(1995, 2021)], len(vehicles))
    _, cleaned = run({"crashes": crashes, "vehicles": vehicles})
    assert cleaned.predictors["vehicles_built_least"].min() == 1995


@pytest.mark.parametrize("reference", ["accident_id", "Num_Acc"])
def test_a_year_may_rename_the_reference_and_the_severity(run, crashes, vehicles, reference):
    old = crashes[:100].rename(columns={"crash_id": reference, "severity": "accident_severity"})
    new = crashes[100:].rename(columns={"severity": "collision_severity"})
    tables = {"crashes_a": old, "crashes_b": new, "vehicles": vehicles}
    _, cleaned = run(tables, column="collision_severity")
    assert cleaned.outcomes["severity"].tolist() == crashes["severity"].tolist()
    assert cleaned.predictors["n_vehicles"].sum() == len(vehicles)


def test_a_main_table_of_vehicles_keeps_each_collisions_together(run, crashes, vehicles):
    units = vehicles.join(crashes[["date", "severity"]]).assign(unit_id=range(len(vehicles)))
    units["unit_id"] += 100_000
    people = pd.concat([units[["unit_id", "age"]], units[["unit_id", "age"]][::2].assign(age=9)])
    _, cleaned = run({"units": units, "people": people})
    assert cleaned.outcomes["group"].nunique() == N
