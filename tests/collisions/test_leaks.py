import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from severity_assets.collisions.leaks import Leak, find_leaks
from severity_assets.collisions.tables import NO, UNKNOWN, YES

CLASSES = ["damage", "injury", "serious", "fatal"]
N_ROWS = 40_000
GIVE_AWAYS = ["INJURIES", "SERIOUSINJURIES", "FATALITIES"]


def draw_levels(rng, n_rows):
    return rng.choice(4, n_rows, p=[0.68, 0.295, 0.02, 0.005])


def audit(levels, **columns):
    """Text is a category, and anything else a number."""
    table = pd.DataFrame(columns)
    kinds = {name: "category" if table[name].dtype == "str" else "number" for name in table}
    types = {name: "category" if kind == "category" else float for name, kind in kinds.items()}
    severity = pd.Series(pd.Categorical.from_codes(levels, CLASSES, ordered=True))
    return find_leaks(table.astype(types), kinds, severity)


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


@pytest.mark.parametrize("class_sizes", [[900, 0, 0, 3], [6, 6, 0, 0], [50, 0, 0, 0], [0] * 4])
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
