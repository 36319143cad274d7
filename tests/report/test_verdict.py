"""Each sentence about the data and the models, on figures that make it true and false."""

import pytest

from severity_assets.performance.figures import WithoutDetails
from severity_assets.report.sentences import data, models, review, subgroups, weights
from severity_assets.report.verdict import with_verdict, write_verdict
from tests.report.variations import DOWN, LEVEL, UP, vary

FATAL = "models.*.per_class.fatal"
PAIRED = "balanced_against_unweighted"
NO_EFFECT = {
    f"{PAIRED}.{figure}": LEVEL
    for figure in (
        "log_loss",
        "review_recall",
        "per_class.*.roc_auc",
        "per_class.*.average_precision",
    )
}
FEWER_FOUND = {
    f"{FATAL}.support": 318,
    "models.forest_unweighted.review.*.worst": 125 / 318,
    "models.forest_balanced.review.*.worst": 90 / 318,
    f"{PAIRED}.review_recall": DOWN,
}
TOO_FEW = {"too_few_to_judge": ["fatal"], f"{FATAL}.collisions": 4}
NO_MODEL = {"recommended": None, "models.*.against_recommended": None}
AS_KSI = {"settings.target": "ksi", "data.class_counts": {"ksi": 34, "fatal": 34}}
MUCH_WORSE = {"subgroups.much_worse": ["pedestrians"]}
DETAILS = WithoutDetails(
    matters=True,
    log_loss=0.5,
    worst_class_auc=0.9,
    worst_class_auc_interval=(0.88, 0.92),
    review_recall=0.54,
    review_recall_interval=(0.49, 0.6),
)


def said(metrics, *changes):
    for each in changes:
        metrics = vary(metrics, each)
    return " ".join(write_verdict(metrics))


@pytest.mark.parametrize(
    ("phrase", "true", "false"),
    [
        ("that it rates riskiest finds", {}, {f"{FATAL}.roc_auc_interval": (0.49, 0.7)}),
        ("not clearly better than chance", {f"{FATAL}.roc_auc_interval": (0.49, 0.7)}, {}),
        ("whether it finds fatal collisions is unknown", TOO_FEW, {}),
        ("too few collisions to judge fatal (4 tested)", TOO_FEW, {}),
        ("Balanced class weights", {}, TOO_FEW),
        ("Balanced class weights", {}, {PAIRED: None}),
        ("none gives more accurate probabilities", NO_MODEL, {}),
        (
            "fewer than two classes",
            NO_MODEL | {"too_few_to_judge": ["injury", "serious_injury", "fatal"]},
            NO_MODEL | TOO_FEW,
        ),
        ("reviews for each one found", {}, {"models.*.review.*.worst": 0}),
        ("restricted: from 2012 on.", {"data.restriction": "from 2012 on"}, {}),
        ("Rates and probabilities are the sample's", {"data.is_sample": True}, {}),
        ("accepts Light, which may give", {"data.accepted_leaks": ["LIGHTCOND"]}, {}),
        (
            "leads all others in log loss",
            {"models.*.against_recommended.log_loss": UP},
            {"models.*.against_recommended.log_loss": LEVEL},
        ),
        (
            "no clear lead over “Forest, no weights”",
            {"models.forest_unweighted.against_recommended.log_loss": LEVEL},
            {"models.forest_unweighted.against_recommended.log_loss": UP},
        ),
        (
            "it is within noise of “Forest, no weights”",
            {"models.*.against_recommended.per_class.fatal.roc_auc": LEVEL},
            {"models.*.against_recommended.per_class.fatal.roc_auc": DOWN},
        ),
        (
            "it is behind “Forest, no weights”",
            {"models.*.against_recommended.per_class.fatal.roc_auc": UP},
            {"models.*.against_recommended.per_class.fatal.roc_auc": DOWN},
        ),
        (
            "means “fatal” alone",
            AS_KSI | {"data.used_by_class": {"injury": 900, "fatal": 34}},
            AS_KSI | {"data.used_by_class": {"serious": 30, "fatal": 4}},
        ),
        ("” ranks risk much worse", NO_MODEL | MUCH_WORSE, MUCH_WORSE),
        (
            "the only model here that beats the baseline",
            {"models.*.beats_baseline": False, "models.ordinal_boosting.beats_baseline": True},
            {"models.*.beats_baseline": True},
        ),
        (
            "no details at all. Among the others, the top 5% holds 54% (49% to 60%)",
            {"without_details": DETAILS},
            {"without_details": vary(DETAILS, {"matters": False})},
        ),
        (
            "0.91 overall, but 0.61 within “pedestrians”",
            {
                "subgroups.much_worse": ["pedestrians"],
                "subgroups.overall.roc_auc": 0.91,
                "subgroups.groups.*.roc_auc": 0.61,
            },
            {"subgroups.much_worse": []},
        ),
    ],
)
def test_the_verdict_says_it_only_where_it_is_true(metrics, phrase, true, false):
    assert phrase in said(metrics, true)
    assert phrase not in said(metrics, false)


def test_the_first_sentence_works_out_the_price_of_a_review(metrics):
    figures = {
        "recommended": "ordinal_boosting",
        "models.*.per_class.*.support": 1300,
        f"{FATAL}.support": 100,
        "models.*.review.*.worst": 0.5,
        "models.*.review.*.worst_interval": (0.4, 0.6),
    }
    assert models.choice(vary(metrics, figures)) == (
        "Use “Ordinal boosting”. Reviewing the 5% of collisions that it rates riskiest finds "
        "50% (40% to 60%) of the 100 fatal ones, at 4.0 reviews for each one found."
    )


def test_only_synthetic_data_gets_the_notice(metrics):
    assert "synthetic" in with_verdict(vary(metrics, {"data.synthetic": True})).notice
    assert with_verdict(metrics).notice is None


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, "make no clear difference to the forest on any of 10 figures, such as the fatal"),
        (
            FEWER_FOUND | {f"{PAIRED}.per_class.injury.roc_auc": DOWN},
            "do not help the forest: they cut the fatal collisions found in the top 5% from 125 "
            "to 90. They worsen 2 of 10 figures beyond noise, and improve none.",
        ),
        ({f"{PAIRED}.log_loss": UP}, "do not help the forest: they raise log loss"),
        ({f"{PAIRED}.log_loss": DOWN}, "help the forest: they cut log loss"),
        (
            {f"{PAIRED}.per_class.injury.average_precision": DOWN},
            "do not help the forest: they cut the average precision for injury",
        ),
        (
            FEWER_FOUND | {f"{PAIRED}.per_class.fatal.roc_auc": UP},
            "help the forest on 1 of 10 figures and harm it on 1, beyond noise: they raise the AUC",
        ),
        (
            {"too_few_to_judge": ["injury"], f"{PAIRED}.per_class.injury.roc_auc": DOWN},
            "make no clear difference to the forest on any of 8 figures",
        ),
    ],
)
def test_class_weights_are_judged_on_every_paired_figure(metrics, changes, expected):
    answer = weights.answer(vary(vary(metrics, NO_EFFECT), changes))
    assert answer.startswith(f"Balanced class weights {expected}")


def test_cases_found_come_with_both_forests_alarms(metrics):
    figures = {
        "models.forest_unweighted.confusion": [[900, 49], [318, 0]],
        "models.forest_balanced.confusion": [[100, 10_787], [229, 89]],
        "models.forest_balanced.recommended_finds_with_equal_alarms": 193,
    }
    assert weights.alarms(vary(metrics, figures)) == (
        "With weights it raises 10,876 alarms and finds 89 fatal collisions; without, it raises 49 "
        "and finds 0. With 10,876 alarms, the recommended model finds 193."
    )


def test_accuracy_is_said_to_mislead_only_about_a_rare_class(metrics):
    for support, misleads in (10, True), (100_000, False):
        sentence = weights.accuracy_beside_found(vary(metrics, {f"{FATAL}.support": support}))
        assert ("misleads" in sentence) == misleads


@pytest.mark.parametrize(
    ("scheme", "reason"),
    [("holdout", "the holdout scheme tests"), ("next_year", "tests only 2017 and 2018, with")],
)
def test_the_verdict_says_why_fewer_cases_were_tested(metrics, scheme, reason):
    figures = {"data.class_counts.fatal": 456, "settings.validation.scheme": scheme}
    figures |= {"data.tested_years": [2017, 2018]}
    verdict = said(metrics, figures, {f"{FATAL}.support": 107})
    assert "Of the 456 fatal collisions, 107 were tested: " in verdict
    assert reason in verdict
    assert "were tested" not in said(metrics, figures, {f"{FATAL}.support": 456})


def test_one_case_is_singular(metrics):
    assert data.describe_data(vary(metrics, {"data.class_counts.fatal": 1})).endswith("1 is fatal.")
    assert data.describe_data(vary(metrics, {"data.class_counts.fatal": 2})).endswith(
        "2 are fatal."
    )


def test_a_common_class_is_a_share_and_not_one_in_so_many(metrics):
    for n_fatal, sentence in (10, "One in 100 is fatal."), (600, "60% are fatal."):
        varied = vary(metrics, {"data.rows_used": 1000, "data.class_counts.fatal": n_fatal})
        assert data.account(varied)[-1] == sentence


def joined(sentences):
    return " ".join(sentences) if isinstance(sentences, list) else sentences or ""


TOTAL = "subgroups.overall.observed_to_expected_interval"
GROUP = "subgroups.groups.0"
JUDGED = {"subgroups.much_worse": [], f"{GROUP}.too_few": False, f"{GROUP}.subgroup": "dark_roads"}
NO_GROUPS = {"subgroups.groups": [], "subgroups.much_worse": []}
UNFORMED = {"data.missing_subgroups": ["on_foot"]}
TOP = "importance.predictors.0"


@pytest.mark.parametrize(
    ("write", "phrase", "true", "false"),
    [
        (models.expected_total, "right within noise", {TOTAL: (0.9, 1.1)}, {TOTAL: (1.1, 1.3)}),
        (models.expected_total, "understates", {TOTAL: (1.1, 1.3)}, {TOTAL: (0.5, 0.9)}),
        (models.expected_total, "overstates", {TOTAL: (0.5, 0.9)}, {TOTAL: None}),
        (models.expected_total, "too few", TOO_FEW, {}),
        (models.auc_in_words, "of the time", {}, TOO_FEW),
        (models.auc_in_words, "of the time", {}, {f"{FATAL}.roc_auc_interval": None}),
        (models.baseline_strays, "strays", {f"{FATAL}.roc_auc": 0.45}, {f"{FATAL}.roc_auc": 0.5}),
        (
            models.how_many_beat_the_baseline,
            "1 of the 5 other models beats ",
            {"models.*.beats_baseline": False, "models.ordinal_logistic.beats_baseline": True},
            {"models.*.beats_baseline": False},
        ),
        (
            models.leans_on,
            "does not help it in every fold",
            {"importance.by_worst_class": True, f"{TOP}.worst_class_auc_fall_range": (-0.1, 0.2)},
            {"importance.by_worst_class": True, f"{TOP}.worst_class_auc_fall_range": (0.1, 0.2)},
        ),
        (
            subgroups.answer,
            "understates the risk within “dark roads”",
            JUDGED | {f"{GROUP}.observed_to_expected_interval": (1.2, 2)},
            JUDGED | {f"{GROUP}.observed_to_expected_interval": (0.9, 2)},
        ),
        (
            subgroups.answer,
            "too few cases to judge “dark roads”",
            JUDGED | {f"{GROUP}.too_few": True},
            JUDGED,
        ),
        (
            subgroups.answer,
            "within “dark roads”, the lowest",
            JUDGED | {f"{GROUP}.roc_auc": 0.01},
            JUDGED | {f"{GROUP}.roc_auc": 0.999},
        ),
        (subgroups.answer, "names no subgroups", NO_GROUPS, {}),
        (subgroups.answer, "names no subgroups", NO_GROUPS, NO_GROUPS | UNFORMED),
        (subgroups.answer, "cannot tell which collisions belong to “on foot”", UNFORMED, {}),
        (subgroups.answer, "belong to “on foot”", UNFORMED | TOO_FEW, TOO_FEW),
        (subgroups.answer, "AUC", {}, TOO_FEW),
        (review.caution, "only as an example", NO_MODEL, {}),
        (review.caution, "too few", TOO_FEW, {}),
        (review.costs, "It then finds", {}, TOO_FEW),
        (review.costs, "in your settings", {"settings.decision.costs": {"fatal": 9}}, {}),
        (data.account, "never split", {"data.n_groups": 5}, {}),
        (data.notes, "1 record of those used has no", {"data.n_without_details": 1}, {}),
        (data.limits, "Folds mix the years", {}, {"data.years": {}}),
        (data.limits, "Folds mix the years", {}, {"settings.validation.scheme": "next_year"}),
        (data.method, "same class shares", {}, {"settings.validation.scheme": "kfold"}),
        (data.method, "done 3 times", {"settings.validation.repeats": 3}, {}),
    ],
)
def test_a_section_says_it_only_where_it_is_true(metrics, write, phrase, true, false):
    assert phrase in joined(write(vary(metrics, true)))
    assert phrase not in joined(write(vary(metrics, false)))


def test_near_misses_are_counted_among_the_rows_shown(metrics):
    none = vary(metrics, {"review_list.*.near_miss": False})
    assert review.near_misses(none, 10).endswith("none is a near miss.")
    two = vary(none, {"review_list.0.near_miss": True, "review_list.15.near_miss": True})
    assert review.near_misses(two, 10).endswith(
        "1 ended in nothing worse than “injury”: it is a near miss."
    )
    assert review.near_misses(two, 20).endswith("“injury”: they are the near misses.")
    assert ", 2 came from a collision that" in review.near_misses(
        vary(two, {"data.n_groups": 9}), 20
    )
    assert review.near_misses(two, 1).endswith("rates riskiest is a near miss.")
    assert ", all ended" in review.near_misses(vary(none, {"review_list.*.near_miss": True}), 10)


def test_a_model_without_a_rival_is_not_said_to_be_the_only_good_one(metrics):
    pair = {name: metrics.models[name] for name in ("majority_baseline", metrics.recommended)}
    assert "the only model that was run" in models.why_chosen(vary(metrics, {"models": pair}))
    assert "that was run" not in models.why_chosen(metrics)


def test_repeats_of_a_holdout_each_test_their_own_cases(metrics):
    holdout = {"data.class_counts.fatal": 4560, "settings.validation.scheme": "holdout"}
    assert "in each of 3 repeats" in said(metrics, holdout, {"settings.validation.repeats": 3})
    assert "in each of" not in said(metrics, holdout)
