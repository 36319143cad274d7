"""`severity score`."""

import argparse
from pathlib import Path

from severity_assets.cli.shared import (
    SOURCE_HELP,
    AddCommand,
    add_settings_options,
    print_table,
    say,
    status_line,
    tell,
)


def register(add_command: AddCommand) -> None:
    score = add_command("score", help="add probabilities, a rank and reasons to new collisions")
    score.add_argument("source", help=SOURCE_HELP)
    score.add_argument(
        "--output", required=True, type=Path, metavar="FILE", help="CSV, Parquet, Excel or GeoJSON"
    )
    score.add_argument(
        "--overwrite", action="store_true", help="replace FILE even if it is not a scored file"
    )
    score.add_argument(
        "--model",
        metavar="EVALUATION",
        help="a trial, an evaluation or a model's folder; by default, the model in use",
    )
    score.add_argument(
        "--allow-synthetic", action="store_true", help="accept a model trained on synthetic data"
    )
    score.set_defaults(command=_score)
    add_settings_options(score)


def _score(options: argparse.Namespace) -> None:
    from severity_assets.report.spreadsheets import check_workbook_size
    from severity_assets.report.wording import counted
    from severity_assets.scoring.output import check_output, write_scored
    from severity_assets.scoring.score import (
        choose_model,
        count_expected,
        explain_decision,
        read_inputs,
        score_inputs,
    )
    from severity_assets.settings import find_home, load_settings, own_folders
    from severity_assets.sources.find import find_files, fingerprint
    from severity_assets.sources.read import read_files

    settings = load_settings(options.config, dataset=options.dataset)
    output = options.output.expanduser()
    paths = find_files(options.source, skip=own_folders(find_home()))
    paths = check_output(output, paths, overwrite=options.overwrite)
    model = choose_model(
        options.model, settings, say, tell, options.allow_synthetic, "--allow-synthetic"
    )
    with status_line() as working:
        working(f"Reading {options.source}")
        description = model.card.description
        raw = read_files(fingerprint(paths), description, keep_blank_rows=True, tell=working)
        inputs = read_inputs(raw, model)
        n_rows = sum(len(each.file.table) for each in inputs)
        if output.suffix.lower() == ".xlsx":
            n_columns = max(each.file.table.shape[1] for each in inputs)
            check_workbook_size(str(output), n_rows, n_columns)
        working(f"Scoring {counted(n_rows, 'rows')}")
        added = score_inputs(inputs, model, tell, working)
        working(f"Writing {output}")
        write_scored(inputs, added, output)
    say(f"Scored {counted(n_rows, 'rows')} into {output}")
    say(explain_decision(model.card))
    if counts := count_expected(inputs, added, model.card):
        n_known = sum(each.observed for each in counts)
        say(f"\nExpected against observed, where the severity is known ({n_known:,} of them):")
        rows = [[each.severity, f"{each.expected:,.1f}", f"{each.observed:,}"] for each in counts]
        print_table([["Severity", "Expected", "Observed"], *rows])
