import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from severity_assets.collisions.leak_levels import Leak
from severity_assets.collisions.leaks import find_leaks
from severity_assets.collisions.tables import NO, UNKNOWN, YES

CLASSES = ["damage", "injury", "serious", "fatal"]
N_ROWS = 40_000
GIVE_AWAYS = ["INJURIES", "SERIOUSINJURIES", "FATALITIES"]


def draw_levels(rng, n_rows):
    return rng.choice(4, n_rows, p=[0.68, 0.295, 0.02, 0.005])


def audit(levels, groups=None, **columns):
    """Text is a category, and anything else a number."""
    table = pd.DataFrame(columns)
    kinds = {name: "category" if table[name].dtype == "str" else "number" for name in table}
    types = {name: "category" if kind == "category" else float for name, kind in kinds.items()}
    severity = pd.Series(pd.Categorical.from_codes(levels, CLASSES, ordered=True))
    return find_leaks(table.astype(types), kinds, severity, groups)


def blamed(leaks):
    return {name for leak in leaks for name in (leak.column, *leak.partners)}


def test_the_evidence_counts_the_rows():
    levels = np.repeat(range(4), [700, 250, 30, 20])
    assert audit(levels, x=np.repeat([0, 1, 2], [981, 17, 2])) == [
        Leak("x", "19 of the 19 rows where it is 1 or 2 are fatal, against 1 of the other 981")
    ]


def sometimes(rng, share):
    return rng.random(N_ROWS) < share


LEAKS = {
    "the least class": lambda y, rng: np.where(y == 0, YES, NO),
    "a middle class": lambda y, rng: (y == 2) * rng.geometric(0.8, N_ROWS),
    "the worst class": lambda y, rng: (y == 3).astype(str),
    "a cut": lambda y, rng: y >= 2,
    "shuffled codes": lambda y, rng: np.array([7, 2, 9, 4])[y],
    "blankness of a number": lambda y, rng: np.where(y == 3, rng.random(N_ROWS), np.nan),
    "blankness of a reference": lambda y, rng: np.where(
        y >= 2, np.arange(N_ROWS).astype(str), None
    ),
    "flipped in 4% of rows": lambda y, rng: (y == 3) ^ sometimes(rng, 0.04),
    "shuffled in 25% of rows": lambda y, rng: np.where(sometimes(rng, 0.25), rng.permutation(y), y),
    "continuous": lambda y, rng: y + rng.normal(0, 0.4, N_ROWS),
    "continuous, of a rare class": lambda y, rng: (y == 3) * -5 + rng.normal(size=N_ROWS),
    "a cost": lambda y, rng: (y > 0) * rng.lognormal(8, 1, N_ROWS),
    "blank in most rows": lambda y, rng: np.where(sometimes(rng, 0.02), y > 0, np.nan),
    "in few files": lambda y, rng: np.where(sometimes(rng, 0.02), (y > 0).astype(str), UNKNOWN),
    "zero in most rows": lambda y, rng: (y == 3) & sometimes(rng, 0.15),
    "most of a cut": lambda y, rng: sometimes(rng, np.where(y > 0, 0.7, 0.008)),
    "hurt or towed": lambda y, rng: (y > 0) | sometimes(rng, 0.3),
    "one kind of injured person": lambda y, rng: (y > 0) & sometimes(rng, 0.1),
}
HONEST = {
    "a strong number": lambda y, rng: y + rng.normal(size=N_ROWS),
    "people on foot, mostly hurt": lambda y, rng: sometimes(rng, np.where(y > 0, 0.15, 0.004)),
    "records never followed up": lambda y, rng: (y == 0) & sometimes(rng, 0.2),
    "an identifier": lambda y, rng: np.arange(N_ROWS).astype(str),
    "thousands of places": lambda y, rng: rng.integers(1200, size=N_ROWS).astype(str),
    "a constant": lambda y, rng: np.ones(N_ROWS),
    "all blank": lambda y, rng: np.full(N_ROWS, np.nan),
}


@pytest.mark.parametrize("name", [*LEAKS, *HONEST])
def test_leaks_are_told_from_honest_predictors(name):
    rng = np.random.default_rng(0)
    levels = draw_levels(rng, N_ROWS)
    leaks = audit(levels, x=(LEAKS | HONEST)[name](levels, rng))
    assert bool(leaks) == (name in LEAKS)


def test_a_reference_shared_by_the_rows_of_a_collision_is_no_leak():
    rng = np.random.default_rng(0)
    collision = np.repeat(np.arange(3000), rng.integers(2, 9, 3000))
    assert audit(draw_levels(rng, 3000)[collision], reference=collision.astype(str)) == []


@pytest.mark.parametrize("class_sizes", [[900, 0, 0, 2], [6, 6, 0, 0], [50, 0, 0, 0], [0] * 4])
def test_too_few_rows_prove_nothing(class_sizes):
    levels = np.repeat(range(4), class_sizes)
    assert audit(levels, x=levels) == []


@given(n_rows=st.integers(1, 3000), n_values=st.integers(1, 3000), seed=st.integers(0, 999))
def test_noise_is_never_a_leak(n_rows, n_values, seed):
    rng = np.random.default_rng(seed)
    noise = rng.integers(n_values, size=n_rows)
    assert audit(draw_levels(rng, n_rows), number=noise, category=noise.astype(str)) == []


@given(codes=st.permutations(range(4)), n_rows=st.integers(300, 3000), seed=st.integers(0, 999))
def test_any_recoding_of_the_label_is_a_leak(codes, n_rows, seed):
    levels = draw_levels(np.random.default_rng(seed), n_rows)
    recoded = np.array(codes)[levels]
    leaks = audit(levels, number=recoded, category=recoded.astype(str))
    assert [leak.column for leak in leaks] == ["number", "category"]


def marked(rows, n_rows=N_ROWS, otherwise=0):
    return np.where(np.isin(np.arange(n_rows), rows), 1, otherwise)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def levels(rng):
    return draw_levels(rng, N_ROWS)


@pytest.mark.parametrize("otherwise", [0, np.nan])
def test_rare_columns_of_deaths_add_up(levels, otherwise):
    fatal = np.flatnonzero(levels == 3)
    parts = {"a": fatal[:2], "b": fatal[2:4], "c": fatal[4:6]}
    columns = {name: marked(rows, otherwise=otherwise) for name, rows in parts.items()}
    assert audit(levels, a=columns["a"]) == []
    assert blamed(audit(levels, **columns, honest=marked(range(5)))) == {"a", "b", "c"}


def test_an_honest_flag_that_is_set_once_is_not_blamed_with_a_leak(levels):
    once = marked(np.flatnonzero(levels == 2)[:1])
    assert blamed(audit(levels, once=once, hurt=levels >= 2)) == {"hurt"}


@pytest.mark.parametrize("n_deaths", [4, 30])
def test_a_few_deaths_are_beyond_luck_unless_they_are_of_one_collision(levels, n_deaths):
    rows = np.flatnonzero(levels == 3)[:n_deaths]
    groups = pd.Series(np.arange(N_ROWS))
    assert blamed(audit(levels, groups, x=marked(rows))) == {"x"}
    assert audit(levels, groups.replace(rows, 0), x=marked(rows)) == []


@pytest.mark.parametrize(("unhurt", "is_leak"), [(0, True), (0.001, True), (0.02, False)])
def test_a_count_may_not_rule_out_the_least_class_but_a_cause_may_make_it_rare(
    rng, unhurt, is_leak
):
    levels = rng.choice(4, N_ROWS, p=[0.16, 0.6, 0.17, 0.07])
    count = sometimes(rng, 0.2 * np.where(levels == 0, unhurt * 5, 1)) * rng.geometric(0.8, N_ROWS)
    assert bool(audit(levels, x=count)) == is_leak


def test_a_few_pedestrians_who_were_all_hurt_are_no_leak(levels):
    assert audit(levels, x=marked(np.flatnonzero(levels > 0)[:40])) == []


def test_people_minus_the_unhurt_names_both_and_blames_the_unhurt(rng, levels):
    unhurt = rng.geometric(0.3, N_ROWS)
    [leak] = audit(levels, people=unhurt + (levels > 0), unhurt=unhurt, age=rng.random(N_ROWS))
    assert leak.column == "unhurt"
    assert "people minus unhurt is above 0 are injury or worse" in leak.evidence


def three_counts(y, rng):
    drivers, passengers = rng.geometric(0.3, (2, N_ROWS))
    return {"a": drivers + passengers + (y > 0), "b": drivers, "c": passengers}


def two_codes(y, rng):
    code = rng.integers(2, size=N_ROWS)
    return {"a": np.array(["p", "q"])[code], "b": np.array(["r", "s"])[code ^ (y > 0)]}


def a_sum(y, rng):
    noise = rng.normal(0, 5, N_ROWS)
    return {"a": noise, "b": (y >= 2) - noise}


@pytest.mark.parametrize("draw", [three_counts, two_codes, a_sum])
def test_columns_that_determine_a_cut_together_are_named_and_no_others(rng, levels, draw):
    columns = draw(levels, rng)
    honest = {"speed": levels + rng.normal(0, 2, N_ROWS), "noise": rng.random(N_ROWS)}
    assert blamed(audit(levels, **honest, **columns)) == set(columns)


def test_several_strong_causes_pass_together(rng, levels):
    assert audit(levels, **{name: levels + rng.normal(0, 1.2, N_ROWS) for name in "abcd"}) == []


@pytest.mark.parametrize(
    ("name", "fall", "is_leak"),
    [
        ("x", 3.5, True),
        ("x", 1.5, False),
        ("WEIGHT", 1.5, True),
        ("WEIGHT", 1, False),
        ("vehicle_weight", 1.5, False),
    ],
)
def test_sampling_weights_fall_as_severity_rises(rng, levels, name, fall, is_leak):
    weights = 1 + rng.lognormal(6, 0.8, N_ROWS) / fall**levels
    assert [leak.role for leak in audit(levels, **{name: weights})] == (
        ["weight"] if is_leak else []
    )


@pytest.mark.parametrize(
    ("name", "slope", "is_leak"),
    [
        ("did_police_attend", 0.1, True),
        ("VehicleTowed", 0.1, True),
        ("VehicleTowed", 0, False),
        ("towing_and_articulation", 0.1, False),
        ("speeding", 0.1, False),
    ],
)
def test_a_consequence_is_told_by_its_name_and_its_association(rng, levels, name, slope, is_leak):
    leaks = audit(levels, **{name: np.where(sometimes(rng, 0.3 + slope * levels), YES, NO)})
    assert [leak.role for leak in leaks] == (["consequence"] if is_leak else [])


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["sdot_2004_2019.csv.gz", "export_2018.csv", "pedestrians_and_cyclists_2004_2022.csv"]
)
def test_of_seattles_columns_only_the_casualty_counts_leak(shared_data, name):
    table = pd.read_csv(shared_data / "seattle" / name, dtype={"SEVERITYCODE": "str"})
    table = table[table["SEVERITYCODE"] != "0"].drop(columns="SEVERITYDESC")
    levels = table.pop("SEVERITYCODE").map({"1": 0, "2": 1, "2b": 2, "3": 3})
    assert {leak.column for leak in audit(levels, **table)} == set(GIVE_AWAYS)
    for recoded in (table[GIVE_AWAYS].astype(str), (table[GIVE_AWAYS] > 0).astype(str)):
        assert [leak.column for leak in audit(levels, **recoded)] == GIVE_AWAYS


@pytest.mark.parametrize(
    ("name", "least_level", "is_leak"),
    [
        ("pedestrian", 1, False),
        ("PEDCOUNT", 1, False),
        ("IstFuss", 1, False),
        ("pedestrians_injured", 1, True),
        ("PED_A", 1, True),
        ("pedestrian", 2, True),
    ],
)
def test_pedestrians_may_all_be_hurt_but_a_count_of_casualties_may_not(
    rng, levels, name, least_level, is_leak
):
    on_foot = (levels >= least_level) & sometimes(rng, 0.2)
    assert bool(audit(levels, buses=sometimes(rng, 0.05), **{name: on_foot})) == is_leak


def test_a_type_of_collision_may_be_the_pedestrians_who_were_all_hurt(rng, levels):
    on_foot = (levels > 0) & sometimes(rng, 0.2)
    assert audit(levels, x=np.where(on_foot, "Pedestrian", "Angle")) == []
    assert blamed(audit(levels, x=np.where(on_foot, "Ambulance", "Angle"))) == {"x"}
    assert blamed(audit(levels, pedestrian=levels > 0)) == {"pedestrian"}


def test_the_unhurt_go_with_the_casualties_even_where_somebody_is_always_hurt(rng):
    levels = rng.choice([1, 2, 3], N_ROWS, p=[0.7, 0.25, 0.05])
    hurt = {f"c{k}": (levels == k) + (levels >= k) * rng.poisson(0.3, N_ROWS) for k in (1, 2, 3)}
    unhurt = rng.poisson(1.2, N_ROWS)
    people = unhurt + sum(hurt.values())
    honest = {"people": people, "same": people, "cars": rng.integers(1, 4, N_ROWS)}
    assert blamed(audit(levels, **hurt, **honest, rest=unhurt)) == {*hurt, "rest"}


def test_a_short_count_without_exceptions_is_a_leak_only_beside_another(rng, levels):
    few = marked(np.flatnonzero(levels == 1)[:40])
    assert blamed(audit(levels, few=few, peds=few, hurt=levels > 0)) == {"few", "hurt"}


def test_a_sampling_weight_may_be_rounded(rng, levels):
    weights = np.ceil(rng.lognormal(6, 0.8, N_ROWS) / 3.5**levels)
    assert [leak.role for leak in audit(levels, x=weights)] == ["weight"]
