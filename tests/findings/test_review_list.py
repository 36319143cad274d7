import numpy as np
import pandas as pd
import pytest

from severity_assets.errors import stay_quiet
from severity_assets.features.bundles import gather_bundles
from severity_assets.features.encode import encode_collisions, map_classes
from severity_assets.features.impute import impute_collisions
from severity_assets.features.split import assign_folds
from severity_assets.findings.review_list import list_for_review
from severity_assets.findings.review_results import top_rows
from severity_assets.models.catalog import list_models
from severity_assets.models.cross_validation import CrossValidation
from severity_assets.models.parallel import local_workers
from severity_assets.settings import Settings, Validation
from tests.findings.towns import check_reasons, clean, describe, town
from tests.tables import cross_validate, fold_fit

CATALOG = list_models(Settings.model_validate({"forest": {"trees": 3}}))


def review(cleaned, model="ordinal_logistic", target="severity", share=0.05, **validation):
    spec, description = CATALOG[model], describe()
    encoded = encode_collisions(impute_collisions(cleaned), map_classes(description, target))
    folds = assign_folds(encoded.outcomes, Validation(folds=2, **validation))
    bundles, of_row = gather_bundles(encoded, folds)
    predictions = cross_validate(spec, bundles)
    with local_workers() as workers:
        rated = CrossValidation(workers, bundles), of_row, spec, predictions
        table = list_for_review(cleaned, description, target, *rated, share, stay_quiet)
    return table, bundles, of_row, predictions


def test_the_list_holds_the_riskiest_share_and_traces_each_row():
    rows = town(1000)
    table, _, of_row, predictions = review(clean(rows), repeats=2)
    risk = predictions.probabilities[0, of_row, -1]
    assert list(table["rank"]) == list(range(1, 51))
    assert list(table["p_fatal"]) == list(risk[table["row"]]) == sorted(risk, reverse=True)[:50]
    assert list(table["source_row"]) == list(table["row"] + 1)
    for name in ("severity", "site", "date"):
        assert list(table[name]) == list(rows[name][table["row"]])
    assert np.allclose(table["p_ksi"], table["p_serious"] + table["p_fatal"])
    assert list(table["near_miss"]) == list(table["severity"] == "slight")
    assert [row.p_worst for row in top_rows(table, "fatal")] == list(table["p_fatal"][:20])


@pytest.mark.parametrize("model", ["ordinal_logistic", "forest_unweighted"])
def test_reasons_are_true_of_the_fit_that_rated_the_row(model):
    table, bundles, of_row, predictions = review(clean(town(1500)), model, share=0.01)
    n_checked = 0
    for split in bundles.folds.splits():
        own = table[split.test[of_row[table["row"]]]]
        if len(own):
            fitted = fold_fit(CATALOG[model], bundles, predictions, split)
            predictors, _ = bundles.select(of_row[own["row"]])
            assert np.allclose(fitted.predict(predictors)[:, -1], own["p_fatal"])
            n_checked += check_reasons(fitted, predictors, own["reasons"])
    assert n_checked >= len(table)


def test_a_hold_out_lists_only_tested_rows():
    table, *_ = review(clean(town(1000)), scheme="holdout", share=1)
    assert len(table) == 200
    assert table["p_fatal"].notna().all()


def test_ties_do_not_follow_a_file_that_is_sorted_by_severity():
    table, *_ = review(clean(town(1000).sort_values("severity")), "majority_baseline")
    assert table["near_miss"].mean() > 0.7


def test_ksi_is_blank_only_where_the_target_cannot_tell_it():
    cleaned = clean(town(600).assign(date=pd.NaT, site=None))
    fatal, ksi = review(cleaned, target="fatal")[0], review(cleaned, target="ksi")[0]
    first = top_rows(fatal, "fatal")[0]
    assert (first.p_ksi, first.date, first.site) == (None, None, None)
    assert np.allclose(ksi["p_ksi"], 1 - ksi["p_not_ksi"])


def test_a_slight_casualty_of_a_grave_collision_is_no_near_miss():
    rows = town(600)
    rows["group"] //= 2
    table, *_ = review(clean(rows), share=1)
    all_slight = (rows["severity"] == "slight").groupby(rows["group"]).transform("all")
    assert list(table["near_miss"]) == list(all_slight[table["row"]])
    assert ((table["severity"] == "slight") & ~table["near_miss"]).any()


def test_a_dangerous_district_is_a_reason_where_place_is_a_predictor():
    rows = town(2000)
    is_north = rows["latitude"] > rows["latitude"].quantile(0.85)
    rows.loc[is_north & (rows.index % 2 == 0), "severity"] = "fatal"
    table, bundles, of_row, predictions = review(clean(rows, has_place=True), share=0.01)
    assert table["reasons"].str.startswith("Location (").all()
    split = bundles.folds.split(0, 0)
    own = table[split.test[of_row[table["row"]]]]
    predictors, points = bundles.select(of_row[own["row"]])
    fitted = fold_fit(CATALOG["ordinal_logistic"], bundles, predictions, split)
    assert check_reasons(fitted, predictors, own["reasons"], points) >= len(own) > 0
