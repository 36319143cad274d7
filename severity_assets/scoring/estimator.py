"""The final fit, to and from skops, which builds only the types that we allow."""

import time
import warnings
from collections.abc import Collection
from importlib import import_module
from typing import Any

import numpy as np
from sklearn.exceptions import InconsistentVersionWarning

from severity_assets.errors import SeverityError, Tell
from severity_assets.features.bundles import Bundles
from severity_assets.features.training import COORDINATES, Training
from severity_assets.models.build import build_learner
from severity_assets.models.catalog import ModelSpec
from severity_assets.models.fitting import prepare, submit_fit
from severity_assets.models.learner import Fitted, Probabilities
from severity_assets.models.parallel import Workers, single_threaded
from severity_assets.models.pending import Pending
from severity_assets.progress import word_seconds_left
from severity_assets.scoring.saved import FinalFit, needs_bundles

N_PROBES = 200
TRUSTED_PACKAGES = ("severity_assets.models", "severity_assets.features", "sklearn", "imblearn")
TRUSTED_NAMES = ("collections.OrderedDict", "collections.defaultdict", "numpy.dtype")


def final_training(bundles: Bundles) -> Training:
    """All rows, in the very form in which a saved model reads them back."""
    training = bundles.training()
    if needs_bundles(training):
        return training
    counts = training.count_classes()
    return Training.from_counts(training.patterns, training.kinds, training.classes, counts)


def submit_final(workers: Workers, spec: ModelSpec, training: Training) -> Any:
    """The future of the `Fitted`."""
    learner = build_learner(spec, training.classes)
    prepared = workers.submit(prepare, learner, workers.share(training))
    return submit_fit(workers, learner, len(training.classes), prepared)


def start_final(
    workers: Workers, spec: ModelSpec, bundles: Bundles, expected_seconds: float
) -> Pending[FinalFit]:
    training, due = final_training(bundles), time.monotonic() + expected_seconds
    fitted = submit_final(workers, spec, training)

    def wait(tell: Tell) -> FinalFit:
        tell(f"Fitting {spec.name} on all rows{word_seconds_left(due - time.monotonic())}")
        return pack_fit(spec, workers.result(fitted), training)

    return Pending(wait)


def pack_fit(spec: ModelSpec, fitted: Fitted, training: Training) -> FinalFit:
    import skops.io

    try:
        content = skops.io.dumps(fitted)
        if spec.family == "outside":
            load_trusted(content, [spec.package or ""])
    except Exception as error:  # skops and other people's classifiers may raise anything
        raise SeverityError(
            f"{spec.name} cannot be saved in a form that loads without running code ({error}). "
            "Name another model with models.final."
        ) from error
    estimator = np.frombuffer(content, dtype=np.uint8)
    return FinalFit(estimator, probe_fit(fitted, training), fitted.vocabulary, training)


def load_trusted(content: bytes, packages: Collection[str]) -> Any:
    """`packages` are those that the user's own settings name, never the saved files."""
    import skops.io

    names = skops.io.get_untrusted_types(data=content)
    if refused := [name for name in names if not is_trusted(name, packages)]:
        raise TypeError(f"it holds {refused}, from no package that models.custom names")
    with warnings.catch_warnings():
        # The probe tells whether another version of scikit-learn matters.
        warnings.simplefilter("ignore", InconsistentVersionWarning)
        return skops.io.loads(content, trusted=names)


def probe_fit(fitted: Fitted, training: Training) -> Probabilities:
    """Its probabilities for a fixed spread of the training rows."""
    patterns = training.patterns.iloc[:: max(1, len(training.patterns) // N_PROBES)]
    spread = np.linspace(0, len(training.bundles) - 1, len(patterns)).astype(int)
    points = training.bundles[COORDINATES].iloc[spread] if training.has_place else None
    with single_threaded():
        return fitted.predict(patterns, points)


def is_trusted(name: str, packages: Collection[str]) -> bool:
    """Whether it names a class of a trusted package. No other package is imported to find out."""
    if name in TRUSTED_NAMES:
        return True
    prefixes = tuple(f"{package}." for package in (*TRUSTED_PACKAGES, *packages))
    if not name.startswith(prefixes) or "__main__" in name:
        return False
    module, _, attribute = name.rpartition(".")
    found = getattr(import_module(module), attribute)
    return isinstance(found, type) and f"{found.__module__}.".startswith(prefixes)
