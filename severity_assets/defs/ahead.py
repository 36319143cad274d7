"""Starts the work of a run's later steps early, since Dagster takes its steps one at a time."""

from contextlib import suppress

import dagster as dg

from severity_assets.defs.handles import IO_MANAGER, Graph, HandleIOManager, require
from severity_assets.defs.resources import COMPUTE, Compute
from severity_assets.defs.stage import Stage
from severity_assets.errors import SeverityError


def is_selected(context: dg.AssetExecutionContext, name: str) -> bool:
    """Whether this run is to materialize that asset. A retry selects by steps."""
    assets, steps = context.run.asset_selection, context.run.step_keys_to_execute
    return (not assets or dg.AssetKey(name) in assets) and (not steps or name in steps)


def start_later_stages(context: dg.AssetExecutionContext, graph: Graph, now: Stage) -> None:
    """Queues, behind this stage's tasks, those of each stage that is selected and not cached."""
    compute: Compute = getattr(context.resources, COMPUTE)
    stages = list(graph.stages.values())
    for stage in stages[stages.index(now) + 1 :]:
        if stage.on_workers and is_selected(context, stage.name):
            # Its own step meets the same error, and reports it.
            with suppress(SeverityError):
                _start(stage, getattr(context.resources, IO_MANAGER), compute)


def _start(stage: Stage, values: HandleIOManager, compute: Compute) -> None:
    handle, plan = values.find(stage.name), values.graph.plan
    require(stage.name, handle.inputs, plan, values.home)
    if handle.entry is None:
        key = values.graph.key(stage.name, handle.inputs)
        compute.start((stage.name, key), lambda: handle.run(plan, compute=compute))
