"""A predictor's value in plain words, for the reasons of a collision and for a site."""

from collections.abc import Iterable

import numpy as np

from severity_assets.collisions.tables import YES, Kind

SMALLEST_SHARE = 0.0001


def show_share(share: float) -> str:
    """To two significant digits. The share must be well below 1."""
    return f"under {SMALLEST_SHARE:.2%}" if share < SMALLEST_SHARE else f"{100 * share:.2g}%"


def show_value(value: str | float) -> str:
    if isinstance(value, str):
        return value
    return f"{value:,.10g}" if np.isfinite(value) else "unknown"


def name_value(label: str, kind: Kind, value: str | float) -> str:
    """“Speeding” for a flag that is set, and otherwise such as “Light: Dusk”."""
    return label if kind == "flag" and value == YES else f"{label}: {show_value(value)}"


def join_phrases(phrases: Iterable[str]) -> str:
    return "; ".join(phrases)
