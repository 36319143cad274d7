"""`severity list`, `severity use` and `severity compare`."""

import argparse

from severity_assets.cli.shared import AddCommand, print_table, say, tell

EVALUATION_HELP = "a trial's name, a folder's name under reports/, or a path"


def register(add_command: AddCommand) -> None:
    listing = add_command("list", help="show the evaluations, with the model in use marked")
    listing.set_defaults(command=_list)

    use = add_command("use", help="put an evaluation's model in use")
    use.add_argument("evaluation", metavar="EVALUATION", help=EVALUATION_HELP)
    use.set_defaults(command=_use)

    compare = add_command("compare", help="show what differs between two evaluations")
    compare.add_argument("first", metavar="A", help=EVALUATION_HELP)
    compare.add_argument("second", metavar="B", help="the evaluation to measure against A")
    compare.set_defaults(command=_compare)


def _list(options: argparse.Namespace) -> None:
    from severity_assets.history.evaluations import list_evaluations
    from severity_assets.history.listing import describe_evaluations
    from severity_assets.settings import find_home

    reports = find_home() / "reports"
    if evaluations := list_evaluations(reports, tell):
        print_table(describe_evaluations(evaluations))
    else:
        say(f"{reports} holds no evaluation yet. Make one with `severity run SOURCE`.")


def _use(options: argparse.Namespace) -> None:
    from severity_assets.errors import SeverityError
    from severity_assets.history.evaluations import locate_evaluation
    from severity_assets.history.in_use import is_scorings_choice, use_model
    from severity_assets.history.record import read_evaluation
    from severity_assets.scoring.saved import read_card, saved_by
    from severity_assets.settings import find_home, load_settings
    from severity_assets.storage.files import explain_disk_errors

    reports, settings = find_home() / "reports", load_settings()
    folder = locate_evaluation(reports, options.evaluation)
    if folder.parent != reports.resolve():
        raise SeverityError(
            f"{folder}: is not under {reports}, so its model cannot be this home's model in use. "
            "Score with it through `severity score --model FOLDER`."
        )
    card, evaluation = read_card(saved_by(folder)), read_evaluation(folder)
    with explain_disk_errors(reports):
        use_model(evaluation)
    trained = card.describe(evaluation.record.headline.rows_used)
    say(f"The model of {evaluation.name} is now in use: {trained}.")
    if not is_scorings_choice(evaluation, settings):
        say(
            "`severity score` passes it over, because your settings ask for another dataset, "
            "target or [rows], or because a model of real data comes first. To score with it, "
            f"pass --model {evaluation.name}."
        )


def _compare(options: argparse.Namespace) -> None:
    from severity_assets.history.compare import compare_evaluations
    from severity_assets.history.compare_wording import conclude, paired_rows, unpaired_rows
    from severity_assets.history.evaluations import locate_evaluation
    from severity_assets.settings import find_home

    reports = find_home() / "reports"
    folders = [locate_evaluation(reports, name) for name in (options.first, options.second)]
    comparison = compare_evaluations(*folders)
    for letter, folder, side in zip(
        "AB", folders, (comparison.first, comparison.second), strict=True
    ):
        role = "the recommended model" if side.recommended else "although no model is recommended"
        data = ", on synthetic data" if side.data.synthetic else ""
        say(f"{letter}: {folder.name}, by {side.featured}, {role}{data}")
    say("")
    if comparison.changes:
        rows = [[each.what, each.first, each.second] for each in comparison.changes]
        print_table([["What differs", "A", "B"], *rows])
    else:
        say("Their data and settings are the same. Their descriptions are not compared.")
    say("")
    paired = comparison.paired
    print_table(paired_rows(comparison, paired) if paired else unpaired_rows(comparison))
    say(f"\n{conclude(comparison)}")
