"""`severity describe`."""

import argparse
import csv

from severity_assets.cli.shared import SOURCE_HELP, AddCommand


def register(add_command: AddCommand) -> None:
    describe = add_command("describe", help="draft a description of another city's data")
    describe.add_argument("source", help=SOURCE_HELP)
    describe.add_argument("--severity-column", required=True, metavar="COLUMN")
    describe.add_argument(
        "--classes",
        required=True,
        metavar="LEAST,...,WORST",
        help="as the file spells them; slight=3 gives a class a name and a spelling",
    )
    describe.set_defaults(command=_describe)


def _describe(options: argparse.Namespace) -> None:
    from severity_assets.drafting.draft import draft_description

    classes = [name.strip() for name in next(csv.reader([options.classes]), [])]
    print(draft_description(options.source, options.severity_column, classes), end="")
