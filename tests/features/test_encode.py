import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from severity_assets.datasets.description import load_description
from severity_assets.errors import SeverityError
from severity_assets.features import encode
from severity_assets.features.encode import encode_collisions, map_classes
from severity_assets.features.vocabulary import MAX_OWN_LEVELS, to_codes, to_one_hot
from tests.tables import collisions, encoded, imputed

SEATTLE = load_description("seattle")


def test_gaps_become_unknown_no_and_a_marked_number():
    columns = {"road": ["wet", None, "dry"], "fast": ["yes", None, None], "cars": [0, None, 4]}
    table = imputed(columns, [0, 1, 2], kinds={"fast": "flag"})
    assert not table.predictors.isna().any().any()
    assert encoded(table).one_hot.to_dict("list") == {
        "road=Unknown": [0, 1, 0],
        "road=dry": [0, 0, 1],
        "road=wet": [1, 0, 0],
        "fast=no": [0, 1, 1],
        "fast=yes": [1, 0, 0],
        "cars": [0, 0, 4],
        "cars=(missing)": [0, 1, 0],
    }


def test_the_forests_matrix_is_the_table_that_people_see_in_blocks_of_any_size(monkeypatch):
    monkeypatch.setattr("severity_assets.features.vocabulary.CELLS_PER_BLOCK", 4)
    table = imputed({"road": ["wet", None, "dry"], "cars": [0, None, 4]}, [0, 1, 2])
    whole = encoded(table)
    x = to_one_hot(to_codes(table.predictors, whole.vocabulary), whole.vocabulary)
    assert x.tolist() == whole.one_hot.to_numpy().tolist()


def test_an_unseen_level_sets_no_column():
    vocabulary = encoded(imputed({"road": ["dry", "wet"]}, [0, 1])).vocabulary
    new = imputed({"road": ["lava", "wet"]}, [0, 1]).predictors
    assert to_one_hot(to_codes(new, vocabulary), vocabulary).tolist() == [[0, 0], [0, 1]]


def test_rare_levels_of_a_wide_column_are_pooled_and_no_row_loses_its_level():
    streets = [f"street {n}" for n in range(5000)] + ["main"] * 50
    one_hot = encoded(imputed({"street": streets}, np.arange(5050) % 3)).one_hot
    assert one_hot.shape[1] == MAX_OWN_LEVELS + 1
    assert one_hot["street=main"].sum() == 50
    assert (one_hot.sum(axis=1) == 1).all()


@pytest.mark.parametrize(
    ("limit", "message"),
    [
        ("MAX_PREDICTORS", "3 predictors"),
        ("MAX_COLUMNS", "10 one-hot columns"),
        ("MAX_CELLS", "1,000 one-hot cells"),
    ],
)
def test_a_table_past_a_limit_is_refused(monkeypatch, limit, message):
    monkeypatch.setattr(encode, limit, 2)
    with pytest.raises(SeverityError, match=f"{message} is past the limit of 2"):
        encoded(collisions(100))


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from([0, 1.5, np.nan])), min_size=2))
def test_patterns_are_distinct_and_give_the_rows_back(rows):
    table = imputed(dict(zip("xy", zip(*rows, strict=True), strict=True)), np.arange(len(rows)) % 2)
    done = encoded(table)
    assert not done.patterns.duplicated().any()
    assert (
        done.patterns.iloc[done.outcomes["pattern"]].reset_index(drop=True).equals(table.predictors)
    )


@pytest.mark.parametrize(
    ("target", "expected"),
    [("fatal", ["not_fatal"] * 3 + ["fatal"]), ("ksi", ["not_ksi", "not_ksi", "ksi", "ksi"])],
)
def test_a_two_class_target_is_one_cut_in_the_order(target, expected):
    table = imputed({"cars": [1, 2, 3, 4]}, [0, 1, 2, 3], SEATTLE.classes)
    done = encode_collisions(table, map_classes(SEATTLE, target))
    assert done.outcomes["severity"].tolist() == expected
    assert done.classes == [expected[0], expected[-1]]


def test_fatal_never_falls_back_on_the_worst_class_that_has_rows():
    table = imputed({"cars": [1, 2, 3]}, [0, 1, 2], SEATTLE.classes[:3])
    with pytest.raises(SeverityError, match="Every row is 'not_fatal'"):
        encode_collisions(table, map_classes(SEATTLE, "fatal"))
