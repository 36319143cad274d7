"""Match the classes that the user names with the values of the severity column, or with counts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from severity_assets.collisions.leak_roles import is_named
from severity_assets.datasets.description import UNKNOWN_CLASS
from severity_assets.datasets.sections import Severity
from severity_assets.drafting.survey import Field, Survey, means_unknown
from severity_assets.errors import SeverityError
from severity_assets.sources.text import fold_text

NO_INJURY = "no_injury"
"""The least class, where counts of casualties give the others."""

_UNKNOWN_CODES = {"-1", "-9", "-99", "99", "999"}
_INJURY = r"injur\w*|hurt|slight|minor|[fh]erid[oa]s?|bless[eé]s?|verletzte?n?"
_SERIOUS = r"serious\w*|severe\w*|major|incapac\w*|disabl\w*|hospital\w*|grave\w*|schwer\w*|a"


@dataclass(frozen=True)
class Classes:
    names: tuple[str, ...]
    """From the least severe to the worst."""
    severity: Severity
    absent: tuple[str, ...] = ()
    """Those that no value of the severity column means."""

    @property
    def columns(self) -> list[str]:
        return list_columns(self.severity)

    @property
    def ksi_from(self) -> str | None:
        """A class of any injury at all is not one of serious injury. None leaves the default."""
        is_any = is_named(self.names[-2], _INJURY) and not is_named(self.names[-2], _SERIOUS)
        return self.names[-1] if is_any else None


def list_columns(severity: Severity) -> list[str]:
    return [severity.column] if severity.column else list(severity.counts.values())


def count_classes(given: Sequence[str]) -> Classes:
    """Each of `given` is a class and the column that counts its casualties, joined by `=`."""
    pairs = [
        (name.strip(), column.strip()) for name, _, column in (x.partition("=") for x in given)
    ]
    names = (NO_INJURY, *(name for name, _ in pairs))
    is_reserved = UNKNOWN_CLASS in map(fold_text, names)
    are_different = len(set(map(fold_text, names))) == len(names)
    if not (pairs and all(map(all, pairs)) and are_different) or is_reserved:
        raise SeverityError(
            f"The severity counts {list(given)} must be CLASS=COLUMN for each class above "
            f"{NO_INJURY}, all different and the worst last, as in injury=INJURED,fatal=KILLED."
        )
    return Classes(names, Severity(counts=dict(pairs)))


def match_classes(survey: Survey, severity: Field, given: Sequence[str]) -> Classes:
    """Each of `given` is a value of the column, or several joined by `=`, of which the first is
    the class's name. Values that are neither given nor plainly unknown are an error."""
    parsed = _parse(given, severity)
    folded = [key for parts in parsed for key in {fold_text(part) for part in parts}]
    spellings = {name: rest for name, *rest in parsed if fold_text(name) != UNKNOWN_CLASS}
    if len(spellings) < 2 or "" in folded or len(set(folded)) < len(folded):
        raise SeverityError(
            f"The classes {list(given)} must be two or more, all different and none empty. "
            "List them from the least severe to the worst."
        )

    unknown = [part for name, *rest in parsed if name not in spellings for part in rest]
    others = [value for value in severity.counts.index if fold_text(value) not in folded]
    wordings = _find_wordings(survey, severity, others)
    strays = {}
    for value in others:
        wording = wordings.get(value)
        is_unknown_code = means_unknown(wording) if wording else fold_text(value) in _UNKNOWN_CODES
        if means_unknown(value) or is_unknown_code:
            unknown.append(value)
        else:
            strays[value] = wording
    if strays:
        raise _stray_error(survey, severity, strays, parsed)
    spelled = {name: tuple(values) for name, values in spellings.items() if values}
    section = Severity(column=severity.name, unknown=tuple(unknown), spellings=spelled)
    return Classes(tuple(spellings), section, tuple(each[0] for each in _absent(parsed, severity)))


def _parse(given: Sequence[str], severity: Field) -> list[list[str]]:
    """Each class's name and spellings. A `,` or `=` within one of the column's values is kept."""
    whole = sorted((each for each in severity.values if re.search("[,=]", each)), key=len)
    loosely = [r"\s*".join(map(re.escape, "".join(value.split()))) for value in reversed(whole)]
    part = "|".join([*loosely, "[^,=]*"])
    parsed: list[list[str]] = []
    for mark, text in re.findall(rf"(?i)([,=])\s*({part})\s*(?=[,=]|\Z)", ",".join(["", *given])):
        if mark == ",":
            parsed.append([])
        parsed[-1].append(text.strip())
    return parsed


def _absent(parsed: list[list[str]], severity: Field) -> list[list[str]]:
    found = {fold_text(value) for value in severity.values}
    return [parts for parts in parsed if found.isdisjoint(map(fold_text, parts))]


def _find_wordings(survey: Survey, severity: Field, values: Sequence[str]) -> dict[str, str]:
    """By severity, what another column calls it. That tells whether a code such as 0 or 99 is
    unknown, or a class that the user has not named."""
    for field in survey.fields if values else ():
        if field is severity or not 1 < len(field.values) <= 2 * len(severity.values):
            continue
        both = (severity.codes >= 0) & (field.codes >= 0)
        pairs = np.unique(severity.codes[both] * len(field.values) + field.codes[both])
        codes, texts = np.divmod(pairs, len(field.values))
        wordings = dict(zip(severity.values[codes], field.values[texts], strict=True))
        of_classes = [wordings.get(value, "") for value in severity.values if value not in values]
        is_worded = all(re.search(r"[^\W\d]{2}", text) for text in of_classes)
        if is_worded and len(wordings) == len(pairs) and len(set(of_classes)) == len(of_classes):
            return wordings
    return {}


def _stray_error(
    survey: Survey, severity: Field, strays: dict[str, str | None], parsed: list[list[str]]
) -> SeverityError:
    quoted = [
        f"{value[:80]!r} ({severity.counts[value]:,})"
        + (f", worded as {wording[:80]!r}" if wording else "")
        for value, wording in list(strays.items())[:10]
    ]
    more = f" and {len(strays) - 10:,} more" if len(strays) > 10 else ""
    first = next(iter(strays))
    file = survey.files[
        survey.file_of_row[np.argmax(severity.codes == severity.values.get_loc(first))]
    ]

    # A class without a row is probably the one that was meant.
    meant = next(iter(_absent(parsed, severity)), None)
    spelled = ["=".join([*parts, first] if parts is meant else parts) for parts in parsed]
    example = f", as in --classes {_quote(','.join(spelled))}" if meant else ""
    return SeverityError(
        f"{file.name}: column {severity.name} has values that are not among the classes "
        f"{[parts[0] for parts in parsed]}, with these numbers of rows: {'; '.join(quoted)}{more}. "
        f"List each as a class, or as another spelling of one ({_quote(f'CLASS={first}')})"
        f"{example}, or drop its rows by adding {_quote(f'{UNKNOWN_CLASS}={first}')} to the "
        "classes."
    )


def _quote(text: str) -> str:
    """For a shell, and in quotes even where a shell would not need them."""
    return "'" + text.replace("'", "'\\''") + "'"
