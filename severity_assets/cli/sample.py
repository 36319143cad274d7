"""`severity sample`."""

import argparse
from pathlib import Path

from severity_assets.cli.shared import AddCommand, say


def register(add_command: AddCommand) -> None:
    sample = add_command("sample", help="write a synthetic sample in the default dataset's shape")
    sample.add_argument("file", type=Path, help="ending in .csv, .csv.gz, .tsv or .parquet")
    sample.add_argument("--rows", type=int, default=50_000, metavar="N")
    sample.add_argument("--seed", type=int, default=0)
    sample.set_defaults(command=_sample)


def _sample(options: argparse.Namespace) -> None:
    from severity_assets.datasets.sample import write_sample

    write_sample(options.file, options.rows, options.seed)
    say(f"Wrote {options.rows:,} synthetic collisions to {options.file}")
