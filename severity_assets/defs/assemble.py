"""Assets, resources and automation, put together for one plan."""

import dagster as dg

from severity_assets.defs import stages
from severity_assets.defs.assets import Listener, stage_asset
from severity_assets.defs.automation import JOB, build_schedule, build_sensor
from severity_assets.defs.handles import FINAL, IO_MANAGER, REPORT, Graph, HandleIOManager
from severity_assets.defs.recovery import dead_runs
from severity_assets.defs.resources import COMPUTE, HOME, Compute, Home
from severity_assets.defs.results import final_asset, report_asset, report_version
from severity_assets.errors import SeverityError
from severity_assets.models.catalog import in_order_of_work
from severity_assets.plan import Plan
from severity_assets.settings import find_home
from severity_assets.storage.versions import hash_code, hash_values


def build_definitions(
    plan: Plan, trial: str | None = None, listener: Listener | None = None
) -> dg.Definitions:
    graph, settings = build_graph(plan), plan.settings

    @dg.io_manager(required_resource_keys={HOME}, description="Finds each value by its key.")
    def severity_io(context: dg.InitResourceContext) -> HandleIOManager:
        return HandleIOManager(graph, getattr(context.resources, HOME))

    return dg.Definitions(
        assets=_build_assets(graph, listener),
        jobs=[JOB],
        sensors=[build_sensor(plan), dead_runs],
        schedules=[build_schedule(plan)],
        resources={
            HOME: Home(path=str(find_home()), max_cache_gb=settings.cache.max_gb, trial=trial),
            COMPUTE: Compute(dask_scheduler=settings.compute.dask_scheduler),
            IO_MANAGER: severity_io,
        },
        # A process for each step would cost more than most steps do; fits use every core anyway.
        executor=dg.in_process_executor,
    )


def build_graph(plan: Plan) -> Graph:
    findings = [each.name for each in stages.FINDINGS]
    if taken := plan.catalog.keys() & {*(s.name for s in stages.TABLES), *findings, REPORT, FINAL}:
        raise SeverityError(f"models.custom.{taken.pop()}: another asset has this name.")
    models = map(stages.model_stage, in_order_of_work(plan.catalog))
    by_name = {each.name: each for each in (*stages.TABLES, *stages.FINDINGS, *models)}
    versions = {name: each.version(plan) for name, each in by_name.items()}
    tables = ["cleaned_collisions", "encoded_collisions", "fold_splits"]
    report_inputs = [*tables, *plan.catalog, *findings]
    return Graph(plan, by_name, report_inputs, versions | {REPORT: report_version(plan)})


def _build_assets(graph: Graph, listener: Listener | None) -> list[dg.AssetsDefinition]:
    """Dagster marks only an asset whose own code version changed, so each covers those upstream."""
    settings, assets = graph.plan.settings, []
    shown: dict[str, str] = {}

    def chain(name: str, own: object, inputs: list[str]) -> str:
        shown[name] = hash_values(own, [shown[each] for each in inputs])[:16]
        return shown[name]

    for name, each in graph.stages.items():
        try:
            version = chain(name, graph.versions[name], each.inputs)
            assets.append(stage_asset(each, graph, version, listener))
        except dg.DagsterInvalidDefinitionError:
            raise SeverityError(f"models.custom.{name}: Dagster reserves this name.") from None
    judged = graph.versions[REPORT], settings.gate, settings.models.final
    return [
        *assets,
        report_asset(graph, chain(REPORT, judged, graph.report_inputs), listener),
        final_asset(graph, chain(FINAL, hash_code("scoring.estimator"), [REPORT]), listener),
    ]
