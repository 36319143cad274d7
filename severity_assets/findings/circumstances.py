"""What is recorded much more often at a site than elsewhere."""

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
MAX_AGREEMENT = 0.5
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
    has_site = collision >= 0
    site = collisions["site"].to_numpy()
    n_at_site = np.bincount(site)
    found, n_looked_at = [], 0
    for name, column in cleaned.predictors.items():
        level, phrases = _levels(column[has_site], cleaned.kinds[name], labels[name])
        pairs = pd.unique(collision[has_site] * len(phrases) + level)
        counts = _count(site[pairs // len(phrases)], pairs % len(phrases), n_at_site)
        if _agreement(counts) <= MAX_AGREEMENT:
            counts["phrase"] = np.array(phrases)[counts["level"]]
            found.append(counts[_is_frequent(counts) & (counts["phrase"] != "")])
            n_looked_at += sum(map(bool, phrases))
    if not n_looked_at:
        return pd.Series(dtype="str")
    table = pd.concat(found, ignore_index=True)
    table["chance"] = bdtrc(table["n"] - 1, table["n_at_site"], table["share"])
    table = table[table["chance"] < FALSE_ALARM_RATE / n_looked_at]
    table = table.sort_values("chance", kind="stable").groupby("site").head(MAX_CIRCUMSTANCES)
    words = [
        f"{row.phrase} ({row.n / row.n_at_site:.0%} here, {show_share(row.share)} overall)"
        for row in table.itertuples()
    ]
    return pd.Series(words, dtype="str").groupby(table["site"].to_numpy()).agg(join_phrases)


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


def _count(site: Positions, level: Positions, n_at_site: Positions) -> pd.DataFrame:
    """One row for each site and level that occur together, with the level's overall share."""
    n_levels = level.max() + 1
    cell, n = np.unique(site * n_levels + level, return_counts=True)
    share = np.bincount(level) / n_at_site.sum()
    site, level = np.divmod(cell, n_levels)
    columns = {"site": site, "level": level, "n": n}
    return pd.DataFrame(columns | {"n_at_site": n_at_site[site], "share": share[level]})


def _is_frequent(counts: pd.DataFrame) -> pd.Series:
    usual = counts["n_at_site"] * counts["share"]
    return (counts["n"] >= MIN_COLLISIONS) & (counts["n"] >= MIN_RATIO * usual)


def _agreement(counts: pd.DataFrame) -> float:
    """Fleiss's kappa: 0 if two collisions of one site agree only by chance, 1 if always."""
    n = counts["n"].to_numpy(float)
    at_site, of_level = np.bincount(counts["site"], n), np.bincount(counts["level"], n)
    n_pairs, by_chance = at_site @ (at_site - 1), ((of_level / n.sum()) ** 2).sum()
    if not n_pairs or by_chance == 1:
        return 1.0
    return float((n @ (n - 1) / n_pairs - by_chance) / (1 - by_chance))
