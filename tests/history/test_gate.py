from tests.history.homes import FOREST

DROP = {"max_worst_class_auc_drop": 0.02}


def test_without_a_gate_the_run_says_so(reports):
    assert reports.run("a").said.startswith("No gate is set")
    assert reports.run("a", min_worst_class_auc=0.9).said.startswith("Gate passed. ")


def test_a_miss_says_what_stays_where_the_last_report_is_and_what_to_do(reports):
    good = reports.run("good")
    bad = reports.run("bad", 0.6, min_worst_class_auc=0.75)
    assert not bad.passed
    assert reports.in_use() == good.name
    page, summary = ((bad.evaluation.folder / n).read_text() for n in ("report.html", "summary.md"))
    for shown in (bad.said, page, summary.replace("\\", "")):
        assert "AUC is 0.6000, which misses gate.min_worst_class_auc = 0.75 by 0.15." in shown
        assert f"The earlier model stays in use: ordinal_logistic, from {good.name}." in shown
        assert f"The last accepted report is reports/{good.name}/report.html." in shown
        assert "loosen" in shown


def test_a_first_miss_claims_no_earlier_model_or_report(reports):
    said = reports.run("bad", 0.6, min_worst_class_auc=0.75).said
    assert "No model is in use" in said
    assert "No report has been accepted" in said


def test_the_page_follows_the_last_gate_and_stays_whole(reports):
    evaluation = reports.run("a", min_worst_class_auc=0.95).evaluation
    assert evaluation.is_whole()
    reports.run("a", min_worst_class_auc=0.5)
    page = evaluation.folder / "report.html"
    assert "Gate passed" in page.read_text()
    assert "Gate failed" not in page.read_text()
    assert evaluation.is_whole()
    page.write_text(page.read_text() + "altered")
    assert not evaluation.is_whole()


def test_the_gate_judges_the_model_that_will_be_saved(reports):
    assert reports.run("a", min_worst_class_auc=0.75).passed
    forest = reports.run("a", final=FOREST, min_worst_class_auc=0.75)
    assert "AUC is 0.5900" in forest.said
    assert "It judged forest_balanced" in forest.said
    assert "from 0.9000" in reports.run("a", final=FOREST, **DROP).said
    assert not forest.evaluation.record.rejected


def test_a_drop_is_measured_from_the_model_that_was_accepted(reports):
    reports.run("a", final=FOREST)
    assert reports.run("b", final=FOREST, **DROP).passed


def test_a_set_gate_fails_without_a_model_or_a_figure(reports):
    assert "no model can be recommended" in reports.run("a", recommended=None, **DROP).said
    assert "cannot be judged" in reports.run("b", None, **DROP).said
    assert reports.run("a", final=FOREST, min_worst_class_auc=0.5).in_use


def test_a_set_gate_fails_on_a_fall_in_rows(reports):
    reports.run("whole")
    cut = reports.run("cut", n_rows=899, min_worst_class_auc=0.5)
    assert not cut.passed
    assert "899 rows, under 90% of the 1,000" in (cut.evaluation.folder / "summary.md").read_text()
    assert reports.run("nearly", n_rows=900, min_worst_class_auc=0.5).passed


def test_a_pin_stops_small_drops_from_adding_up(reports):
    runs = [reports.run(key, auc, **DROP) for key, auc in (("a", 0.9), ("b", 0.885), ("c", 0.87))]
    assert all(each.passed for each in runs)
    assert reports.run("c", **DROP).passed
    assert "= 0.02 by 0.01." in reports.run("c", pinned=runs[0].name, **DROP).said
    assert "gate.pinned" in reports.run("c", pinned="typo", **DROP).said


def test_a_rejection_outlasts_an_ungated_run_and_a_pin_but_not_a_gate_that_is_met(reports):
    from_good = f"in {reports.run('good').name} to"
    bad = reports.run("bad", 0.6, **DROP)
    assert from_good in bad.said
    assert reports.run("bad").passed
    assert from_good in reports.run("bad", **DROP).said
    assert from_good in reports.run("worse", 0.59, **DROP).said
    assert "gate.pinned" in reports.run("bad", pinned=bad.name, **DROP).said
    assert reports.run("bad", min_worst_class_auc=0.5).passed
    assert reports.run("worse", **DROP).passed


def test_no_experiment_trial_or_short_file_replaces_the_baseline(reports):
    from_good = f"in {reports.run('good').name} to"
    reports.run("trial", 0.58, trial="try", min_worst_class_auc=0.5)
    reports.run("short", 0.58, n_rows=100)
    assert from_good in reports.run("bad", 0.62, **DROP).said
    reports.run("good", **DROP)
    reports.run("experiment", 0.58)
    assert from_good in reports.run("bad", **DROP).said


def test_an_evaluation_is_not_its_own_baseline(reports):
    from_good = f"in {reports.run('good').name} to"
    reports.run("bad", 0.6)
    assert from_good in reports.run("bad", **DROP).said
    assert from_good in reports.run("worse", 0.59, **DROP).said


def test_the_baseline_survives_a_stricter_gate_another_scheme_and_a_missing_figure(reports):
    from_good = f"in {reports.run('good').name} to"
    assert not reports.run("good", min_worst_class_auc=0.95).passed
    assert from_good in reports.run("bad", 0.6, **DROP).said
    reports.run("good", min_worst_class_auc=0.5)
    reports.run("yearly", 0.61, scheme="next_year")
    reports.run("too few", None)
    assert from_good in reports.run("bad", **DROP).said


def test_a_drop_without_a_baseline_says_so_and_fails_if_a_damaged_record_may_be_it(reports):
    first = reports.run("first", **DROP)
    assert first.passed
    assert "with no earlier figure" in first.said
    (first.evaluation.folder / "record.json").write_text("{")
    assert not reports.run("second", 0.6, **DROP).passed
