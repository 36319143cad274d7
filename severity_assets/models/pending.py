"""Work that has been handed to the workers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from severity_assets.errors import Tell

Value = TypeVar("Value")


@dataclass(frozen=True)
class Pending(Generic[Value]):
    wait: Callable[[Tell], Value]
    """Tells of its progress until it is done. Call it once."""
