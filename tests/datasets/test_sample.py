import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from severity_assets.datasets.sample import (
    MAX_ROWS,
    RISK_LOG_ODDS,
    SUFFIXES,
    TYPE_LOG_ODDS,
    make_sample,
    write_sample,
)
from severity_assets.errors import SeverityError


@pytest.fixture(scope="module")
def sample():
    return make_sample(200_000)


def test_classes_are_as_imbalanced_as_seattles(sample):
    shares = sample["SEVERITYCODE"].value_counts(normalize=True).to_dict()
    expected = {"0": 0.095, "1": 0.62, "2": 0.265, "2b": 0.014, "3": 0.0015}
    assert shares == pytest.approx(expected, rel=0.2)


def test_has_the_exports_quirks(sample):
    assert set(sample["UNDERINFL"].dropna()) == {"N", "Y", "0", "1"}
    assert set(sample["SPEEDING"].dropna()) == {"Y"}
    assert {"Clear", "Clear or Partly Cloudy"} <= set(sample["WEATHER"])
    assert set(sample.loc[sample["SEVERITYCODE"] == "0", "STATUS"]) == {"Unmatched"}
    unmatched = sample[sample["STATUS"] == "Unmatched"]
    assert unmatched["WEATHER"].isna().all()
    assert not unmatched["INCDTTM"].str.contains(":").any()
    assert sample["INCDATE"].str[:4].nunique() == 10


def test_the_documented_effects_rank_fatal_collisions(sample):
    known = sample[sample["STATUS"] == "Matched"]
    risk = known["COLLISIONTYPE"].map({kind: sum(odds) for kind, odds in TYPE_LOG_ODDS.items()})
    risk += known["SPEEDING"].eq("Y") * sum(RISK_LOG_ODDS["speeding"])
    risk += known["UNDERINFL"].isin(["Y", "1"]) * sum(RISK_LOG_ODDS["under the influence"])
    assert 0.87 < roc_auc_score(known["SEVERITYCODE"] == "3", risk) < 0.94


@settings(max_examples=10)
@given(n_rows=st.integers(1, 300), seed=st.integers(0, 2**40))
def test_any_size_is_marked_synthetic_and_agrees_with_itself(n_rows, seed):
    table = make_sample(n_rows, seed)
    assert table["INCKEY"].nunique() == len(table) == n_rows
    assert table["SYNTHETIC"].eq("synthetic").all()
    assert (table["FATALITIES"] > 0).equals(table["SEVERITYDESC"] == "Fatality Collision")
    assert (table["SERIOUSINJURIES"] > 0).equals(table["SEVERITYCODE"] == "2b")


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_the_seed_alone_decides_the_bytes(tmp_path, suffix):
    first, second = tmp_path / f"a{suffix}", tmp_path / "new" / f"b{suffix}"
    write_sample(first, 200)
    write_sample(second, 200, seed=1)
    assert first.read_bytes() != second.read_bytes()
    write_sample(second, 200)
    assert first.read_bytes() == second.read_bytes()
    assert list(second.parent.iterdir()) == [second]


def test_the_file_holds_the_table(tmp_path):
    write_sample(tmp_path / "sample.csv.gz", 500)
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "sample.csv.gz"), make_sample(500))


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("content", [b"INCKEY\n1\n", b"SYNTHETIC,A\nsynthetic,1\n,2\n", b"\xff"])
def test_a_file_that_is_not_a_sample_is_left_alone(tmp_path, suffix, content):
    path = tmp_path / f"mine{suffix}"
    path.write_bytes(content)
    with pytest.raises(SeverityError, match="is not a synthetic sample"):
        write_sample(path, 10)
    assert path.read_bytes() == content


def test_another_suffix_is_refused(tmp_path):
    with pytest.raises(SeverityError, match=r"sample\.xlsx.*\.parquet"):
        write_sample(tmp_path / "sample.xlsx", 10)


@pytest.mark.parametrize("n_rows", [0, -1, MAX_ROWS + 1])
def test_a_size_out_of_range_states_the_limit(n_rows):
    with pytest.raises(SeverityError, match="1 to 10,000,000 rows"):
        make_sample(n_rows)


def test_sites_are_plainly_synthetic_and_fit_their_rows(sample):
    assert sample["LOCATION"].str.startswith("SYNTHETIC ").all()
    is_block = sample["LOCATION"].str.contains("BETWEEN")
    assert is_block.equals(sample["ADDRTYPE"] != "Intersection")
    assert sample["X"].isna().mean() == pytest.approx(0.02, abs=0.005)
    points = sample.groupby("LOCATION")[["X", "Y"]]
    assert (points.max() - points.min()).max(axis=None) < 0.0025


def test_sites_differ_in_traffic_and_in_danger(sample):
    is_severe = sample["SEVERITYCODE"].isin(["2b", "3"])
    first, second = (is_severe[part::2].groupby(sample["LOCATION"]) for part in (0, 1))
    assert first.size().max() > 20 * first.size().median()
    busy = first.size().nlargest(200).index
    assert first.mean()[busy].corr(second.mean()[busy]) > 0.3
