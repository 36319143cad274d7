"""Columns whose figures cannot tell a leak from a cause, so that their name has a say.

A survey's weights and a collision's consequences lean on the label no more than a cause does. A
pedestrian is a cause, yet may rule out the least class as a count of casualties does.
"""

import math
import re
from dataclasses import replace

import numpy as np

from severity_assets.collisions.leak_levels import Labels, Leak, Levels

SAMPLING_WEIGHT = "a sampling weight, which depends on severity by design"
CONSEQUENCE = "a consequence of the collision, known only afterwards"

MIN_FALL_OF_NAMED_WEIGHT = 1.25
MIN_FALL_OF_WEIGHT = 2
"""From the least class to the others, in the geometric mean."""
MIN_AUC_OF_WEIGHT = 0.75
MIN_STANDARD_ERRORS = 4
MAX_CHANCE_OF_CONSEQUENCE = 0.001
MIN_SHARE_HURT = 0.1
"""If fewer collisions are above the least class, it holds more than those without injury."""
PEDESTRIANS_PER_UNHURT = 10

_WEIGHT = r"\w*(weight|wgt|gewicht)\w*|wt|poids|peso|ponder\w*|expansi[oó]n|hochrechn\w*"
_OF_A_THING = r"\w*(veh|v[eé]h[ií]c|fahrzeug|gross|curb|kerb|truck|body|limit)\w*|car|kg|lbs?|tons?"
_CONSEQUENCE = (
    r"attend(ed|ance|ing)?|(police|officer) (at|on) scene|investigated|report(ing)? (type|method)"
    r"|(type|kind) of report|(self|police) reported|\w*tow(ed|aways?)|tows?|towing"
    r"|queue\w*|tailback|(road|lanes?) (closed|closure|blocked)|clearance time|duration"
    r"|ambulances?|ems|transported|hospital|extricat\w*|air ?bags? deploy\w*|\w+s taken"
    r"|damage(?! only)|deform\w*|\w*sachschaden\w*|abgeschleppt"
    r"|stau(l(ä|ae)nge)?|remorqu[eé]e?s?|remolcad\w*"
)
_OF_A_TRAILER_OR_PLACE = r"\w*(trail|articul)\w*|truck|dist\w*|near\w*|zone"
_PEDESTRIAN = r"peds?|pedestr\w*|pi[eé]tons?|peat[oó]n\w*|fu(ss|ß)\w*"
_INVOLVED = r"involv\w*|count|cnt|number|num|no|n|of|flag|fl|ind|is|ist|has|any|accident|crash"


def is_named(name: str, pattern: str) -> bool:
    """Whether the pattern matches whole words of the name, as in `NumUnits` or `num_units`."""
    return bool(re.search(rf"\b({pattern})\b", _to_words(name)))


def _to_words(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
    return " ".join(re.findall(r"[^\W_]+", spaced))


def says_pedestrian(text: str) -> bool:
    """Whether it says that one was involved and no more, unlike `PED_K` or `Pedestrian hurt`."""
    pattern = rf"(({_INVOLVED}) )*({_PEDESTRIAN})( ?({_INVOLVED}))*"
    return bool(re.fullmatch(pattern, _to_words(text)))


def restore_unhurt_pedestrians(levels: Levels, header: str, labels: Labels) -> Labels | None:
    """The labels as if some of the column's pedestrians had been unhurt, if it shows any.

    Many cities hear of a pedestrian only when one is hurt. Only rows of the second class move, so a
    column of pedestrians who were killed or seriously hurt stays as pure as it was.
    """
    if says_pedestrian(header):
        is_on_foot = ~levels.is_nothing & ~levels.is_blank
    else:
        is_on_foot = np.array([says_pedestrian(name) for name in levels.names])
    rows = np.flatnonzero(is_on_foot[levels.codes] & (labels.codes == 1))
    if not len(rows) or np.mean(labels.codes > 0) < MIN_SHARE_HURT:
        return None
    codes = labels.codes.copy()
    codes[rows[::PEDESTRIANS_PER_UNHURT]] = 0
    return replace(labels, codes=codes)


def is_named_as_consequence(name: str) -> bool:
    return is_named(name, _CONSEQUENCE) and not is_named(name, _OF_A_TRAILER_OR_PLACE)


def find_consequence(levels: Levels, name: str, labels: Labels) -> Leak | None:
    """A leak if it is named as a consequence, and goes with severity beyond luck."""
    if not is_named_as_consequence(name):
        return None
    from scipy.special import chdtrc

    # One row for each collision, since its rows share their consequences.
    rows = np.unique(labels.groups, return_index=True)[1]
    codes, severity = levels.codes[rows], labels.codes[rows]
    if severity.var() == 0:
        return None
    if levels.is_range and codes.var():
        statistic, n_degrees = len(rows) * np.corrcoef(codes, severity)[0, 1] ** 2, 1
    else:
        sizes, sums = np.bincount(codes), np.bincount(codes, severity - severity.mean())
        statistic = (sums[sizes > 0] ** 2 / sizes[sizes > 0]).sum() / severity.var()
        n_degrees = max(1, int(np.count_nonzero(sizes)) - 1)
    if chdtrc(n_degrees, statistic) > MAX_CHANCE_OF_CONSEQUENCE:
        return None
    evidence = f"it goes with severity, and is named as {CONSEQUENCE}"
    return Leak(levels.column, evidence, role="consequence")


def find_sampling_weight(levels: Levels, name: str, labels: Labels) -> Leak | None:
    """A leak if it is a weight that falls as severity rises.

    Surveys draw more of the worse collisions, so each of those stands for fewer. Whatever its name,
    a column is such a weight if it is finely graded, at least 1 in every row, and falls steeply.
    """
    numbers = levels.numbers
    if numbers is None or np.isnan(numbers).mean() > 0.01 or np.nanmin(numbers) <= 0:
        return None
    has_the_name = is_named(name, _WEIGHT) and not is_named(name, _OF_A_THING)
    is_graded = np.mean(numbers % 1 > 0) > 0.5 or (levels.is_range and len(levels.names) > 20)
    if not (has_the_name or (np.nanmin(numbers) >= 1 and is_graded)):
        return None
    is_least = labels.codes == 0
    for cut in range(1, len(labels.classes)):
        least, worse = (
            np.sort(np.log(numbers[side & (numbers > 0)]))
            for side in (is_least, labels.codes >= cut)
        )
        if min(len(least), len(worse)) < 2:
            continue
        fall = least.mean() - worse.mean()
        error = math.sqrt(np.concatenate([least, worse]).var() * (1 / len(least) + 1 / len(worse)))
        auc = np.searchsorted(worse, least).mean() / len(worse)
        is_steep = cut == 1 and fall >= math.log(MIN_FALL_OF_WEIGHT) and auc >= MIN_AUC_OF_WEIGHT
        is_clear = has_the_name and fall >= math.log(MIN_FALL_OF_NAMED_WEIGHT)
        if (is_steep or is_clear) and fall > MIN_STANDARD_ERRORS * error:
            evidence = (
                f"it is typically {math.exp(least.mean()):,.4g} for {labels.classes[0]} and "
                f"{math.exp(worse.mean()):,.4g} for {labels.name_cut(cut)}, like {SAMPLING_WEIGHT}"
            )
            return Leak(levels.column, evidence, role="weight")
    return None
