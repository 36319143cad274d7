"""The rows that one fit learns from."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from severity_assets.collisions.tables import Kind
from severity_assets.datasets.description import PLACE as PLACE
from severity_assets.features.encode import collapse

COORDINATES = ["longitude", "latitude"]

Counts = NDArray[np.int64]
"""Rows by pattern and class. A scikit-learn caller's sample weights may make them fractions."""


@dataclass(frozen=True)
class Training:
    """All that a fit learns from, as two plain tables."""

    patterns: pd.DataFrame
    """Distinct rows of imputed predictors."""
    kinds: dict[str, Kind]
    classes: list[str]
    bundles: pd.DataFrame
    """Each bundle's `pattern`, `severity` (a position in `classes`) and `n_rows`. It has a `group`
    where a collision has several rows, and COORDINATES where place is a predictor."""

    @classmethod
    def from_counts(
        cls,
        patterns: pd.DataFrame,
        kinds: Mapping[str, Kind],
        classes: Sequence[str],
        counts: Counts,
    ) -> Self:
        pattern, severity = np.nonzero(counts)
        bundles = {"pattern": pattern, "severity": severity, "n_rows": counts[pattern, severity]}
        return cls(patterns, dict(kinds), list(classes), pd.DataFrame(bundles))

    @property
    def has_place(self) -> bool:
        return COORDINATES[0] in self.bundles

    @property
    def names(self) -> list[str]:
        """The predictors, with PLACE last if it is one."""
        return [*self.kinds, PLACE] if self.has_place else list(self.kinds)

    @property
    def collision(self) -> NDArray[np.int64]:
        """Each bundle's collision, from 0. Without groups, each bundle has a number of its own."""
        if "group" in self.bundles:
            return np.asarray(pd.factorize(self.bundles["group"], sort=True)[0])
        return np.arange(len(self.bundles))

    def design_effect(self) -> float:
        """How many rows are worth one independent row, as a collision's rows tend to end alike."""
        if "group" not in self.bundles:
            return 1.0
        severity, n_rows = self.bundles["severity"].to_numpy(), self.bundles["n_rows"].to_numpy()
        excess = severity - np.average(severity, weights=n_rows)
        by_collision, by_row = np.bincount(self.collision, n_rows * excess), n_rows @ excess**2
        return max(1.0, float(by_collision @ by_collision / by_row)) if by_row else 1.0

    def sample(self, share: float, rng: np.random.Generator) -> Counts:
        """How many of each bundle's rows are in a random share of the collisions."""
        n_rows = self.bundles["n_rows"].to_numpy()
        if "group" not in self.bundles:
            return np.asarray(rng.binomial(n_rows.astype(np.int64), share))
        collision = self.collision
        return np.asarray(np.where(rng.random(collision.max() + 1)[collision] < share, n_rows, 0))

    def count_classes(self, n_rows: Counts | None = None) -> Counts:
        """`n_rows` stands in for the bundles' own, to count a part of them."""
        n_rows = self.bundles["n_rows"].to_numpy() if n_rows is None else n_rows
        shape = (len(self.patterns), len(self.classes))
        cell = self.bundles["pattern"].to_numpy() * shape[1] + self.bundles["severity"].to_numpy()
        return np.bincount(cell, n_rows, shape[0] * shape[1]).astype(n_rows.dtype).reshape(shape)

    def only(self, names: Collection[str]) -> Self:
        """The same rows with only these predictors, of which PLACE may be one."""
        kinds = {name: kind for name, kind in self.kinds.items() if name in names}
        patterns, position = collapse(self.patterns[list(kinds)])
        bundles = self.bundles.assign(pattern=position[self.bundles["pattern"]])
        if PLACE not in names:
            bundles = bundles.drop(columns=COORDINATES, errors="ignore")
        return replace(self, patterns=patterns, kinds=kinds, bundles=bundles)

    def without_unused_patterns(self) -> Self:
        used, position = np.unique(self.bundles["pattern"], return_inverse=True)
        if len(used) == len(self.patterns):
            return self
        patterns = self.patterns.iloc[used].reset_index(drop=True)
        return replace(self, patterns=patterns, bundles=self.bundles.assign(pattern=position))
