"""The classifiers and their cross-validation."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from severity_assets.models.classifiers import (
        OrdinalBoostingClassifier,
        OrdinalLogisticClassifier,
    )

__all__ = ["OrdinalBoostingClassifier", "OrdinalLogisticClassifier"]


def __getattr__(name: str) -> Any:
    """Loads the classifiers on first use, because a cached run has no need of scikit-learn."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from severity_assets.models import classifiers

    return getattr(classifiers, name)
