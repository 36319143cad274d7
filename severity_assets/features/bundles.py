"""Collisions that nothing tells apart, held once with their count. All later work runs on these."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from severity_assets.collisions.tables import Kind
from severity_assets.features.encode import Encoded, collapse
from severity_assets.features.split import Folds

Rows = NDArray[np.bool_] | slice


@dataclass(frozen=True)
class Bundles:
    """A bundle is the rows that share predictors, class and folds (and group, if groups matter)."""

    patterns: pd.DataFrame
    kinds: dict[str, Kind]
    classes: list[str]
    pattern: NDArray[np.int64]
    severity: NDArray[np.int64]
    n_rows: NDArray[np.int64]
    group: NDArray[np.int64] | None
    """None where every row is a collision of its own."""
    folds: Folds

    def count_classes(self, rows: Rows = slice(None)) -> NDArray[np.int64]:
        """Collisions by pattern and class."""
        shape = (len(self.patterns), len(self.classes))
        cell = self.pattern[rows] * shape[1] + self.severity[rows]
        counts = np.bincount(cell, self.n_rows[rows], shape[0] * shape[1])
        return counts.astype(np.int64).reshape(shape)


def gather_bundles(encoded: Encoded, folds: Folds) -> tuple[Bundles, NDArray[np.int64]]:
    """The bundles, and each row's position among them."""
    outcomes = encoded.outcomes
    keys = {"pattern": outcomes["pattern"], "severity": outcomes["severity"].cat.codes}
    if not outcomes["group"].is_unique:
        keys["group"] = pd.factorize(outcomes["group"])[0]
    distinct, bundle_of_row = collapse(pd.DataFrame(keys).join(folds.tested_in))
    bundles = Bundles(
        encoded.patterns,
        encoded.kinds,
        encoded.classes,
        distinct["pattern"].to_numpy(np.int64),
        distinct["severity"].to_numpy(np.int64),
        np.bincount(bundle_of_row),
        distinct["group"].to_numpy(np.int64) if "group" in keys else None,
        replace(folds, tested_in=distinct[folds.tested_in.columns]),
    )
    return bundles, bundle_of_row
