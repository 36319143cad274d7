"""`severity describe`."""

import argparse
import csv

from severity_assets.cli.shared import SOURCE_HELP, AddCommand
from severity_assets.errors import SeverityError


def register(add_command: AddCommand) -> None:
    describe = add_command("describe", help="draft a description of another city's data")
    describe.add_argument("source", help=SOURCE_HELP)
    severity = describe.add_mutually_exclusive_group(required=True)
    severity.add_argument("--severity-column", metavar="COLUMN", help="in any of its tables")
    severity.add_argument(
        "--severity-counts",
        metavar="CLASS=COLUMN,...",
        help="the columns that count casualties, the worst last; the least class is no_injury",
    )
    describe.add_argument(
        "--classes",
        metavar="LEAST,...,WORST",
        help="as the severity column spells them; slight=3 gives a class a name and a spelling",
    )
    describe.set_defaults(command=_describe)


def _describe(options: argparse.Namespace) -> None:
    from severity_assets.drafting.draft import draft_description, draft_from_counts

    if (options.classes is None) != (options.severity_column is None):
        raise SeverityError(
            "Give --classes with --severity-column, and not with --severity-counts, which names "
            "its own classes."
        )
    if options.classes is None:
        draft = draft_from_counts(options.source, _split(options.severity_counts))
    else:
        draft = draft_description(options.source, options.severity_column, _split(options.classes))
    print(draft, end="")


def _split(text: str) -> list[str]:
    return next(csv.reader([text.replace("\n", " ")]), [])
