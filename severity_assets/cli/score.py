"""`severity score`."""

import argparse
from pathlib import Path

from severity_assets.cli.shared import SOURCE_HELP, AddCommand, add_settings_options, tell


def register(add_command: AddCommand) -> None:
    score = add_command("score", help="add probabilities and a decision to new collisions")
    score.add_argument("source", help=SOURCE_HELP)
    score.add_argument("--output", required=True, type=Path, metavar="FILE", help="CSV or Parquet")
    score.add_argument("--model", metavar="FOLDER", help="by default, the one saved last")
    score.add_argument(
        "--allow-synthetic", action="store_true", help="accept a model trained on synthetic data"
    )
    score.set_defaults(command=_score)
    add_settings_options(score)


def _score(options: argparse.Namespace) -> None:
    from severity_assets.scoring.output import check_output, write_scored
    from severity_assets.scoring.score import open_model, score_file
    from severity_assets.settings import load_settings
    from severity_assets.sources.find import find_files, fingerprint
    from severity_assets.sources.read import read_files

    settings = load_settings(options.config, dataset=options.dataset)
    paths = find_files(options.source)
    check_output(options.output, paths)
    model = open_model(options.model, settings, options.allow_synthetic, print)
    raw = read_files(fingerprint(paths), model.card.description)
    parts = [score_file(file, model, tell) for file in raw.files]
    write_scored(parts, len(model.card.classes) + 1, options.output)
    print(f"Scored {sum(map(len, parts)):,} rows into {options.output}")
