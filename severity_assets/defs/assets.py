"""Makes a stage a Dagster asset. All caching of stages is here.

Dagster never skips an unchanged asset, so every one materializes and says whether the cache
already had its value.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import dagster as dg

from severity_assets.checks import Checked
from severity_assets.defs.ahead import start_later_stages
from severity_assets.defs.display import Display
from severity_assets.defs.handles import (
    IO_MANAGER,
    RAW,
    Graph,
    Handle,
    failure,
    find_upstream,
    require,
)
from severity_assets.defs.resources import COMPUTE, HOME, Compute, Home
from severity_assets.defs.source import open_source, remember_source
from severity_assets.defs.stage import Stage
from severity_assets.errors import SeverityError, Tell, printable
from severity_assets.report.markdown import escape
from severity_assets.report.sentences.data import SYNTHETIC_NOTICE
from severity_assets.storage.files import explain_disk_errors
from severity_assets.storage.versions import hash_code, hash_values

PROBLEM = "problem"
"""The metadata key under which a failed check explains itself."""

Events = Iterator[dg.MaterializeResult[Any]]


@dataclass(frozen=True)
class Listener:
    """Follows a run in place of Dagster's log."""

    working: Tell
    finished: Callable[[str, bool], None]
    """Takes the asset's name, and True if its value came from the cache."""


@dataclass(frozen=True)
class Step:
    """What one asset works with while it runs."""

    context: dg.AssetExecutionContext
    listener: Listener | None

    @property
    def home(self) -> Home:
        home: Home = getattr(self.context.resources, HOME)
        return home

    @property
    def compute(self) -> Compute:
        compute: Compute = getattr(self.context.resources, COMPUTE)
        return compute

    @property
    def tell(self) -> Tell:
        return self.listener.working if self.listener else self.log

    def log(self, message: str) -> None:
        self.context.log.info(printable(message))

    @contextmanager
    def explaining_errors(self) -> Iterator[None]:
        try:
            with explain_disk_errors(self.home.folder):
                yield
        except SeverityError as error:
            raise failure(str(error)) from None

    def finish(
        self,
        value: object,
        data_version: str,
        metadata: Mapping[str, Any],
        *,
        cache_hit: bool,
        is_synthetic: bool,
        failures: Mapping[str, str] = {},
        remarks: Mapping[str, str] = {},
    ) -> Events:
        """Materializes, reports every check, and fails with the cause if a blocking one did.

        `failures` and `remarks` are by check: why it failed, or what to say although it passed.
        """
        notice = {"data": SYNTHETIC_NOTICE} if is_synthetic else {}
        specs = list(self.context.assets_def.check_specs)
        yield dg.MaterializeResult(
            value=value,
            metadata={**notice, **metadata, "cache_hit": cache_hit},
            data_version=dg.DataVersion(data_version),
            check_results=[
                _check_result(spec, failures.get(spec.name), remarks.get(spec.name))
                for spec in specs
            ],
        )
        if self.listener:
            self.listener.finished(self.context.asset_key.to_user_string(), cache_hit)
        failed = [spec for spec in specs if spec.name in failures]
        for spec in failed:
            if not spec.blocking:
                self.context.log.warning(printable(failures[spec.name]))
        blocking = [failures[spec.name] for spec in failed if spec.blocking]
        if blocking:
            raise failure(" ".join(blocking))


def _check_result(
    spec: dg.AssetCheckSpec, problem: str | None, remark: str | None
) -> dg.AssetCheckResult:
    return dg.AssetCheckResult(
        check_name=spec.name,
        passed=not problem,
        severity=dg.AssetCheckSeverity.ERROR if spec.blocking else dg.AssetCheckSeverity.WARN,
        description=escape(problem or remark or "") or None,
        metadata={PROBLEM: problem} if problem else {},
    )


def is_synthetic(inputs: Mapping[str, Handle]) -> bool:
    return bool(find_upstream(inputs)[RAW].stored.read_field("synthetic"))


def stage_asset(
    stage: Stage, graph: Graph, code_version: str, listener: Listener | None
) -> dg.AssetsDefinition:
    @dg.asset(
        name=stage.name,
        description=stage.description,
        group_name=stage.group,
        kinds=stage.kinds,
        ins={name: dg.AssetIn(dagster_type=Handle) for name in stage.inputs},
        code_version=code_version,
        check_specs=[
            dg.AssetCheckSpec(
                each.name, asset=stage.name, description=each.description, blocking=True
            )
            for each in stage.checks
        ],
        io_manager_key=IO_MANAGER,
        required_resource_keys={HOME, COMPUTE, IO_MANAGER},
        op_tags={"dagster/priority": len(graph.stages) - list(graph.stages).index(stage.name)},
    )
    def materialize(context: dg.AssetExecutionContext, **inputs: Handle) -> Events:
        step = Step(context, listener)
        with step.explaining_errors():
            require(stage.name, inputs, graph.plan, step.home)
            handle, cache_hit = _fetch(stage, graph, inputs, step)
            metadata = _display(handle, step.home).to_metadata()
        synthetic = is_synthetic({stage.name: handle})
        if synthetic and stage.reads_source:
            context.log.warning(SYNTHETIC_NOTICE)
        yield from step.finish(
            handle,
            handle.stored.content_hash,
            metadata | {"path": dg.MetadataValue.path(handle.stored.folder)},
            cache_hit=cache_hit,
            is_synthetic=synthetic,
            failures=handle.explain_failures(graph.plan),
        )

    return materialize


def _fetch(
    stage: Stage, graph: Graph, inputs: Mapping[str, Handle], step: Step
) -> tuple[Handle, bool]:
    """The stage's value from the cache or from its function, and True if from the cache."""
    home, plan = step.home, graph.plan
    source = open_source(plan, home.folder, step.tell) if stage.reads_source else None
    key = graph.source_key(source.identity) if source else graph.key(stage.name, inputs)
    handle = Handle(stage, inputs, home.cache.get(stage.name, key))
    cache_hit = handle.entry is not None
    if not cache_hit:
        step.tell(f"Working on {stage.name}")
        if stage.on_workers:
            step.compute.start((stage.name, key), lambda: handle.run(plan, compute=step.compute))
            start_later_stages(step.context, graph, stage)
            made = step.compute.finish((stage.name, key), step.tell)
        else:
            made = handle.run(plan, source=source, tell=step.tell)
        checked = made if isinstance(made, Checked) else Checked(made, {})
        handle.entry = home.cache.put(stage.name, key, checked.value, checked.failures)
        handle.value = checked.value
    if source and not home.trial:
        remember_source(home.folder, source)
    if RAW in inputs:
        inputs[RAW].release()  # the largest value of all, which only this stage reads
    return handle, cache_hit


def _display(handle: Handle, home: Home) -> Display:
    """Cached apart from the value, so that a change in how it is shown computes nothing again."""
    stage = handle.stage
    key = hash_values(handle.stored.folder.name, hash_code("defs.display"))
    return home.cache.fetch(f"{stage.name}.display", key, Display, lambda: handle.call(stage.show))
