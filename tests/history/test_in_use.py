import json
import shutil

import pytest

from severity_assets.cli import main
from severity_assets.errors import SeverityError
from severity_assets.history.evaluations import check_trial_name, locate_evaluation
from severity_assets.history.in_use import use_model
from severity_assets.history.origin import Origin
from severity_assets.results.recorded import spell_restriction
from severity_assets.settings import Rows
from tests.history.homes import TOWN

DESCRIPTION = """
name = "town"
classes = ["slight", "serious", "fatal"]
severity.column = "outcome"
predictors.road.kind = "category"
"""


def described_in(path, data_hash, predictors=("road",)):
    path.write_text(DESCRIPTION)
    return Origin(file=path, predictors=predictors, data_hash=data_hash)


@pytest.mark.parametrize(("n_rows", "takes_over"), [(899, False), (900, True), (5000, True)])
def test_a_model_needs_nine_tenths_of_the_rows_to_take_over(reports, n_rows, takes_over):
    first, second = reports.run("a"), reports.run("b", n_rows=n_rows)
    assert (first.in_use, second.in_use) == (True, takes_over)
    assert reports.in_use() == (second if takes_over else first).name
    assert ("it is not in use: it has 899 rows" in second.said) != takes_over
    assert (f"severity use {second.name}" in second.said) != takes_over


def test_a_model_chosen_on_purpose_stays_until_a_run_replaces_it(reports):
    reports.run("large")
    small = reports.run("small", n_rows=100)
    use_model(small.evaluation)
    assert reports.in_use() == small.name
    assert "not in use" not in (small.evaluation.folder / "report.html").read_text()
    assert reports.run("small", min_worst_class_auc=0.5).in_use
    assert reports.run("next", n_rows=101).name == reports.in_use()


def test_a_trial_is_kept_apart_even_from_the_same_evaluation(reports):
    first, trial = reports.run("a"), reports.run("a", trial="again")
    assert trial.name != first.name
    assert "it is not in use: this is the trial again" in trial.said
    later = reports.run("b", trial="again")
    assert reports.in_use() == locate_evaluation(reports.path, "latest").name == first.name
    assert later.earlier == reports.run("c").earlier == [first.name]
    assert locate_evaluation(reports.path, "again").name == later.name


def test_a_trial_alone_is_not_in_use(reports):
    trial = reports.run("a", trial="only")
    with pytest.raises(SeverityError, match="severity use"):
        reports.in_use()
    with pytest.raises(SeverityError, match="has no latest evaluation"):
        locate_evaluation(reports.path, "latest")
    use_model(trial.evaluation)
    assert reports.in_use() == trial.name
    assert reports.run("a", trial="only").in_use


@pytest.mark.parametrize("name", ["", "latest", "../up", "a/b", ".hidden", "two words", "x" * 51])
def test_a_trials_name_must_suit_a_folder(name):
    with pytest.raises(SeverityError, match="--trial"):
        check_trial_name(name)


def test_an_evaluation_is_found_by_name_link_or_path(reports):
    folder = reports.run("a").evaluation.folder
    for name in (folder.name, "latest", str(folder), folder):
        assert locate_evaluation(reports.path, name) == folder
    with pytest.raises(SeverityError, match="severity list"):
        locate_evaluation(reports.path, "typo")


def test_without_a_recommended_model_the_earlier_one_stays(reports):
    first = reports.run("a")
    assert "none was saved. The earlier model stays" in reports.run("b", recommended=None).said
    assert reports.in_use() == first.name


def test_a_damaged_record_is_named_and_stops_nothing(reports):
    old, new = reports.run("old"), reports.run("new")
    (old.evaluation.folder / "record.json").write_text('{"format_version": 2')
    told = []
    assert reports.in_use(told.append) == new.name
    assert [old.name in each for each in told] == [True]
    assert reports.run("newer").earlier == [new.name]


def test_a_later_format_is_refused_by_name(reports):
    record = reports.run("a").evaluation.folder / "record.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | {"format_version": 99}))
    with pytest.raises(SeverityError, match="format 99"):
        reports.in_use()


def test_deleting_the_evaluation_in_use_brings_back_the_one_before(reports):
    first, second = reports.run("a"), reports.run("b")
    shutil.rmtree(second.evaluation.folder)
    assert reports.in_use() == first.name


def test_other_targets_and_synthetic_data_have_their_own_model_and_history(reports):
    main_run = reports.run("a")
    ksi = reports.run("b", n_rows=10, lineage={"target": "ksi"})
    synthetic = reports.run("c", n_rows=10, lineage={"synthetic": True})
    assert [(each.in_use, each.earlier) for each in (ksi, synthetic)] == [(True, [])] * 2
    assert (reports.in_use(), reports.in_use(target="ksi")) == (main_run.name, ksi.name)
    use_model(ksi.evaluation)
    assert (reports.in_use(), reports.in_use(target="severity")) == (ksi.name, main_run.name)


def test_a_restricted_model_scores_only_under_its_restriction_or_on_purpose(reports):
    rows = {"where": {"road": ["lane"]}}
    restricted = {"restriction": spell_restriction(Rows.model_validate(rows))}
    whole, part = reports.run("whole"), reports.run("part", n_rows=10, lineage=restricted)
    assert (part.in_use, part.earlier) == (True, [])
    assert (reports.in_use(), reports.in_use(rows=rows)) == (whole.name, part.name)
    use_model(part.evaluation)
    assert reports.in_use() == part.name


def test_two_descriptions_alike_in_all_but_their_file_share_nothing(reports, tmp_path):
    a, b = described_in(tmp_path / "a.toml", "a"), described_in(tmp_path / "b.toml", "b")
    first = reports.run("a", origin=a)
    second = reports.run("b", 0.6, n_rows=10, origin=b, max_worst_class_auc_drop=0.02)
    assert (second.in_use, second.earlier) == (True, [])
    assert reports.in_use(dataset=str(a.file)) == first.name
    assert reports.in_use(dataset=str(b.file)) == second.name


def test_a_description_keeps_its_history_when_edited_moved_or_copied(reports, tmp_path):
    names = [reports.run("first", origin=described_in(tmp_path / "a.toml", "1")).name]
    edited = described_in(tmp_path / "a.toml", "2", ("road", "light"))
    names.append(reports.run("edited", origin=edited).name)
    edited.file.unlink()
    moved = reports.run("moved", origin=described_in(tmp_path / "moved.toml", "3"))
    assert moved.earlier == names
    copy = described_in(tmp_path / "copy.toml", "3")
    reports.run("moved", origin=copy)
    for file in ("copy.toml", "moved.toml"):
        assert reports.in_use(dataset=str(tmp_path / file)) == moved.name


def test_ids_tell_datasets_apart_in_one_file_and_join_them_across_files(reports, tmp_path):
    a, b = described_in(tmp_path / "a.toml", "a"), described_in(tmp_path / "b.toml", "b")
    first = reports.run("a", origin=a, lineage={"dataset_id": "one"})
    assert reports.run("b", origin=a, lineage={"dataset_id": "two"}).earlier == []
    assert reports.run("c", origin=b, lineage={"dataset_id": "one"}).earlier == [first.name]


def test_a_history_without_a_file_goes_to_the_first_like_description(reports, tmp_path):
    old = reports.run("old", origin=TOWN)
    other = described_in(tmp_path / "other.toml", "o", ("weather", "light"))
    assert reports.run("other", origin=other).earlier == []
    assert reports.run("a", origin=described_in(tmp_path / "a.toml", "a")).earlier == [old.name]
    assert reports.run("b", origin=described_in(tmp_path / "b.toml", "b")).earlier == []


def test_list_marks_only_the_model_in_use_and_keeps_text_as_text(reports, capsys):
    assert main(["list"]) == 0
    assert "no evaluation yet" in capsys.readouterr().out
    runs = [
        reports.run("old"),
        reports.run("current"),
        reports.run("trial", trial="try", lineage={"dataset_id": "[bold]x"}),
        reports.run("bad", 0.6, min_worst_class_auc=0.7),
    ]
    assert main(["list"]) == 0
    lines = capsys.readouterr().out.splitlines()[1:]
    assert [line.split()[0] for line in lines] == [each.name for each in runs]
    assert ["in use" in line for line in lines] == [False, True, False, False]
    assert "trial try" in lines[2]
    assert "[bold]x" in lines[2]
    assert "gate failed" in lines[3]
