"""The formulas that several layers share."""

from typing import Any

import numpy as np

Z = 1.959964
"""The normal quantile of a two-sided 95% interval."""


def wilson(share: Any, n_rows: Any, z: float = Z) -> tuple[Any, Any]:
    """Wilson's interval for a share of `n_rows` independent rows. Takes numbers or arrays."""
    centre = share + z**2 / (2 * n_rows)
    half = z * np.sqrt(np.maximum(share * (1 - share), 0) / n_rows + z**2 / (4 * n_rows**2))
    scale = 1 + z**2 / n_rows
    return np.clip((centre - half) / scale, 0, share), np.clip((centre + half) / scale, share, 1)


def ratio(numerator: Any, denominator: Any) -> Any:
    """NaN, and no warning, where the denominator is not positive."""
    return numerator / np.where(denominator > 0, denominator, np.nan)
