"""Prints the quality tables of docs/benchmarks.md: our defaults beside other libraries' defaults.

Usage: python -m benchmarks.quality DATA_FOLDER
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.harness import SEATTLE, make_home, print_header, print_row, read_metrics, timed
from severity_assets.drafting.draft import draft_description
from severity_assets.report.verdict import review_row, worst_class
from severity_assets.report.wording import count, fixed, percent, score

RIVALS = {
    "extra": ["forest_undersampled"],
    "custom": {"lightgbm": {"classifier": "lightgbm.LGBMClassifier", "parameters": {"n_jobs": 1}}},
}
LABELS = {"forest_undersampled": "imbalanced-learn's balanced forest", "lightgbm": "LightGBM"}


def evaluate(scratch, **settings):
    env = make_home(scratch, **settings)
    timed("severity", "run", env=env)
    return read_metrics(env)


def compare(data, scratch):
    addis, draft = str(data / "addis_ababa/rta.csv.gz"), scratch / "addis.toml"
    classes = ["Slight Injury", "Serious Injury", "Fatal injury"]
    draft.write_text(draft_description(addis, "Accident_severity", classes), encoding="utf-8")
    inputs = {
        "Seattle": {"source": str(data / SEATTLE)},
        "Seattle, `next_year`": {
            "source": str(data / SEATTLE),
            "validation": {"scheme": "next_year"},
        },
        "Leeds": {"source": str(data / "leeds"), "dataset": "leeds"},
        "Addis Ababa": {"source": addis, "dataset": str(draft)},
        "Seattle's walkers and cyclists": {
            "source": str(data / "seattle/pedestrians_and_cyclists_2004_2022.csv")
        },
        "Seattle, 2,000 rows": {"source": str(data / "seattle/export_2018.csv")},
        "Seattle, 1,026 rows": {"source": str(data / "seattle/export_2026_02.geojson")},
    }
    print_header("Data (fatal tested)", "Model", "Log loss", "Fatal AUC", "In top 5%", "Expected")
    for label, settings in inputs.items():
        metrics = evaluate(scratch, models=RIVALS, **settings)
        shown = [metrics["recommended"], "lightgbm", "forest_undersampled", "forest_balanced"]
        for name in dict.fromkeys([*shown, *(metrics["models"] if label == "Seattle" else ())]):
            model = metrics["models"][name]
            fatal = model["per_class"][worst_class(metrics)]
            title = LABELS.get(name, model["label"])
            print_row(
                f"{label} ({fatal['support']})" if name == shown[0] else "",
                f"**{title}**" if name == shown[0] else title,
                fixed(model["log_loss"]),
                score(fatal["roc_auc"], fatal["roc_auc_interval"]),
                percent(review_row(metrics, name)["worst"]),
                count(fatal["expected"]),
            )


def vary_the_seed(data, scratch):
    print_header(
        "Seed", "Log loss", "Fatal AUC", "Alarms", "Balanced forest finds", "We find", "Ratio"
    )
    for seed in range(5):
        metrics = evaluate(scratch, source=str(data / SEATTLE), validation={"seed": seed})
        best, forest = (
            metrics["models"][name] for name in (metrics["recommended"], "forest_balanced")
        )
        theirs, ours = forest["confusion"][-1][-1], forest["recommended_finds_with_equal_alarms"]
        alarms = sum(row[-1] for row in forest["confusion"])
        figures = fixed(best["log_loss"]), fixed(best["per_class"]["fatal"]["roc_auc"])
        print_row(str(seed), *figures, *map(count, (alarms, theirs, ours)), f"{ours / theirs:.2f}×")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for table in (compare, vary_the_seed):
            table(Path(sys.argv[1]).resolve(), Path(folder))
