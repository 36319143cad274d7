"""Collisions that nothing tells apart, held once with their count. All later work runs on these."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from severity_assets.collisions.tables import Kind
from severity_assets.datasets.description import PLACE
from severity_assets.features.encode import Collapsed, collapse
from severity_assets.features.split import Folds
from severity_assets.features.training import Training

Rows = NDArray[np.bool_] | slice


@dataclass(frozen=True)
class Bundles:
    """A bundle is the rows that share predictors, class and folds.

    Where a collision has several rows, or place is a predictor, no bundle spans two collisions.
    """

    patterns: pd.DataFrame
    kinds: dict[str, Kind]
    classes: list[str]
    pattern: NDArray[np.int64]
    severity: NDArray[np.int64]
    n_rows: NDArray[np.int64]
    group: NDArray[np.int64] | None
    """None where every row is a collision of its own."""
    folds: Folds
    points: pd.DataFrame = field(default_factory=pd.DataFrame)
    """Each bundle's `longitude` and `latitude` where place is a predictor, otherwise no columns."""

    @property
    def has_place(self) -> bool:
        return not self.points.columns.empty

    @property
    def names(self) -> list[str]:
        """The predictors, with PLACE last if it is one."""
        return [*self.kinds, PLACE] if self.has_place else list(self.kinds)

    def select(self, rows: Rows | NDArray[np.int64]) -> tuple[pd.DataFrame, pd.DataFrame | None]:
        """The predictors and the points of these bundles, as `Fitted.predict` takes them."""
        points = self.points.iloc[rows] if self.has_place else None
        return self.patterns.iloc[self.pattern[rows]], points

    def training(self, rows: Rows = slice(None)) -> Training:
        columns = {"pattern": self.pattern, "severity": self.severity, "n_rows": self.n_rows}
        if self.group is not None:
            columns["group"] = self.group
        columns |= {name: column.to_numpy() for name, column in self.points.items()}
        bundles = pd.DataFrame({name: column[rows] for name, column in columns.items()})
        return Training(self.patterns, self.kinds, self.classes, bundles)


def gather_bundles(encoded: Collapsed, folds: Folds) -> tuple[Bundles, NDArray[np.int64]]:
    """The bundles, and each row's position among them."""
    outcomes = encoded.outcomes
    keys = {"pattern": outcomes["pattern"], "severity": outcomes["severity"].cat.codes}
    has_groups, has_place = not outcomes["group"].is_unique, not encoded.points.columns.empty
    if has_groups or has_place:
        keys["group"] = pd.factorize(outcomes["group"])[0]
    keys |= dict(encoded.points.items())
    distinct, bundle_of_row = collapse(pd.DataFrame(keys).join(folds.tested_in))
    bundles = Bundles(
        encoded.patterns,
        encoded.kinds,
        encoded.classes,
        distinct["pattern"].to_numpy(np.int64),
        distinct["severity"].to_numpy(np.int64),
        np.bincount(bundle_of_row),
        distinct["group"].to_numpy(np.int64) if has_groups else None,
        replace(folds, tested_in=distinct[folds.tested_in.columns]),
        distinct[list(encoded.points)],
    )
    return bundles, bundle_of_row
