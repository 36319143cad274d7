import json
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.sites import load, prove
from severity_assets.findings.neighbours import total_nearby
from severity_assets.findings.periods import find_cut, measure_coverage
from severity_assets.findings.site_proof import paired_interval, select_top
from severity_assets.findings.site_results import SiteSummary
from severity_assets.findings.sites import Scale, list_collisions, rank_sites, score_sites
from severity_assets.report.geojson import write_sites
from severity_assets.report.sentences.sites import describe_rules
from tests.findings.towns import METRES_PER_DEGREE, clean, describe, sites_section, town

CUT = pd.Timestamp("2019-01-01")


def rank(rows):
    return rank_sites(clean(rows), describe())


def features_of(ranking):
    with TemporaryDirectory() as folder:
        write_sites(ranking.table, Path(folder, "sites.geojson"))
        return json.loads(Path(folder, "sites.geojson").read_bytes())["features"]


def days(*spans):
    return pd.Series(np.concatenate([pd.date_range(*span).repeat(3) for span in spans]))


@pytest.fixture(scope="module")
def ranking():
    return rank(town())


def test_the_table_counts_each_sites_collisions(ranking):
    rows, table = town(), ranking.table.set_index("site")
    assert table["n_collisions"].to_dict() == rows["site"].value_counts().to_dict()
    by_site = (rows["severity"] != "slight").groupby(rows["site"]).sum()
    assert table["n_ksi"].to_dict() == by_site.to_dict()
    assert list(table["rank"]) == list(range(1, len(table) + 1))
    assert table["expected_ksi_per_year"].is_monotonic_decreasing
    assert table["expected_ksi_per_year"].sum() == pytest.approx(by_site.sum() / 6, rel=0.03)
    assert SiteSummary.model_validate_json(ranking.summary.model_dump_json()) == ranking.summary


def test_the_ranking_beats_past_ksi():
    proof = rank(town(12_000, 3_000)).summary.proof
    cut = proof.cuts[-1]
    assert (proof.later.first, cut.n_sites) == (CUT.date(), 500)
    assert cut.rules[0].rule == "past_ksi"
    assert cut.rules[0].lead_interval[0] > 0


@pytest.mark.slow
def test_over_many_towns_the_top_sites_get_what_was_expected():
    cuts = [rank(town(12_000, 3_000, seed=seed)).summary.proof.cuts[-1] for seed in range(12)]
    expected, found = np.sum([(cut.expected, cut.found) for cut in cuts], axis=0)
    assert expected == pytest.approx(found, rel=0.05)


def test_the_simple_rules_find_what_counting_by_hand_finds(ranking):
    rows = town()
    earlier, later = rows[rows["date"] < CUT], rows[rows["date"] >= CUT]
    cut, counts = ranking.summary.proof.cuts[0], earlier["site"].value_counts()
    assert counts.iloc[cut.n_sites - 1] > counts.iloc[cut.n_sites]
    at_top = later["site"].isin(counts.index[: cut.n_sites]) & (later["severity"] != "slight")
    assert {each.rule: each.found for each in cut.rules}["collisions"] == at_top.sum()


def test_nothing_of_the_later_years_reaches_the_proofs_ranking(ranking):
    rows = town()
    is_later = rows["date"] >= CUT
    changed = rows.copy()
    changed.loc[is_later, "light"] = np.where(rows["severity"] == "slight", "Day", "Fog")[is_later]
    changed.loc[is_later, "speeding"] = "yes"
    changed.loc[is_later, "longitude"] += 0.01
    assert rank(changed).summary.proof == ranking.summary.proof
    assert not rank(changed).table.equals(ranking.table)

    changed.loc[is_later, "severity"] = "fatal"
    changed.loc[is_later & (rows.index % 2 == 0), "site"] = "A new road"
    before, after = ranking.summary.proof, rank(changed).summary.proof
    assert [cut.expected for cut in after.cuts] == [cut.expected for cut in before.cuts]
    assert after.n_later_ksi > before.n_later_ksi


def test_the_severity_models_risk_parts_sites_that_counts_cannot():
    rows = town(12_000, 600)
    rng = np.random.default_rng(1)
    is_fast = rows["site"].str.endswith(("3", "7"))
    speeding = rng.random(len(rows)) < np.where(is_fast, 0.7, 0.05)
    is_ksi = rng.random(len(rows)) < np.where(speeding, 0.2, 0.02)
    rows["speeding"] = np.where(speeding, "yes", "no")
    rows["severity"] = np.where(is_ksi, "serious", "slight")
    table = rank(rows).table.query("n_ksi == 0 and 8 <= n_collisions <= 12")
    mean = table.groupby(table["site"].str.endswith(("3", "7")))["expected_ksi_per_year"].mean()
    assert mean[True] > 2 * mean[False]


def test_casualty_rows_count_as_one_collision_of_the_worst_severity(ranking):
    rows = town()
    both = pd.concat([rows.assign(severity="slight"), rows])
    counts = ["n_collisions", "n_ksi", "n_worst"]
    table, single = (each.table.set_index("site").sort_index() for each in (rank(both), ranking))
    assert table[counts].equals(single[counts])


def test_half_a_year_gives_a_yearly_rate_and_no_proof():
    rows = town(1500, years=0.5)
    result = rank(rows)
    n_ksi = (rows["severity"] != "slight").sum()
    assert result.table["expected_ksi_per_year"].sum() == pytest.approx(2 * n_ksi, rel=0.06)
    assert result.summary.no_proof == "too_few_years"


def test_without_dates_sites_are_ranked_and_no_rate_is_made_up():
    result = rank(town().assign(date=pd.NaT))
    assert result.table["expected_ksi_per_year"].isna().all()
    assert result.table["n_collisions"][0] > 5 * result.table["n_collisions"].median()
    assert (result.summary.no_proof, result.summary.period) == ("no_dates", None)


def test_without_sites_there_is_no_ranking():
    result = rank(town(50).assign(site=None))
    assert result.summary is None
    assert features_of(result) == []


@pytest.mark.parametrize(
    ("n_rows", "n_sites", "why"),
    [(2, 1, None), (150, 100, "too_few_ksi"), (2000, 1, "too_few_sites")],
)
def test_small_data_is_ranked_and_says_why_it_has_no_proof(n_rows, n_sites, why):
    summary = rank(town(n_rows, n_sites)).summary
    assert summary.proof is None
    assert why in (summary.no_proof, None)
    assert summary.top[0].expected_ksi_per_year >= 0


def test_two_classes_rank_by_the_worse_and_name_it():
    rows, classes = town().replace({"serious": "fatal"}), ["slight", "fatal"]
    summary = rank_sites(clean(rows, classes), describe(classes)).summary
    assert (summary.outcome, summary.n_ksi) == ("fatal", (rows["severity"] == "fatal").sum())


def test_injury_collisions_leave_out_only_a_class_without_injury():
    four = Scale.of(describe(["damage", "injury", "serious", "fatal"]))
    assert (four.injury, four.weights) == (1, [1, 11, 29, 542])
    assert Scale.of(describe()).weights == [11, 29, 542]


def test_injury_collisions_are_a_rule_only_where_they_differ_from_all(ranking):
    rows, classes = town(), ["damage", "slight", "serious", "fatal"]
    rows.loc[(rows["severity"] == "slight") & (rows.index % 2 == 0), "severity"] = "damage"
    four, three = rank_sites(clean(rows, classes), describe(classes)).summary, ranking.summary
    assert (four.injury_from, three.injury_from) == ("slight", None)
    rules = [{each.rule for each in summary.proof.cuts[0].rules} for summary in (four, three)]
    assert rules[0] - rules[1] == {"injury_collisions"}
    assert "“slight” or worse" in describe_rules(four)
    assert "do not set injury collisions apart" in describe_rules(three)


def test_a_site_without_ksi_is_still_ranked_by_its_collisions():
    cleaned, scale = clean(town(300).assign(severity="slight")), Scale.of(describe())
    sites = score_sites(cleaned, scale, list_collisions(cleaned, scale)[0])
    assert sites["share"].idxmax() == sites["n_collisions"].idxmax()


def test_a_circumstance_stands_out_only_where_it_was_planted(ranking):
    rows, busiest = town(), ranking.table["site"][0]
    is_there = rows["site"] == busiest
    rows.loc[is_there & (rows.index % 4 > 0), "light"] = "Dark"
    here, overall = ((each["light"] == "Dark").mean() for each in (rows[is_there], rows))
    found = rank(rows).table.set_index("site")["circumstances"]
    assert found[busiest] == f"light: Dark ({here:.0%} here, {overall:.0%} overall)"
    assert (ranking.table["circumstances"] != "").mean() < 0.05


def test_what_describes_the_site_itself_is_no_circumstance():
    rows = town()
    rows["light"] = np.where(rows["site"].str.endswith("1"), "Lit", "Unlit")
    assert not rank(rows).table["circumstances"].str.contains("light").any()


@pytest.mark.parametrize(
    ("dates", "years", "cut"),
    [
        (days(("2018-01-01", "2024-02-08")), 6.1, "2022-01-01"),
        (days(("2021-07-01", "2023-06-30")), 2, "2022-07-01"),
        (days(("2019-01-01", "2020-06-30")), 1.5, None),
        (days(("2010-01-01", "2011-12-31"), ("2015-01-01", "2015-12-31")), 3, "2015-01-01"),
        (days(("1900-01-01", "1900-01-01"), ("2019-01-01", "2019-12-31")), 1, None),
        (days(("2018-01-01", "2018-12-31", None, "21D"), ("2019-01-01", "2019-12-31")), 1, None),
        (days(("2016-01-01", "2018-12-01", None, "MS")), 3, "2018-01-01"),
    ],
    ids=["part year", "mid-year", "short", "gap", "mistyped", "trickle", "months only"],
)
def test_the_time_covered_and_where_the_later_years_begin(dates, years, cut):
    coverage = measure_coverage(dates)
    assert coverage.years == pytest.approx(years, abs=0.04)
    assert find_cut(coverage) == (cut and pd.Timestamp(cut))


def test_neighbours_are_totalled_across_the_antimeridian_and_never_count_themselves():
    step = 100 / METRES_PER_DEGREE
    points = pd.DataFrame({"longitude": [180 - step, step - 180, 179, np.nan], "latitude": 0.0})
    totals = total_nearby(points, np.array([[1.0], [10], [100], [1000]]), 375)
    assert totals.ravel().tolist() == [10, 1, 0, 0]


@given(st.lists(st.integers(0, 4), min_size=3, max_size=30), st.integers(1, 3))
def test_ties_share_the_places_that_are_left(scores, size):
    chance = select_top(np.array(scores, dtype=float), size)
    assert chance.sum() == pytest.approx(size)
    assert chance @ scores == pytest.approx(sum(sorted(scores)[-size:]))


@pytest.mark.parametrize("rate", [0.02, 0.5])
def test_the_paired_interval_covers_the_true_lead(rate):
    rng = np.random.default_rng(0)
    difference, mean = rng.choice([-1, -0.3, 0, 1], 300), rng.gamma(1, rate, 300)
    low, high = np.array([paired_interval(difference, rng.poisson(mean)) for _ in range(1000)]).T
    assert 0.94 <= np.mean((low <= difference @ mean) & (difference @ mean <= high)) <= 0.995


def test_an_overseas_part_gets_a_panel_and_a_stray_point_none():
    rows = town()
    is_overseas = rows["site"].str.fullmatch(r"Junction \d\d?")
    rows.loc[is_overseas, "longitude"] -= 90
    rows.loc[0, ["site", "longitude", "latitude"]] = ["Astray", 5.0, 50.0]
    site_map = rank(rows).summary.map
    panels = [site_map.main, *site_map.insets]
    assert [round(panel.longitude) for panel in panels] == [30, -60]
    assert panels[1].n_collisions == is_overseas[1:].sum()
    assert site_map.n_left_off == 1
    assert sorted(marker.rank for each in panels for marker in each.markers) == list(range(1, 21))


def test_the_map_is_true_to_scale_with_north_up(ranking):
    panel, (first, second) = ranking.summary.map.main, ranking.summary.top[:2]
    one, other = panel.markers[:2]
    drawn = np.array([other.x - one.x, one.y - other.y]) * panel.metres_per_pixel
    degrees = np.array([second.longitude - first.longitude, second.latitude - first.latitude])
    assert drawn == pytest.approx(degrees * METRES_PER_DEGREE, rel=0.01, abs=2)
    assert panel.unpack_shades()[int(one.y), int(one.x)] == 3


def test_geojson_keeps_a_site_without_coordinates(ranking):
    rows, busiest = town(), ranking.table["site"][0]
    rows.loc[rows["site"] == busiest, ["longitude", "latitude"]] = np.nan
    result = rank(rows)
    features = {f["properties"]["site"]: f for f in features_of(result)}
    assert features[busiest]["geometry"] is None
    assert features["Junction 1"]["geometry"] == {"type": "Point", "coordinates": [30.001799, 1]}


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("ogrinfo"), reason="needs GDAL's ogrinfo")
def test_gdal_opens_the_geojson(tmp_path, ranking):
    path = tmp_path / "sites.geojson"
    write_sites(ranking.table, path)
    read = subprocess.run(["ogrinfo", "-so", "-al", path], capture_output=True, text=True)
    assert (read.returncode, read.stderr) == (0, "")
    assert f"Feature Count: {len(ranking.table)}\n" in read.stdout
    for line in ("Geometry: Point", "WGS 84", "rank: Integer", "expected_ksi_per_year: Real"):
        assert line in read.stdout


ROWS = st.tuples(
    st.sampled_from(["slight", "serious", "fatal"]),
    st.sampled_from([pd.NaT, *pd.to_datetime(["1900-01-01", "2015-03-01", "2018-03-01"])]),
    st.sampled_from([None, "A", "B", "C"]),
    st.sampled_from([(np.nan, np.nan), (179.999, -17), (-179.999, -17), (0.001, 17), (5, 89.9)]),
    st.sampled_from(["Day", "Dark", None]),
    st.integers(0, 9),
)


@pytest.mark.slow
@given(st.lists(ROWS, min_size=1, max_size=25))
def test_any_few_rows_give_a_ranking_that_adds_up(drawn):
    rows = pd.DataFrame(drawn, columns=["severity", "date", "site", "point", "light", "group"])
    rows[["longitude", "latitude"]] = rows["point"].tolist()
    result = rank(rows.assign(speeding="no", date=pd.to_datetime(rows["date"])))
    assert result.table["n_collisions"].sum() == rows["group"][rows["site"].notna()].nunique()
    assert not (result.table["expected_ksi_per_year"] < 0).any()
    assert len(features_of(result)) == len(result.table)
    assert "<table" in sites_section(result.summary) or result.table.empty


@pytest.mark.slow
@pytest.mark.parametrize(
    ("dataset", "months"),
    [
        ("seattle", ("2018-01", "2021-12", "2022-01", "2024-02")),
        ("leeds", ("2009-01", "2012-12", "2014-01", "2017-12")),
    ],
)
def test_on_real_data_the_ranking_beats_past_ksi_and_matches_the_best_rule(
    shared_data, dataset, months
):
    cut = prove(*load(shared_data, dataset), months).cuts[-1]
    found = [rule.found for rule in cut.rules]
    assert cut.n_sites == 500
    assert cut.found >= max(1.25 * found[0], 0.93 * max(found))


def test_a_site_on_both_sides_of_the_antimeridian_stays_there():
    rows = town(40, n_sites=1).assign(longitude=np.tile([179.9999, -179.9997], 20), latitude=-16.8)
    (longitude,) = rank_sites(clean(rows), describe()).table["longitude"]
    assert longitude == pytest.approx(-179.9999)


def test_the_sites_and_the_places_without_a_collision_share_the_whole_rate():
    ranking = rank_sites(clean(town(600)), describe())
    summary, at_sites = ranking.summary, ranking.table["expected_ksi_per_year"].sum()
    assert summary.share_at_new_sites > 0
    whole = at_sites / (1 - summary.share_at_new_sites)
    assert whole == pytest.approx(summary.n_ksi / summary.period.years, rel=1e-4)
