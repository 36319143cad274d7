"""Stops a join that would give collisions too many linked rows, too few, or another's."""

import contextlib
from collections.abc import Sequence

import numpy as np
import pandas as pd

from severity_assets.collisions.columns import DescribedFile, comparable, to_numpy
from severity_assets.collisions.dates import read_days
from severity_assets.collisions.worst import read_worst
from severity_assets.errors import SeverityError
from severity_assets.sources.raw import RawFile
from severity_assets.sources.text import fold_header

Part = tuple[DescribedFile, np.ndarray]
"""Linked rows, and the number of each one's collision."""

_FEWEST_TO_DOUBT = 10
_FEWEST_CUT_OFF = 30
_LEAST_SHARE_CUT_OFF = 0.05
"""Of a file's collisions. The newest few may just be waiting for their vehicles and people."""
_NEARLY_ALL = 0.9


def check_has_rows(files: Sequence[DescribedFile], name: str, linked: Sequence[RawFile]) -> None:
    """Stops on a table that is only a header, as a failed export leaves it."""
    n_collisions = sum(file.n_rows for file in files)
    if n_collisions >= _FEWEST_TO_DOUBT and not any(len(file.table) for file in linked):
        raise SeverityError(
            f"{linked[0].name}: has no rows, so all {n_collisions:,} collisions would count as "
            f"having no {name}. Export or download it again, or leave its predictors out."
        )


def check_link(files: Sequence[DescribedFile], name: str, linked: Sequence[DescribedFile]) -> None:
    """Checks the table `name` over all the main files. `linked` are its files that have rows."""
    table = files[0].description.tables[name]
    link = " and ".join(table.to or table.link)
    periods, dated_files = [], []
    for file in files:
        counts = file.links[name].count()
        if not table.many and counts.max(initial=0) > 1:
            raise SeverityError(
                f"{file.name}: the collision in row {file.source_rows[counts.argmax()]:,} has "
                f"{counts.max():,.0f} rows in the table {name!r}, which is linked one to one. "
                f"Remove the repeats, or set many = true under [tables.{name}] in the dataset "
                "description and give its predictors a `summary`."
            )
        days = read_days(file, file.description.date.column)
        _check_identifies(file, file.links[name].collisions, days, link)
        dated_files.append((file, days))
        for part in file.links[name].parts:
            _check_not_doubled(part, days, name)
        years = pd.DatetimeIndex(days).year
        period = pd.DataFrame({"file": file.name, "year": years, "is_linked": counts > 0})
        periods.append(period.dropna() if years.notna().any() else period)
    _check_not_shared(dated_files, name, link)
    rows = pd.concat(periods)
    if linked and len(rows) >= _FEWEST_TO_DOUBT and not rows["is_linked"].any():
        main = max(files, key=lambda file: file.n_rows)
        ours, theirs = main.texts((table.to or table.link)[0]), linked[0].texts(table.link[0])
        raise SeverityError(
            f"{main.name}: none of its collisions has a row in the table {name!r}. Its {link} "
            f"begins with {ours[0]!r}, and {linked[0].name} with {theirs[0]!r}. Give tables of "
            f"the same years, as first exported, or mend `link` under [tables.{name}] in the "
            "dataset description."
        )
    # A table such as the pedestrians' has no row for most collisions, so a few prove nothing.
    by_period = rows.groupby(["file", "year"], dropna=False)["is_linked"].agg(["size", "sum"])
    covered = by_period[by_period["sum"] > 0]
    share = covered["sum"].sum() / max(covered["size"].sum(), 1)
    is_lacking = (by_period["sum"] == 0) & (by_period["size"] * share >= _FEWEST_TO_DOUBT)
    for (file_name, year), n_rows in by_period.loc[is_lacking, "size"].items():
        of_year = "" if pd.isna(year) else f" of {year:.0f}"
        raise SeverityError(
            f"{file_name}: the table {name!r} has no row for any of its {n_rows:,} collisions"
            f"{of_year}, although {share:.0%} of the others have some. Add the {name}{of_year} "
            "to the source, or remove those collisions from it."
        )
    for file, days in dated_files:
        _check_not_cut_short(file, days, name)


def _check_not_cut_short(file: DescribedFile, days: np.ndarray, name: str) -> None:
    """Stops if nearly every collision has rows up to where the table ends, and none after that."""
    link, table = file.links[name], file.description.tables[name]
    is_linked = link.count() > 0
    fewest = max(_FEWEST_CUT_OFF, _LEAST_SHARE_CUT_OFF * file.n_rows)
    if not link.parts or (~is_linked).sum() < fewest or _lists_the_hurt(file, name, is_linked):
        return
    references = file.texts((table.to or table.link)[0]).fillna("")
    padded = references.str.zfill(references.str.len().max())
    (_, first_owners), (last_file, last_owners) = link.parts[0], link.parts[-1]
    for order in (pd.Series(range(file.n_rows)), padded, pd.Series(days)):
        ranks = order.rank(method="dense").mask(link.is_unknown)
        if ranks[last_owners[-1]] < ranks[first_owners[0]]:
            ranks = -ranks
        end = ranks[is_linked].max()
        n_after = (ranks > end).sum()
        if n_after >= fewest and is_linked[ranks <= end].mean() >= _NEARLY_ALL:
            raise SeverityError(
                f"{last_file.name}: seems to be cut short. Nearly every collision of {file.name} "
                f"has rows in it up to where it ends, and the {n_after:,} after that have none, "
                f"so they would count as having no {name}. Download it again, or remove those "
                "collisions from the source."
            )


def _lists_the_hurt(file: DescribedFile, name: str, is_linked: np.ndarray) -> bool:
    """Whether the collisions without rows are the least severe, as in a file sorted by severity."""
    severity = file.description.severity
    if severity.table:
        return severity.table == name and severity.without_rows is not None
    # Collisions that are to be scored may have no severity.
    with contextlib.suppress(SeverityError):
        return not (read_worst(file.part(np.flatnonzero(is_linked))) == 0).any()
    return False


def _check_identifies(
    file: DescribedFile, collisions: np.ndarray, days: np.ndarray, link: str
) -> None:
    """References that restart each year, or that a spreadsheet has rounded, join strangers."""
    has_moved = abs(days - days[collisions]) > np.timedelta64(0, "D")
    n_repeats = np.count_nonzero(collisions != np.arange(file.n_rows))
    if has_moved.sum() >= max(_FEWEST_TO_DOUBT, n_repeats / 2):
        row = has_moved.argmax()
        raise SeverityError(
            f"{file.name}: rows {file.source_rows[collisions[row]]:,} and "
            f"{file.source_rows[row]:,} have the same {link} on different dates, as do "
            f"{has_moved.sum() - 1:,} others, so it cannot link the tables. Keep each year in "
            "files of its own, add the year's column to `link` in the dataset description, or, if "
            "a spreadsheet has rounded the references, use the files as first exported."
        )


def _check_not_shared(
    dated_files: Sequence[tuple[DescribedFile, np.ndarray]], name: str, link: str
) -> None:
    """Two main files may share linked rows only if they are exports of the same collisions."""
    claims: dict[str, list[tuple[str, pd.Series]]] = {}
    for file, days in dated_files:
        for part, owners in file.links[name].parts:
            ours = pd.Series(days[owners], part.source_rows).dropna()
            for other, theirs in claims.setdefault(part.name, []):
                has_moved = np.not_equal(*ours.align(theirs, join="inner"))
                if has_moved.sum() >= max(_FEWEST_TO_DOUBT, len(has_moved) / 2):
                    raise SeverityError(
                        f"{other} and {file.name} use the same {link} for collisions on different "
                        f"dates, so nothing tells whose rows {part.name} holds. Give each its own "
                        f"file of {name}, with the same year in its name or in the same folder."
                    )
            claims[part.name].append((file.name, ours))


def _check_not_doubled(part: Part, days: np.ndarray, name: str) -> None:
    """Two cars of a collision may be alike, but not every row of every collision in a month."""
    file, owners = part
    sizes = np.bincount(owners, minlength=len(days))
    months = days.astype("datetime64[M]").view("int64")
    for month, collisions in pd.Series(months).groupby(months).indices.items():
        n_copies = np.gcd.reduce(sizes[collisions])
        if n_copies < 2 or np.count_nonzero(sizes[collisions]) < _FEWEST_TO_DOUBT:
            continue
        rows = np.flatnonzero(months[owners] == month)
        if not (_signatures(file.part(rows), _headers(file)).value_counts() % n_copies).any():
            raise SeverityError(
                f"{file.name}: row {file.source_rows[rows[0]]:,} stands {n_copies} times in it, as "
                f"does every row of many other collisions, so the {name} would count {n_copies} "
                "times. Remove the repeats, or use the files as first exported."
            )


def are_parts(one: Part, other: Part, name: str) -> bool:
    """Whether two files hold different rows of their collisions, and not copies of the same."""
    shared = np.intersect1d(one[1], other[1])
    if not len(shared):
        return True
    headers = sorted(set(_headers(one[0])) & set(_headers(other[0])))
    rows, sizes = [], []
    for file, owners in (one, other):
        chosen = np.flatnonzero(np.isin(owners, shared))
        rows.append(np.sort(_signatures(file.part(chosen), headers)))
        sizes.append(np.bincount(owners[chosen])[shared])
    if np.array_equal(rows[0], rows[1]):
        return False
    # Two exports of a table give a collision as many rows, and the two sides of a cut do not.
    is_cut = len(shared) == 1 or not np.array_equal(sizes[0], sizes[1])
    if is_cut and not np.isin(rows[0], rows[1]).any():
        return True
    raise SeverityError(
        f"{one[0].name} and {other[0].name} both hold the {name} of {len(shared):,} collisions, "
        "and do not agree on them. If they are parts of one table, join them into one file. If "
        "not, remove the older one, or keep each export's tables in a folder of their own."
    )


def _headers(file: DescribedFile) -> list[str]:
    return [fold_header(str(header)) for header in file.table.columns]


def _signatures(file: DescribedFile, headers: Sequence[str]) -> pd.Series:
    """A hash of each row's cells, whatever the file's format."""
    cells = np.zeros((file.n_rows, len(headers)), np.uint64)
    for index, header in enumerate(headers):
        for column in file.columns(header):
            hashes = pd.util.hash_array(to_numpy(comparable(column.values)))
            cells[column.rows, index] = hashes[column.codes]
    return pd.util.hash_pandas_object(pd.DataFrame(cells), index=False)
