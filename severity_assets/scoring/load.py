"""Finds a saved model and loads it, making its fit again where the stored one is of no use."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

from severity_assets.errors import SeverityError, Tell
from severity_assets.features.training import Training
from severity_assets.history.in_use import find_in_use
from severity_assets.models.learner import Fitted, Probabilities
from severity_assets.results.metrics import FORMAT_VERSION
from severity_assets.scoring import format_1
from severity_assets.scoring.estimator import is_trusted, load_trusted, probe_fit
from severity_assets.scoring.model import Model, fit_model
from severity_assets.scoring.saved import (
    ESTIMATOR,
    PROBE,
    FinalFit,
    SavedCard,
    is_intact,
    locate_model,
    read_card,
    read_training,
    saved_by,
)
from severity_assets.settings import Settings, find_home
from severity_assets.storage.cache import Cache
from severity_assets.storage.versions import hash_values, library_versions

PROBE_TOLERANCE = 1e-6
REFITS = "refitted_model"
"""The cache's folder for fits that were made again."""

log_note: Tell = logging.getLogger("severity_assets.scoring.score").warning
"""Where notes go when scoring is called from Python."""


def find_model(where: str | Path | None, settings: Settings, tell: Tell = log_note) -> Path:
    """The folder of the model that `where` names, or else of the one in use."""
    reports = find_home() / "reports"
    if where:
        return locate_model(reports, where)
    return saved_by(find_in_use(reports, settings, tell).folder)


def load_model(folder: Path, settings: Settings, tell: Tell = log_note) -> Model:
    """The folder is only read. A fit made again is kept in the home's cache, if there is one."""
    card = read_card(folder)
    training = read_training(folder, card)
    packages = _allowed_packages(folder, card, settings)
    probe = np.load(folder / PROBE, allow_pickle=False) if is_intact(folder, card, PROBE) else None
    is_old = card.format_version < FORMAT_VERSION
    unpack = partial(format_1.unpack_format_1, card) if is_old else load_trusted
    if is_old and card.family not in format_1.FAMILIES:
        problem = f"it was saved in format {card.format_version}"
    elif probe is None or not is_intact(folder, card, ESTIMATOR):
        problem = "its stored fit is missing or altered"
    elif fitted := _probed(
        lambda: unpack((folder / ESTIMATOR).read_bytes(), packages), probe, training
    ):
        return Model(card, fitted, training)
    else:
        problem = f"its stored fit no longer loads as it was saved{_list_upgrades(card)}"

    key = hash_values(card, library_versions("skops"))
    with Cache(find_home() / "store") as store:
        if entry := store.get(REFITS, key):
            kept: FinalFit = entry.load(FinalFit)
            if fitted := _probed(
                partial(load_trusted, kept.estimator.tobytes(), packages), kept.probe, training
            ):
                return Model(card, fitted, training)
        model = fit_model(card, training)
        tell(
            f"{card.name} was refitted from its saved training rows, because {problem}."
            + _compare_with_probe(model, probe)
        )
        if store.root.is_dir():
            # Scoring also works from a home that is read-only or full.
            with suppress(OSError):
                store.put(REFITS, key, model.pack(), {})
    return model


def _allowed_packages(folder: Path, card: SavedCard, settings: Settings) -> list[str]:
    """The packages that the user's settings name. Raises if the model needs another."""
    named = [custom.classifier for custom in settings.models.custom.values()]
    packages = [classifier.partition(".")[0] for classifier in named if classifier]
    if card.family != "outside":
        return packages
    classifier = str(card.options["classifier"])
    try:
        is_allowed = is_trusted(classifier, packages)
    except (ImportError, AttributeError) as error:
        raise SeverityError(
            f"{folder}: this model needs {classifier}, which cannot be imported ({error}). "
            "Install its package."
        ) from error
    if not is_allowed:
        raise SeverityError(
            f"{folder}: this model needs {classifier}, from a package that your settings do not "
            "name. If you trust it, name that classifier under models.custom."
        )
    return packages


def _probed(
    unpack: Callable[[], Fitted], probe: Probabilities, training: Training
) -> Fitted | None:
    """The unpacked fit, if it gives the probabilities of the probe."""
    with suppress(Exception):  # an upgraded library may fail in any way
        fitted = unpack()
        if np.abs(probe_fit(fitted, training) - probe).max() <= PROBE_TOLERANCE:
            return fitted
    return None


def _list_upgrades(card: SavedCard) -> str:
    upgrades = [
        f"{name} went from {card.versions[name]} to {version}"
        for name, version in library_versions("skops").items()
        if card.versions.get(name, version) != version
    ]
    return f" ({', '.join(upgrades)})" if upgrades else ""


def _compare_with_probe(model: Model, probe: Probabilities | None) -> str:
    if probe is None:
        return ""
    difference = np.abs(probe_fit(model.fitted, model.training) - probe).max()
    if difference <= PROBE_TOLERANCE:
        return " It gives the probabilities that it gave then."
    return f" On a sample of those rows its probabilities moved by up to {difference:.2g}."
