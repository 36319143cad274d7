"""Wording that messages share with the report."""

from collections.abc import Iterable


def listed(items: Iterable[str], most: int | None = None, last: str = "and") -> str:
    """As in "a, b and c". With `most`, the items after that many are only counted."""
    named = list(items)
    if most is not None and len(named) > most + 1:
        named[most:] = [f"{len(named) - most:,} more"]
    *rest, final = named
    return f"{', '.join(rest)} {last} {final}" if rest else final
