"""The saved model: a checksummed folder beside its evaluation, from which no code is run."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import BaseModel

from severity_assets.datasets.description import Description, load_description
from severity_assets.errors import SeverityError
from severity_assets.features.vocabulary import Vocabulary
from severity_assets.history import evaluations as history
from severity_assets.history.evaluations import StoredEvaluation
from severity_assets.performance.profile import Profile
from severity_assets.settings import Settings
from severity_assets.storage.files import flush, locked, scratch_folder
from severity_assets.storage.versions import hash_file

FORMAT_VERSION = 1
CARD = "model.json"
ESTIMATOR = "estimator.skops"
PATTERNS = "patterns.parquet"
COUNTS = "counts.npy"
PROBE = "probe.npy"
REFIT_COMMAND = "severity run"


@dataclass(frozen=True)
class FinalFit:
    estimator: NDArray[np.uint8]
    """The bytes of a skops file."""
    vocabulary: Vocabulary
    patterns: pd.DataFrame
    counts: NDArray[np.int64]
    """With `patterns`, the collapsed training rows: for drift, and to refit on fewer predictors."""
    probe: NDArray[np.float64]
    """Its probabilities for a spread of `patterns`, which a sound load must reproduce."""


class Card(BaseModel, frozen=True):
    format_version: int = FORMAT_VERSION
    name: str
    evaluation: str
    description: Description
    target: str
    synthetic: bool
    classes: list[str]
    costs: list[list[float]]
    """The decision rule: the class with the least expected cost under this matrix."""
    versions: dict[str, str]
    vocabulary: Vocabulary
    unknown_profile: Profile
    """Of the rows that training left out for an unknown severity."""
    checksums: dict[str, str] = {}


def model_folder(evaluation: StoredEvaluation, name: str) -> Path:
    return evaluation.folder / f"model-{name}"


def is_saved(folder: Path) -> bool:
    try:
        read_card(folder)
    except SeverityError:
        return False
    return True


def save_model(folder: Path, card: Card, fit: FinalFit) -> None:
    with scratch_folder(folder.parent) as scratch:
        draft = scratch / folder.name
        draft.mkdir()
        (draft / ESTIMATOR).write_bytes(fit.estimator.tobytes())
        fit.patterns.to_parquet(draft / PATTERNS, index=False)
        np.save(draft / COUNTS, fit.counts)
        np.save(draft / PROBE, fit.probe)
        checksums = {path.name: hash_file(path) for path in sorted(draft.iterdir())}
        card = card.model_copy(update={"checksums": checksums})
        (draft / CARD).write_text(card.model_dump_json(indent=1), encoding="utf-8")
        for path in draft.iterdir():
            flush(path)
        with locked(folder.parent.parent):
            if not is_saved(folder):
                shutil.rmtree(folder, ignore_errors=True)
                draft.rename(folder)


def make_current(evaluation: StoredEvaluation, name: str) -> None:
    with locked(evaluation.folder.parent):
        evaluation.update(model=name, model_saved=history.now())


def read_card(folder: Path) -> Card:
    try:
        content = json.loads((folder / CARD).read_bytes())
        history.check_format(folder, content["format_version"], FORMAT_VERSION)
        card = Card.model_validate(content)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise unreadable(folder, f"its {CARD} is missing or damaged") from error
    if not history.files_match(folder, card.checksums):
        raise unreadable(folder, "one of its files is missing or altered")
    return card


def unreadable(folder: Path, why: str) -> SeverityError:
    return SeverityError(
        f"{folder}: this saved model cannot be read: {why}. Refit it with `{REFIT_COMMAND}` on "
        "the same source and settings."
    )


def named_model(folder: Path) -> Path:
    """From a model's folder, or from its evaluation's."""
    if not (folder / history.RECORD).exists():
        if not folder.is_dir():
            raise SeverityError(f"{folder}: no such folder. Give that of a model or an evaluation.")
        return folder
    evaluation = history.read_evaluation(folder.resolve())
    if evaluation.record.model is None:
        raise SeverityError(f"{folder}: this evaluation saved no model. Its summary.md says why.")
    return model_folder(evaluation, evaluation.record.model)


def find_model(reports: Path, settings: Settings) -> Path:
    """The one saved last. Real data comes first and, within a dataset, the settings' target."""
    chosen = settings.model_fields_set
    dataset = load_description(settings.dataset).name if "dataset" in chosen else None
    target = settings.target if "target" in chosen else None
    saved = sorted(
        (not record.series.synthetic, record.model_saved, model_folder(each, record.model), record)
        for each in history.list_evaluations(reports)
        if (record := each.record).model
        and dataset in (None, record.series.dataset)
        and target in (None, record.series.target)
    )
    if not saved:
        wanted = " for " + ", ".join(filter(None, (dataset, target))) if dataset or target else ""
        raise SeverityError(
            f"{reports}: holds no saved model{wanted}. Make one with `{REFIT_COMMAND} SOURCE`."
        )
    *_, last_folder, last = saved[-1]
    for *_, folder, record in reversed(saved):
        same_data = record.series.dataset, record.series.synthetic
        if (
            same_data == (last.series.dataset, last.series.synthetic)
            and record.series.target == settings.target
        ):
            return folder
    return last_folder
