"""Whether a ranking made on earlier years found the later years' KSI collisions."""

import numpy as np
import pandas as pd

from severity_assets.findings.neighbours import Floats
from severity_assets.findings.site_results import Cut, RuleResult, SimpleRule
from severity_assets.statistics import Z

CUTS = (10, 50, 100, 500)
MAX_SHARE_OF_SITES = 0.5
"""In a longer list than this, every ranking holds much the same sites."""
RULE_COLUMNS: dict[SimpleRule, str] = {
    "past_ksi": "n_ksi",
    "collisions": "n_collisions",
    "injury_collisions": "n_injury",
    "weighted_count": "weighted_count",
}


def list_cuts(n_sites: int) -> list[int]:
    return [size for size in CUTS if size <= MAX_SHARE_OF_SITES * n_sites][-3:]


def compare_at(size: int, sites: pd.DataFrame, expected: Floats, followed: Floats) -> Cut:
    """`expected` and `followed` are the later period's KSI collisions at each of `sites`.

    Each rule whose column `sites` has is compared with the ranking by `expected`.
    """
    ranked = select_top(expected, size)
    rules = []
    for rule, column in RULE_COLUMNS.items():
        if column in sites:
            simple = select_top(sites[column].to_numpy(float), size)
            found, interval = float(simple @ followed), paired_interval(ranked - simple, followed)
            rules.append(RuleResult(rule=rule, found=found, lead_interval=interval))
    return Cut(
        n_sites=size, found=float(ranked @ followed), expected=float(ranked @ expected), rules=rules
    )


def select_top(score: Floats, size: int) -> Floats:
    """Each site's chance of being among the top `size`, with ties broken at random."""
    lowest = np.partition(score, -size)[-size]
    is_above, is_tied = score > lowest, score == lowest
    return np.asarray(is_above + is_tied * (size - is_above.sum()) / is_tied.sum())


def paired_interval(difference: Floats, followed: Floats) -> tuple[float, float]:
    """Of `difference @ followed`, for Poisson counts. A site on both lists cancels out.

    One imagined collision on each side keeps a handful of real ones from looking decisive.
    """
    imagined = 2 * np.abs(difference).max() ** 2
    lead, half = difference @ followed, Z * np.sqrt(difference**2 @ followed + imagined)
    return float(lead - half), float(lead + half)
