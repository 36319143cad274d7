"""The manual's examples work, and it leaves out no setting."""

import os
import re
import subprocess

import pytest
import yaml

from severity_assets.settings import Section, Settings
from tests.pipeline import BIN, REPO, Home, export
from tests.tables import RESAMPLED

PAGES = [REPO / "README.md", *sorted((REPO / "docs").glob("*.md"))]
COMMAND = re.compile(r"(\w+=\S+ )*(\.venv/bin/)?(severity|dagster asset) ")
NOT_RUN_HERE = re.compile(
    r"\bsdot\b|https://|--dataset (leeds|france|stats19|new_york)|severity ui"
)


def blocks(page, language):
    return re.findall(rf"(?ms)^ *```{language}\n(.*?)^ *```", page.read_text())


def commands(page):
    lines = [line.strip() for block in blocks(page, "sh") for line in block.splitlines()]
    return [line for line in lines if COMMAND.match(line) and not NOT_RUN_HERE.search(line)]


def test_every_setting_is_documented():
    manual = (REPO / "docs/settings.md").read_text() + (REPO / "docs/history.md").read_text()
    for name, field in Settings.model_fields.items():
        keys = [name]
        if isinstance(field.default, Section):
            prefix = "" if name == "gate" else f"{name}."
            keys = [prefix + key for key in type(field.default).model_fields]
        assert [key for key in keys if f"`{key}`" not in manual] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def with_its_needs(page):
    resamples = any(name in block for block in blocks(page, "toml") for name in RESAMPLED)
    return pytest.param(page, id=page.name, marks=[pytest.mark.imbalanced] if resamples else [])


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [with_its_needs(p) for p in PAGES if commands(p) or blocks(p, "python")]
)
def test_the_pages_commands_run(page, tmp_path):
    rows, home = export(), Home(tmp_path / "data")
    home.configure()
    (tmp_path / "Downloads").mkdir()
    (tmp_path / ".venv").symlink_to(BIN.parent)
    for name in ("collisions.csv", "new.csv", "Downloads/SDOT_Collisions.csv"):
        rows.to_csv(tmp_path / name, index=False)
    words = rows["SEVERITYCODE"].map({"1": "Slight", "2": "Slight", "2b": "Serious", "3": "Fatal"})
    other_city = rows[["COLLISIONTYPE", "WEATHER", "VEHCOUNT"]].assign(Severity=words)
    other_city.to_csv(tmp_path / "crashes.csv", index=False)
    cells = []
    for block in blocks(page, "toml") + blocks(page, "python"):
        if named := re.match(r"# (\S+\.(toml|py))\n", block):
            (tmp_path / named[1]).write_text(block)
        elif block in blocks(page, "python"):
            cells.append(block)
    env = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}", "HOME": str(tmp_path)}
    steps = [["bash", "-c", line] for line in commands(page)]
    if not steps and "sa.evaluate" not in page.read_text():
        steps = [["severity", "run", "collisions.csv"]]
    for step in [*steps, [BIN / "python", "-c", "\n".join(cells)]]:
        result = subprocess.run(step, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert result.returncode == 0, (step, result.stderr)


@pytest.mark.parametrize("got_that_far", [True, False])
def test_the_workflow_uploads_only_this_runs_report_and_no_rows(evaluated, tmp_path, got_that_far):
    (workflow,) = blocks(REPO / "docs/automation.md", "yaml")
    steps = yaml.safe_load(workflow)["jobs"]["evaluate"]["steps"]
    (collect,) = (step["run"] for step in steps if step.get("name", "").startswith("Collect"))
    (tmp_path / "data").symlink_to(evaluated.path)
    (tmp_path / "started").touch()
    if got_that_far:
        os.utime(tmp_path / "started", (0, 0))
    env = os.environ | {"GITHUB_STEP_SUMMARY": str(tmp_path / "summary")}
    subprocess.run(["bash", "-e", "-c", collect], cwd=tmp_path, env=env, check=True)
    uploaded = {path.name for path in (tmp_path / steps[-1]["with"]["path"]).glob("*")}
    assert uploaded == ({"report.html", "summary.md", "metrics.json"} if got_that_far else set())
