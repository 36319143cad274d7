"""The files of an evaluation's folder."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd

from severity_assets.report.geojson import write_sites
from severity_assets.report.row_tables import collisions_table, write_predictions
from severity_assets.report.spreadsheets import write_csv
from severity_assets.results import tables
from severity_assets.results.metrics import Metrics
from severity_assets.results.study import Study

METRICS = "metrics.json"
PAGE = "report.html"
SUMMARY = "summary.md"
PREDICTIONS = "predictions.parquet"
COLLISIONS = "collisions.parquet"
TABLES = "tables"
REVIEW_LIST = f"{TABLES}/review_list.parquet"
SITES = f"{TABLES}/sites.parquet"
SITE_POINTS = "sites.geojson"


def write_files(study: Study, review_list: pd.DataFrame, metrics: Metrics, folder: Path) -> None:
    """Fills an empty folder with all but summary.md, which also tells of the gate."""
    # Imported here, because a run that finds its report has no need of Jinja.
    from severity_assets.report.page import render_page

    (folder / TABLES).mkdir()
    with ThreadPoolExecutor(1) as background:
        writing = background.submit(_write_rows, study, folder)
        (folder / METRICS).write_text(metrics.model_dump_json(indent=1) + "\n", encoding="utf-8")
        (folder / PAGE).write_text(render_page(metrics), encoding="utf-8")
        _write_tables(study, review_list, metrics, folder)
        writing.result()


def _write_rows(study: Study, folder: Path) -> None:
    write_predictions(study.predictions, study.bundles, study.bundle_of_row, folder / PREDICTIONS)
    collisions_table(study.cleaned).to_parquet(folder / COLLISIONS)


def _write_tables(study: Study, review_list: pd.DataFrame, metrics: Metrics, folder: Path) -> None:
    for name, table in (
        ("comparison", tables.comparison(metrics)),
        ("odds_ratios", tables.odds_ratios(metrics)),
        ("subgroups", tables.subgroups(metrics)),
        ("review_list", review_list),
        ("sites", study.sites.table),
    ):
        write_csv(table, folder / TABLES / f"{name}.csv")
    # A CSV loses types, and marks text that looks like a formula, so programs read these twins.
    review_list.to_parquet(folder / REVIEW_LIST)
    study.sites.table.to_parquet(folder / SITES)
    write_sites(study.sites.table, folder / SITE_POINTS)
