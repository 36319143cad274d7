"""Metrics with some figures changed, to make a sentence true or false."""

from pydantic import BaseModel

from severity_assets.findings.odds_table import Factor, OddsRatio, OutcomeFactors
from severity_assets.performance.figures import Difference
from severity_assets.performance.shifts import Shift
from severity_assets.results.lineage import TrendPoint
from severity_assets.results.metrics import Changes

UP = Difference(value=0.1, interval=(0.05, 0.15), beyond_noise=True)
DOWN = Difference(value=-0.1, interval=(-0.15, -0.05), beyond_noise=True)
LEVEL = Difference(value=0.01, interval=(-0.05, 0.07), beyond_noise=False)
RAIN = Shift(column="WEATHER", level="Raining", before=0.1, after=0.4)


def vary(whole, changes):
    """`changes` maps dotted paths to values. `*` stands for every item of a dict or list."""
    for path, value in changes.items():
        whole = _put(whole, path.split("."), value)
    return whole


def _put(whole, path, value):
    if not path:
        return value
    step, *rest = path
    if isinstance(whole, BaseModel):
        return whole.model_copy(update={step: _put(getattr(whole, step), rest, value)})
    if whole is None:
        return None
    items = dict(enumerate(whole)) if isinstance(whole, list) else dict(whole)
    for key in list(items) if step == "*" else [int(step) if isinstance(whole, list) else step]:
        items[key] = _put(items[key], rest, value)
    return list(items.values()) if isinstance(whole, list) else items


def level(name, odds_ratio=None, low=None, high=None, **others):
    usual = {"is_unknown": False, "n_rows": 1000, "n_outcome": 50, "status": "estimated"}
    figures = {"odds_ratio": odds_ratio, "low": low, "high": high, "crude_odds_ratio": odds_ratio}
    return OddsRatio(level=name, **usual | figures | others)


def factor(label, reference, *levels, same_as=(), **others):
    return Factor(
        predictor=label,
        label=label,
        reference=reference,
        reference_n_rows=9000,
        reference_n_outcome=100,
        levels=list(levels),
        fit=0,
        same_as=list(same_as),
        **others,
    )


def outcome(*factors, **others):
    usual = {"outcome": "fatal", "n_rows": 10_000, "n_outcome": 150, "fits": []}
    usual |= {"too_few": False, "limited": False}
    return OutcomeFactors(factors=list(factors), **usual | others)


def after(metrics, **earlier):
    """`metrics` as run after one evaluation for each keyword, which holds how its headline differs.

    The last one is the evaluation with which it is compared.
    """
    trend = [
        TrendPoint(evaluation=name, rejected=False, **dict(metrics.headline()) | differences)
        for name, differences in earlier.items()
    ]
    changes = Changes(
        since=trend[-1].evaluation,
        before=trend[-1],
        same_data=False,
        rows_used=(1000, 2000),
        class_shares={},
        predictors_added=[],
        predictors_removed=[],
        levels_appeared={},
        levels_vanished={},
        shifts=[],
    )
    return vary(metrics, {"trend": trend, "changes": changes})
