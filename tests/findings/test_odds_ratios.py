import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from severity_assets.errors import stay_quiet
from severity_assets.findings import odds_ratios
from severity_assets.findings.odds_bands import band_predictor
from severity_assets.findings.odds_ratios import start_risk_factors
from severity_assets.models.parallel import local_workers
from severity_assets.report.sentences.factors import estimates
from tests.stages import read_shared, read_table
from tests.tables import encoded, imputed

FLAG, CATEGORY, COUNT = {"kind": "flag"}, {"kind": "category"}, {"kind": "count"}
NUMBER = {"kind": "number"}
PREDICTORS = {"dark": FLAG, "drunk": FLAG, "road": CATEGORY}


def night_drinking(n_rows, seed=0, group_size=1, rarity=3.0):
    """Drink multiplies the odds of death by 4 and a highway by 2. Darkness only goes with drink.

    The rows of a collision share its circumstances and, most of the time, its luck.
    """
    rng, collision = np.random.default_rng(seed), np.arange(n_rows) // group_size
    shared = lambda: rng.random(collision[-1] + 1)[collision]  # noqa: E731
    dark = shared() < 0.3
    drunk = shared() < np.where(dark, 0.6, 0.05)
    road = np.array(["street", "lane", "highway"])[np.searchsorted([0.5, 0.8], shared())]
    log_odds = np.log(4) * drunk + np.log(2) * (road == "highway") - rarity
    luck = np.where(rng.random(n_rows) < 0.8, shared(), rng.random(n_rows))
    severity = np.select(
        [luck < expit(log_odds), luck < expit(log_odds + 1)], ["fatal", "serious"], "slight"
    )
    table = pd.DataFrame({"dark": dark, "drunk": drunk, "road": road, "severity": severity})
    return table.assign(collision=collision + 1) if group_size > 1 else table


def estimate_risk_factors(*arguments):
    with local_workers() as workers:
        return start_risk_factors(workers, *arguments).wait(stay_quiet)


def estimate(table, predictors=PREDICTORS, target="severity"):
    return estimate_risk_factors(*read_table(table, predictors, target), target)


def rows_of(found, outcome="fatal"):
    return found.table().query("outcome == @outcome").set_index(["predictor", "level"])


@pytest.mark.parametrize("group_size", [1, 3])
@pytest.mark.parametrize(
    ("outcome", "classes"), [("fatal", ["fatal"]), ("ksi", ["serious", "fatal"])]
)
def test_odds_ratios_and_intervals_agree_with_statsmodels(group_size, outcome, classes):
    table = night_drinking(3000, group_size=group_size)
    found = rows_of(estimate(table), outcome)
    table["y"] = table["severity"].isin(classes).astype(int)
    robust = {"cov_type": "cluster", "cov_kwds": {"groups": table.get("collision")}}
    model = smf.logit("y ~ dark + drunk + C(road, Treatment('street'))", table)
    fit = model.fit(disp=False, **(robust if group_size > 1 else {}))
    expected = np.exp(pd.concat([fit.params, fit.conf_int()], axis=1))
    for row, term in {
        ("dark", "yes"): "dark[T.True]",
        ("drunk", "yes"): "drunk[T.True]",
        ("road", "highway"): "C(road, Treatment('street'))[T.highway]",
    }.items():
        own = found.loc[row, ["odds_ratio", "low", "high"]].tolist()
        assert own == pytest.approx(expected.loc[term].tolist(), rel=1e-4)
    drunk = table[table["drunk"]]
    change = fit.predict(drunk).mean() - fit.predict(drunk.assign(drunk=False)).mean()
    assert found.loc["drunk", "yes"].risk_change_per_1000 == pytest.approx(1000 * change, rel=1e-4)


def test_a_predictor_that_is_no_risk_factor_is_held_equal_but_not_listed():
    table = night_drinking(3000)
    found = estimate(table, PREDICTORS | {"drunk": FLAG | {"risk_factor": False}})
    pd.testing.assert_frame_equal(
        rows_of(found), rows_of(estimate(table)).drop(index="drunk", level=0)
    )


def test_a_factor_that_only_goes_with_the_cause_loses_its_crude_effect():
    found = estimate(night_drinking(6000))
    dark = rows_of(found).loc["dark", "yes"]
    assert dark.crude_odds_ratio > 1.8
    assert dark.low < 1 < dark.high
    clear = [each for each in estimates(found.outcomes[0]) if each.clearness > 1]
    assert [each.factor.predictor for each in clear] == ["drunk", "road"]


def test_counts_and_the_crude_ratio_are_those_worked_out_on_paper():
    counts = [20, 20, 10, 150]
    table = pd.DataFrame(
        {
            "drunk": np.repeat([True, True, False, False], counts),
            "severity": np.repeat(["fatal", "slight"] * 2, counts),
        }
    )
    (row,) = estimate(table, {"drunk": FLAG}).table().itertuples()
    assert (row.outcome, row.reference, row.n_rows, row.n_outcome) == ("fatal", "no", 40, 20)
    assert (row.odds_ratio, row.crude_odds_ratio) == pytest.approx((15, 15), rel=1e-4)
    assert row.risk_change_per_1000 == pytest.approx(500 - 62.5, rel=1e-4)


@pytest.mark.parametrize(
    ("target", "outcomes"),
    [("severity", ["fatal", "ksi"]), ("fatal", ["fatal", "ksi"]), ("ksi", ["ksi"])],
)
def test_each_target_gets_its_worst_class_and_ksi_once(target, outcomes):
    found = estimate(night_drinking(500), target=target)
    assert [each.outcome for each in found.outcomes] == outcomes


def test_the_reference_is_the_descriptions_or_no_or_the_commonest_known_level():
    table = night_drinking(3000)
    table["lit"] = ~table["dark"]
    table["surface"] = np.resize(np.array([None, None, None, "dry", "dry", "wet"]), 3000)
    table["limit"] = np.resize([30, 50, 50, 50, 70], 3000)
    predictors = {
        "lit": FLAG,
        "surface": CATEGORY,
        "road": CATEGORY | {"reference": "lane"},
        "limit": {"kind": "number", "reference": 30},
    }
    factors = estimate(table, predictors).outcomes[0].factors
    assert [each.reference for each in factors] == ["no", "dry", "lane", "30"]


def test_a_level_without_cases_gets_a_bound_and_leaves_the_others_as_they_were():
    table = night_drinking(3000)
    spared = table.assign(severity="slight")
    more = [table, spared[:600].assign(road="car park"), spared[:9].assign(road="ford")]
    before, after = rows_of(estimate(table)), rows_of(estimate(pd.concat(more)))
    assert after.loc[before.index, "odds_ratio"].tolist() == pytest.approx(
        before.odds_ratio.tolist()
    )
    car_park, ford = after.loc["road", "car park"], after.loc["road", "ford"]
    assert (car_park.status, ford.status) == ("no_cases", "no_cases")
    assert 0.05 < car_park.high < 0.15
    assert np.isnan([car_park.odds_ratio, ford.odds_ratio, ford.high]).all()


@pytest.mark.parametrize("severities", [["fatal", "slight", "slight"], ["fatal"] * 6])
def test_a_level_of_a_few_rows_gets_no_figure(severities):
    table = night_drinking(3000)
    few = table[: len(severities)].assign(road="ford", severity=severities)
    ford = rows_of(estimate(pd.concat([table, few]))).loc["road", "ford"]
    assert ford.status == "too_few_cases"
    assert np.isnan([ford.odds_ratio, ford.high, ford.crude_odds_ratio]).all()


def test_a_reference_without_cases_gives_way_and_the_effect_still_shows():
    table = night_drinking(3000)
    table.loc[~table["drunk"], "severity"] = "slight"
    drunk = estimate(table).outcomes[0].factors[1]
    assert (drunk.reference, drunk.usual_reference) == ("yes", "no")
    assert drunk.levels[0].high < 0.05


def test_with_under_ten_cases_there_are_only_counts():
    found = estimate(night_drinking(1000, rarity=6))
    assert 0 < found.outcomes[0].n_outcome < 10
    assert found.outcomes[0].too_few
    assert rows_of(found)[["odds_ratio", "low", "high"]].isna().all(axis=None)


def test_with_too_few_cases_for_all_terms_each_factor_is_still_adjusted_for_the_strongest():
    table, rng = night_drinking(600), np.random.default_rng(1)
    noise = {f"noise_{index}": rng.random(600) < 0.5 for index in range(20)}
    fatal = estimate(table.assign(**noise), PREDICTORS | dict.fromkeys(noise, FLAG)).outcomes[0]
    assert (fatal.limited, fatal.wide) == (True, False)
    assert all("drunk" in fatal.fits[factor.fit] for factor in fatal.factors)
    assert max(map(len, fatal.fits)) <= fatal.n_outcome / 5 + 1


def test_the_figures_do_not_depend_on_how_the_fits_are_dealt_among_tasks(monkeypatch):
    table, rng = night_drinking(600), np.random.default_rng(1)
    noise = {f"noise_{index}": rng.random(600) < 0.5 for index in range(40)}
    arguments = table.assign(**noise), PREDICTORS | dict.fromkeys(noise, FLAG)
    found = estimate(*arguments)
    assert sum(len(each.fits) for each in found.outcomes) > odds_ratios.N_PARTS
    monkeypatch.setattr(odds_ratios, "N_PARTS", 1)
    assert estimate(*arguments) == found


@pytest.mark.parametrize("disagreement", [0, 0.01])
def test_predictors_that_say_the_same_thing_each_show_the_whole_effect(disagreement):
    table, rng = night_drinking(6000), np.random.default_rng(1)
    alone = rows_of(estimate(table)).loc["drunk", "yes"].odds_ratio
    table["drinkers"] = (table["drunk"] ^ (rng.random(6000) < disagreement)).astype(int)
    found = rows_of(estimate(table, PREDICTORS | {"drinkers": COUNT}))
    drunk, drinkers = found.loc["drunk", "yes"], found.loc["drinkers", "1"]
    assert (drunk.same_as, drinkers.same_as) == ("drinkers", "drunk")
    assert (drunk.odds_ratio, drinkers.odds_ratio) == pytest.approx((alone, alone), rel=0.15)
    assert found.loc["dark", "yes"].low < 1


def test_one_number_in_two_units_and_a_sum_of_others_are_not_held_equal():
    table, rng = night_drinking(4000), np.random.default_rng(1)
    speed, men, women = rng.uniform(10, 70, 4000), rng.poisson(1, 4000), rng.poisson(1, 4000)
    table = table.assign(mph=speed, kph=speed * 1.609, men=men, women=women, people=men + women)
    counts = ["men", "women", "people"]
    predictors = dict.fromkeys(["mph", "kph"], NUMBER) | dict.fromkeys(counts, COUNT)
    fatal = estimate(table, predictors).outcomes[0]
    assert [each.same_as for each in fatal.factors[:2]] == [["kph"], ["mph"]]
    for each in fatal.factors[2:]:
        assert {*counts} - {*fatal.fits[each.fit]} == {*each.jointly_same_as} != set()


def test_cases_separated_by_two_predictors_together_give_no_wild_figure():
    table = night_drinking(3000)
    table.loc[table["drunk"] & ~table["dark"], "severity"] = "fatal"
    table.loc[~table["drunk"] & table["dark"], "severity"] = "slight"
    found = rows_of(estimate(table))
    assert found.loc[["dark", "drunk"], "status"].tolist() == ["not_separable"] * 2
    assert found.loc["drunk", "yes"].crude_odds_ratio > 4
    assert found.loc["road", "highway"].status == "estimated"


@pytest.mark.parametrize(
    ("values", "levels"),
    [
        (np.repeat([0, 1, 2, 3, 7], [900, 90, 4, 2, 1]), ["0", "1", "2 or more"]),
        (np.repeat([30, 35, 50, -np.inf], [400, 1, 500, 9]), ["30 to 35", "50", "(missing)"]),
        (
            np.arange(1, 91),
            ["under 5", "5 to 19", "20 to 49", "50 to 69", "70 to 84", "85 or more"],
        ),
        (np.r_[np.zeros(950), np.arange(50) + 0.5], ["0", "0.5 or more"]),
        (np.full(9, -np.inf), ["(missing)"]),
    ],
)
def test_numbers_come_in_readable_bands(values, levels):
    column = pd.Series(values, dtype=float)
    assert band_predictor(column, "number", np.ones(len(column)), None).levels == levels


@given(st.lists(st.floats(-1e9, 1e9) | st.integers(0, 99), min_size=1, max_size=80))
def test_bands_have_distinct_names_and_keep_the_numbers_order(values):
    column = pd.Series(sorted(values), dtype=float)
    banded = band_predictor(column, "number", np.full(len(column), 7.0), None)
    assert len(set(banded.levels)) == len(banded.levels) == banded.code.max() + 1
    assert (np.diff(banded.code.astype(int)) >= 0).all()


@pytest.mark.slow
@pytest.mark.parametrize(
    "design",
    [{"n_rows": 2000}, {"n_rows": 1500, "rarity": 4}, {"n_rows": 3000, "group_size": 3}],
    ids=str,
)
def test_intervals_cover_the_true_odds_ratio_about_95_times_in_100(design):
    truth = {("dark", "yes"): 1, ("drunk", "yes"): 4, ("road", "highway"): 2, ("road", "lane"): 1}
    cleaned, _, description = read_table(night_drinking(**design), PREDICTORS)
    description, covered = description.model_copy(update={"ksi_from": None}), []
    for seed in range(200):
        table = night_drinking(seed=seed, **design)
        columns = {name: np.where(table[name], "yes", "no") for name in ("dark", "drunk")}
        is_fatal, group = table["severity"] == "fatal", cleaned.outcomes["group"]
        rows = imputed(columns | {"road": table["road"]}, is_fatal * 2, group=group)
        found = estimate_risk_factors(cleaned, encoded(rows), description, "severity")
        covered += [
            level.low <= truth[factor.predictor, level.level] <= level.high
            for factor in found.outcomes[0].factors
            for level in factor.levels
            if level.odds_ratio and not factor.usual_reference
        ]
    assert len(covered) > 750
    assert 0.92 <= np.mean(covered) <= 0.98


@pytest.mark.slow
def test_seattles_factors(shared_data):
    def table(predictors):
        stages = read_shared(shared_data / "seattle/sdot_2004_2019.csv.gz", predictors)
        return estimate_risk_factors(*stages, "severity")

    four, figures = (
        ["COLLISIONTYPE", "SPEEDING", "UNDERINFL", "INATTENTIONIND"],
        ["odds_ratio", "low", "high"],
    )
    found = table(four)
    assert rows_of(found).loc["SPEEDING", "yes"][figures].tolist() == pytest.approx(
        [5.61, 4.16, 7.58], abs=0.005
    )
    assert rows_of(found, "ksi").loc["UNDERINFL", "yes"][figures].tolist() == pytest.approx(
        [2.86, 2.57, 3.19], abs=0.005
    )
    found = rows_of(table(None))
    dark = found.loc["LIGHTCOND", "Dark - Street Lights On"]
    assert dark.low < 1 < dark.odds_ratio < 1.3 < 2.1 < dark.crude_odds_ratio
    assert found.loc["LIGHTCOND", "Other"].status == "no_cases"
    assert found.loc["PEDCOUNT", "1"].low > 10
    assert found.loc["COLLISIONTYPE", "Pedestrian"].low > 10


def hostile_table(seed):
    """Small, sparse and tangled: rare levels, gaps, near copies and effects that separate."""
    rng = np.random.default_rng(seed)
    n_rows, columns = rng.choice([25, 80, 400, 2000]), {}
    for index in range(rng.integers(1, 9)):
        shares = rng.dirichlet(np.full(rng.choice([1, 2, 3, 8, 50]), 0.4))
        values = rng.choice(len(shares), n_rows, p=shares).astype(float)
        if columns and rng.random() < 0.4:
            values = np.where(
                rng.random(n_rows) < rng.choice([0, 0.02, 0.2]), values, columns["x0"]
            )
        columns[f"x{index}"] = np.where(
            rng.random(n_rows) < rng.choice([0, 0, 0.3]), np.nan, values
        )
    table = pd.DataFrame(columns)
    risk = (table.fillna(0) % 3) @ rng.normal(0, rng.choice([0.3, 2, 20]), len(columns))
    rank = (risk + rng.logistic(size=n_rows)).rank(pct=True)
    table["severity"] = np.select(
        [rank > rng.uniform(0.6, 0.99), rank > 0.2], ["fatal", "serious"], "slight"
    )
    if rng.random() < 0.3:
        table["collision"] = np.arange(n_rows) // 3 + 1
    return table, {name: [CATEGORY, COUNT, NUMBER][rng.integers(3)] for name in columns}


@settings(max_examples=15)
@given(st.integers(0, 10_000))
def test_no_table_gives_a_wild_figure_or_a_warning(seed):
    found = estimate(*hostile_table(seed)).table()
    estimated = found.query("status == 'estimated'")
    assert ((estimated.low < estimated.odds_ratio) & (estimated.odds_ratio < estimated.high)).all()
    assert (estimated.high / estimated.low < 400).all()
    assert estimated.odds_ratio.between(0.001, 1000).all()
    assert found.drop(estimated.index).odds_ratio.isna().all()
