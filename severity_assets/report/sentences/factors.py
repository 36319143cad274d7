"""Which factors go with a bad outcome. Every claim rests on the adjusted odds ratios."""

import math
from dataclasses import dataclass
from statistics import NormalDist

from severity_assets.findings.odds_table import Factor, OddsRatio, OutcomeFactors, Status
from severity_assets.report.sentences.data import label_of
from severity_assets.report.wording import agree, count, counted, fixed, plain, quoted, ratio
from severity_assets.results.metrics import Metrics
from severity_assets.statistics import Z
from severity_assets.words import listed

ASSOCIATIONS = (
    "These are associations among reported collisions, not causes. Only the predictors in this "
    "data are held equal, and nothing here says what changing a road or a behaviour would do."
)
N_NAMED = 3
N_CORRECTED = 2
N_SHOWN = 12
MIN_CRUDE_TO_CORRECT = 1.5
MAX_SPAN_TO_QUOTE = 20
"""Where an interval's ends differ by more than this factor, a sentence gives the end nearer 1."""
NO_FIGURE: dict[Status, str] = {
    "no_cases": "no cases",
    "too_few_cases": "too few cases",
    "not_separable": "cannot be told from other factors",
}


@dataclass(frozen=True)
class Estimate:
    """A known level that has an odds ratio."""

    factor: Factor
    level: OddsRatio
    value: float
    low: float
    high: float

    @property
    def is_flag(self) -> bool:
        return (self.level.level, self.factor.reference) == ("yes", "no")

    @property
    def name(self) -> str:
        label = self.factor.label
        return label if self.is_flag else f"{label} {quoted(self.level.level)}"

    @property
    def clearness(self) -> float:
        """How far the interval's nearer end is from 1. Above 1 if the interval leaves 1 out."""
        return max(self.low, 1 / self.high)

    @property
    def is_hidden_in_crude(self) -> bool:
        """Under half of the effect shows without the other factors, so it leans on their overlap.

        Rain can seem deadly only because the wet road that comes with it is held equal.
        """
        crude = self.level.crude_odds_ratio
        if not crude or self.low <= crude <= self.high:
            return False
        return math.log(crude, self.value) < 0.5

    def __str__(self) -> str:
        times = ratio(self.value)
        if self.high / self.low > MAX_SPAN_TO_QUOTE:
            times = (
                f"at least {ratio(self.low)}" if self.value > 1 else f"at most {ratio(self.high)}"
            )
        against = "" if self.is_flag else f" of {quoted(self.factor.reference)}"
        crude = self.level.crude_odds_ratio
        though = f", though the crude ratio is {ratio(crude)}" if self.is_hidden_in_crude else ""
        return f"{self.name} ({times} times the odds{against}{though})"


def estimates(outcome: OutcomeFactors) -> list[Estimate]:
    """The clearest first."""
    found = [
        Estimate(factor, level, level.odds_ratio, level.low, level.high)
        for factor in outcome.factors
        for level in factor.levels
        if level.odds_ratio and level.low and level.high and not level.is_unknown
    ]
    return sorted(found, key=lambda each: -each.clearness)


def standing_out(outcome: OutcomeFactors) -> list[Estimate]:
    """The clearest level of each predictor, if it is clearer than chance would make any level.

    One interval in twenty leaves out 1 by chance, so sentences use Bonferroni's stricter bound.
    Of predictors that say the same thing, only the first is named.
    """
    candidates = estimates(outcome)
    least_z = NormalDist().inv_cdf(1 - 0.025 / max(len(candidates), 1))
    named: set[tuple[str, bool]] = set()
    chosen = []
    for each in candidates:
        error, raises = math.log(each.high / each.low) / (2 * Z), each.value > 1
        is_sure = each.clearness > 1 and abs(math.log(each.value)) > least_z * error
        if is_sure and (each.factor.predictor, raises) not in named:
            chosen.append(each)
            named |= {(name, raises) for name in (each.factor.predictor, *each.factor.same_as)}
    return chosen


def raising(outcome: OutcomeFactors) -> list[Estimate]:
    """The levels that the answer names."""
    return [each for each in standing_out(outcome) if each.value > 1][:N_NAMED]


def lowering(outcome: OutcomeFactors) -> list[Estimate]:
    return [each for each in standing_out(outcome) if each.value < 1][:N_NAMED]


def overstated(outcome: OutcomeFactors) -> list[Estimate]:
    """Levels whose high crude odds ratio is mostly due to other factors.

    They are in order of how many cases the crude figure wrongly puts down to them.
    """
    found = [
        (each.level.n_outcome * (1 - each.value / crude), each)
        for each in estimates(outcome)
        if (crude := each.level.crude_odds_ratio)
        and crude >= MIN_CRUDE_TO_CORRECT
        and crude > each.high
        and crude > each.value**2
    ]
    return [each for _, each in sorted(found, key=lambda pair: -pair[0])][:N_CORRECTED]


def worth_showing(outcome: OutcomeFactors) -> list[Estimate]:
    """The levels that the sentences name and the next clearest, predictor by predictor."""
    chosen = [*raising(outcome), *lowering(outcome), *overstated(outcome)]
    for each in [*standing_out(outcome), *estimates(outcome)]:
        n_of_factor = sum(other.factor is each.factor for other in chosen)
        if len(chosen) < N_SHOWN and n_of_factor < N_NAMED and each not in chosen:
            chosen.append(each)
    distinct = {(each.factor.predictor, each.level.level): each for each in chosen}
    by_factor: dict[str, list[Estimate]] = {}
    for each in sorted(distinct.values(), key=lambda each: -each.value):
        by_factor.setdefault(each.factor.predictor, []).append(each)
    return [each for levels in by_factor.values() for each in levels]


def leading_outcome(metrics: Metrics) -> OutcomeFactors | None:
    """The worst class or, if it has too few cases, killed or seriously injured."""
    outcomes = metrics.risk_factors.outcomes if metrics.risk_factors else []
    return next((each for each in outcomes if not each.too_few), next(iter(outcomes), None))


def _is_usual(outcome: OutcomeFactors) -> bool:
    """Whether most rows have the outcome. The rows without it then limit what can be estimated."""
    return 2 * outcome.n_outcome > outcome.n_rows


def answer(outcome: OutcomeFactors, unit: str) -> str:
    name = plain(outcome.outcome)
    if outcome.too_few:
        if _is_usual(outcome):
            return f"Too few {unit} are not {name} to judge which factors go with that outcome."
        cases = counted(outcome.n_outcome, f"{name} {unit}")
        return f"With {cases}, there are too few to judge which factors go with them."
    is_partial = outcome.limited or outcome.wide
    others = "the strongest other factors" if is_partial else "the other factors"
    if raised := [str(each) for each in raising(outcome)]:
        return f"With {others} held equal, {name} outcomes go most clearly with {listed(raised)}."
    return f"With {others} held equal, no factor goes with more {name} outcomes beyond chance."


def findings(outcome: OutcomeFactors, unit: str) -> list[str]:
    """What else the odds ratios show, after the answer."""
    name, sentences = plain(outcome.outcome), []
    top = next(iter(raising(outcome)), None)
    if top and (change := top.level.risk_change_per_1000):
        otherwise = "without it" if top.is_flag else f"with {quoted(top.factor.reference)}"
        sentences.append(
            f"In 1,000 {unit} with {top.name}, {fixed(change, 1 if change < 10 else 0)} more are "
            f"{name} than in like ones {otherwise}."
        )
    if lowered := [str(each) for each in lowering(outcome)]:
        sentences.append(f"Lower odds go with {listed(lowered)}.")
    sentences += [
        f"Crude rates overstate {each.name}: its odds ratio falls from "
        f"{ratio(each.level.crude_odds_ratio)} to {ratio(each.value, (each.low, each.high))} once "
        "other factors are held equal."
        for each in overstated(outcome)
    ]
    return sentences


def adjusted(level: OddsRatio) -> str:
    """The odds ratio with its interval, or why there is none."""
    if level.status == "estimated" and level.low is not None and level.high is not None:
        return ratio(level.odds_ratio, (level.low, level.high))
    reason = NO_FIGURE.get(level.status, "no interval")
    return f"{reason} (at most {ratio(level.high)})" if level.high else reason


def caveats(metrics: Metrics, outcome: OutcomeFactors) -> list[str]:
    """What could not be estimated in the usual way."""
    if outcome.too_few:
        return []
    sentences = []
    if outcome.limited:
        scarce = f"{count(outcome.n_outcome)} cases"
        if _is_usual(outcome):
            scarce = f"{count(outcome.n_rows - outcome.n_outcome)} rows without the outcome"
        sentences.append(
            f"{scarce} are too few to hold every predictor equal at once, so only the strongest "
            "were."
        )
    if outcome.wide:
        sentences.append(
            "There are too many predictors to hold all equal at once, so only the strongest were."
        )
    sentences += [
        f"{factor.label} is measured against {quoted(factor.reference)}, because "
        f"{quoted(factor.usual_reference)} has too few cases."
        for factor in outcome.factors
        if factor.usual_reference
    ]
    overlaps = [
        f"{factor.label} without {listed((label_of(metrics, n) for n in factor.same_as), 3)}"
        for factor in outcome.factors
        if factor.same_as
    ]
    if overlaps:
        sentences.append(
            "Predictors that say much the same thing would hide each other's effect, so they are "
            f"estimated apart: {'; '.join(overlaps)}."
        )
    sentences += [
        f"For {factor.label}, not held equal: "
        f"{listed((label_of(metrics, name) for name in factor.jointly_same_as), 3)}. Together, "
        "the predictors all but fix one another."
        for factor in outcome.factors
        if factor.jointly_same_as
    ]
    for status, reason in NO_FIGURE.items():
        names = [
            f"{factor.label} {quoted(level.level)}"
            for factor in outcome.factors
            for level in factor.levels
            if level.status == status
        ]
        if names:
            have = agree(len(names), "has", "have")
            sentences.append(f"{listed(names, 4)} {have} no odds ratio: {reason}.")
    if metrics.risk_factors and metrics.risk_factors.clustered:
        sentences.append("The intervals count the rows of one collision as one cluster.")
    return sentences
