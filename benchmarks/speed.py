"""Prints the speed tables of docs/benchmarks.md. Run it from the checkout, on an idle machine.

Usage: python -m benchmarks.speed DATA_FOLDER [seattle|france|ten_frances|commands|forests ...]
"""

import multiprocessing
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from benchmarks import inputs
from benchmarks.harness import (
    SEATTLE,
    Timing,
    clean,
    configure,
    encode,
    make_home,
    print_header,
    print_row,
    timed,
)
from severity_assets.features.bundles import gather_bundles
from severity_assets.features.split import assign_folds
from severity_assets.findings.sites import rank_sites
from severity_assets.models.catalog import STUDY_FORESTS, list_models
from severity_assets.settings import Settings
from tests.pipeline import MATERIALIZE, Home
from tests.servers import ask, dask_cluster, finished_runs, severity_ui
from tests.tables import cross_validate

LAUNCH = """mutation { launchRun(executionParams: {selector: {jobName: "evaluate_severity",
    repositoryName: "__repository__", repositoryLocationName: "severity_assets"}})
    { __typename } }"""
PLAIN = Path(__file__).with_name("plain_script.py")
BOOSTING_ALONE = {"models": {"only": ["ordinal_boosting"]}}
NO_FORESTS = {"models": {"only": ["ordinal_boosting", "ordinal_logistic"]}}


def show(label, timing, *more):
    peak = f"{timing.peak_gb:.2f}" if timing.peak_gb else ""
    print_row(label, f"{timing.seconds:.1f}", peak, *more)


def against(seconds):
    def report(label, timing):
        show(label, timing, f"{seconds / timing.seconds:.1f}×")

    return report


def evaluate(source, dataset, settings):
    """A whole Python process, imports included."""
    call = f"evaluate({str(source)!r}, {dataset!r}, {settings!r})"
    return timed("python", "-c", f"import severity_assets; severity_assets.{call}")


def seattle(data, scratch):
    source = str(data / SEATTLE)
    print_header("Seattle, 205,876 rows", "Seconds", "Peak GB", "Speed against the plain script")
    plain = timed("python", PLAIN, "forests", source)
    report = against(plain.seconds)
    report("The plain script of three forests", plain)
    for label, command in (
        ("`dagster asset materialize`", (*MATERIALIZE, "*")),
        ("`severity run`", ("severity", "run")),
    ):
        env = make_home(scratch, source=source)
        report(f"{label}, cold", timed(*command, env=env))
        report(f"{label}, cached", timed(*command, env=env))
        configure(env, source=source, decision={"review_share": 0.1})
        report(f"{label}, new review share", timed(*command, env=env))
    report("`evaluate`", evaluate(source, "seattle", {}))
    report("`evaluate`, boosting alone", evaluate(source, "seattle", BOOSTING_ALONE))
    *launches, opening = launch_twice(scratch, source)
    for state, timing in zip(("cold", "cached"), launches, strict=True):
        report(f"A run from the UI, {state}", timing)
    show("`severity ui`, until it lists the assets", opening, "")
    home = Home(Path(make_home(scratch)["SEVERITY_HOME"]))
    with dask_cluster(home, n_workers=2, n_threads=1) as (address, _):
        remote = make_home(scratch, source=source, compute={"dask_scheduler": address})
        report(
            "`severity run`, cold, on two local Dask workers", timed("severity", "run", env=remote)
        )


def launch_twice(scratch, source):
    """From the request that the UI's button sends to the run's end, and then the UI's start."""
    env = make_home(scratch, source=source, schedule={"poll_seconds": 9999})
    timings, start = [], time.perf_counter()
    with severity_ui(Home(Path(env["SEVERITY_HOME"]))) as (url, _):
        opening = Timing(time.perf_counter() - start)
        time.sleep(10)  # until the daemon has started, too
        for n_runs in (1, 2):
            start = time.perf_counter()
            ask(url, LAUNCH)
            assert finished_runs(url, n_runs) == ["SUCCESS"] * n_runs
            timings.append(Timing(time.perf_counter() - start))
    return *timings, opening


def france(data, scratch):
    source, table = data / "france", scratch / "france.parquet"
    apart(inputs.write_encoded, source, "france", table)
    print_header("France, 58,840 collisions", "Seconds", "Peak GB", "Speed")
    forests, catboost = (timed("python", PLAIN, kind, table) for kind in ("forests", "catboost"))
    show("The plain script of three forests", forests, "")
    show("CatBoost, defaults", catboost, "")

    def run(source=source, **settings):
        env = make_home(scratch, source=str(source), dataset="france", **settings)
        return timed("severity", "run", env=env)

    against(forests.seconds + catboost.seconds)("`severity run`, cold, against both", run())
    report = against(catboost.seconds)
    report("`severity run`, boosting alone, against CatBoost", run(**BOOSTING_ALONE))
    report(
        "`evaluate`, boosting alone, against CatBoost", evaluate(source, "france", BOOSTING_ALONE)
    )


def ten_frances(data, scratch):
    apart(inputs.write_ten_frances, data / "france", scratch / "ten")
    print_header("`severity run` without the forests", "Seconds", "Peak GB", "Time")
    one, ten = (
        timed("severity", "run", source, env=make_home(scratch, dataset="france", **NO_FORESTS))
        for source in (data / "france", scratch / "ten")
    )
    show("France", one, "1.0×")
    show("Ten times its rows, synthetic", ten, f"{ten.seconds / one.seconds:.1f}×")


def commands(data, scratch):
    """Each on a small and a large input, against the imports that any script would pay for."""

    def report(label, *command, env=None):
        timing = min((timed(*command, env=env) for _ in range(2)), key=lambda each: each.seconds)
        show(label, timing, f"{timing.seconds / imports.seconds:.1f}×")

    print_header("The better of two turns", "Seconds", "Peak GB", "Time against the imports")
    imports = timed("python", "-c", "import pandas, sklearn.ensemble")
    show("Importing pandas and scikit-learn", imports, "1.0×")
    homes = {}
    for name, source, dataset in (
        ("West Yorkshire", "stats19", "stats19"),
        ("Seattle", SEATTLE, "seattle"),
        ("France", "france", "france"),
    ):
        for trial, model in (("a", "ordinal_logistic"), (None, "ordinal_boosting")):
            settings = {
                "source": str(data / source),
                "dataset": dataset,
                "models": {"only": [model]},
            }
            env = homes[name] = configure(homes.get(name) or make_home(scratch), **settings)
            timed("severity", "run", *(["--trial", trial] if trial else []), env=env)
        report(f"`compare`, {name}", "severity", "compare", "a", "latest", env=env)
        report(f"`export`, {name}", "severity", "export", scratch / dataset, env=env)

    def score(label, source, home):
        output = "--output", scratch / "scored.csv"
        report(
            f"`score` with reasons, {label}", "severity", "score", source, *output, env=homes[home]
        )

    for n_rows, absent in ((250, []), (250, ["PERSONCOUNT"]), (250_000, [])):
        apart(inputs.write_rows, data / SEATTLE, n_rows, absent, scratch / "new.csv")
        label = f"{n_rows:,} Seattle rows" + (", one predictor absent" if absent else "")
        score(label, scratch / "new.csv", "Seattle")
    score("all of France", data / "france", "France")
    for name, source, column, classes in (
        (
            "Addis Ababa",
            "addis_ababa",
            "Accident_severity",
            "Slight Injury,Serious Injury,Fatal injury",
        ),
        ("Seattle", SEATTLE, "SEVERITYCODE", "1,2,2b,3,unknown=0"),
        ("France", "france", "grav", "slight=4,serious=3,fatal=2,unknown=1"),
    ):
        options = "--severity-column", column, "--classes", classes
        report(f"`describe`, {name}", "severity", "describe", data / source, *options)
    print_header("The site ranking, its test and its map", "Seconds")
    for name, source, dataset in (
        ("Leeds", "leeds", "leeds"),
        ("Seattle, 2018 to 2024", "seattle/places_2018_2024.csv.gz", "seattle"),
        ("France", "france", "france"),
    ):
        print_row(name, f"{apart(time_sites, data / source, dataset):.1f}")


def time_sites(source, dataset):
    description, cleaned = clean(source, dataset)
    start = time.perf_counter()
    rank_sites(cleaned, description)
    return time.perf_counter() - start


def apart(function, *arguments):
    """In another process, because a child's peak memory starts from its parent's."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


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


def forests(data, scratch):
    main, continuous = data / SEATTLE, scratch / "continuous.csv"
    apart(inputs.write_continuous, main, continuous)
    print_header("Input", "Stock forests (s)", "Our forests (s)", "Speed")
    for label, source, dataset in (
        ("Seattle", main, "seattle"),
        ("Seattle, 2,000 rows", data / "seattle/export_2018.csv", "seattle"),
        ("Seattle with a continuous predictor", continuous, continuous.with_suffix(".toml")),
        ("Leeds", data / "leeds", "leeds"),
        ("New York", data / "new_york", "new_york"),
        ("West Yorkshire", data / "stats19", "stats19"),
        ("France", data / "france", "france"),
    ):
        stock, ours = apart(time_forests, {"source": str(source), "dataset": str(dataset)})
        print_row(label, f"{stock:.1f}", f"{ours:.1f}", f"{stock / ours:.2f}×")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (seattle, france, ten_frances, commands, forests)}
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[2:] or parts:
            parts[name](Path(sys.argv[1]).resolve(), Path(folder))
