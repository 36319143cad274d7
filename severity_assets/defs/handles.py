"""The IO manager. It finds an asset's value by its key, and hands it to whoever asks.

A key is the asset's version and its inputs' content. So a run finds each input by working out its
key from the source down, never through a shared pointer: it cannot be handed another run's data.
"""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import dagster as dg

from severity_assets.checks import explain_failures
from severity_assets.defs.resources import Home
from severity_assets.defs.source import recall_source
from severity_assets.defs.stage import Stage
from severity_assets.errors import SeverityError, printable
from severity_assets.history.evaluations import find_evaluation
from severity_assets.history.record import StoredEvaluation
from severity_assets.library import load_evaluation
from severity_assets.plan import Plan
from severity_assets.storage.cache import Entry
from severity_assets.storage.versions import hash_values

RAW = "raw_collisions"
REPORT = "metrics_report"
FINAL = "final_model"
IO_MANAGER = "severity_io"


@dataclass(eq=False)
class Handle:
    """What passes between our assets: a stage's value, which is loaded only if it is needed."""

    stage: Stage
    inputs: Mapping[str, Handle]
    entry: Entry | None
    """None if the cache has nothing for today's code, settings and data."""

    @cached_property
    def value(self) -> Any:
        return self.stored.load(self.stage.output)

    @property
    def stored(self) -> Entry:
        assert self.entry is not None, "`require` has refused absent inputs"
        return self.entry

    def explain_failures(self, plan: Plan) -> dict[str, str]:
        return explain_failures(self.stored.failures, plan.settings.dataset, plan.settings_file)

    def release(self) -> None:
        """Frees the value's memory."""
        vars(self).pop("value", None)

    def run(self, plan: Plan, **services: object) -> Any:
        """Calls the stage's function."""
        values = [self.inputs[name].value for name in self.stage.inputs]
        return self.stage.run(*values, **self.stage.settings(plan), **services)

    def call[Result](self, function: Callable[..., Result]) -> Result:
        """Calls a stage's `show` or `table`."""
        upstream = find_upstream(self.inputs)
        _, *names = inspect.signature(function).parameters
        return function(self.value, *(upstream[name].value for name in names))


@dataclass(frozen=True)
class ReportHandle:
    """What `metrics_report` hands on."""

    inputs: Mapping[str, Handle]
    evaluation: StoredEvaluation | None


@dataclass(frozen=True)
class Graph:
    """The stages of one plan, and the version of each and of the report."""

    plan: Plan
    stages: Mapping[str, Stage]
    report_inputs: list[str]
    versions: Mapping[str, str]

    def key(self, name: str, inputs: Mapping[str, Handle]) -> str:
        contents = {each: inputs[each].stored.content_hash for each in sorted(inputs)}
        return hash_values(self.versions[name], contents)

    def source_key(self, identity: object) -> str:
        return hash_values(self.versions[RAW], identity)


def find_upstream(inputs: Mapping[str, Handle]) -> dict[str, Handle]:
    """These inputs and theirs, near or far, in the order of the flow."""
    upstream: dict[str, Handle] = {}
    for name, handle in inputs.items():
        upstream |= find_upstream(handle.inputs) | {name: handle}
    return upstream


def require(asset: str, inputs: Mapping[str, Handle], plan: Plan, home: Home) -> None:
    """Refuses if an input, near or far, has failed a check, is missing or is out of date."""
    upstream = find_upstream(inputs)
    for name, handle in upstream.items():
        if handle.entry and handle.entry.failures:
            problems = " ".join(handle.explain_failures(plan).values())
            raise SeverityError(f"{asset} refuses {name}, whose check failed. {problems}")
    states = [
        f"{name} is {'out of date' if home.cache.has_any(name) else 'missing'}"
        for name, handle in upstream.items()
        if handle.entry is None
    ]
    if states:
        raise cannot_run(asset, ", ".join(states))


def require_report(asset: str, report: ReportHandle, plan: Plan, home: Home) -> StoredEvaluation:
    require(asset, report.inputs, plan, home)
    if report.evaluation is None or not report.evaluation.is_whole():
        raise cannot_run(asset, f"{REPORT} is missing or out of date")
    return report.evaluation


def failure(message: str) -> dg.Failure:
    """Fails a step with a mistake that the user must mend, so trying again is of no use."""
    return dg.Failure(printable(message), allow_retries=False)


def cannot_run(asset: str, why: str) -> SeverityError:
    return SeverityError(
        f"{asset} cannot run: {why}. Click “Materialize all” in the UI, or run: "
        f"dagster asset materialize -m severity_assets --select '*{asset}'"
    )


@dataclass
class HandleIOManager(dg.IOManager):
    """One for each run. What the run has made is used as made, even if the source has moved on."""

    graph: Graph
    home: Home
    handles: dict[str, Handle] = field(default_factory=dict)

    def handle_output(self, context: dg.OutputContext, obj: object) -> None:
        """A stage has cached its value already, and an evaluation is under reports/."""
        if isinstance(obj, Handle):
            self.handles[obj.stage.name] = obj

    def load_input(self, context: dg.InputContext) -> object:
        try:
            return self._load(context.asset_key.path[-1], context.dagster_type.typing_type)
        except SeverityError as error:
            raise failure(str(error)) from None

    def _load(self, name: str, wanted: object) -> object:
        """A user's asset gets a table, or the stage's own type if it asks for that."""
        if name in (REPORT, FINAL):
            report = self._find_report()
            if wanted is ReportHandle:
                return report
            stored = require_report(name, report, self.graph.plan, self.home)
            evaluation = load_evaluation(stored.folder)
            return evaluation if name == REPORT else evaluation.model
        handle = self.find(name)
        if wanted is Handle:
            return handle
        require(name, {name: handle}, self.graph.plan, self.home)
        # A copy of its own, so that nothing it does can reach the rest of the run.
        own = Handle(handle.stage, handle.inputs, handle.entry)
        return own.value if wanted is handle.stage.output else own.call(handle.stage.table)

    def find(self, name: str) -> Handle:
        if name not in self.handles:
            stage, key = self.graph.stages[name], None
            inputs = {each: self.find(each) for each in stage.inputs}
            if stage.reads_source:
                key = self.graph.source_key(
                    recall_source(self.graph.plan, self.home.folder).identity
                )
            elif all(each.entry for each in inputs.values()):
                key = self.graph.key(name, inputs)
            entry = self.home.cache.get(name, key) if key else None
            self.handles[name] = Handle(stage, inputs, entry)
        return self.handles[name]

    def _find_report(self) -> ReportHandle:
        inputs = {name: self.find(name) for name in self.graph.report_inputs}
        if not all(each.entry for each in inputs.values()):
            return ReportHandle(inputs, None)
        key = self.graph.key(REPORT, inputs)
        return ReportHandle(inputs, find_evaluation(self.home.reports, key, self.home.trial))
