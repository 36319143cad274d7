"""The library's calls: evaluate data in memory, or open an evaluation's folder."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from severity_assets.errors import SeverityError, Tell, stay_quiet
from severity_assets.evaluation import Evaluation, InMemory, Location, OnDisk
from severity_assets.history.evaluations import locate_evaluation
from severity_assets.history.record import now
from severity_assets.plan import Plan, make_plan
from severity_assets.report.verdict import with_verdict
from severity_assets.settings import (
    check_settings,
    find_home,
    own_folders,
    read_settings,
)
from severity_assets.sources.raw import Raw
from severity_assets.study import run_study

type Data = pd.DataFrame | Mapping[str, pd.DataFrame] | Location


def evaluate(
    data: Data,
    dataset: Location | None = None,
    settings: Mapping[str, Any] | Location | None = None,
    *,
    progress: Tell = stay_quiet,
) -> Evaluation:
    """Runs the whole study in memory. It writes nothing, and reads no settings from the home.

    `data` is a DataFrame, a dict of them by table, or a file, folder or glob. `dataset` is a
    built-in description's name or a description's path. `settings` is a dict shaped like the
    settings file, or that file's path. `progress`, such as `print`, hears of each step.
    """
    # Imported here, because a cached run, which loads this module, has no need of SciPy.
    from severity_assets.models.cluster import open_workers
    from severity_assets.results.document import build_metrics

    if not isinstance(dataset, str | os.PathLike | None):
        raise SeverityError(
            f"dataset: found a {type(dataset).__name__}. Give a built-in name or a description's "
            "path, and pass settings as `settings=`."
        )
    named = os.fspath(dataset) if dataset else None
    if isinstance(settings, str | os.PathLike):
        plan = make_plan(read_settings(Path(settings).expanduser(), dataset=named))
    elif isinstance(settings, Mapping | None):
        plan = make_plan(check_settings(settings or {}, dataset=named))
    else:
        raise SeverityError(f"settings: found a {type(settings).__name__}. Give a dict or a path.")
    study = run_study(_read(data, plan, progress), plan, progress)
    with open_workers(plan.settings.compute.dask_scheduler) as workers:
        review_list = study.list_for_review(workers, progress)
    name = f"{now():%Y-%m-%d}-{study.cleaned.account.data_hash[:12]}"
    return InMemory(with_verdict(build_metrics(study, review_list, name, [])), study, review_list)


def load_evaluation(evaluation: Location) -> Evaluation:
    """Opens one by its folder's path or, in the home, by its folder's or its trial's name."""
    where = evaluation if isinstance(evaluation, str) else Path(evaluation)
    return OnDisk(locate_evaluation(find_home() / "reports", where))


def _read(data: Data, plan: Plan, tell: Tell) -> Raw:
    from severity_assets.sources.find import find_files, fingerprint
    from severity_assets.sources.read import read_files, read_frames

    if isinstance(data, pd.DataFrame):
        return read_frames({"the table": data})
    if isinstance(data, Mapping):
        return read_frames(data)
    if isinstance(data, str | os.PathLike):
        paths = find_files(os.fspath(data), own_folders(find_home()))
        return read_files(fingerprint(paths), plan.description, tell=tell)
    raise SeverityError(
        f"data: found a {type(data).__name__}. Give a pandas DataFrame, a dict of them by table, "
        "or the path of a file, folder or glob."
    )
