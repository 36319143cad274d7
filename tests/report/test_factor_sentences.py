import pytest

from severity_assets.report.sentences import factors
from tests.report.variations import factor, level, outcome, vary

SPEEDING = factor("Speeding", "no", level("yes", 5.6, 4.2, 7.6, risk_change_per_1000=6.2))
DARK = factor("Light", "Daylight", level("Dark", 1.1, 0.9, 1.4, crude_odds_ratio=2.2))
INATTENTION = factor("Inattention", "no", level("yes", 0.45, 0.27, 0.76))


def test_the_answer_rests_on_adjusted_figures_and_corrects_the_crude_ones():
    fatal = outcome(DARK, SPEEDING, INATTENTION)
    assert factors.answer(fatal, "collisions") == (
        "With the other factors held equal, fatal outcomes go most clearly with Speeding "
        "(5.6 times the odds)."
    )
    assert factors.findings(fatal, "collisions") == [
        "In 1,000 collisions with Speeding, 6.2 more are fatal than in like ones without it.",
        "Lower odds go with Inattention (0.45 times the odds).",
        "Crude rates overstate Light “Dark”: its odds ratio falls from 2.2 to 1.1 (0.90 to 1.4) "
        "once other factors are held equal.",
    ]
    shown = [each.name for each in factors.worth_showing(fatal)]
    assert shown == ["Speeding", "Light “Dark”", "Inattention"]


def test_a_level_that_keeps_its_odds_is_named_and_not_corrected():
    fatal = outcome(factor("Light", "Daylight", level("Dark", 2.1, 1.7, 2.6, crude_odds_ratio=2.2)))
    assert "Light “Dark” (2.1 times the odds of “Daylight”)" in factors.answer(fatal, "collisions")
    assert factors.findings(fatal, "collisions") == []


def test_one_interval_among_many_that_just_leaves_out_one_is_put_down_to_chance():
    lucky = factor("Fog", "no", level("yes", 1.5, 1.05, 2.14))
    noise = [factor(f"Noise {n}", "no", level("yes", 1.0, 0.7, 1.4)) for n in range(30)]
    assert "Fog" in factors.answer(outcome(lucky), "collisions")
    assert "no factor goes with more" in factors.answer(outcome(lucky, *noise), "collisions")


def test_an_unknown_level_names_no_factor():
    unknown = factor("Weather", "Clear", level("Unknown", 9, 7, 11, is_unknown=True))
    assert "no factor goes with more" in factors.answer(outcome(unknown), "collisions")


@pytest.mark.parametrize(("same_as", "n_named"), [(["Pedestrians"], 1), ([], 2)])
def test_predictors_that_say_the_same_are_named_once(same_as, n_named):
    kind = factor("Type", "Angles", level("Pedestrian", 20, 15, 27), same_as=same_as)
    number = factor("Pedestrians", "0", level("1", 15, 11, 20))
    assert len(factors.raising(outcome(kind, number))) == n_named


def test_an_outcome_that_nearly_all_rows_have_is_not_said_to_be_too_rare():
    assert factors.answer(outcome(too_few=True, n_outcome=9994), "collisions") == (
        "Too few collisions are not fatal to judge which factors go with that outcome."
    )


def test_too_few_cases_give_no_claim_and_the_first_screen_turns_to_ksi(metrics):
    few = outcome(too_few=True, n_outcome=1)
    assert factors.answer(few, "collisions").startswith("With 1 fatal collision, there are too few")
    ksi = outcome(SPEEDING, outcome="ksi")
    assert factors.leading_outcome(vary(metrics, {"risk_factors.outcomes": [few, ksi]})) == ksi
    both = vary(metrics, {"risk_factors.outcomes": [outcome(SPEEDING), ksi]})
    assert factors.leading_outcome(both).outcome == "fatal"


@pytest.mark.parametrize(
    ("found", "phrase"),
    [
        (outcome(SPEEDING, limited=True), "150 cases are too few to hold every predictor equal"),
        (outcome(SPEEDING, limited=True, n_outcome=9960), "40 rows without the outcome are too"),
        (outcome(SPEEDING, wide=True), "too many predictors"),
        (outcome(factor("Type", "Angles", same_as=["LIGHTCOND"])), "apart: Type without Light."),
        (outcome(factor("Men", "0", jointly_same_as=["LIGHTCOND"])), "not held equal: Light."),
        (outcome(factor("Type", "Angles", usual_reference="Parked")), "“Parked” has too few"),
        (
            outcome(factor("Light", "Day", level("Other", status="no_cases"))),
            "Light “Other” has no odds ratio: no cases.",
        ),
    ],
)
def test_what_could_not_be_estimated_is_said(metrics, found, phrase):
    [caveat] = factors.caveats(metrics, found)
    assert phrase in caveat
    assert factors.caveats(metrics, outcome(SPEEDING)) == []


def test_the_answer_does_not_claim_to_hold_equal_what_it_did_not():
    assert "the strongest other" in factors.answer(outcome(SPEEDING, limited=True), "collisions")
    assert "the strongest other" in factors.answer(outcome(SPEEDING, wide=True), "collisions")


@pytest.mark.parametrize(
    ("figures", "said"),
    [
        (level("Rain", 4.9, 1.8, 13), "(4.9 times the odds of “Clear”)"),
        (level("Rain", 119, 16, 878), "(at least 16 times the odds of “Clear”)"),
        (level("Rain", 0.01, 0.001, 0.1), "(at most 0.10 times the odds of “Clear”)"),
        (level("Rain", 4.9, 1.8, 13, crude_odds_ratio=1), "though the crude ratio is 1.00)"),
        (level("Rain", 0.15, 0.06, 0.4, crude_odds_ratio=0.66), "the crude ratio is 0.66)"),
        (level("Rain", 4.9, 4, 6, crude_odds_ratio=3), "(4.9 times the odds of “Clear”)"),
    ],
)
def test_a_sentence_does_not_quote_a_shaky_figure_bare(figures, said):
    (estimate,) = factors.estimates(outcome(factor("Weather", "Clear", figures)))
    assert str(estimate).endswith(said)
