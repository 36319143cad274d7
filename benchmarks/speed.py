"""Prints the speed tables of docs/benchmarks.md. Run it from the checkout, on an idle machine.

Usage: python -m benchmarks.speed DATA_FOLDER [PART ...]
"""

import multiprocessing
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

from benchmarks.harness import (
    SEATTLE,
    Timing,
    configure,
    encode,
    make_home,
    print_header,
    print_row,
    timed,
)
from severity_assets.features.bundles import gather_bundles
from severity_assets.features.split import assign_folds
from severity_assets.models.catalog import STUDY_FORESTS, list_models
from severity_assets.models.cross_validation import cross_validate
from severity_assets.settings import Settings
from tests.pipeline import MATERIALIZE, Home
from tests.servers import ask, dagster_dev, dask_cluster, finished_runs

LAUNCH = """mutation { launchRun(executionParams: {selector: {jobName: "evaluate_severity",
    repositoryName: "__repository__", repositoryLocationName: "severity_assets"}})
    { __typename } }"""


def show(label, timing, ratio):
    peak = f"{timing.peak_gb:.2f}" if timing.peak_gb else ""
    print_row(label, f"{timing.seconds:.1f}", peak, ratio)


def real_table(data, scratch):
    source = str(data / SEATTLE)
    print_header("Seattle, 205,876 rows", "Seconds", "Peak GB", "Speed against the plain script")
    plain = timed("python", Path(__file__).with_name("plain_script.py"), source)

    def report(label, timing):
        show(label, timing, f"{plain.seconds / timing.seconds:.1f}×")
        return timing

    report("The plain script of three forests", plain)
    for label, command in (
        ("`dagster asset materialize`", (*MATERIALIZE, "*")),
        ("`severity run`", ("severity", "run")),
    ):
        env = make_home(scratch, source=source)
        cold = report(f"{label}, cold", timed(*command, env=env))
        report(f"{label}, cached", timed(*command, env=env))
        configure(env, source=source, decision={"review_share": 0.1})
        report(f"{label}, new decision settings", timed(*command, env=env))
    for state, timing in zip(("cold", "cached"), launch_twice(scratch, source), strict=True):
        report(f"The UI's launch, {state}", timing)
    home = Home(Path(make_home(scratch)["SEVERITY_HOME"]))
    with dask_cluster(home, n_workers=2, n_threads=1) as (address, _):
        remote = make_home(scratch, source=source, compute={"dask_scheduler": address})
        report(
            "`severity run`, cold, on two local Dask workers", timed("severity", "run", env=remote)
        )
    for name in ("forest_oversampled", "forest_smote", "forest_undersampled"):
        configure(env, source=source, models={"extra": [name]})
        show(f"Adding `{name}` to a cached run", timed("severity", "run", env=env), "")
    timed("severity", "sample", scratch / "large.csv", "--rows", 2_058_760)
    large = timed("severity", "run", scratch / "large.csv", env=make_home(scratch))
    show("Ten times the rows, synthetic", large, f"{large.seconds / cold.seconds:.1f}× our time")
    scoring(source, scratch, env)


def launch_twice(scratch, source):
    """From the request that the UI's button sends to the run's end, queue included."""
    home = Home(
        Path(make_home(scratch, source=source, schedule={"poll_seconds": 9999})["SEVERITY_HOME"])
    )
    timings = []
    with dagster_dev(home) as url:
        time.sleep(10)  # until the daemon has started, too
        for n_runs in (1, 2):
            start = time.perf_counter()
            ask(url, LAUNCH)
            assert finished_runs(url, n_runs) == ["SUCCESS"] * n_runs
            timings.append(Timing(time.perf_counter() - start))
    return timings


def scoring(source, scratch, env):
    def best(*command):
        return min((timed(*command, env=env) for _ in range(3)), key=lambda each: each.seconds)

    print_header(
        "`severity score`, best of three", "Seconds", "Peak GB", "Time against the imports"
    )
    imports = best("python", "-c", "import pandas, sklearn")
    show("Importing pandas and scikit-learn", imports, "1.0×")
    for n_rows, absent in ((250, []), (250, ["PERSONCOUNT"]), (250_000, [])):
        apart(write_rows, source, n_rows, absent, scratch / "new.csv")
        timing = best("severity", "score", scratch / "new.csv", "--output", scratch / "scored.csv")
        label = f"{n_rows:,} rows" + ", one predictor absent" * bool(absent)
        show(label, timing, f"{timing.seconds / imports.seconds:.1f}×")


def apart(function, *arguments):
    """In another process, because a child's peak memory starts from its parent's."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def write_rows(source, n_rows, absent, path):
    rows = pd.read_csv(source).sample(n_rows, replace=True, random_state=0)
    rows.drop(columns=absent).to_csv(path, index=False)


def write_continuous(source, path):
    table = pd.read_csv(source)
    table.assign(noise=np.random.default_rng(0).random(len(table))).to_csv(path, index=False)
    path.with_suffix(".toml").write_text('extends = "seattle"\npredictors.noise.kind = "number"')


def time_forests(settings):
    """Seconds for the three forests on the same folds: scikit-learn's, then ours."""
    settings = Settings.model_validate(settings)
    encoded = encode(settings.source, settings.dataset)
    folds = assign_folds(encoded.outcomes, settings.validation)
    x = np.ascontiguousarray(encoded.one_hot.to_numpy(np.float32))
    y = encoded.outcomes["severity"].cat.codes.to_numpy()
    stock = ours = 0
    for spec in map(list_models(settings).get, STUDY_FORESTS):
        start = time.perf_counter()
        for split in folds.splits():
            weights = spec.options.get("class_weight")
            forest = RandomForestClassifier(class_weight=weights, n_jobs=-1, random_state=0)
            forest.fit(x[split.train], y[split.train]).predict_proba(x[split.test])
        middle = time.perf_counter()
        cross_validate(spec, gather_bundles(encoded, folds)[0])
        stock, ours = stock + middle - start, ours + time.perf_counter() - middle
    return stock, ours


def other_inputs(data, scratch):
    seattle, continuous = {"source": str(data / SEATTLE)}, scratch / "continuous.csv"
    apart(write_continuous, seattle["source"], continuous)
    inputs = {
        "Seattle": seattle,
        "2,000 rows": {"source": str(data / "seattle/export_2018.csv")},
        "Leeds": {"source": str(data / "leeds"), "dataset": "leeds"},
        "Seattle, `next_year`": seattle | {"validation": {"scheme": "next_year"}},
        "Seattle, 10 folds, 3 repeats": seattle | {"validation": {"folds": 10, "repeats": 3}},
        "Seattle with a continuous predictor": {
            "source": str(continuous),
            "dataset": str(continuous.with_suffix(".toml")),
        },
    }
    print_header(
        "Input", "Stock forests (s)", "Our forests (s)", "Speed", "Whole cold run (s)", "Peak GB"
    )
    for label, settings in inputs.items():
        stock, ours = apart(time_forests, settings)
        whole = timed("severity", "run", env=make_home(scratch, **settings))
        figures = f"{stock:.1f}", f"{ours:.1f}", f"{stock / ours:.2f}×", f"{whole.seconds:.1f}"
        print_row(label, *figures, f"{whole.peak_gb:.2f}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (real_table, other_inputs)}
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[2:] or parts:
            parts[name](Path(sys.argv[1]).resolve(), Path(folder))
