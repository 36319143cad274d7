import numpy as np
import pandas as pd
import pytest

from severity_assets import score_collisions
from severity_assets.errors import SeverityError
from severity_assets.scoring.score import read_inputs, score_inputs
from severity_assets.sources.read import read_frames
from tests.scoring.towns import (
    ADDED,
    CLASSES,
    DESCRIPTION,
    PROBABILITIES,
    evaluate_town,
    new_rows,
    save_town_model,
    town,
)


def probabilities(rows, model):
    return score_collisions(rows, model)[PROBABILITIES]


def test_rows_index_and_columns_are_kept_and_no_row_depends_on_the_order(model):
    rows = new_rows().iloc[[5, 3, 3, *range(200)]]
    scored = score_collisions(rows, model)
    pd.testing.assert_frame_equal(scored.drop(columns=ADDED), rows)
    assert list(scored)[-len(ADDED) :] == ADDED
    assert np.allclose(scored[PROBABILITIES].sum(axis=1), 1)
    backwards = score_collisions(rows[::-1], model)[::-1]
    assert backwards.drop(columns="rank").equals(scored.drop(columns="rank"))


def test_ksi_rank_and_reasons_follow_from_the_probabilities(model):
    scored = score_collisions(new_rows(), model).sort_values("rank")
    assert np.allclose(scored["p_ksi"], scored["p_serious"] + scored["p_fatal"])
    assert list(scored["rank"]) == list(range(1, 301))
    assert scored["p_fatal"].is_monotonic_decreasing
    names_pedestrian = scored["reasons"].str.contains("pedestrian", case=False)
    assert names_pedestrian.equals(scored["pedestrian"] == "Y")


def test_rows_shared_out_among_cores_get_the_ratings_that_they_get_alone(model, monkeypatch):
    whole = score_collisions(new_rows(), model)
    monkeypatch.setattr("severity_assets.scoring.model.MIN_ROWS_PER_CORE", 10)
    pd.testing.assert_frame_equal(score_collisions(new_rows(), model), whole)


def test_a_column_of_the_input_is_never_replaced(model, caplog):
    scored = score_collisions(new_rows().assign(rank="sergeant"), model)
    assert set(scored["rank"]) == {"sergeant"}
    assert scored["rank_scored"].min() == 1
    assert "rank_scored" in caplog.text
    with pytest.raises(SeverityError, match=r"already has the columns \['decision'\]"):
        score_collisions(new_rows().assign(decision="mine"), model)


def test_no_rows_give_no_rows_and_a_blank_row_is_kept(model):
    assert list(score_collisions(new_rows()[:0], model))[-len(ADDED) :] == ADDED
    scored = score_collisions(new_rows(20).reindex([0, -1, *range(1, 20)]), model)
    assert len(scored) == 21
    shares = town()["outcome"].value_counts(normalize=True)[CLASSES]
    assert np.allclose(scored.loc[-1, PROBABILITIES].astype(float), shares)
    assert np.allclose(scored.drop(-1)[PROBABILITIES], probabilities(new_rows(20), model))


def test_a_result_in_place_of_its_model_is_explained(town_result):
    with pytest.raises(SeverityError, match="Give a result's `model`"):
        score_collisions(new_rows(), town_result)


def test_letter_case_is_no_new_level_but_a_new_level_is_reported(model, caplog):
    rows = new_rows()
    shouting = rows.assign(road=rows["road"].str.upper())
    assert probabilities(shouting, model).equals(probabilities(rows, model))
    assert caplog.text == ""
    assert probabilities(rows.assign(road="Canal"), model).notna().all(axis=None)
    assert "road has unseen levels: 'Canal' (300 rows)" in caplog.text
    assert "drift since training: road" in caplog.text


@pytest.mark.parametrize("absent", [["cars", "limit"], ["road"], ["pedestrian"]], ids=str)
def test_absent_or_emptied_predictors_keep_expected_counts_close(model, caplog, absent):
    rows = town()
    dropped = probabilities(rows.drop(columns=absent), model)
    real = rows["outcome"].value_counts()[CLASSES]
    assert dropped.sum().to_numpy() == pytest.approx(real.to_numpy(), rel=0.05)
    assert f"missing or empty predictors: {', '.join(absent)}" in caplog.text
    for blank in (None, "unknown"):
        assert probabilities(rows.assign(**dict.fromkeys(absent, blank)), model).equals(dropped)


def test_a_row_with_a_blank_count_is_scored_without_it_and_the_others_as_ever(model):
    rows = new_rows(50)
    gappy = probabilities(rows.assign(limit=rows["limit"].mask(rows.index < 10)), model)
    assert np.allclose(gappy[:10], probabilities(rows.drop(columns="limit"), model)[:10], 0, 1e-12)
    assert np.allclose(gappy[10:], probabilities(rows, model)[10:], 0, 1e-12)


def test_a_blanked_category_counts_as_absent_in_a_tiny_file_and_despite_one_value(model):
    rows = new_rows()
    absent = probabilities(rows.drop(columns="road"), model)
    assert np.allclose(probabilities(rows[:3].assign(road=None), model), absent[:3], 0, 1e-12)
    nearly = rows.assign(road=["lane"] + [None] * 299)
    assert np.allclose(probabilities(nearly, model)[1:], absent[1:], 0, 1e-12)


def test_place_is_used_saved_and_done_without(tmp_path):
    place = '[place]\nx = "x"\ny = "y"\ncrs = "EPSG:4326"\npredictor = true\n'
    model = evaluate_town(tmp_path, town(eastern_risk=2), DESCRIPTION + place).model
    rows = new_rows()
    is_east = rows["x"] > -1.55
    placed = probabilities(rows, model)
    assert placed["p_fatal"][is_east].mean() > 2 * placed["p_fatal"][~is_east].mean()
    assert probabilities(rows, save_town_model(model, tmp_path)).equals(placed)
    unplaced = probabilities(rows.drop(columns=["x", "y"]), model)
    assert unplaced["p_fatal"].sum() == pytest.approx(placed["p_fatal"].sum(), rel=0.1)
    mixed = probabilities(rows.assign(x=rows["x"].mask(rows.index < 10)), model)
    assert np.allclose(mixed[:10], unplaced[:10])
    assert np.allclose(mixed[10:], placed[10:])


def test_linked_tables_come_as_a_dict_and_the_main_one_goes_back(tmp_path):
    def split(rows):
        rows = rows.assign(crash=rows.index)
        walkers = rows.loc[rows["pedestrian"] == "Y", ["crash"]].assign(role="walker")
        people = pd.concat([walkers, rows[["crash"]].assign(role="driver")])
        return {"people": people, "crashes": rows.drop(columns="pedestrian")}

    description = DESCRIPTION.replace(
        '{ kind = "flag" }', '{ table = "people", summary = "any", where = { role = ["walker"] } }'
    ) + (
        '[tables.crashes]\nfiles = "crashes*"\n'
        '[tables.people]\nfiles = "people*"\nlink = "crash"\nmany = true\n'
    )
    linked = evaluate_town(tmp_path, split(town()), description).model
    flat = evaluate_town(tmp_path).model
    tables = split(new_rows())
    scored = score_collisions(tables, linked)
    pd.testing.assert_frame_equal(scored.drop(columns=ADDED), tables["crashes"])
    assert np.allclose(scored[PROBABILITIES], probabilities(new_rows(), flat))
    with pytest.raises(SeverityError, match="people"):
        score_collisions({"crashes": tables["crashes"]}, linked)


def test_a_long_table_is_scored_in_parts_that_tell_their_progress(model, monkeypatch):
    inputs, told = read_inputs(read_frames({"new": new_rows()}), model), []
    whole = score_inputs(inputs, model, print)
    monkeypatch.setattr("severity_assets.scoring.model.MAX_ROWS_PER_PART", 20)
    pd.testing.assert_frame_equal(score_inputs(inputs, model, print, told.append), whole)
    assert len(told) > 2
    assert told[-1] == "new: 100% scored"
