"""Finds a described column in a file, as its distinct values, so that each is cleaned once."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from severity_assets.datasets.description import Description
from severity_assets.datasets.sections import DateOrder, FileRule, matches_name
from severity_assets.errors import SeverityError
from severity_assets.sources.raw import RawFile
from severity_assets.sources.text import IN_BRACKETS, MINUS_LAST, fold_header, put_minus_first


@dataclass(frozen=True)
class Column:
    """The filled cells under one header: row `rows[i]` holds `values[codes[i]]`."""

    file_name: str
    header: str
    rows: np.ndarray
    codes: np.ndarray
    values: pa.Array
    """Texts without outer spaces and with any minus sign first, each in at least one row."""
    source_rows: np.ndarray | None = None
    """The number of each of the table's rows in its file, where blank records were passed over."""

    def error(self, index: int, problem: str) -> SeverityError:
        """An error that quotes `values[index]` and says where it first stands."""
        position = self.rows[np.argmax(self.codes == index)]
        row = position + 1 if self.source_rows is None else self.source_rows[position]
        value = self.values[index].as_py()[:80]
        return SeverityError(
            f"{self.file_name}: {value!r} in row {row:,} of column {self.header} {problem}"
        )


@dataclass(frozen=True)
class Link:
    """The rows that a main file's collisions have in one linked table."""

    collisions: np.ndarray
    """For each row of the main file, its collision's number, from 0 and below the row count."""
    parts: tuple[tuple[DescribedFile, np.ndarray], ...]
    """Linked rows, file by file, with the number of each one's collision."""
    is_unknown: np.ndarray
    """Whether each main row lacks its reference, so that nothing tells which rows it has."""

    def count(self, chosen: Iterable[np.ndarray | slice] | None = None) -> np.ndarray:
        """For each main row, how many linked rows it has among those `chosen` in each part."""
        counts = np.zeros(len(self.collisions))
        every_row = [slice(None)] * len(self.parts)
        for (_, owners), rows in zip(self.parts, chosen or every_row, strict=True):
            counts += np.bincount(owners[rows], minlength=len(counts))
        return np.asarray(counts[self.collisions])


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
        self.days: dict[str | None, np.ndarray] = {}
        """By column, the days that have been read, since joins and ages ask for them again."""
        self.links: dict[str, Link] = {}
        """By table, the rows that were joined to this file."""
        self._distinct: dict[int, tuple[np.ndarray, pa.Array]] = {}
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
        blanks = {put_minus_first(text).lower() for text in (*self.description.missing, *missing)}
        blanks = (blanks - {put_minus_first(text).lower() for text in meaningful}) | {""}
        # Among ranges a cell keeps its minus last, and may still be the code for a blank.
        blanks |= {f"{text[1:]}-" for text in blanks if text.startswith("-")}
        blanks |= {text.replace("-", "\N{MINUS SIGN}") for text in blanks}
        rows = np.arange(self.n_rows)
        for position in self._positions(name):
            codes, values = self._read(position, rows)
            is_blank = to_numpy(pc.is_in(comparable(values), pa.array(list(blanks), values.type)))
            if is_blank.any():
                codes = np.append(np.where(is_blank, -1, np.cumsum(~is_blank) - 1), -1)[codes]
                values = values.filter(~is_blank)
            header = self._headers[position].strip()
            filled = codes >= 0
            if filled.all():
                yield Column(self.name, header, rows, codes, values, self.source_rows)
                return
            yield Column(self.name, header, rows[filled], codes[filled], values, self.source_rows)
            rows = rows[~filled]

    def texts(self, name: str | None, meaningful: Iterable[str] = ()) -> pd.Series:
        """The text in each row under a name and its aliases, missing where it is blank."""
        texts = pd.Series(index=range(self.n_rows), dtype="str")
        for column in self.columns(name, meaningful=meaningful):
            texts = texts.fillna(column.values.take(column.codes).to_pandas().set_axis(column.rows))
        return texts

    def rules(self) -> list[FileRule]:
        """The description's rules that match this file's name, or any part of its path."""
        return [rule for rule in self.description.files if matches_name(rule.name, self.name)]

    def part(self, rows: np.ndarray, headers: Mapping[str, str] | None = None) -> DescribedFile:
        """Some of the rows. With `headers`, only those columns, each found under its new name."""
        table, description = self.table, self.description
        if headers is not None:
            aliases = {
                name: (header, *description.aliases.get(header, ()))
                for name, header in headers.items()
            }
            description = description.model_copy(update={"aliases": aliases})
            table = table.iloc[:, [at for each in headers.values() for at in self._positions(each)]]
        chosen = table if len(rows) == self.n_rows else table.iloc[rows]
        return DescribedFile(RawFile(self.name, "", chosen), description)

    def lacks(self, name: str, purpose: str) -> SeverityError:
        shown = ", ".join(header[:40] for header in self._headers[:12])
        more = ", ..." if len(self._headers) > 12 else ""
        return SeverityError(
            f"{self.name}: has no column {name}, which gives {purpose} in the dataset "
            f"{self.description.name!r}. Its columns are {shown}{more}. If it is another city's, "
            "draft a description with `severity describe`. If it holds no collisions, move it "
            "out of the source."
        )

    def _read(self, position: int, rows: np.ndarray) -> tuple[np.ndarray, pa.Array]:
        """A whole column is read once, since dozens of predictors may summarise it."""
        if len(rows) < self.n_rows:
            return self._read_cells(self.table.iloc[rows, position])
        if position not in self._distinct:
            self._distinct[position] = self._read_cells(self.table.iloc[:, position])
        return self._distinct[position]

    def _read_cells(self, cells: pd.Series) -> tuple[np.ndarray, pa.Array]:
        codes, values = _distinct(cells)
        return codes, _respell_negatives(values, f"{self.name}: column {cells.name}")

    def _add_date(self, name: str, parts: tuple[str, str, str]) -> None:
        if not all(map(self.has, parts)):
            return
        century = self.description.date.century
        spelling = r"^(\d{4}|\d\d?)$" if century else r"^\d{4}$"
        for column in self.columns(parts[0]):
            is_year = to_numpy(pc.match_substring_regex(comparable(column.values), spelling))
            if not is_year.all():
                raise column.error(
                    int(is_year.argmin()),
                    "is not a year. Write it in full, or set `century` under [date] in the "
                    "dataset description.",
                )
        year, month, day = (
            self.texts(part).str.replace(r"[.,]0+$", "", regex=True) for part in parts
        )
        if century:
            year = year.mask(year.str.len() <= 2, str(century)[:2] + year.str.zfill(2))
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
    if values.dtype == object:  # Parquet's bytes may be text, or a geometry.
        values = values.map(lambda v: v.decode(errors="replace") if isinstance(v, bytes) else v)
    texts = pa.array(values.astype("str"), pa.large_string())
    if isinstance(texts, pa.ChunkedArray):
        texts = texts.combine_chunks()
    return codes.astype(np.int32), pc.utf8_trim(
        texts, " \t\r\n\x00\x1a\u00a0\u200b\u202f\u3000\ufeff"
    )


def _respell_negatives(values: pa.Array, where: str) -> pa.Array:
    """`-1` for `(1)` and `1-`, except that among ranges such as `18-64`, `65-` is a range too."""
    if pc.any(pc.starts_with(values, "(")).as_py():
        values = pc.replace_substring_regex(values, IN_BRACKETS, r"-\1")
    if not any(pc.any(pc.ends_with(values, minus)).as_py() for minus in "-\N{MINUS SIGN}"):
        return values
    respelled = pc.replace_substring_regex(values, MINUS_LAST, r"-\1")
    twice = values.filter(pc.and_(pc.not_equal(respelled, values), pc.is_in(respelled, values)))
    if len(twice):
        last = twice[0].as_py()
        raise SeverityError(
            f"{where} has both {put_minus_first(last)!r} and {last!r}, which may be one negative "
            "number or two open ranges. Put every minus sign first, or write a range as in '65+'."
        )
    has_ranges = pc.any(pc.match_substring_regex(values, r"^\d+ *[-\x{2013}] *\d")).as_py()
    return values if has_ranges else respelled
