import os
import shutil

import pandas as pd
import pytest

from severity_assets.defs import assets, stage
from severity_assets.defs.assemble import build_definitions
from severity_assets.plan import make_plan
from severity_assets.settings import load_settings
from severity_assets.sources import read
from severity_assets.storage import versions
from tests.pipeline import FORESTS, MATERIALIZE, N_ASSETS, export

MODELS = FORESTS | {"majority_baseline", "ordinal_logistic", "ordinal_boosting"}
RESULTS = {"metrics_report", "final_model"}


def test_an_unchanged_rerun_in_a_copied_home_computes_nothing(evaluated, tmp_path, monkeypatch):
    shutil.copytree(evaluated.path, tmp_path / "copy")
    evaluated.path = tmp_path / "copy"
    monkeypatch.setenv("SEVERITY_HOME", str(evaluated.path))
    result = evaluated.run()
    assert (len(result.shown), result.computed) == (N_ASSETS, set())
    assert [evaluated.latest.resolve().name] == evaluated.evaluations
    assert "data:image/" in result.shown["forest_balanced"]["charts"]
    assert "Tested: fatal" in result.shown["fold_splits"]["class counts by fold"]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"forest": {"trees": 4}}, FORESTS | {"metrics_report"}),
        ({"decision": {"review_share": 0.2, "costs": [[0, 1, 2, 3]] * 4}}, {"metrics_report"}),
        ({"validation": {"folds": 2}}, MODELS | {"fold_splits", "metrics_report"}),
        ({"cache": {"max_gb": 1}, "gate": {"min_worst_class_auc": 0.5}}, set()),
    ],
)
def test_a_setting_recomputes_only_what_it_affects(evaluated, settings, expected):
    evaluated.configure(**settings)
    result = evaluated.run()
    assert result.success, result.problem
    assert result.computed - {"final_model"} == expected
    assert "final_model" not in result.computed or "validation" in settings


def test_a_setting_changes_the_code_version_of_only_its_assets(home):
    def code_versions():
        specs = build_definitions(make_plan(load_settings())).resolve_all_asset_specs()
        return {(spec.key.path[0], spec.code_version) for spec in specs}

    before = code_versions()
    home.configure(forest={"trees": 4})
    assert {name for name, _ in code_versions() - before} == FORESTS | RESULTS


def test_changed_data_is_noticed_at_the_same_size_and_time(evaluated):
    path = evaluated.path / "raw" / "collisions.csv"
    stat = path.stat()
    path.write_text(path.read_text().replace(",Wet,", ",Ice,", 1))
    os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert "encoded_collisions" in evaluated.run("*encoded_collisions").computed


@pytest.mark.parametrize(
    ("module", "name"), [(stage, "hash_code"), (versions, "_version")], ids=["code", "library"]
)
def test_other_code_or_libraries_never_hit_the_cache(evaluated, monkeypatch, module, name):
    monkeypatch.setattr(module, name, lambda *_: "another")
    result = evaluated.run("*majority_baseline")
    assert len(result.computed) == len(result.shown) == 6


def test_ones_own_classifier_is_versioned_by_its_source(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    found = set()
    for name, code in (("own_a", "depth = 1"), ("own_b", "depth = 2"), ("own_c", "depth = 2")):
        (tmp_path / f"{name}.py").write_text(code)
        found.add(versions.package_version(name))
    assert len(found) == 2


def test_a_damaged_entry_is_recomputed_into_the_same_evaluation(evaluated):
    for name in ("cleaned_collisions/*/outcomes.parquet", "forest_balanced/*/probabilities.npy"):
        (path,) = (evaluated.path / "store").glob(name)
        path.write_bytes(path.read_bytes()[:100])
    assert evaluated.run().computed == {"cleaned_collisions", "forest_balanced"}
    assert len(evaluated.evaluations) == 1


def test_the_size_cap_empties_the_cache_and_touches_nothing_else(evaluated):
    evaluated.configure(cache={"max_gb": 1e-9})
    kept = {path for name in ("raw", "reports") for path in (evaluated.path / name).rglob("*")}
    assert evaluated.run().success
    assert not list((evaluated.path / "store").glob("*/*/manifest.json"))
    assert all(path.exists() for path in kept)
    assert evaluated.run().success
    assert len(evaluated.evaluations) == 1


@pytest.mark.slow
def test_assets_materialize_one_by_one_in_later_processes(home, tmp_path):
    path = (home.path / "raw" / "collisions.csv").rename(tmp_path / "elsewhere.csv")
    (tmp_path / "dagster").mkdir()
    first = {"SEVERITY_SOURCE": str(path), "DAGSTER_HOME": str(tmp_path / "dagster")}
    assert home.command(*MATERIALIZE, "*imputed_collisions", env=first)[0] == 0
    assert home.command(*MATERIALIZE, "encoded_collisions")[0] == 0
    (table,) = (home.path / "store").glob("encoded_collisions/*/one_hot.parquet")
    assert "WEATHER=Raining" in pd.read_parquet(table)


def test_a_missing_input_is_named_with_the_command(home):
    assert home.run("*imputed_collisions").success
    problem = home.run("forest_balanced").problem
    assert "encoded_collisions is missing, fold_splits is missing" in problem
    assert "dagster asset materialize -m severity_assets --select '*forest_balanced'" in problem


def test_the_report_refuses_a_chain_that_is_only_partly_renewed(evaluated):
    evaluated.configure(forest={"trees": 4})
    assert evaluated.run("forest_balanced").success
    problem = evaluated.run("metrics_report").problem
    assert "forest_unweighted is out of date, forest_balanced_subsample is out of date." in problem
    evaluated.configure()
    evaluated.put(export(seed=1))
    assert "raw_collisions is out of date" in evaluated.run("metrics_report").problem
    assert evaluated.run("*fold_splits").success
    assert "ordinal_boosting is out of date" in evaluated.run("final_model").problem
    assert len(evaluated.evaluations) == 1


def test_a_source_that_changes_while_it_is_read_fails_the_run(home, monkeypatch):
    def change_then_read(*arguments, sound=read.read_files, **options):
        home.put(export(seed=1))
        return sound(*arguments, **options)

    monkeypatch.setattr(read, "read_files", change_then_read)
    result = home.run()
    assert "changed while being read" in result.problem
    assert not result.shown


def test_a_source_that_changes_later_in_the_run_is_reported_as_it_was_read(evaluated, monkeypatch):
    def remember_then_change(*arguments, remember=assets.remember_source):
        remember(*arguments)
        evaluated.put(export(seed=1))

    before = evaluated.metrics["data"]
    evaluated.configure(forest={"trees": 4})
    monkeypatch.setattr(assets, "remember_source", remember_then_change)
    assert evaluated.run().success
    assert (evaluated.metrics["data"], len(evaluated.evaluations)) == (before, 2)
