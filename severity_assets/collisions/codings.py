"""Checks an inferred coding of severity against the rest of the file.

Rows joined on from another export may hold no code that shows their own coding.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from severity_assets.collisions.columns import Column, DescribedFile
from severity_assets.collisions.dates import read_days
from severity_assets.errors import SeverityError

UNREAD = -1
"""In place of a class, for a value that a coding does not know."""

_CHANCE_OF_A_RUN = 1e-3


def check_coding(
    file: DescribedFile,
    column: Column,
    meanings: np.ndarray,
    chosen: np.ndarray,
    is_inferred: np.ndarray,
) -> None:
    """Stops if the rows whose class rests on the chosen coding alone seem to be in another.

    `meanings` has the class of each of the column's values, with a row for each coding, and
    `chosen` is one of its rows.
    """
    inferred = replace(column, rows=column.rows[is_inferred], codes=column.codes[is_inferred])
    _check_counts(file, inferred, meanings, chosen)
    # Only a code that is too common gives itself away, as one that elsewhere means a milder class.
    is_milder_elsewhere = ((meanings != UNREAD) & (meanings < chosen)).any(axis=0)
    shows_coding = (meanings == UNREAD).any(axis=0)
    _check_runs(file, column, chosen, is_inferred & is_milder_elsewhere[column.codes], shows_coding)


def _check_counts(
    file: DescribedFile, column: Column, meanings: np.ndarray, chosen: np.ndarray
) -> None:
    """A count rules its class out where it is 0, and the milder classes where it is above 0."""
    readings, read = meanings[:, column.codes], chosen[column.codes]
    could_be_worse = readings > read
    contradictions = []
    for name, header in file.description.severity.counts.items():
        rank = file.description.classes.index(name)
        texts = file.texts(header).iloc[column.rows].str.replace(",", ".")
        n = pd.to_numeric(texts, errors="coerce").to_numpy(float)
        could_be_worse &= ~((readings == rank) & (n == 0))
        contradictions.append((header, n, rank))
    # Real exports leave some of the lesser counts at 0. That is harmless where a count of the
    # worse class rules out the other reading.
    is_settled = (readings > read).any(axis=0) & ~could_be_worse.any(axis=0)
    for header, n, rank in contradictions:
        wrong = ((read == rank) & (n == 0) & ~is_settled) | ((read < rank) & (n > 0))
        if wrong.any():
            raise _error(file, column, chosen, wrong, f"{header} is {n[wrong.argmax()]:g} there")


def _check_runs(
    file: DescribedFile,
    column: Column,
    chosen: np.ndarray,
    is_suspect: np.ndarray,
    shows_coding: np.ndarray,
) -> None:
    """Stops on a run of dates with many suspect codes and none that shows the coding.

    In a file without dates it is a run of rows, if the file is not just sorted by severity.
    """
    days = read_days(file, file.description.date.column)[column.rows]
    is_marker = shows_coding[column.codes]
    n_markers, n_suspects = int(is_marker.sum()), int(is_suspect.sum())
    if not (n_markers and n_suspects):
        return
    is_dated = ~np.isnat(days)
    places = days.view("int64") if is_dated.any() else column.rows
    markers = np.unique(places[is_marker])
    gaps = np.searchsorted(markers, places)
    in_a_gap = is_suspect & ~np.isin(places, markers)
    run = in_a_gap & (gaps == np.bincount(gaps[in_a_gap], minlength=1).argmax())
    # The worse class is taken to be no more common than the one that the markers stand for.
    share = min(n_suspects / (n_suspects + n_markers), 0.5)
    if (n_markers + 1) * share ** int(run.sum()) >= _CHANCE_OF_A_RUN:
        return
    if is_dated[run].all():
        start, end = (str(day)[:10] for day in (days[run].min(), days[run].max()))
        span = f"from {start} to {end}"
    elif np.ptp(column.rows[run]) >= 2 * run.sum():
        span = f"up to row {file.source_rows[column.rows[run][-1]]:,}"
    else:
        return
    marker = column.values[int(column.codes[is_marker.argmax()])].as_py()
    raise _error(
        file, column, chosen, run, f"{span} it stands {run.sum():,} times with no {marker!r}"
    )


def _error(
    file: DescribedFile, column: Column, chosen: np.ndarray, wrong: np.ndarray, evidence: str
) -> SeverityError:
    code = int(column.codes[wrong.argmax()])
    read = file.description.classes[chosen[code]].replace("_", " ")
    return replace(column, rows=column.rows[wrong], codes=column.codes[wrong]).error(
        code,
        f"is ambiguous: the file's other codes make it {read}, but {evidence}. If the file mixes "
        "codings, keep each coding's rows in a file of their own. If not, mend the row, or set "
        "the coding under [[files]] in the dataset description.",
    )
