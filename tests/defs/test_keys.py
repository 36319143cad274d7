"""A key covers the code that its value depends on, and no more."""

import shutil
import sys
import threading
from collections import defaultdict
from functools import partial
from pathlib import Path

import grimp
import pytest

from severity_assets.defs.assemble import build_graph
from severity_assets.defs.results import FINAL_CODE, REPORT_CODE
from severity_assets.defs.stage import Stage
from severity_assets.models.pending import Pending
from severity_assets.plan import make_plan
from severity_assets.settings import load_settings
from severity_assets.storage import versions
from severity_assets.storage.versions import PACKAGE, covered_modules

PREFIX = "severity_assets."


@pytest.fixture
def stages(home):
    return build_graph(make_plan(load_settings())).stages


def test_a_key_covers_every_module_that_its_code_imports(stages):
    imports = grimp.build_graph("severity_assets", cache_dir=None)
    for roots in (*(each.code for each in stages.values()), REPORT_CODE, FINAL_CODE):
        imported = set().union(*(imports.find_upstream_modules(PREFIX + root) for root in roots))
        assert {name.removeprefix(PREFIX) for name in imported} <= covered_modules(*roots), roots


@pytest.mark.slow
def test_a_key_covers_every_module_that_its_stage_runs(home, stages, monkeypatch):
    ran = defaultdict(set)

    def watched(stage, *inputs, run=Stage.run, **available):
        def note(frame, event, argument):
            ran[stage.name].add(frame.f_code.co_filename)

        def watch(function, *arguments, **keywords):
            threading.setprofile(note)
            sys.setprofile(note)
            try:
                return function(*arguments, **keywords)
            finally:
                sys.setprofile(None)
                threading.setprofile(None)

        made = watch(run, stage, *inputs, **available)
        return Pending(partial(watch, made.wait)) if stage.on_workers else made

    assert home.run().success  # so that no module is first imported while it is watched
    shutil.rmtree(home.path / "store")
    monkeypatch.setattr(Stage, "run", watched)
    # One at a time, or they would share the workers' threads.
    for selection in ("*ordinal_boosting", "forest_balanced", "risk_factors", "site_ranking"):
        assert home.run(selection).success
    assert len(ran) == 9
    assert any(file.endswith("odds_fit.py") for file in ran["risk_factors"])
    for name, files in ran.items():
        ours = {Path(file) for file in files if file.startswith(str(PACKAGE))}
        modules = {".".join(path.relative_to(PACKAGE).with_suffix("").parts) for path in ours}
        glue = {module for module in modules if module.startswith("defs.") or "__init__" in module}
        assert modules - glue <= covered_modules(*stages[name].code), name


@pytest.mark.parametrize(
    ("module", "changed"),
    [
        ("report.page", {"metrics_report"}),
        ("findings.sites", {"site_ranking", "metrics_report"}),
    ],
)
def test_a_change_of_code_leaves_the_models_that_do_not_run_it(home, monkeypatch, module, changed):
    def found():
        return build_graph(make_plan(load_settings())).versions.items()

    before, sound = found(), versions._hash_module  # noqa: SLF001
    monkeypatch.setattr(versions, "_hash_module", lambda name: name != module and sound(name))
    assert {name for name, _ in found() - before} == changed


def test_no_stage_depends_on_how_results_are_shown(stages):
    for each in stages.values():
        assert not [name for name in covered_modules(*each.code) if name.startswith("report")]
