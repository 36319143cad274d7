"""Finds a described column in a file, as its distinct values, so that each is cleaned once."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from severity_assets.datasets.description import Description
from severity_assets.datasets.sections import DateOrder, FileRule
from severity_assets.errors import SeverityError
from severity_assets.sources.raw import RawFile
from severity_assets.sources.text import fold_header


@dataclass(frozen=True)
class Column:
    """The filled cells under one header: row `rows[i]` holds `values[codes[i]]`."""

    file_name: str
    header: str
    rows: np.ndarray
    codes: np.ndarray
    values: pa.Array
    """Distinct texts without outer spaces, each in at least one row."""

    def error(self, index: int, problem: str) -> SeverityError:
        """An error that quotes `values[index]` and says where it first stands."""
        row = self.rows[np.argmax(self.codes == index)] + 1
        value = self.values[index].as_py()[:80]
        return SeverityError(
            f"{self.file_name}: {value!r} in row {row:,} of column {self.header} {problem}"
        )


class DescribedFile:
    """A file's table, seen through a description's names."""

    def __init__(self, file: RawFile, description: Description) -> None:
        self.name = file.name
        self.table = file.table
        self.n_rows = len(file.table)
        self.source_rows = file.table.index.to_numpy() + 1
        self.description = description
        self.notes = list(file.notes)
        self.shown_orders: set[DateOrder] = set()
        """The orders of day and month that the dates read so far have shown."""
        self._headers = [str(header) for header in file.table.columns]
        self._folded = [fold_header(header) for header in self._headers]
        date = description.date
        if date.column and date.parts and not self.has(date.column):
            self._add_date(date.column, date.parts)

    def has(self, name: str | None) -> bool:
        return bool(self._positions(name))

    def columns(
        self, name: str | None, missing: Iterable[str] = (), meaningful: Iterable[str] = ()
    ) -> Iterator[Column]:
        """The columns under a name and its aliases, each for the rows still blank before it.

        `missing` adds to the description's spellings of a blank, and `meaningful` takes from them.
        """
        blanks = {text.strip().lower() for text in (*self.description.missing, *missing)}
        blanks = (blanks - {text.lower() for text in meaningful}) | {""}
        rows = np.arange(self.n_rows)
        for position in self._positions(name):
            cells = self.table.iloc[:, position]
            codes, values = _distinct(cells if len(rows) == self.n_rows else cells.iloc[rows])
            is_blank = to_numpy(pc.is_in(comparable(values), pa.array(list(blanks), values.type)))
            if is_blank.any():
                codes = np.append(np.where(is_blank, -1, np.cumsum(~is_blank) - 1), -1)[codes]
                values = values.filter(~is_blank)
            header = self._headers[position].strip()
            filled = codes >= 0
            if filled.all():
                yield Column(self.name, header, rows, codes, values)
                return
            yield Column(self.name, header, rows[filled], codes[filled], values)
            rows = rows[~filled]

    def texts(self, name: str | None, meaningful: Iterable[str] = ()) -> pd.Series:
        """The text in each row under a name and its aliases, missing where it is blank."""
        texts = pd.Series(index=range(self.n_rows), dtype="str")
        for column in self.columns(name, meaningful=meaningful):
            texts = texts.fillna(column.values.take(column.codes).to_pandas().set_axis(column.rows))
        return texts

    def rules(self) -> list[FileRule]:
        """The description's rules that match this file's name, or any part of its path."""
        names = [self.name.lower(), *self.name.lower().split("/")]
        return [
            rule
            for rule in self.description.files
            if any(n == rule.name.lower() or fnmatchcase(n, rule.name.lower()) for n in names)
        ]

    def lacks(self, name: str, purpose: str) -> SeverityError:
        shown = ", ".join(header[:40] for header in self._headers[:12])
        more = ", ..." if len(self._headers) > 12 else ""
        return SeverityError(
            f"{self.name}: has no column {name}, which gives {purpose} in the dataset "
            f"{self.description.name!r}. Its columns are {shown}{more}. If it is another city's, "
            "draft a description with `severity describe`. If it holds no collisions, move it "
            "out of the source."
        )

    def _add_date(self, name: str, parts: tuple[str, str, str]) -> None:
        if not all(map(self.has, parts)):
            return
        for column in self.columns(parts[0]):
            is_full = to_numpy(pc.match_substring_regex(comparable(column.values), r"^\d{4}$"))
            if not is_full.all():
                raise column.error(int(is_full.argmin()), "is not a year. Write it in full.")
        year, month, day = (
            self.texts(part).str.replace(r"[.,]0+$", "", regex=True) for part in parts
        )
        self.table = self.table.assign(**{name: (year + "-" + month + "-" + day).array})
        self._headers.append(name)
        self._folded.append(fold_header(name))

    def _positions(self, name: str | None) -> list[int]:
        if name is None:
            return []
        positions: list[int] = []
        for header in (name, *self.description.aliases.get(name, ())):
            folded = fold_header(header)
            matches = [index for index, each in enumerate(self._folded) if each == folded]
            positions += sorted(matches, key=lambda index: self._headers[index] != header)
        return positions


def comparable(values: pa.Array) -> pa.Array:
    """A quick fold for columns with very many values: lower case, and `3` for `3.0`."""
    lower = pc.utf8_lower(values)
    return pc.replace_substring_regex(lower, r"^(-?\d+)[.,]00?$", r"\1")


def to_numpy(values: pa.Array) -> np.ndarray:
    return np.array(values.to_numpy(zero_copy_only=False))


def _distinct(cells: pd.Series) -> tuple[np.ndarray, pa.Array]:
    """Codes, with -1 for a missing cell, and the texts that they stand for."""
    try:
        codes, values = pd.factorize(cells)
    except TypeError:  # Lists and other nested values.
        codes, values = pd.factorize(cells.astype("str"))
    texts = pa.array(values.astype("str"), pa.large_string())
    if isinstance(texts, pa.ChunkedArray):
        texts = texts.combine_chunks()
    return codes, pc.utf8_trim(texts, " \t\r\n\x00\x1a\u00a0\u200b\u202f\u3000\ufeff")
