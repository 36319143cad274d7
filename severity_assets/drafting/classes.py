"""Match the classes that the user names with the values in the severity column."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from severity_assets.datasets.description import UNKNOWN_CLASS
from severity_assets.drafting.survey import Survey, means_unknown
from severity_assets.errors import SeverityError
from severity_assets.sources.text import fold_text

_UNKNOWN_CODES = {"-1", "-9", "-99", "99", "999"}


@dataclass(frozen=True)
class Classes:
    spellings: dict[str, list[str]]
    """By class, from the least to the worst, its spellings other than its name."""
    unknown: list[str]


def match_classes(survey: Survey, given: Sequence[str]) -> Classes:
    """Each of `given` is a value of the column, or several joined by `=`, of which the first is
    the class's name. Values that are neither given nor plainly unknown are an error."""
    severity = survey.severity
    found = {fold_text(value) for value in severity.counts.index}
    parsed = [
        [part.strip() for part in ([text] if fold_text(text) in found else text.split("="))]
        for text in given
    ]
    folded = [key for parts in parsed for key in {fold_text(part) for part in parts}]
    spellings = {name: rest for name, *rest in parsed if fold_text(name) != UNKNOWN_CLASS}
    if len(spellings) < 2 or "" in folded or len(set(folded)) < len(folded):
        raise SeverityError(
            f"The classes {list(given)} must be two or more, all different and none empty. "
            "List them from the least severe to the worst."
        )

    unknown = [part for name, *rest in parsed if name not in spellings for part in rest]
    others = [value for value in severity.counts.index if fold_text(value) not in folded]
    mirrors = _find_mirrors(survey, others)
    strays = []
    for value in others:
        is_plain = means_unknown(value) or fold_text(value) in _UNKNOWN_CODES
        if is_plain or any(means_unknown(mirror[value]) for mirror in mirrors):
            unknown.append(value)
        else:
            strays.append(value)
    if strays:
        raise _stray_error(survey, strays, list(spellings))
    return Classes(spellings, unknown)


def _find_mirrors(survey: Survey, values: Sequence[str]) -> list[pd.Series]:
    """By severity, its value in each column that only words it differently. Such a column tells
    whether a code like 0 means unknown or unhurt."""
    severity = survey.severity
    mirrors = []
    for field in survey.fields if values else ():
        if len(field.counts) == len(severity.counts):
            pairs = pd.DataFrame({"code": severity.cells, "text": field.cells}).dropna()
            texts = pairs.drop_duplicates().set_index("code")["text"]
            if len(texts) == len(severity.counts) and texts.is_unique and texts.index.is_unique:
                mirrors.append(texts)
    return mirrors


def _stray_error(survey: Survey, strays: Sequence[str], classes: Sequence[str]) -> SeverityError:
    severity = survey.severity
    quoted = ", ".join(f"{value[:80]!r} ({severity.counts[value]:,})" for value in strays[:10])
    more = f" and {len(strays) - 10:,} more" if strays[10:] else ""
    file, value = survey.files[severity.cells.isin(strays).idxmax()], strays[0][:80]
    return SeverityError(
        f"{file}: column {severity.name} has values that are not among the classes {list(classes)}"
        f", with these numbers of rows: {quoted}{more}. List each as a class, or as another "
        f"spelling of one ({f'CLASS={value}'!r}), or drop its rows by adding "
        f"{f'{UNKNOWN_CLASS}={value}'!r} to the classes."
    )
