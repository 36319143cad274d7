"""What the report says about the ranking of sites."""

import math

from severity_assets.findings.periods import DAYS_A_YEAR
from severity_assets.findings.site_results import (
    Cut,
    NoProof,
    Period,
    Proof,
    RuleResult,
    SimpleRule,
    Site,
    SiteSummary,
)
from severity_assets.report.wording import count, fixed, percent, plain
from severity_assets.statistics import Z
from severity_assets.words import listed

TOLERANCE = 0.2
"""An expected total that is further than this share from what followed needs an explanation."""
WHOLE_SHARE = 0.9
"""Records that cover less than this of a year, or of their period, are said to."""

WITHOUT_PLACE = (
    "No collision here has a place, so no site is ranked. That needs coordinates or a column that "
    "names the site, and a [place] section in the dataset description that points to them."
)
LEAD_INTERVALS = "Brackets give the 95% interval of how many more this ranking found than the rule."
WHY_NO_PROOF: dict[NoProof, str] = {
    "no_dates": "the collisions have no dates",
    "too_few_years": "there are too few years to tell: it takes about two",
    "too_few_ksi": "the earlier or the later years have too few {outcome} collisions",
    "too_few_sites": "there are too few sites",
}


def short_outcome(summary: SiteSummary) -> str:
    return "KSI" if summary.outcome == "ksi" else plain(summary.outcome)


def long_outcome(summary: SiteSummary) -> str:
    return f"{plain('ksi')} (KSI)" if summary.outcome == "ksi" else plain(summary.outcome)


def name_rule(rule: SimpleRule, summary: SiteSummary) -> str:
    return {
        "past_ksi": f"past {short_outcome(summary)} collisions",
        "collisions": "all collisions",
        "injury_collisions": "injury collisions",
        "weighted_count": "a severity-weighted count",
    }[rule]


def name_period(period: Period) -> str:
    return f"{period.first:%b %Y} to {period.last:%b %Y}"


def yearly(rate: float | None) -> str:
    if rate is None:
        return "no dates"
    return "under 0.01" if 0 < rate < 0.005 else fixed(rate, 2 if rate < 10 else 0)


def site_answer(summary: SiteSummary | None) -> str | None:
    """One sentence, for the first screen."""
    if summary is None:
        return None
    if summary.proof is None:
        return f"{_name_first(summary)}, but the ranking is untested, as {_why_no_proof(summary)}."
    cut = summary.proof.cuts[-1]
    past_ksi, *counts = cut.rules
    rival = max(counts, key=lambda rule: (_standing(rule), rule.found))
    sentence = (
        f"The {cut.n_sites:,} sites ranked first on earlier years had {count(cut.found)} "
        f"{long_outcome(summary)} collisions afterwards, against {count(past_ksi.found)} when "
        f"ranked by past ones{' (within noise)' if _standing(past_ksi) == 0 else ''}"
    )
    if _standing(rival) >= 0:
        verb = "did better" if _standing(rival) else "did about as well"
        sentence += f"; ranking by {name_rule(rival.rule, summary)} {verb} ({count(rival.found)})"
    return f"{sentence}."


def describe_ranking(summary: SiteSummary) -> list[str]:
    sites = f"cells of {summary.grid_metres:,.0f} m" if summary.grid_metres else "named sites"
    n_left_out, period = summary.n_without_site, summary.period
    left_out = f", and leaves out {n_left_out:,} without a site" if n_left_out else ""
    sentences = [
        f"{_name_first(summary)}.",
        f"The ranking groups {summary.n_collisions:,} collisions ({summary.n_ksi:,} "
        f"{short_outcome(summary)}) by {sites}{left_out}.",
    ]
    if period:
        notes = []
        if period.years < WHOLE_SHARE * (period.last - period.first).days / DAYS_A_YEAR:
            notes.append(f", of which the records cover {fixed(period.years, 1)} years")
        if period.years < WHOLE_SHARE:
            notes.append(", scaled up from part of a year")
        if summary.n_without_date:
            notes.append(f", without the {summary.n_without_date:,} with no date or a stray one")
        sentences.append(f"The yearly rate is that of {name_period(period)}{''.join(notes)}.")
    return sentences


def describe_proof(summary: SiteSummary) -> list[str]:
    proof = summary.proof
    if proof is None:
        return [f"The ranking could not be tested on later years, as {_why_no_proof(summary)}."]
    cut = proof.cuts[-1]
    return [
        f"Ranked on {name_period(proof.earlier)} alone, the top {cut.n_sites:,} sites had "
        f"{count(cut.found)} of the {proof.n_later_ksi:,} {short_outcome(summary)} collisions of "
        f"{name_period(proof.later)}.",
        *_compare_rules(cut, summary),
    ]


def describe_totals(summary: SiteSummary) -> list[str]:
    """Expected against what followed, and whether the trend explains a difference."""
    proof = summary.proof
    if proof is None:
        return []
    cut, at_known = proof.cuts[-1], proof.n_later_ksi - proof.n_later_ksi_at_new_sites
    sentences = [
        f"The ranking expected {count(cut.expected)} at its top sites, and {count(proof.expected)} "
        f"at all {proof.n_sites:,} ranked sites, where {at_known:,} followed."
    ]
    totals = [(cut.expected, cut.found), (proof.expected, at_known)]
    if missed := [each for each in totals if not _is_close(*each)]:
        sentences.append(_explain_miss(proof, missed, short_outcome(summary)))
    return sentences


def describe_limits(summary: SiteSummary) -> list[str]:
    unranked = "It cannot rank a site without a collision"
    if summary.proof and (n_new := summary.proof.n_later_ksi_at_new_sites):
        unranked += (
            f": such sites had {n_new:,} of the later period's {summary.proof.n_later_ksi:,} "
            f"{short_outcome(summary)} collisions"
        )
    elif not summary.proof and summary.share_at_new_sites:
        unranked += (
            f": it expects {percent(summary.share_at_new_sites)} of future "
            f"{short_outcome(summary)} collisions at such sites"
        )
    return [
        "The ranking has no traffic volumes, so it ranks harm and not risk per trip.",
        f"{unranked}.",
        "It averages over the whole period, so it does not know that a site has been rebuilt.",
    ]


def describe_rules(summary: SiteSummary) -> str:
    weights = listed(f"{plain(name)} {weight}" for name, weight in summary.weights.items())
    injuries = "The classes do not set injury collisions apart from all collisions."
    if summary.injury_from:
        injuries = f"Injury collisions are those of class “{plain(summary.injury_from)}” or worse."
    return (
        f"{injuries} The severity weights are {weights}. "
        "Sites that tie at the cut count in proportion."
    )


def site_rows(summary: SiteSummary) -> list[list[str]]:
    """A header, and then the top sites."""
    outcome = short_outcome(summary)
    header = ["Rank", "Site", f"Expected {outcome} a year", "Collisions", f"Past {outcome}"]
    return [header] + [_site_row(site) for site in summary.top]


def proof_rows(summary: SiteSummary, proof: Proof) -> list[list[str]]:
    """A header, the ranking, and each simple rule with the ranking's lead over it."""
    rows = [
        ["Ranked by", *(f"Top {cut.n_sites:,}" for cut in proof.cuts)],
        ["this ranking", *(count(cut.found) for cut in proof.cuts)],
    ]
    for results in zip(*(cut.rules for cut in proof.cuts), strict=True):
        cells = []
        for each in results:
            low, high = (f"{bound:+z,.0f}".replace("-", "−") for bound in each.lead_interval)
            cells.append(f"{count(each.found)} ({low} to {high})")
        rows.append([name_rule(results[0].rule, summary), *cells])
    return rows


def _site_row(site: Site) -> list[str]:
    rate = yearly(site.expected_ksi_per_year)
    return [str(site.rank), site.site, rate, count(site.n_collisions), count(site.n_ksi)]


def _name_first(summary: SiteSummary) -> str:
    first, outcome = summary.top[0], long_outcome(summary)
    if not summary.n_ksi:
        return f"No site has had {outcome} collisions, so sites are ranked by all their collisions"
    rates = [site.expected_ksi_per_year for site in summary.top[:2]]
    place = "joint first" if rates[0] and rates.count(rates[0]) > 1 else "first"
    opening = f"“{first.site}” ranks {place} of {summary.n_sites:,}"
    if first.expected_ksi_per_year is None:
        return f"{opening} for the {outcome} collisions to expect"
    rate = yearly(first.expected_ksi_per_year)
    return f"{opening}, with {rate} {outcome} collisions to expect a year"


def _why_no_proof(summary: SiteSummary) -> str:
    return WHY_NO_PROOF[summary.no_proof or "no_dates"].format(outcome=short_outcome(summary))


def _standing(rule: RuleResult) -> int:
    """1 if the rule found more than the ranking beyond noise, -1 if fewer, and otherwise 0."""
    low, high = rule.lead_interval
    return (high < 0) - (low > 0)


def _compare_rules(cut: Cut, summary: SiteSummary) -> list[str]:
    sentences = []
    for standing, sentence in (
        (-1, "That is clearly more than ranking by {}."),
        (0, "A simple count does as well, within noise: {}."),
        (1, "A simple count does clearly better: {}."),
    ):
        rules = [rule for rule in cut.rules if _standing(rule) == standing]
        if rules:
            names = [f"{name_rule(each.rule, summary)} ({count(each.found)})" for each in rules]
            sentences.append(sentence.format(listed(names)))
    return sentences


def _is_close(expected: float, followed: float) -> bool:
    return abs(expected - followed) <= TOLERANCE * followed


def _explain_miss(proof: Proof, missed: list[tuple[float, float]], outcome: str) -> str:
    before = proof.n_earlier_ksi / proof.earlier.years
    after = proof.n_later_ksi / proof.later.years
    trend = f"{outcome} collisions went from {count(before)} to {count(after)} a year"
    if all(_is_close(expected * after / before, followed) for expected, followed in missed):
        return f"The trend explains the difference: {trend}."
    if all(abs(expected - followed) < Z * math.sqrt(expected) for expected, followed in missed):
        return f"With counts this small, the difference may be chance. Overall, {trend}."
    return f"Overall, {trend}, which does not explain the difference: use the rates with care."
