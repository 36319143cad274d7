"""Prints the quality tables of docs/benchmarks.md: our defaults beside other libraries' defaults.

Every model gets the same folds and columns. CatBoost takes most of the time, so `--keep FOLDER`
stores each rival's predictions and CPU seconds, by data, fold and version, for the next run.
"""

import argparse
import tempfile
import time
from functools import partial
from importlib.metadata import version
from pathlib import Path

import joblib
import numpy as np
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier

from benchmarks.harness import SEATTLE, print_header, print_row
from severity_assets.collisions.clean import clean_collisions
from severity_assets.drafting.draft import draft_description
from severity_assets.features.bundles import gather_bundles
from severity_assets.features.encode import encode_collisions
from severity_assets.features.impute import impute_collisions
from severity_assets.features.split import assign_folds
from severity_assets.features.training import PLACE
from severity_assets.models.catalog import BALANCED, list_models
from severity_assets.performance.intervals import auc_interval
from severity_assets.performance.out_of_fold import read_repeat
from severity_assets.performance.ranking import Ranking
from severity_assets.plan import make_plan
from severity_assets.report.wording import count, fixed, percent, score
from severity_assets.settings import Settings, Validation
from severity_assets.sources.find import find_files, fingerprint
from severity_assets.sources.read import read_files
from tests.tables import cross_validate

OURS = ["ordinal_boosting", "ordinal_logistic"]
RIVALS = {
    "LightGBM": partial(LGBMClassifier, n_jobs=1, verbose=-1),
    "CatBoost": partial(CatBoostClassifier, thread_count=1, silent=True, allow_writing_files=False),
}
CATALOG = list_models(Settings())
ADDIS = "addis_ababa/rta.csv.gz"


def list_inputs(data, scratch):
    """By label, the arguments of `read`."""
    classes = ["Slight Injury", "Serious Injury", "Fatal injury"]
    draft = scratch / "addis.toml"
    draft.write_text(draft_description(str(data / ADDIS), "Accident_severity", classes), "utf-8")
    return {
        "France": {"source": "france", "dataset": "france"},
        "Seattle": {"source": SEATTLE},
        "West Yorkshire": {"source": "stats19", "dataset": "stats19"},
        "Leeds": {"source": "leeds", "dataset": "leeds"},
        "New York": {"source": "new_york", "dataset": "new_york"},
        "Addis Ababa": {"source": ADDIS, "dataset": str(draft)},
        "Seattle, 2018 to 2024": {"source": "seattle/places_2018_2024.csv.gz"},
        "Seattle's walkers and cyclists": {
            "source": "seattle/pedestrians_and_cyclists_2004_2022.csv"
        },
        "Seattle, 2,000 rows": {"source": "seattle/export_2018.csv"},
        "Seattle, 1,026 rows": {"source": "seattle/export_2026_02.geojson"},
        "France, with place": {"source": "france", "dataset": "france", "place": True},
        "Seattle, `next_year`": {"source": SEATTLE, "scheme": "next_year"},
    }


def read(data, source, dataset="seattle", place=False, scheme="stratified"):
    plan = make_plan(Settings(dataset=dataset))
    names = [name for name in plan.predictors if name != PLACE] + ([PLACE] if place else [])
    raw = read_files(fingerprint(find_files(str(data / source))), plan.description)
    imputed = impute_collisions(clean_collisions(raw, plan.description, names))
    encoded = encode_collisions(imputed, plan.target_classes)
    return encoded, assign_folds(encoded.outcomes, Validation(scheme=scheme))


def run_ours(name, bundles):
    """The probabilities by bundle and the CPU seconds, which include the predictors' importance."""
    start = time.process_time()
    return cross_validate(CATALOG[name], bundles).probabilities[0], time.process_time() - start


def run_rival(name, encoded, folds, keep):
    """The probabilities by row and the CPU seconds. Where place is used, it gets the points."""
    x = encoded.one_hot.join(encoded.points).to_numpy(np.float32)
    y = encoded.outcomes["severity"].cat.codes.to_numpy()
    probabilities, seconds = np.full((len(y), len(encoded.classes)), np.nan), 0
    for split in folds.splits():
        key = joblib.hash((x, y, split.train, split.test, version(name.lower())))
        path = keep / f"{name}-{key}.npz"
        if not path.exists():
            start = time.process_time()
            model = RIVALS[name]().fit(x[split.train], y[split.train])
            predicted = np.zeros((split.test.sum(), len(encoded.classes)))
            predicted[:, model.classes_] = model.predict_proba(x[split.test])
            np.savez(path, predicted=predicted, seconds=time.process_time() - start)
        with np.load(path) as kept:
            probabilities[split.test] = kept["predicted"]
            seconds += float(kept["seconds"])
    return probabilities, seconds


def compare(label, encoded, folds, keep):
    bundles, bundle_of_row = gather_bundles(encoded, folds)
    results = {CATALOG[name].label: run_ours(name, bundles) for name in OURS}
    example_row = np.unique(bundle_of_row, return_index=True)[1]
    for name in RIVALS:
        probabilities, seconds = run_rival(name, encoded, folds, keep)
        results[name] = probabilities[example_row], seconds
    for position, (name, (probabilities, seconds)) in enumerate(results.items()):
        tested = read_repeat(bundles.severity, probabilities, bundles.n_rows)
        worst, auc = tested.worst, tested.worst.roc_auc()
        two_worst = Ranking(
            tested.probabilities[:, -2:].sum(axis=1),
            tested.severity >= tested.n_classes - 2,
            tested.weight,
        )
        print_row(
            "" if position else f"{label} ({count(tested.weight @ worst.is_positive)})",
            name,
            fixed(tested.log_loss().value, 4),
            score(auc.value, auc_interval(auc, bundles)),
            fixed(two_worst.roc_auc().value),
            percent(worst.share_found(0.05, worst.is_positive).value),
            count(tested.expected(tested.n_classes - 1)),
            f"{seconds:.1f}",
        )


def vary_the_seed(encoded):
    print_header(
        "Seed", "Log loss", "Fatal AUC", "Alarms", "Balanced forest finds", "We find", "Ratio"
    )
    for seed in range(5):
        settings = Settings(validation=Validation(seed=seed))
        bundles, _ = gather_bundles(encoded, assign_folds(encoded.outcomes, settings.validation))
        ours, forest = (
            read_repeat(bundles.severity, predictions.probabilities[0], bundles.n_rows)
            for name in (OURS[0], BALANCED)
            for predictions in [cross_validate(list_models(settings)[name], bundles)]
        )
        flagged = forest.confusion(forest.predicted)[:, -1]
        found = float(ours.worst.n_found(flagged.sum()))
        print_row(
            str(seed),
            fixed(ours.log_loss().value),
            fixed(ours.worst.roc_auc().value),
            *map(count, (flagged.sum(), flagged[-1], found)),
            f"{found / flagged[-1]:.2f}×",
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of data sets")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="for the rivals' results")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        keep = arguments.keep or Path(scratch)
        keep.mkdir(parents=True, exist_ok=True)
        figures = "Log loss", "Fatal AUC", "Two worst classes' AUC", "In top 5%", "Expected"
        print_header("Data (fatal tested)", "Model", *figures, "CPU s")
        for label, options in list_inputs(arguments.data, Path(scratch)).items():
            compare(label, *read(arguments.data, **options), keep)
    vary_the_seed(read(arguments.data, SEATTLE)[0])


if __name__ == "__main__":
    main()
