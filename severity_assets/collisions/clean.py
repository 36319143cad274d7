"""Turns the files of a source into one table of collisions, and accounts for every row."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from severity_assets.collisions.columns import DescribedFile
from severity_assets.collisions.export import clean_export
from severity_assets.collisions.identity import number_groups
from severity_assets.collisions.join import join_tables
from severity_assets.collisions.overlap import find_copies
from severity_assets.collisions.pool import Pool
from severity_assets.collisions.predictors import merge_levels, select_predictors
from severity_assets.collisions.repeats import find_repeats
from severity_assets.collisions.selection import (
    find_subgroups,
    find_without_details,
    restrict,
    word_restriction,
)
from severity_assets.collisions.severity import class_names
from severity_assets.collisions.sites import read_places
from severity_assets.collisions.tables import Account, Cleaned
from severity_assets.datasets.description import PLACE, Description
from severity_assets.errors import SeverityError
from severity_assets.settings import Rows
from severity_assets.sources.raw import Raw
from severity_assets.words import listed

SECOND_COPY = "second copy of a file"
REPEATED_RECORD = "repeat of a record"
OUTSIDE_RESTRICTION = "outside the restriction"
UNKNOWN_SEVERITY = "unknown severity"

_COORDINATES = ["longitude", "latitude"]


def clean_collisions(
    raw: Raw,
    description: Description,
    predictors: Sequence[str] | None = None,
    rows: Rows | None = None,
) -> Cleaned:
    """Each record once, with a known severity and the selected predictors, or the default ones.

    Rows keep their order within a file, and files run from the oldest to the newest by content.
    """
    rows = rows or Rows()
    selected = select_predictors(description, predictors)
    names = [name for name in selected if name in description.predictors]
    tables = {description.severity.table, *(description.predictors[name].table for name in names)}
    joined = join_tables(raw, description, tables)
    read = [clean_export(file, raw_file.sha256, names) for raw_file, file in joined.files]
    read.sort(key=lambda export: (export.recency, export.sha256))
    copies = find_copies(read)
    pool = Pool([export for index, export in enumerate(read) if index not in copies])

    table = pool.table(names)
    is_repeat, repeat_notes = find_repeats(pool.exports, pool.rows, table)
    severity = pool.rows["severity"].to_numpy()
    is_wanted = ~is_repeat & restrict(pool, rows)
    is_unknown = is_wanted & (severity == len(description.classes))
    is_used = is_wanted & ~is_unknown
    used = _take(pool.rows, is_used)
    labels = pd.Categorical.from_codes(used["severity"], description.classes, ordered=True)
    labels = labels.remove_unused_categories()
    restriction = word_restriction(rows, description)
    _check_enough([file for _, file in joined.files], list(labels.categories), restriction)
    _check_predictors(pool.files, names, table)

    places = read_places(pool.files, is_used)
    n_unplaced = int(places.table["longitude"].isna().sum())
    has_points = selected != names and n_unplaced < len(used)
    found = [*table, PLACE] if has_points else list(table)
    subgroups, without_details = find_subgroups(pool), find_without_details(pool)
    records = _take(pd.concat(export.records for export in pool.exports), is_used)

    copied = [read[index].rows["severity"].to_numpy() for index in copies]
    dropped = {
        SECOND_COPY: np.concatenate([severity[:0], *copied]),
        REPEATED_RECORD: severity[is_repeat],
        OUTSIDE_RESTRICTION: severity[~is_repeat & ~is_wanted],
        UNKNOWN_SEVERITY: severity[is_unknown],
    }
    notes = [*_notes(pool, list(table)), *joined.notes, *repeat_notes, *pool.notes, *places.notes]
    account = Account(
        data_hash=raw.data_hash,
        synthetic=raw.synthetic,
        files={file.name: file.n_rows for _, file in joined.files},
        read_by_class=_count_classes(np.concatenate([severity, *copied]), description),
        dropped_by_class={
            reason: {name: n for name, n in _count_classes(part, description).items() if n}
            for reason, part in dropped.items()
            if len(part)
        },
        missing_predictors=tuple(name for name in selected if name not in found),
        empty_classes=tuple(name for name in description.classes if name not in labels.categories),
        notes=tuple(dict.fromkeys(notes)),
        restriction=restriction,
        n_unplaced=n_unplaced,
        cell_metres=places.cell_metres,
        joins=tuple(joined.joins),
        is_sample=description.sample_weight is not None,
    )
    return Cleaned(
        predictors=_take_predictors(table, is_used),
        kinds={name: description.predictors[name].kind for name in table},
        outcomes=pd.DataFrame(
            {"severity": labels, "date": used["date"], "group": number_groups(used["group"])}
        ),
        unknown_dates=_take(pool.rows[["date"]], is_unknown),
        unknown_predictors=_take_predictors(table, is_unknown),
        account=account,
        records=records.assign(date=used["date"]).join(places.table[["site", *_COORDINATES]]),
        subgroups=_take(subgroups, is_used),
        without_details=without_details[is_used],
        points=places.table[_COORDINATES if has_points else []],
    )


def _take(table: pd.DataFrame, rows: np.ndarray) -> pd.DataFrame:
    return table[rows].reset_index(drop=True)


def _take_predictors(table: pd.DataFrame, rows: np.ndarray) -> pd.DataFrame:
    table = _take(table, rows)
    return pd.DataFrame({name: merge_levels(table[name]) for name in table}, copy=False)


def _count_classes(severity: np.ndarray, description: Description) -> dict[str, int]:
    classes = class_names(description)
    return dict(zip(classes, np.bincount(severity, minlength=len(classes)).tolist(), strict=True))


def _name_source(files: Sequence[DescribedFile]) -> str:
    return listed((file.name for file in files), most=3)


def _check_enough(
    files: Sequence[DescribedFile], classes: Sequence[str], restriction: str | None
) -> None:
    source = _name_source(files)
    if not any(file.n_rows for file in files):
        raise SeverityError(f"{source}: has no rows. Export or download it again.")
    if len(classes) >= 2:
        return
    if restriction:
        found = f"only {classes[0]} rows" if classes else "no row with a known severity"
        raise SeverityError(
            f"{source}: too little to evaluate, since it has {found} {restriction}. "
            "Widen [rows] in the settings."
        )
    found = f"every known severity is {classes[0]}" if classes else "no severity is known"
    raise SeverityError(
        f"{source}: too little to evaluate, since {found}. "
        "Give data with rows of at least two classes."
    )


def _check_predictors(
    files: Sequence[DescribedFile], names: Sequence[str], table: pd.DataFrame
) -> None:
    if not names:
        raise SeverityError(
            "No predictor is selected, and place alone will not do. Name at least one more under "
            "`predictors` in the settings, or add one to the dataset description."
        )
    if table.columns.empty:
        raise SeverityError(
            f"{_name_source(files)}: has no predictor to evaluate. Expected at least one of: "
            f"{', '.join(names)}. Check the dataset description."
        )


def _notes(pool: Pool, names: Sequence[str]) -> Iterator[str]:
    if weight := pool.description.sample_weight:
        yield (
            f"The rows are a sample drawn with unequal chances (the column {weight} weights them), "
            "so rates and probabilities are the sample's, not those of all collisions."
        )
    for export in pool.exports:
        file = export.file
        yield from sorted(file.notes)
        if not file.n_rows:
            yield f"{file.name} has no rows."
            continue
        if absent := [name for name in names if name not in export.predictors]:
            yield f"{file.name} lacks {', '.join(absent)}, so its rows are unknown there."
        if file.description.date.column and (n_undated := export.rows["date"].isna().sum()):
            yield f"{n_undated:,} of the {file.n_rows:,} rows of {file.name} have no date."
