"""An evaluation to take away: one workbook of its tables, and each chart as PNG and SVG."""

import re
from pathlib import Path

import pandas as pd
from pydantic import TypeAdapter, ValidationError

from severity_assets.errors import SeverityError, Tell, stay_quiet
from severity_assets.report import charts, images
from severity_assets.report.map_chart import draw_map
from severity_assets.report.plots import DotPlot, LinePlot
from severity_assets.report.sentences import data, factors
from severity_assets.report.sheets import list_sheets
from severity_assets.report.spreadsheets import write_workbook
from severity_assets.report.wording import agree
from severity_assets.results.metrics import Metrics
from severity_assets.storage.files import explain_disk_errors, scratch_folder, write_text
from severity_assets.storage.versions import hash_file
from severity_assets.words import listed

WORKBOOK = "report.xlsx"
MANIFEST = ".severity-export.json"
"""The checksums of the files that exports wrote here. Only those may be replaced or removed."""
CHECKSUMS = TypeAdapter(dict[str, list[str]])


def export_evaluation(
    metrics: Metrics,
    review_list: pd.DataFrame,
    sites: pd.DataFrame,
    folder: Path,
    tell: Tell = stay_quiet,
) -> list[str]:
    """Returns the files' names. An earlier export gives way, unless a file of it was edited."""
    plots = list_plots(metrics)
    map_of = metrics.sites if metrics.sites and metrics.sites.map else None
    stems = [*plots, "map"] if map_of else list(plots)
    names = [WORKBOOK, *(f"{stem}.{kind}" for stem in stems for kind in ("png", "svg"))]
    with explain_disk_errors(folder):
        _refuse_to_replace(folder, names)
        with scratch_folder(folder) as draft:
            tell(f"Writing the workbook and {len(stems)} charts")
            write_workbook(list_sheets(metrics, review_list, sites), draft / WORKBOOK)
            with images.drawing():
                for stem, plot in plots.items():
                    images.save_figure(images.draw_plot(plot, _source(metrics)), draft, stem)
                if map_of:
                    images.save_figure(draw_map(map_of, _source(metrics)), draft, "map")
            _move_in(draft, folder, names)
    return names


def list_plots(metrics: Metrics) -> dict[str, LinePlot | DotPlot]:
    """The page's charts, by the names of their files."""
    plots: dict[str, LinePlot | DotPlot] = {}
    for number, outcome in enumerate(metrics.risk_factors.outcomes if metrics.risk_factors else ()):
        if shown := factors.worth_showing(outcome):
            plots[_stem("odds_ratios", number, outcome.outcome)] = charts.odds(outcome, shown)
    if data.is_worst_judged(metrics):
        plots |= {"auc_by_model": charts.model_aucs(metrics), "review": charts.gains(metrics)}
        if found := metrics.subgroups:
            for by, groups in ("group", found.groups), ("year", found.years):
                if groups:
                    plots[f"auc_by_{by}"] = charts.group_aucs(metrics, [found.overall, *groups], by)
    for number, name in enumerate(charts.charted_classes(metrics)):
        plots[_stem("roc", number, name)] = charts.roc(metrics, name)
        plots[_stem("precision_recall", number, name)] = charts.precision_recall(metrics, name)
        plots[_stem("calibration", number, name)] = charts.reliability(metrics, name)
    return plots | {f"trend_{figure}": plot for figure, plot in charts.trends(metrics).items()}


def _stem(chart: str, number: int, class_name: str) -> str:
    """The number keeps classes in order, and apart where their names differ only in symbols."""
    safe = re.sub(r"\W+", "_", class_name.lower())[:40].strip("_")
    return f"{chart}_{number + 1}_{safe}"


def _source(metrics: Metrics) -> str:
    """A chart travels without its page, so it says itself which data it shows."""
    summary = metrics.data
    sentences = [f"{'Synthetic sample' if summary.synthetic else summary.title}:"]
    sentences += [data.describe_data(metrics), *data.scope(metrics)]
    return " ".join(sentences)


def _our_files(folder: Path) -> dict[str, str]:
    """The files that are still as an export wrote them, with their checksums."""
    try:
        written = CHECKSUMS.validate_json((folder / MANIFEST).read_bytes())
    except FileNotFoundError, ValidationError:
        return {}
    found = (path for path in folder.iterdir() if path.name in written and path.is_file())
    checksums = {path.name: hash_file(path) for path in found}
    return {name: checksum for name, checksum in checksums.items() if checksum in written[name]}


def _refuse_to_replace(folder: Path, names: list[str]) -> None:
    if folder.exists() and not folder.is_dir():
        raise SeverityError(f"{folder}: is a file. Give the name of a folder to export into.")
    ours = _our_files(folder)
    if theirs := [name for name in names if (folder / name).exists() and name not in ours]:
        was = agree(len(theirs), "was", "were")
        raise SeverityError(
            f"{folder}: {listed(theirs, 3)} {was} edited since the last export, or not written by "
            "one. Nothing was replaced. Move what is in the way, or export into another folder."
        )


def _move_in(draft: Path, folder: Path, names: list[str]) -> None:
    # Checked again, because the user may have saved a file while the charts were drawn.
    _refuse_to_replace(folder, names)
    earlier = _our_files(folder)
    # With both checksums listed, an export that is stopped halfway does not block the next.
    checksums = {name: [checksum] for name, checksum in earlier.items()}
    for name in names:
        checksums.setdefault(name, []).append(hash_file(draft / name))
    write_text(folder / MANIFEST, CHECKSUMS.dump_json(checksums).decode())
    for name in names:
        (draft / name).replace(folder / name)
    for name in earlier.keys() - names:
        (folder / name).unlink()
