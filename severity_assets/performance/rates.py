"""Rates within bands of rows, with intervals: calibration, and severity by predictor level."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from severity_assets.features.bundles import Bundles
from severity_assets.performance.decisions import Outcomes
from severity_assets.performance.figures import LevelRates, Rate, ReliabilityBand
from severity_assets.performance.intervals import effective_rows
from severity_assets.performance.out_of_fold import OutOfFold
from severity_assets.performance.profile import band_levels, choose_edges
from severity_assets.statistics import ratio, wilson

PROBABILITY_EDGES = np.array([0.001, 0.003, 0.01, 0.03, 0.1, 0.2, 0.3, 0.4, 0.5, 0.65, 0.8, 0.9])
MAX_LEVELS_SHOWN = 25


def measure_reliability(tested: OutOfFold, rank: int, bundles: Bundles) -> list[ReliabilityBand]:
    """How often the class happened, within bands of its predicted probability."""
    probability = tested.probabilities[:, rank]
    band = np.searchsorted(PROBABILITY_EDGES, probability, side="right")
    expected = np.bincount(band, tested.weight * probability)
    return [
        ReliabilityBand(**dict(rate), predicted=expected[index] / rate.rows)
        for index, rate in _rates(band, tested.severity == rank, tested.weight, bundles).items()
    ]


def rates_by_level(bundles: Bundles, outcomes: Outcomes) -> dict[str, list[LevelRates]]:
    """For each predictor's commonest levels, how often each outcome happened. No model is used."""
    weight = bundles.n_rows.astype(np.float64)
    n_rows = np.bincount(bundles.pattern, weight)
    tables = {}
    for name, column in bundles.patterns.items():
        levels = band_levels(column, choose_edges(column, n_rows), n_rows, MAX_LEVELS_SHOWN)
        band = levels.codes[bundles.pattern].astype(np.int64)
        ksi = {} if outcomes.ksi is None else _rates(band, outcomes.ksi, weight, bundles)
        tables[name] = [
            LevelRates(level=levels.categories[index], worst=worst, ksi=ksi.get(index))
            for index, worst in _rates(band, outcomes.worst, weight, bundles).items()
        ]
    return tables


def _rates(
    band: NDArray[np.int64], hit: NDArray[np.bool_], weight: NDArray[Any], bundles: Bundles
) -> dict[int, Rate]:
    """For each band that has rows."""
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
        int(index): Rate(
            rows=int(n_rows[index]),
            cases=int(n_hits[index]),
            rate=rate[index],
            interval=(low[index], high[index]),
        )
        for index in np.flatnonzero(n_rows)
    }
