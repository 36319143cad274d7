"""The evaluations kept under reports/: one folder each.

The link `latest` leads to the evaluation that was run last, trials aside.
"""

import re
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from severity_assets.errors import SeverityError, Tell, stay_quiet
from severity_assets.history.origin import Origin
from severity_assets.history.record import (
    RECORD,
    DamagedError,
    StoredEvaluation,
    now,
    read_evaluation,
)
from severity_assets.report.folder import METRICS, PAGE
from severity_assets.results.lineage import Lineage
from severity_assets.storage.files import replacing

LATEST = "latest"


def list_evaluations(reports: Path, tell: Tell = stay_quiet) -> list[StoredEvaluation]:
    """From the one run longest ago to the one run last. `tell` hears of each damaged record."""
    found = []
    for path in sorted(reports.glob(f"[!.]*/{RECORD}")):
        if path.parent.name == LATEST:
            continue
        try:
            found.append(read_evaluation(path.parent))
        except DamagedError:
            tell(
                f"{reports.name}/{path.parent.name}/{RECORD} is damaged, so that evaluation and "
                "its model are left out. Restore it, or move its folder away."
            )
    return sorted(found, key=lambda each: each.record.last_run)


def find_evaluation(reports: Path, key: str, trial: str | None = None) -> StoredEvaluation | None:
    for each in list_evaluations(reports):
        if (each.record.key, each.record.trial) == (key, trial):
            return each
    return None


def select_dataset(
    evaluations: Sequence[StoredEvaluation], name: str, dataset_id: str | None, origin: Origin
) -> list[StoredEvaluation]:
    """The evaluations of one dataset. An id settles which they are; otherwise their origins do."""
    named = [
        each
        for each in evaluations
        if (each.record.lineage.dataset, each.record.lineage.dataset_id) == (name, dataset_id)
    ]
    if dataset_id:
        return named
    by_age = sorted(named, key=lambda each: each.record.created)
    with_file = [known for each in by_age for known in each.record.origins if known.file]

    def with_heir(known: Origin) -> Origin:
        """An origin without a file belongs to the description file that first continued it."""
        if known.file:
            return known
        on_same_data = (later for later in with_file if later.data_hash == known.data_hash)
        alike = (later for later in with_file if later.continues(known))
        heir = next(chain(on_same_data, alike), known)
        return known.model_copy(update={"file": heir.file})

    return [
        each
        for each in named
        if any(origin.continues(with_heir(known)) for known in each.record.origins)
    ]


def select_lineage(
    evaluations: Sequence[StoredEvaluation], lineage: Lineage, origin: Origin
) -> list[StoredEvaluation]:
    """Those that an evaluation of this lineage is compared with, which no trial is."""
    of_dataset = select_dataset(evaluations, lineage.dataset, lineage.dataset_id, origin)
    return [each for each in of_dataset if each.record.lineage == lineage and not each.record.trial]


def locate_evaluation(reports: Path, name: str | Path) -> Path:
    """The folder of a trial's last run, of an evaluation's name under reports/, or at a path."""
    trials = [each.folder for each in list_evaluations(reports) if each.record.trial == name]
    path = Path(name).expanduser()
    if path.name == PAGE:  # the path that a run prints, and that `save` returns
        path = path.parent
    for folder in (*trials[-1:], reports / path, path) if isinstance(name, str) else (path,):
        if (folder / METRICS).is_file():
            return folder.resolve()
    if name == LATEST:
        raise SeverityError(
            f"{reports}: has no latest evaluation, which a trial never is. Name one that "
            "`severity list` shows, or make one with `severity run SOURCE`."
        )
    raise SeverityError(
        f"{name}: is not a trial, an evaluation under {reports}, or the path of an evaluation's "
        "folder. `severity list` shows what is there."
    )


def check_trial_name(name: str) -> None:
    if not re.fullmatch(r"\w[\w.-]{0,49}", name) or name == LATEST:
        raise SeverityError(
            f"--trial {name!r}: name a trial with up to 50 letters, digits, _, - and dots, "
            f"starting with a letter or digit. {LATEST!r} is taken."
        )


def point_latest(folder: Path) -> None:
    """The caller holds the lock on the reports folder."""
    latest = folder.parent / LATEST
    if latest.is_dir() and not latest.is_symlink():
        # Some ways of copying a home turn the link into a folder.
        latest.rename(folder.parent / f".{LATEST}-copied-{now():%Y%m%dT%H%M%S%f}")
    with replacing(latest) as link:
        link.symlink_to(folder.name, target_is_directory=True)
