"""Work that has been handed to the workers, and how long it will yet take."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from severity_assets.errors import Tell

Value = TypeVar("Value")


@dataclass(frozen=True)
class Pending(Generic[Value]):
    wait: Callable[[Tell], Value]
    """Tells of its progress until it is done. Call it once."""


def word_time_left(elapsed_seconds: float, n_done: float, n_parts: int) -> str:
    return word_seconds_left(elapsed_seconds * (n_parts - n_done) / n_done)


def word_seconds_left(seconds: float) -> str:
    """The end of a message, or nothing for under a second."""
    if seconds < 1:
        return ""
    return (
        f", about {seconds:.0f} s left" if seconds < 90 else f", about {seconds / 60:.0f} min left"
    )
