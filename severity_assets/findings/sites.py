"""Ranks sites by the KSI collisions to expect there, and tests that ranking on later years."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from severity_assets.collisions.tables import Cleaned
from severity_assets.datasets.description import Description
from severity_assets.findings.circumstances import find_circumstances
from severity_assets.findings.periods import DAYS_A_YEAR, Coverage, find_cut, measure_coverage
from severity_assets.findings.review_results import mild_classes
from severity_assets.findings.site_map import draw_site_map
from severity_assets.findings.site_model import estimate_shares, total_by_site
from severity_assets.findings.site_proof import compare_at, list_cuts
from severity_assets.findings.site_results import (
    SITE_COLUMNS,
    NoProof,
    Proof,
    Site,
    SiteRanking,
    SiteSummary,
    YearCount,
)
from severity_assets.findings.site_risk import estimate_risk
from severity_assets.models.parallel import single_threaded

N_SITES_SHOWN = 20
MIN_KSI_TO_PROVE = 20
NAMED_SITE_METRES = 250
"""About a city block: the size assumed of a site that is not a grid cell."""
UNHURT_WEIGHT, INJURY_WEIGHT, SERIOUS_WEIGHT, WORST_WEIGHT = 1, 11, 29, 542


@dataclass(frozen=True)
class Scale:
    """Where injury and KSI begin among a description's classes."""

    classes: tuple[str, ...]
    ksi: int

    @classmethod
    def of(cls, description: Description) -> Scale:
        return cls(description.classes, len(mild_classes(description)))

    @property
    def injury(self) -> int:
        """With a single class below KSI, such as `slight`, every collision counts as one."""
        return 1 if self.ksi > 1 else 0

    @property
    def weights(self) -> list[int]:
        weights = np.full(len(self.classes), UNHURT_WEIGHT)
        weights[self.injury :] = INJURY_WEIGHT
        weights[self.ksi :] = SERIOUS_WEIGHT
        weights[-1] = WORST_WEIGHT
        return list(weights.tolist())

    def rank_rows(self, cleaned: Cleaned) -> pd.Series:
        return cleaned.outcomes["severity"].cat.set_categories(self.classes).cat.codes


def rank_sites(cleaned: Cleaned, description: Description) -> SiteRanking:
    if cleaned.records["site"].isna().all():
        return SiteRanking.without_sites()
    # On vectors of this size, more threads only spin.
    with single_threaded():
        return _rank(cleaned, description)


def _rank(cleaned: Cleaned, description: Description) -> SiteRanking:
    scale = Scale.of(description)
    collisions, names = list_collisions(cleaned, scale)
    coverage = measure_coverage(collisions["date"])
    sites = score_sites(cleaned, scale, collisions)
    labels = {name: each.label for name, each in description.predictors.items()}
    table = sites.assign(
        site=names,
        circumstances=find_circumstances(cleaned, labels, collisions).reindex(sites.index),
    ).fillna({"circumstances": ""})
    table = table.sort_values(["share", "site"], ascending=[False, True], ignore_index=True)
    table = table.assign(rank=table.index + 1)[list(SITE_COLUMNS)].astype(SITE_COLUMNS)

    top = table.head(N_SITES_SHOWN)
    proof = _prove(cleaned, scale, collisions, coverage)
    shown = top.astype(object).where(top.notna(), None).to_dict("records")
    summary = SiteSummary(
        outcome=scale.classes[-1] if scale.ksi == len(scale.classes) - 1 else "ksi",
        worst=scale.classes[-1],
        injury_from=scale.classes[scale.injury] if scale.injury else None,
        weights=dict(zip(scale.classes, scale.weights, strict=True)),
        grid_metres=cleaned.account.cell_metres,
        n_sites=len(table),
        n_collisions=len(collisions),
        n_ksi=collisions["n_ksi"].sum(),
        n_without_site=cleaned.outcomes["group"].nunique() - len(collisions),
        n_without_date=len(collisions) - (int(coverage.is_covered.sum()) if coverage else 0),
        share_at_new_sites=round(1 - sites["share"].sum(), 6),
        period=coverage.period if coverage else None,
        top=[Site.model_validate(row) for row in shown],
        by_year=_count_by_year(collisions, coverage) if coverage else [],
        proof=proof if isinstance(proof, Proof) else None,
        no_proof=None if isinstance(proof, Proof) else proof,
        map=draw_site_map(collisions[["longitude", "latitude"]].dropna(), top),
    )
    return SiteRanking(summary, table)


def list_collisions(cleaned: Cleaned, scale: Scale) -> tuple[pd.DataFrame, pd.Index]:
    """One row for each collision that has a site, indexed by its group, and the sites' names.

    A collision has the worst severity of its rows, and the last of their dates.
    """
    site, names = pd.factorize(cleaned.records["site"])
    rows = cleaned.records[["date", "longitude", "latitude"]].assign(
        site=site, rank=scale.rank_rows(cleaned)
    )
    group = cleaned.outcomes["group"]
    where = rows.loc[site >= 0, ["site", "longitude", "latitude"]].groupby(group).first()
    collisions = where.join(rows[["date", "rank"]].groupby(group).max())
    rank = collisions.pop("rank").to_numpy()
    collisions["site"], used = pd.factorize(collisions["site"])
    counts = {
        "n_collisions": 1,
        "n_injury": (rank >= scale.injury).astype(int),
        "n_ksi": (rank >= scale.ksi).astype(int),
        "n_worst": (rank == len(scale.classes) - 1).astype(int),
        "weighted_count": np.array(scale.weights)[rank],
    }
    return collisions.assign(**counts), names[used]


def score_sites(cleaned: Cleaned, scale: Scale, collisions: pd.DataFrame) -> pd.DataFrame:
    """Each site's counts, `share` and `expected_ksi_per_year`, from these collisions alone."""
    is_ksi = (scale.rank_rows(cleaned) >= scale.ksi).to_numpy()
    sites = total_by_site(collisions)
    site_metres = cleaned.account.cell_metres or NAMED_SITE_METRES
    risk = estimate_risk(cleaned, is_ksi, collisions.index)
    share = estimate_shares(collisions.assign(risk=risk), sites, site_metres)
    per_year = np.nan
    if coverage := measure_coverage(collisions["date"]):
        per_year = collisions["n_ksi"][coverage.is_covered].sum() / coverage.years
    return sites.assign(share=share, expected_ksi_per_year=share * per_year)


def _prove(
    cleaned: Cleaned, scale: Scale, collisions: pd.DataFrame, coverage: Coverage | None
) -> Proof | NoProof:
    if coverage is None:
        return "no_dates"
    cut = find_cut(coverage)
    if cut is None:
        return "too_few_years"
    dates = collisions["date"]
    return prove_ranking(cleaned, scale, collisions[dates < cut], collisions[dates >= cut])


def prove_ranking(
    cleaned: Cleaned, scale: Scale, earlier: pd.DataFrame, later: pd.DataFrame
) -> Proof | NoProof:
    """Ranks the sites on the `earlier` collisions, and counts the `later` KSI ones there."""
    before, after = measure_coverage(earlier["date"]), measure_coverage(later["date"])
    if before is None or after is None:
        return "too_few_years"
    later = later[after.is_covered]
    n_earlier, n_later = earlier["n_ksi"][before.is_covered].sum(), later["n_ksi"].sum()
    if min(n_earlier, n_later) < MIN_KSI_TO_PROVE:
        return "too_few_ksi"
    cuts = list_cuts(earlier["site"].nunique())
    if not cuts:
        return "too_few_sites"
    sites = score_sites(cleaned, scale, earlier)
    if not scale.injury:
        sites = sites.drop(columns="n_injury")
    expected = sites["expected_ksi_per_year"].to_numpy() * after.years
    followed = later.groupby("site")["n_ksi"].sum().reindex(sites.index, fill_value=0).to_numpy()
    return Proof(
        earlier=before.period,
        later=after.period,
        n_sites=len(sites),
        n_earlier_ksi=n_earlier,
        n_later_ksi=n_later,
        n_later_ksi_at_new_sites=n_later - followed.sum(),
        expected=expected.sum(),
        cuts=[compare_at(size, sites, expected, followed) for size in cuts],
    )


def _count_by_year(collisions: pd.DataFrame, coverage: Coverage) -> list[YearCount]:
    dated = collisions[coverage.is_covered]
    n_ksi = dated["n_ksi"].groupby(dated["date"].dt.year).sum()
    days = coverage.days.groupby(coverage.days.index.year).sum()
    return [
        YearCount(year=year, n_ksi=n, share_covered=min(1, days[year] / DAYS_A_YEAR))
        for year, n in n_ksi.items()
    ]
