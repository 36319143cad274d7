"""Rates within bands of rows, with intervals: calibration, and severity by predictor level."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from severity_assets.features.bundles import Bundles
from severity_assets.performance.intervals import effective_rows, wilson
from severity_assets.performance.metrics import Figures, mean_defined, ratio
from severity_assets.performance.out_of_fold import OutOfFold
from severity_assets.performance.profile import band_levels, choose_edges

PROBABILITY_EDGES = np.array([0.001, 0.003, 0.01, 0.03, 0.1, 0.2, 0.3, 0.4, 0.5, 0.65, 0.8, 0.9])
MAX_LEVELS_SHOWN = 25


def measure_calibration(repeats: list[OutOfFold], bundles: Bundles) -> dict[str, Figures]:
    """By class. The reliability curve is of the first repeat, in which no row counts twice."""
    figures, first = {}, repeats[0]
    for rank, name in enumerate(bundles.classes):
        actual, p = bundles.severity == rank, first.probabilities[:, rank]
        band = np.searchsorted(PROBABILITY_EDGES, p, side="right")
        expected = np.bincount(band, first.weight * p)
        figures[name] = {
            "brier": mean_defined(
                each.mean((each.probabilities[:, rank] - actual) ** 2).value for each in repeats
            ),
            "expected": mean_defined(
                (each.weight * each.probabilities[:, rank]).sum() for each in repeats
            ),
            "reliability": [
                rate | {"predicted": expected[index] / rate["rows"]}
                for index, rate in _rates(band, actual, first.weight, bundles).items()
            ],
        }
    return figures


def rates_by_level(
    bundles: Bundles, outcomes: dict[str, NDArray[np.bool_]]
) -> dict[str, list[Figures]]:
    """For each predictor's commonest levels, how often each outcome happened. No model is used."""
    n_rows = np.bincount(bundles.pattern, bundles.n_rows)
    tables = {}
    for name, column in bundles.patterns.items():
        levels = band_levels(column, choose_edges(column, n_rows), n_rows, MAX_LEVELS_SHOWN)
        band = levels.codes[bundles.pattern].astype(np.int64)
        rates = {key: _rates(band, hit, bundles.n_rows, bundles) for key, hit in outcomes.items()}
        tables[name] = [
            {"level": levels.categories[index]} | {key: each[index] for key, each in rates.items()}
            for index in np.unique(band)
        ]
    return tables


def _rates(
    band: NDArray[np.int64], hit: NDArray[np.bool_], weight: NDArray[Any], bundles: Bundles
) -> dict[int, Figures]:
    n_rows, n_hits = np.bincount(band, weight), np.bincount(band, weight * hit)
    rate, independent = ratio(n_hits, n_rows), n_rows.clip(min=1)
    if bundles.group is not None:
        influence = weight * (hit - np.nan_to_num(rate)[band]) / independent[band]
        cell, cells = pd.factorize(bundles.group * len(rate) + band)
        spread = np.bincount(cells % len(rate), np.bincount(cell, influence) ** 2)
        n_groups = np.bincount(cells % len(rate), np.bincount(cell, weight) > 0)
        independent = effective_rows(rate, spread, n_groups.clip(min=1))
    low, high = wilson(rate, independent)
    return {
        int(index): {
            "rows": int(n_rows[index]),
            "cases": int(n_hits[index]),
            "rate": rate[index],
            "interval": [low[index], high[index]],
        }
        for index in np.flatnonzero(n_rows)
    }
