"""The final fit, to and from skops, which builds only the types that we allow."""

import warnings
from collections.abc import Collection
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import skops.io
from sklearn.exceptions import InconsistentVersionWarning

from severity_assets.errors import SeverityError
from severity_assets.features.bundles import Bundles
from severity_assets.models.build import build_learner
from severity_assets.models.catalog import ModelSpec
from severity_assets.models.learner import Fitted, Learner, fit_learner
from severity_assets.models.parallel import single_threaded
from severity_assets.scoring.saved import ESTIMATOR, PROBE, Card, FinalFit, unreadable
from severity_assets.storage.versions import library_versions

N_PROBES = 200
TRUSTED_PACKAGES = ("severity_assets.models", "sklearn", "imblearn")
TRUSTED_NAMES = (
    "collections.OrderedDict",
    "collections.defaultdict",
    "numpy.dtype",
)


def fit_final(spec: ModelSpec, bundles: Bundles) -> FinalFit:
    counts = bundles.count_classes()
    with single_threaded():
        fitted = fit_learner(
            build_learner(spec, bundles.classes), bundles.patterns, bundles.kinds, counts
        )
        probe = fitted.predict(_probe_rows(bundles.patterns))
    try:
        content = skops.io.dumps(fitted.learner)
        if spec.family == "outside":
            _load(content, [spec.package or ""])
    except Exception as error:  # skops and other people's classifiers may raise anything
        raise SeverityError(
            f"{spec.name} cannot be saved in a form that loads without running code ({error}). "
            "Name another model with models.final."
        ) from error
    estimator = np.frombuffer(content, dtype=np.uint8)
    return FinalFit(estimator, fitted.vocabulary, bundles.patterns, counts, probe)


def load_fitted(
    folder: Path, card: Card, patterns: pd.DataFrame, packages: Collection[str]
) -> Fitted:
    """`packages` are those that the user's own settings name, never the saved files."""
    try:
        fitted = Fitted(_load((folder / ESTIMATOR).read_bytes(), packages), card.vocabulary)
        expected = np.load(folder / PROBE, allow_pickle=False)
        if not np.allclose(fitted.predict(_probe_rows(patterns)), expected, atol=1e-6):
            raise ValueError("it no longer gives the probabilities that it gave when saved")
    except Exception as error:  # an upgraded library may fail in any way
        upgrades = "".join(
            f"; it was saved with {name} {card.versions[name]}, and this is {version}"
            for name, version in library_versions("skops").items()
            if card.versions.get(name, version) != version
        )
        raise unreadable(folder, f"{error}{upgrades}") from error
    return fitted


def _probe_rows(patterns: pd.DataFrame) -> pd.DataFrame:
    return patterns.iloc[:: max(1, len(patterns) // N_PROBES)]


def _load(content: bytes, packages: Collection[str]) -> Learner:
    names = skops.io.get_untrusted_types(data=content)
    prefixes = tuple(f"{package}." for package in (*TRUSTED_PACKAGES, *packages))
    if refused := [name for name in names if not _is_trusted(name, prefixes)]:
        raise TypeError(f"it holds {refused}, from no package that models.custom names")
    with warnings.catch_warnings():
        # The probe tells whether another version of scikit-learn matters.
        warnings.simplefilter("ignore", InconsistentVersionWarning)
        learner: Learner = skops.io.loads(content, trusted=names)
    return learner


def _is_trusted(name: str, prefixes: tuple[str, ...]) -> bool:
    if name in TRUSTED_NAMES:
        return True
    module, _, attribute = name.rpartition(".")
    if not name.startswith(prefixes) or "__main__" in name:
        return False
    found = getattr(import_module(module), attribute)
    return isinstance(found, type) and f"{found.__module__}.".startswith(prefixes)
