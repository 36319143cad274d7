"""The saved model: a checksummed folder in its evaluation's, from which no code is run."""

import json
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic_core import to_jsonable_python

from severity_assets.errors import SeverityError
from severity_assets.features.training import Training
from severity_assets.features.vocabulary import Vocabulary
from severity_assets.history.evaluations import locate_evaluation
from severity_assets.history.migrations import Document, upgrade_card
from severity_assets.history.record import MODEL_PREFIX, RECORD, read_document, read_evaluation
from severity_assets.results.metrics import FORMAT_VERSION
from severity_assets.scoring.card import Card
from severity_assets.storage.files import locked, scratch_folder
from severity_assets.storage.sealed import Checksums, checksum_files, files_match, put_in_place
from severity_assets.storage.versions import hash_values

CARD = "model.json"
ESTIMATOR = "estimator.skops"
PROBE = "probe.npy"
FIT_FILES = (ESTIMATOR, PROBE)
PATTERNS = "patterns.parquet"
COUNTS = "counts.npy"
BUNDLES = "bundles.parquet"
REFIT_COMMAND = "severity run"


@dataclass(frozen=True)
class FinalFit:
    estimator: NDArray[np.uint8]
    """The bytes of a skops file."""
    probe: NDArray[np.float64]
    """Its probabilities for a spread of the training rows, which a sound load must reproduce."""
    vocabulary: Vocabulary
    training: Training


class SavedCard(Card, frozen=True):
    """model.json, which also holds a `seal`: the checksum of all this."""

    format_version: int
    vocabulary: Vocabulary
    checksums: Checksums


def needs_bundles(training: Training) -> bool:
    """Whether its rows have groups or points, which counts by pattern cannot hold."""
    return training.has_place or "group" in training.bundles


def save_model(folder: Path, card: Card, fit: FinalFit) -> None:
    with scratch_folder(folder.parent) as scratch:
        draft = scratch / folder.name
        draft.mkdir()
        (draft / ESTIMATOR).write_bytes(fit.estimator.tobytes())
        np.save(draft / PROBE, fit.probe)
        fit.training.patterns.to_parquet(draft / PATTERNS, index=False)
        np.save(draft / COUNTS, fit.training.count_classes())
        if needs_bundles(fit.training):
            fit.training.bundles.to_parquet(draft / BUNDLES, index=False)
        content = card.model_dump(mode="json") | {
            "format_version": FORMAT_VERSION,
            "vocabulary": to_jsonable_python(fit.vocabulary),
            "checksums": checksum_files(draft),
        }
        sealed = content | {"seal": hash_values(content)}
        (draft / CARD).write_text(json.dumps(sealed, indent=1), encoding="utf-8")
        with locked(folder.parent):
            if not is_saved(folder):  # another run may have saved it in the meantime
                put_in_place(draft, folder, CARD)


def is_saved(folder: Path) -> bool:
    try:
        return files_match(folder, read_card(folder).checksums)
    except SeverityError:
        return False


def read_card(folder: Path) -> SavedCard:
    """Checks all but the fit, which can be made again from the rest."""
    try:
        card = SavedCard.model_validate(_read_content(folder))
    except (OSError, ValueError, KeyError, TypeError, BadZipFile) as error:
        raise _unreadable(folder, f"its {CARD} is missing, damaged or altered") from error
    essential = {name: each for name, each in card.checksums.items() if name not in FIT_FILES}
    if not files_match(folder, essential):
        raise _unreadable(folder, "a file of its training rows is missing or altered")
    return card


def _read_content(folder: Path) -> Document:
    content = read_document(folder / CARD)
    seal = content.pop("seal", None)
    if seal is None and content["format_version"] == 1:
        return upgrade_card(content, folder)
    if seal != hash_values(content):
        raise ValueError("the seal does not match")
    return content


def read_training(folder: Path, card: SavedCard) -> Training:
    patterns = pd.read_parquet(folder / PATTERNS)
    kinds = {feature.name: feature.kind for feature in card.vocabulary}
    if BUNDLES in card.checksums:
        return Training(patterns, kinds, card.classes, pd.read_parquet(folder / BUNDLES))
    counts = np.load(folder / COUNTS, allow_pickle=False)
    return Training.from_counts(patterns, kinds, card.classes, counts)


def is_intact(folder: Path, card: SavedCard, name: str) -> bool:
    return files_match(folder, {name: card.checksums.get(name, "")})


def _unreadable(folder: Path, why: str) -> SeverityError:
    return SeverityError(
        f"{folder}: this saved model cannot be read: {why}. Refit it with `{REFIT_COMMAND}` on "
        "the same source and settings."
    )


def locate_model(reports: Path, where: str | Path) -> Path:
    """From a model's folder, or from whatever names its evaluation."""
    path = Path(where).expanduser()
    if (path / CARD).exists() or (path / PATTERNS).exists():
        return path.resolve()
    return saved_by(locate_evaluation(reports, where))


def saved_by(evaluation: Path) -> Path:
    """The folder of the model that the evaluation in this folder saved last."""
    if not (evaluation / RECORD).exists():
        # The library saves an evaluation without a record, and with at most one model.
        for folder in evaluation.glob(f"{MODEL_PREFIX}*"):
            return folder
    elif name := read_evaluation(evaluation).record.model:
        return evaluation / f"{MODEL_PREFIX}{name}"
    raise SeverityError(
        f"{evaluation}: this evaluation saved no model. Either none was recommended and "
        "models.final names none, or it missed the gate, or final_model has not run."
    )
