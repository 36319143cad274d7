"""One file, cleaned by itself, before it is joined with the others."""

import functools
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pandas as pd

from severity_assets.collisions.columns import DescribedFile
from severity_assets.collisions.dates import read_days
from severity_assets.collisions.identity import read_groups, read_keys
from severity_assets.collisions.predictors import read_predictor
from severity_assets.collisions.worst import read_worst

_N_THREADS = 2
_FEWEST_DAYS_TO_DOUBT = 30
_LONGEST_GAP = np.timedelta64(180, "D")


@dataclass(frozen=True)
class Export:
    file: DescribedFile
    sha256: str
    rows: pd.DataFrame
    """Row for row with the file: `severity` (as a number), `date`, `updated`, `key` and `group`."""
    records: pd.DataFrame
    """Row for row: `source_file`, `source_row` and `key`, as the user wrote them."""
    predictors: dict[str, pd.Series]
    """Those whose column the file has."""
    recency: tuple[int, ...]
    """Greater for a newer export: its last day of all, its last collision's, and its keys."""


def clean_export(file: DescribedFile, sha256: str, names: Sequence[str]) -> Export:
    description = file.description
    # Finding a column's distinct values is most of the work, and it releases the GIL.
    with ThreadPoolExecutor(_N_THREADS) as pool:
        read = pool.map(lambda name: read_predictor(file, name), names)
        rows = pd.DataFrame(
            {
                "severity": read_worst(file),
                "date": read_days(file, description.date.column),
                "updated": read_days(file, description.date.updated_column),
                "key": read_keys(file),
                "group": read_groups(file, sha256[:16]),
            },
            copy=False,
        )
    predictors = {name: part for name, part in zip(names, read, strict=True) if part is not None}
    last_collision, last_update = _last_day(rows["date"]), _last_day(rows["updated"])
    recency = (max(last_collision, last_update), last_collision, rows["key"].nunique())
    return Export(file, sha256, rows, _read_records(file), predictors, recency)


def _read_records(file: DescribedFile) -> pd.DataFrame:
    description = file.description
    group = description.group
    # Where rows have no key, their collision's reference is what a user looks them up by.
    names = description.key or (group.columns if group and not group.neighbours else ())
    first, *others = [file.texts(name) for name in names] or [file.texts(None)]
    return pd.DataFrame(
        {
            "source_file": pd.Series(file.name, index=range(file.n_rows), dtype="str"),
            "source_row": file.source_rows,
            "key": functools.reduce(lambda key, part: key + " | " + part, others, first),
        }
    )


def _last_day(days: pd.Series) -> int:
    """As a number. NaT is the least of all."""
    distinct = np.sort(pd.unique(days.dropna().to_numpy()))
    # A mistyped year, far past all the other days, must not make an old export the newest.
    while len(distinct) >= _FEWEST_DAYS_TO_DOUBT and distinct[-1] - distinct[-2] > _LONGEST_GAP:
        distinct = distinct[:-1]
    return int(distinct.view("int64").max(initial=np.iinfo("int64").min))
