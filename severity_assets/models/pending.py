"""Work that has been handed to the workers."""

from collections.abc import Callable
from dataclasses import dataclass

from severity_assets.errors import Tell


@dataclass(frozen=True)
class Pending[Value]:
    wait: Callable[[Tell], Value]
    """Tells of its progress until it is done. Call it once."""
