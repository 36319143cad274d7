"""Values that never come with a class below some cut, as a count of casualties does not.

A strong cause raises the odds, but has its exceptions. Without any, far fewer rows tell than
`leak_rules` asks for: six deaths in a rare column, or a count that only rules out the least class.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from severity_assets.collisions.leak_levels import RARE, Array, Labels, Leak, Levels
from severity_assets.collisions.leak_rules import MAX_CHANCE, MIN_ODDS_LIFT, state_evidence
from severity_assets.words import listed

MAX_EXCEPTIONS = 1 / 500
"""The share of a pure set of rows that may be slips in the record."""
COLLISIONS_PER_EXCEPTION = 4
"""A pure set of n collisions is taken to have odds of n / 4, the low end of Wilson's interval."""
MIN_ODDS_LIFT_OF_PRESENCE = 50
ENOUGH_COLLISIONS = 100
"""So many without an exception show a leak even where the outcome is the majority."""
MAX_RARE_SHARE = 0.1
"""An outcome as rare as this fills no honest column, so the columns that it fills add up."""
MAX_CHANCE_OF_SIBLING = 0.005
"""That it is pure by luck. An honest flag that is set once must not be blamed with the others."""


@dataclass(frozen=True)
class _Choice:
    """Some of a column's levels."""

    levels: Levels
    chosen: Array
    """By level."""
    counts: Array
    """Their rows by class."""
    words: str
    is_presence: bool
    """Whether it is all that is, or all that is not, zero or "no", as against one level of many."""

    @property
    def rows(self) -> Array:
        rows: Array = self.chosen[self.levels.codes]
        return rows

    def is_pure(self, cut: int) -> bool:
        n_rows = self.counts.sum()
        return bool(n_rows and self.counts[:cut].sum() <= MAX_EXCEPTIONS * n_rows)

    def to_leak(self, labels: Labels, cut: int) -> Leak:
        return Leak(self.levels.column, _state(f"it is {self.words}", self.rows, labels, cut))


def find_pure_columns(columns: Sequence[Levels], labels: Labels) -> list[Leak]:
    choices = [choice for levels in columns for choice in _list_choices(levels, labels)]
    found: dict[str, Leak] = {}
    for cut in _list_cuts(labels):
        for leak in (*_alone(choices, labels, cut), *_as_siblings(choices, labels, cut)):
            found.setdefault(leak.column, leak)
    return list(found.values())


def find_pure_counts(counts: Sequence[Levels], labels: Labels) -> list[Leak]:
    """Beside a count of casualties, a count that is pure beyond luck is another, however short."""
    choices = [x for levels in counts for x in _list_choices(levels, labels) if x.is_presence]
    found: dict[str, Leak] = {}
    for cut, choice in product(_list_cuts(labels), choices):
        limit = MAX_CHANCE_OF_SIBLING / len(counts)
        if choice.is_pure(cut) and _chance(choice.rows, labels, cut) <= limit:
            found.setdefault(choice.levels.column, choice.to_leak(labels, cut))
    return list(found.values())


def _list_cuts(labels: Labels) -> list[int]:
    """Those with rows on both sides. The worst comes first, since it says the most."""
    return list(range(labels.codes.max(), labels.codes.min(), -1))


def _list_choices(levels: Levels, labels: Labels) -> Iterator[_Choice]:
    counts = levels.tally(labels.codes, len(labels.classes))

    def choose(chosen: Array, words: str, is_presence: bool = True) -> _Choice:
        return _Choice(levels, chosen, counts[chosen].sum(axis=0), words, is_presence)

    is_nothing = levels.is_nothing
    is_something = ~is_nothing & ~levels.is_blank
    if is_nothing.any():
        nothing = levels.names[is_nothing][0]
        yield choose(is_something, f"other than {nothing}")
        yield choose(is_nothing, nothing)
    else:
        yield choose(is_something, "filled")
    # The far end of an honest number can be pure, so its ranges are not tried one by one.
    if not levels.is_range:
        for name in levels.names[is_something & (levels.names != RARE)]:
            yield choose(levels.names == name, name, is_presence=False)


def _alone(choices: Sequence[_Choice], labels: Labels, cut: int) -> Iterator[Leak]:
    for choice in choices:
        n_choices = 2 if choice.is_presence else len(choice.levels.names)
        if (
            choice.is_pure(cut)
            and _chance(choice.rows, labels, cut) <= MAX_CHANCE / n_choices
            and _beats_a_cause(choice.rows, labels, cut, choice.is_presence)
        ):
            yield choice.to_leak(labels, cut)


def _as_siblings(choices: Sequence[_Choice], labels: Labels, cut: int) -> Iterator[Leak]:
    """Such as the pedestrians, cyclists and occupants killed, each too rare to prove alone."""
    n_outcome = np.count_nonzero(labels.codes >= cut)
    rare = [each for each in choices if each.is_presence and 0 < each.counts.sum() <= n_outcome]
    share = n_outcome / len(labels.codes)
    siblings = [
        each
        for each in rare
        if each.is_pure(cut) and _chance(each.rows, labels, cut) <= MAX_CHANCE_OF_SIBLING
    ]
    if len(siblings) < 2 or share > MAX_RARE_SHARE:
        return
    rows = np.any([each.rows for each in siblings], axis=0)
    is_no_luck = _chance(rows, labels, cut) <= MAX_CHANCE / math.comb(len(rare), len(siblings))
    if is_no_luck and _beats_a_cause(rows, labels, cut, is_presence=True):
        where = listed((f"{each.levels.column} is {each.words}" for each in siblings), last="or")
        for each in siblings:
            yield Leak(each.levels.column, _state(where, rows, labels, cut))


def _chance(rows: Array, labels: Labels, cut: int) -> float:
    """That so many collisions are pure by luck."""
    return float(np.mean(labels.codes >= cut)) ** labels.count_collisions(rows)


def _beats_a_cause(rows: Array, labels: Labels, cut: int, is_presence: bool) -> bool:
    """Whether a pure set of rows is larger than a strong cause would give."""
    share = np.mean(labels.codes >= cut)
    n_collisions = labels.count_collisions(rows)
    lift = n_collisions / COLLISIONS_PER_EXCEPTION * (1 - share) / share
    if is_presence:
        return bool(lift >= MIN_ODDS_LIFT_OF_PRESENCE or n_collisions >= ENOUGH_COLLISIONS)
    return bool(lift >= MIN_ODDS_LIFT)


def _state(where: str, rows: Array, labels: Labels, cut: int) -> str:
    has_outcome = labels.codes >= cut
    hits, n_cases = int(has_outcome[rows].sum()), int(has_outcome.sum())
    return state_evidence(where, labels.name_cut(cut), hits, rows.sum(), n_cases, len(rows))
