"""A home with small synthetic data, and the ways in which users run the pipeline on it."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import dagster as dg
import numpy as np
import tomlkit

from severity_assets.datasets.description import SYNTHETIC_COLUMN
from severity_assets.datasets.sample import make_sample
from severity_assets.defs.assemble import build_definitions
from severity_assets.plan import make_plan
from severity_assets.settings import load_settings

BIN = Path(sys.executable).parent
REPO = Path(__file__).parents[1]
QUICK = {"validation": {"folds": 3}, "forest": {"trees": 3}}
FORESTS = {"forest_unweighted", "forest_balanced", "forest_balanced_subsample"}
N_ASSETS = 15
MATERIALIZE = ("dagster", "asset", "materialize", "-m", "severity_assets", "--select")


@cache
def _export(n_rows, seed):
    table = make_sample(n_rows * 12, seed).drop(columns=SYNTHETIC_COLUMN)
    is_severe = table["SEVERITYCODE"].isin(["2b", "3"]).to_numpy()
    return table[is_severe | (np.arange(len(table)) % 15 == 0)].reset_index(drop=True)


def export(n_rows=2000, seed=0):
    """Synthetic rows, rich in severe ones, without the mark by which the pipeline knows them."""
    return _export(n_rows, seed).copy()


@dataclass
class Result:
    success: bool
    shown: dict
    problem: str
    failed_checks: set
    last_error: str

    @property
    def computed(self):
        return {name for name, shown in self.shown.items() if shown.get("cache_hit") is False}


@dataclass
class Home:
    path: Path

    @property
    def latest(self):
        return self.path / "reports" / "latest"

    @property
    def metrics(self):
        return json.loads((self.latest / "metrics.json").read_text())

    @property
    def evaluations(self):
        return sorted(path.name for path in (self.path / "reports").glob("2*"))

    def put(self, table, name="collisions.csv"):
        (self.path / "raw").mkdir(parents=True, exist_ok=True)
        table.to_csv(self.path / "raw" / name, index=False)
        return self.path / "raw" / name

    def configure(self, **settings):
        self.path.mkdir(exist_ok=True)
        (self.path / "severity.toml").write_text(tomlkit.dumps(QUICK | settings))

    def run(self, selection="*", own_assets=()):
        """In this process, with a Dagster instance that remembers nothing."""
        definitions = build_definitions(make_plan(load_settings()))
        result = dg.materialize(
            [*definitions.assets, *own_assets],
            resources=definitions.resources,
            selection=selection,
            raise_on_error=False,
            run_config={"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}},
        )
        shown = {
            event.asset_key.path[0]: {k: v.value for k, v in event.materialization.metadata.items()}
            for event in result.get_asset_materialization_events()
        }
        failed = [check for check in result.get_asset_check_evaluations() if not check.passed]
        errors = [event.step_failure_data.error for event in result.get_step_failure_events()]
        problems = [check.metadata["problem"].value for check in failed]
        problems += [error.to_string() for error in errors]
        names, last = {check.check_name for check in failed}, errors[-1].message if errors else ""
        return Result(result.success, shown, "\n".join(problems), names, last)

    def start(self, program, *arguments, env=None, **options):
        return subprocess.Popen(
            [BIN / program, *map(str, arguments)],
            env=os.environ | {"SEVERITY_HOME": str(self.path)} | (env or {}),
            **{"cwd": self.path, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT} | options,
            text=True,
        )

    def command(self, *arguments, **options):
        """The exit code and all output."""
        return finish(self.start(*arguments, **options))


def finish(process, timeout=240):
    try:
        output = process.communicate(timeout=timeout)[0]
    finally:
        process.kill()
    return process.returncode, output
