"""Reads each row's severity class, from its text where there is one, or else from its code."""

from dataclasses import replace

import numpy as np

from severity_assets.collisions.codings import UNREAD, check_coding
from severity_assets.collisions.columns import Column, DescribedFile
from severity_assets.datasets.description import UNKNOWN_CLASS, Description
from severity_assets.datasets.sections import Spellings
from severity_assets.sources import limits
from severity_assets.sources.text import fold_text, index_spellings


def class_names(description: Description) -> tuple[str, ...]:
    """What the numbers of `read_severity` stand for."""
    return (*description.classes, UNKNOWN_CLASS)


def read_severity(file: DescribedFile) -> np.ndarray:
    """Each row's position in `class_names`."""
    severity = file.description.severity
    assert severity.column
    if file.n_rows and not (file.has(severity.column) or file.has(severity.text_column)):
        raise file.lacks(severity.column, "the severity")
    codings = _codings(file.description)
    meaningful = [value for coding in codings.values() for value in coding]
    classes = np.full(file.n_rows, UNREAD)
    # Analysts' merged files hold one coding under one header and another under its alias.
    for name in (severity.text_column, severity.column):
        for column in file.columns(name, meaningful=meaningful):
            classes[column.rows] = _read_column(file, column, codings, classes[column.rows])
    return np.where(classes == UNREAD, len(file.description.classes), classes)


def _codings(description: Description) -> dict[str, dict[str, int]]:
    """For each coding, the class of every folded value that it knows."""
    severity, names = description.severity, class_names(description)
    own_names: Spellings = {name: (name, name.replace("_", " ")) for name in names}
    shared: list[Spellings] = [own_names, {UNKNOWN_CLASS: severity.unknown}, severity.spellings]
    return {
        coding: {
            value: names.index(name)
            for value, name in index_spellings([*shared, codes], "severity").items()
        }
        for coding, codes in (severity.codings or {"": {}}).items()
    }


def _read_column(
    file: DescribedFile, column: Column, codings: dict[str, dict[str, int]], stated: np.ndarray
) -> np.ndarray:
    """The class in each of the column's rows, keeping those that the text has `stated`."""
    values = [fold_text(value) for value in column.values[: limits.MAX_LEVELS].to_pylist()]
    # One row per coding and one column per value.
    meanings = np.array(
        [[each.get(value, UNREAD) for value in values] for each in codings.values()]
    )
    known = meanings != UNREAD
    if not known.any(axis=0).all():
        raise column.error(
            int(known.any(axis=0).argmin()),
            f"is not a severity that the dataset {file.description.name!r} knows. Mend it, or add "
            "it to severity.spellings or severity.unknown in the dataset description.",
        )
    if len(values) < len(column.values):
        limits.check_limit(file.name, len(column.values), limits.MAX_LEVELS, "severity values")

    has_text = stated != UNREAD
    agrees = meanings[:, column.codes[has_text]] == stated[has_text]
    if n_overridden := int((~agrees.any(axis=0)).sum()):
        file.notes.append(
            f"In {n_overridden:,} of the rows of {file.name} the severity text overrode a "
            f"different code in {column.header}."
        )

    meaning = meanings.max(axis=0)
    in_doubt = (known & (meanings != meaning)).any(axis=0)
    needed = column.codes[~has_text]
    if in_doubt[needed].any():
        # Rows without text that hold plain codes too may be another export, and speak for
        # themselves. Otherwise they are stray blanks in the export around them.
        is_plain = ~in_doubt & (meaning != len(file.description.classes))
        is_apart = is_plain[needed].any()
        fits_codes = known[:, needed if is_apart else column.codes].all(axis=1)
        fits_text = known.all(axis=1) & (agrees | ~agrees.any(axis=0)).all(axis=1)
        rule = next((rule.coding for rule in file.rules() if rule.coding), None)
        if is_apart and rule:
            fits_text[:] = True
        index = int(needed[in_doubt[needed].argmax()])
        bare = replace(column, rows=column.rows[~has_text], codes=needed)
        meaning = meanings[_choose_coding(file, bare, index, meanings, fits_codes, fits_text, rule)]
        if not rule:
            check_coding(file, column, meanings, meaning, in_doubt[column.codes] & ~has_text)
    return np.where(has_text, stated, meaning[column.codes])


def _choose_coding(
    file: DescribedFile,
    column: Column,
    index: int,
    meanings: np.ndarray,
    fits_codes: np.ndarray,
    fits_text: np.ndarray,
    rule: str | None,
) -> int:
    """The one coding that the column's codes show or that a rule names, if nothing gainsays it.

    Other rows' text can rule a coding out but never in: rows without it may be of another export.
    """
    severity = file.description.severity
    codings = list(severity.codings)
    candidates = fits_codes & np.array([rule in (None, coding) for coding in codings])
    if candidates.sum() == 1 and fits_text[candidates.argmax()]:
        return int(candidates.argmax())

    names = class_names(file.description)
    options = " and ".join(
        f"{names[meaning].replace('_', ' ')} in the coding {coding!r}"
        for coding, meaning in zip(codings, meanings[:, index], strict=True)
        if meaning != UNREAD
    )
    add_text = f"Fill a {severity.text_column} column, or " if severity.text_column else "Please "
    if not (fits_codes & fits_text).any():
        cause = f"the file mixes codings. {add_text}keep each coding's rows in a file of their own."
    elif rule:
        cause = (
            f"the file's other rows contradict coding = {rule!r}. "
            "Mend its [[files]] rule in the dataset description."
        )
    else:
        cause = (
            f"nothing here tells which. {add_text}set the coding in the dataset description: "
            f'[[files]] with name = "{file.name}" and coding = '
            + " or ".join(f'"{coding}"' for coding in codings)
            + " (see docs/files.md)."
        )
    raise column.error(index, f"is ambiguous: it means {options}, and {cause}")
