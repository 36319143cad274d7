"""What is recorded much more often at a site than elsewhere."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import bdtrc

from severity_assets.collisions.tables import NO, UNKNOWN, Cleaned, Kind
from severity_assets.findings.phrases import join_phrases, name_value, show_share, show_value

MAX_CIRCUMSTANCES = 3
MIN_COLLISIONS = 3
MIN_RATIO = 1.5
FALSE_ALARM_RATE = 0.05
"""The chance that an ordinary site is given any circumstance, however many are looked at."""
MAX_AGREEMENT = 1 / 3
"""A predictor on which a site's collisions agree more than this, beyond chance, describes the
site itself. That an intersection's collisions happen at an intersection is no news."""

Positions = NDArray[np.intp]


def find_circumstances(
    cleaned: Cleaned, labels: Mapping[str, str], collisions: pd.DataFrame
) -> pd.Series:
    """By site number, up to three circumstances in words. Sites with none are left out.

    `collisions` is indexed by group. A collision has a circumstance if any of its rows has.
    """
    collision = collisions.index.get_indexer(cleaned.outcomes["group"])
    rows = np.flatnonzero(collision >= 0)
    collision, site = collision[rows], collisions["site"].to_numpy()
    found, n_looked_at = [], 0
    for name, column in cleaned.predictors.items():
        level, phrases = _levels(column, cleaned.kinds[name], labels[name])
        found.append(_find_frequent(collision, level[rows], phrases, site))
        n_looked_at += sum(map(bool, phrases))
    table = pd.concat(found, ignore_index=True)
    table["chance"] = bdtrc(table["n"] - 1, table["n_at_site"], table["share"])
    table = table[table["chance"] * n_looked_at < FALSE_ALARM_RATE]
    table = table.sort_values("chance", kind="stable").groupby("site").head(MAX_CIRCUMSTANCES)
    by_site = defaultdict(list)
    for row in table.itertuples():
        shares = f"{row.n / row.n_at_site:.0%} here, {show_share(row.share)} overall"
        by_site[row.site].append(f"{row.phrase} ({shares})")
    return pd.Series({site: join_phrases(words) for site, words in by_site.items()}, dtype="str")


def _levels(column: pd.Series, kind: Kind, label: str) -> tuple[Positions, list[str]]:
    """Each row's level, and each level in words: none for a level that tells nothing."""
    if kind in ("count", "number"):
        usual = column.dropna().quantile(0.5, interpolation="lower")
        more = (
            f"{show_value(usual + 1)} or more" if kind == "count" else f"over {show_value(usual)}"
        )
        return (column > usual).to_numpy(np.intp), ["", f"{label}: {more}"]
    untelling = (UNKNOWN, NO) if kind == "flag" else (UNKNOWN,)
    phrases = [
        "" if level in untelling else name_value(label, kind, level)
        for level in column.cat.categories
    ]
    return column.cat.codes.to_numpy(np.intp) + 1, ["", *phrases]


def _find_frequent(
    collision: Positions, level: Positions, phrases: list[str], site: Positions
) -> pd.DataFrame:
    """One row for each site and level that occur together often.

    `collision` and `level` are by row of the data, and `site` is by collision.
    """
    n_levels, n_at_site = len(phrases), np.bincount(site)
    if len(collision) > len(site):
        collision, level = np.divmod(pd.unique(collision * n_levels + level), n_levels)
    share = np.bincount(level, minlength=n_levels) / len(site)
    is_busy = (n_at_site >= MIN_COLLISIONS)[site[collision]]
    cell, n = np.unique(site[collision[is_busy]] * n_levels + level[is_busy], return_counts=True)
    at, level = np.divmod(cell, n_levels)
    words = np.array(phrases, dtype=object)
    is_kept = (words != "")[level] & (_agreement(at, level, n) <= MAX_AGREEMENT)
    is_kept &= n >= np.maximum(MIN_COLLISIONS, MIN_RATIO * n_at_site[at] * share[level])
    at, level = at[is_kept], level[is_kept]
    columns = {"site": at, "n": n[is_kept], "n_at_site": n_at_site[at]}
    return pd.DataFrame(columns | {"share": share[level], "phrase": words[level]})


def _agreement(site: Positions, level: Positions, n: Positions) -> float:
    """Fleiss's kappa: 0 if two collisions of one site agree only by chance, and 1 if always."""
    at_site, of_level = np.bincount(site, n), np.bincount(level, n)
    if np.count_nonzero(of_level) < 2:
        return 1.0
    by_chance = ((of_level / n.sum()) ** 2).sum()
    return float((n @ (n - 1) / (at_site @ (at_site - 1)) - by_chance) / (1 - by_chance))
