"""`severity export`."""

import argparse
from pathlib import Path

from severity_assets.cli.shared import AddCommand, say, tell


def register(add_command: AddCommand) -> None:
    command = add_command("export", help="write the report's tables and charts as files")
    command.add_argument("folder", metavar="FOLDER", type=Path, help="made if it is not there")
    command.add_argument(
        "--evaluation",
        default="latest",
        help="a trial's name, a folder's name under reports/, or a path (default: latest)",
    )
    command.set_defaults(command=_export)


def _export(options: argparse.Namespace) -> None:
    from severity_assets.history.evaluations import locate_evaluation
    from severity_assets.library import load_evaluation
    from severity_assets.report.export import WORKBOOK, export_evaluation
    from severity_assets.settings import find_home

    evaluation = load_evaluation(locate_evaluation(find_home() / "reports", options.evaluation))
    metrics, folder = evaluation.metrics, options.folder.expanduser()
    export_evaluation(metrics, evaluation.review_list, evaluation.sites, folder, tell)
    say(f"Exported {metrics.evaluation} to {folder}: {WORKBOOK}, and each chart as PNG and SVG.")
