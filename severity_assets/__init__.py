"""How well road-collision severity can be predicted, which factors matter, for whom and where.

Names load on first use, so that importing the package costs nothing and changes nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from severity_assets import startup

if TYPE_CHECKING:
    from severity_assets.errors import SeverityError
    from severity_assets.evaluation import Evaluation
    from severity_assets.library import evaluate, load_evaluation
    from severity_assets.scoring.score import score_collisions

__all__ = ["Evaluation", "SeverityError", "evaluate", "load_evaluation", "score_collisions"]

_ORIGINS = {
    "Evaluation": "evaluation",
    "SeverityError": "errors",
    "evaluate": "library",
    "load_evaluation": "library",
    "score_collisions": "scoring.score",
}


def __dir__() -> list[str]:
    """Dagster loads each of these to find the definitions, so scoring's libraries stay out."""
    return [*globals(), *(_ORIGINS.keys() - {"score_collisions"}), "dagster_definitions"]


def __getattr__(name: str) -> object:
    if startup.is_dagster_process():
        startup.relax_garbage_collection()
    if name == "dagster_definitions":
        return import_module("severity_assets.definitions").defs
    if name in _ORIGINS:
        return getattr(import_module(f"severity_assets.{_ORIGINS[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
