"""Joins linked tables to the main table's files. No join adds a collision or removes one."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from severity_assets.collisions.columns import DescribedFile, Link, to_numpy
from severity_assets.collisions.identity import number_groups, read_references
from severity_assets.collisions.join_checks import are_parts, check_has_rows, check_link
from severity_assets.collisions.tables import Join
from severity_assets.datasets.description import Description
from severity_assets.datasets.sections import Table
from severity_assets.errors import SeverityError
from severity_assets.sources.raw import Raw, RawFile
from severity_assets.words import listed


@dataclass(frozen=True)
class Joined:
    files: list[tuple[RawFile, DescribedFile]]
    """The main table's files, each as it was read and with its links."""
    joins: list[Join]
    notes: list[str]


class _LinkedFile:
    """One file of a linked table, and what became of each of its rows."""

    def __init__(self, file: DescribedFile, name: str) -> None:
        table = file.description.tables[name]
        self.file = file
        self.years = years_in(file.name)
        self.references = _references(file, table.link, name)
        self.is_repeat = np.zeros(file.n_rows, bool)
        if table.key and all(map(file.has, table.key)):
            keys = self.references.to_pandas() + " | " + read_references(file, table.key)
            self.is_repeat = (keys.duplicated(keep="last") & keys.notna()).to_numpy()
        self.is_matched = np.zeros(file.n_rows, bool)
        self.is_used = np.zeros(file.n_rows, bool)


def join_tables(
    raw: Raw, description: Description, needed: Collection[str | None], *, whole: bool = True
) -> Joined:
    """The main files with their rows in the other tables.

    A table that is not `needed` may be missing. A `whole` source has every table joined, and must
    hold the collisions of each linked file, which a few collisions to be scored need not.
    """
    by_table: dict[str | None, list[RawFile]] = {}
    for file in raw.files:
        by_table.setdefault(description.table_of(file.name), []).append(file)
    for name, table in description.tables.items():
        if table.files and name not in by_table and (table.is_main or name in needed):
            raise _missing_table(raw, name, table)
    main = [
        (file, DescribedFile(file, description))
        for file in by_table.pop(description.main_table, [])
    ]
    files = [described for _, described in main]
    notes = [
        f"{file.name} was left out, since its name fits none of the dataset's tables."
        for file in by_table.pop(None, [])
    ]
    joins = []
    for name, table in description.tables.items():
        if table.side_by_side:
            for described in files:
                _link_columns(described, name, table)
        elif name in by_table and (whole or name in needed):
            if whole and name in needed:
                check_has_rows(files, name, by_table[name])
            joins.append(_link_files(files, name, by_table[name], whole=whole))
            notes += [note for file in by_table[name] for note in file.notes]
    return Joined(main, joins, [*notes, *(note for join in joins for note in _word_join(join))])


def _missing_table(raw: Raw, name: str, table: Table) -> SeverityError:
    found = listed((repr(file.name) for file in raw.files), most=6)
    return SeverityError(
        f"The table {name!r} is missing: no file is named {' or '.join(table.files)}. The source "
        f"has only {found}. Give the folder that holds all the tables, or in Python a dict of "
        "DataFrames by table."
    )


def _link_columns(file: DescribedFile, name: str, table: Table) -> None:
    """Columns that stand side by side are a table too, with a row wherever one is filled."""
    parts = []
    for slot in zip(*table.side_by_side.values(), strict=True):
        if any(map(file.has, slot)):
            rows = np.flatnonzero(np.any([file.texts(each).notna() for each in slot], axis=0))
            part = file.part(rows, dict(zip(table.side_by_side, slot, strict=True)))
            part.notes = file.notes
            parts.append((part, rows))
    if parts:
        file.links[name] = Link(np.arange(file.n_rows), tuple(parts), np.zeros(file.n_rows, bool))


def _link_files(
    files: Sequence[DescribedFile], name: str, raw_files: Sequence[RawFile], *, whole: bool
) -> Join:
    description = files[0].description
    table = description.tables[name]
    linked = [_LinkedFile(DescribedFile(raw_file, description), name) for raw_file in raw_files]
    for file in files:
        file.links[name] = _link(file, name, _find_partners(file, files, name, linked))
    check_link(files, name, [each.file for each in linked if each.file.n_rows])
    for each in linked:
        if whole and each.file.n_rows and not each.is_matched.any():
            raise SeverityError(
                f"{each.file.name}: none of its rows belongs to a collision in the table "
                f"{description.main_table!r}, by {' and '.join(table.link)}. Add the file that "
                "holds its collisions, or move it out of the source."
            )
    return Join(
        table=name,
        files=tuple(each.file.name for each in linked),
        n_rows=sum(each.file.n_rows for each in linked),
        n_rows_unmatched=sum(int((~each.is_matched).sum()) for each in linked),
        n_rows_repeated=sum(int((each.is_matched & ~each.is_used).sum()) for each in linked),
        n_collisions_unmatched=sum(int((file.links[name].count() == 0).sum()) for file in files),
    )


def _find_partners(
    main: DescribedFile, mains: Sequence[DescribedFile], name: str, linked: Sequence[_LinkedFile]
) -> list[_LinkedFile]:
    """The files that may hold a main file's rows. References may restart in another year's."""
    years = years_in(main.name)
    if years and any(each.years == years for each in linked):
        return [each for each in linked if each.years in (years, set())]
    taken = [years_in(file.name) for file in mains]
    partners = [each for each in linked if not each.years or each.years not in taken]
    if main.n_rows and not partners:
        raise SeverityError(
            f"{main.name}: the table {name!r} has no file for "
            f"{' and '.join(sorted(years)) or 'it'}, only "
            f"{', '.join(each.file.name for each in linked)}. Add that file, or move "
            f"{main.name} out of the source."
        )
    return partners


def _link(main: DescribedFile, name: str, partners: Sequence[_LinkedFile]) -> Link:
    table = main.description.tables[name]
    references = _references(main, table.to or table.link, name)
    parts: list[tuple[DescribedFile, np.ndarray]] = []
    is_taken = np.zeros(main.n_rows, bool)
    for peers in _by_closeness(main, partners):
        first_peer = len(parts)
        for partner in peers:
            # A collision's number is the position of its first row in the main file.
            found = pc.index_in(partner.references, references, skip_nulls=True)
            owners = to_numpy(found.fill_null(-1))
            partner.is_matched |= owners >= 0
            is_free = np.append(~is_taken, False)[owners]  # An owner of -1 takes the last.
            rows = np.flatnonzero(is_free & ~partner.is_repeat)
            for earlier in parts[first_peer:]:
                if not are_parts(earlier, (partner.file.part(rows), owners[rows]), name):
                    rows = rows[~np.isin(owners[rows], earlier[1])]
            if len(rows):
                part = partner.file.part(rows)
                part.notes = main.notes
                partner.is_used[rows] = True
                parts.append((part, owners[rows]))
        for _, owners in parts[first_peer:]:
            is_taken[owners] = True
    return Link(number_groups(references.to_pandas()), tuple(parts), to_numpy(references.is_null()))


def _by_closeness(main: DescribedFile, files: Sequence[_LinkedFile]) -> Iterator[list[_LinkedFile]]:
    """First the files of the same year and folder, which were most likely exported with it."""

    def distance(linked: _LinkedFile) -> tuple[bool, bool]:
        folders = {PurePosixPath(file.name).parent for file in (linked.file, main)}
        return linked.years != years_in(main.name), len(folders) > 1

    for least in sorted(set(map(distance, files))):
        yield [linked for linked in files if distance(linked) == least]


def _references(file: DescribedFile, columns: Sequence[str], table: str) -> pa.Array:
    for column in columns:
        if file.n_rows and not file.has(column):
            raise file.lacks(column, f"the link between collisions and {table}")
    return pa.chunked_array(
        pa.array(read_references(file, columns), pa.large_string())
    ).combine_chunks()


def years_in(name: str) -> set[str]:
    return set(re.findall(r"(?<!\d)(?:19|20)\d\d(?!\d)", name))


def _word_join(join: Join) -> Iterator[str]:
    if join.n_rows_unmatched or join.n_collisions_unmatched:
        yield (
            f"Rows of the table {join.table} that belong to no collision: "
            f"{join.n_rows_unmatched:,} of {join.n_rows:,}. Collisions without a row in it: "
            f"{join.n_collisions_unmatched:,}."
        )
    if join.n_rows_repeated:
        yield (
            f"Rows of the table {join.table} that were left out as repeats: "
            f"{join.n_rows_repeated:,}."
        )
