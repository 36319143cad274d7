"""Turns the files of a source into one table of collisions, and accounts for every row."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from severity_assets.collisions.columns import DescribedFile
from severity_assets.collisions.export import Export, clean_export
from severity_assets.collisions.identity import number_groups
from severity_assets.collisions.overlap import find_copies
from severity_assets.collisions.predictors import (
    absent_predictor,
    join_predictor,
    merge_levels,
    read_predictor,
    select_predictors,
)
from severity_assets.collisions.repeats import find_repeats
from severity_assets.collisions.severity import class_names
from severity_assets.collisions.tables import Account, Cleaned
from severity_assets.datasets.description import Description
from severity_assets.errors import SeverityError
from severity_assets.settings import Rows
from severity_assets.sources.raw import Raw, RawFile

SECOND_COPY = "second copy of a file"
REPEATED_RECORD = "repeat of a record"
UNKNOWN_SEVERITY = "unknown severity"


def clean_collisions(
    raw: Raw,
    description: Description,
    predictors: Sequence[str] | None = None,
    rows: Rows | None = None,
) -> Cleaned:
    """Each record once, with a known severity and the selected predictors, or the default ones.

    Rows keep their order within a file, and files run from the oldest to the newest by content.
    """
    names = select_predictors(description, predictors)
    read = [clean_export(file, description, names) for file in raw.files]
    read.sort(key=lambda export: (export.recency, export.sha256))
    copies = find_copies(read)
    exports = [export for index, export in enumerate(read) if index not in copies]

    rows = pd.concat([export.rows for export in exports], ignore_index=True)
    table = _join_predictors(exports, description, names)
    is_repeat, repeat_notes = find_repeats(exports, rows, table)
    severity = rows["severity"].to_numpy()
    is_unknown = ~is_repeat & (severity == len(description.classes))
    is_used = ~is_repeat & ~is_unknown

    def count(*parts: np.ndarray) -> dict[str, int]:
        classes = class_names(description)
        counts = np.bincount(np.concatenate(parts), minlength=len(classes))
        return dict(zip(classes, counts.tolist(), strict=True))

    used_by_class = count(severity[is_used])
    classes = [name for name in description.classes if used_by_class[name]]
    _check_enough(raw, classes, names, table)
    copied = [read[index].rows["severity"].to_numpy() for index in copies]
    dropped = {
        SECOND_COPY: count(severity[:0], *copied),
        REPEATED_RECORD: count(severity[is_repeat]),
        UNKNOWN_SEVERITY: count(severity[is_unknown]),
    }
    account = Account(
        data_hash=raw.data_hash,
        synthetic=raw.synthetic,
        files={file.name: len(file.table) for file in raw.files},
        read_by_class=count(severity, *copied),
        dropped_by_class={
            reason: {name: n for name, n in counts.items() if n}
            for reason, counts in dropped.items()
            if any(counts.values())
        },
        missing_predictors=tuple(name for name in names if name not in table),
        empty_classes=tuple(name for name in description.classes if name not in classes),
        notes=tuple(dict.fromkeys([*_notes(exports, list(table)), *repeat_notes])),
    )
    used = rows.loc[is_used, ["severity", "date", "group"]].reset_index(drop=True)
    labels = pd.Categorical.from_codes(used["severity"], description.classes, ordered=True)
    return Cleaned(
        predictors=_select_rows(table, is_used),
        kinds={name: description.predictors[name].kind for name in table},
        outcomes=pd.DataFrame(
            {
                "severity": labels.set_categories(classes),
                "date": used["date"],
                "group": number_groups(used["group"]),
            }
        ),
        unknown_dates=rows.loc[is_unknown, ["date"]].reset_index(drop=True),
        unknown_predictors=_select_rows(table, is_unknown),
        account=account,
        records=pd.concat([export.records for export in exports], ignore_index=True)[is_used]
        .reset_index(drop=True)
        .assign(date=used["date"], site=pd.Series(dtype="str"), longitude=np.nan, latitude=np.nan),
        subgroups=pd.DataFrame(index=used.index),
        without_details=np.zeros(len(used), bool),
        points=pd.DataFrame(index=used.index),
    )


def read_predictors(file: RawFile, description: Description, names: Sequence[str]) -> pd.DataFrame:
    """The predictors that a file has, cleaned as for an evaluation, with one row for each of its.

    The table may be any DataFrame. The result is indexed by position.
    """
    described = DescribedFile(replace(file, table=file.table.reset_index(drop=True)), description)
    read = {name: read_predictor(described, name) for name in select_predictors(description, names)}
    return pd.DataFrame(
        {name: merge_levels(values) for name, values in read.items() if values is not None},
        index=pd.RangeIndex(len(file.table)),
    )


def _select_rows(table: pd.DataFrame, rows: np.ndarray) -> pd.DataFrame:
    table = table[rows].reset_index(drop=True)
    return pd.DataFrame({name: merge_levels(table[name]) for name in table}, copy=False)


def _join_predictors(
    exports: Sequence[Export], description: Description, names: Sequence[str]
) -> pd.DataFrame:
    columns = {}
    for name in names:
        if any(name in export.predictors for export in exports):
            parts = [
                export.predictors[name]
                if name in export.predictors
                else absent_predictor(description.predictors[name], len(export.rows))
                for export in exports
            ]
            columns[name] = join_predictor(name, parts)
    return pd.DataFrame(columns, copy=False)


def _check_enough(raw: Raw, classes: list[str], names: list[str], table: pd.DataFrame) -> None:
    source = ", ".join(file.name for file in raw.files[:3]) + (", ..." if raw.files[3:] else "")
    if not any(len(file.table) for file in raw.files):
        raise SeverityError(f"{source}: has no rows. Export or download it again.")
    if len(classes) < 2:
        found = f"every known severity is {classes[0]}" if classes else "no severity is known"
        raise SeverityError(
            f"{source}: too little to evaluate, since {found}. "
            "Give data with rows of at least two classes."
        )
    if table.columns.empty:
        raise SeverityError(
            f"{source}: has no predictor to evaluate. Expected at least one of: "
            f"{', '.join(names) or 'none is selected'}. Check the dataset description."
        )


def _notes(exports: Sequence[Export], names: Sequence[str]) -> Iterator[str]:
    for export in exports:
        file = export.file
        yield from sorted(file.notes)
        if not file.n_rows:
            yield f"{file.name} has no rows."
            continue
        if absent := [name for name in names if name not in export.predictors]:
            yield f"{file.name} lacks {', '.join(absent)}, so its rows are unknown there."
        if file.description.date.column and (n_undated := export.rows["date"].isna().sum()):
            yield f"{n_undated:,} of the {file.n_rows:,} rows of {file.name} have no date."
