"""The rows of all the main files, one after another, with their predictors read on demand."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from severity_assets.collisions.export import Export
from severity_assets.collisions.predictors import absent_predictor, join_predictor, read_predictor
from severity_assets.collisions.tables import NO, UNKNOWN

_LONG_PERIOD = np.timedelta64(60, "D")
_N_NEIGHBOURS = 30
_LEAST_SHARE_OF_NO = 1 / 3


class Pool:
    def __init__(self, exports: Sequence[Export]) -> None:
        self.exports = exports
        self.files = [export.file for export in exports]
        self.description = self.files[0].description
        self.rows = pd.concat([export.rows for export in exports], ignore_index=True)
        self.notes: list[str] = []
        self._predictors: dict[str, pd.Series | None] = {}

    def predictor(self, name: str) -> pd.Series | None:
        """Its value in each row, or None if no file has it. Levels are not yet merged."""
        if name not in self._predictors:
            self._predictors[name] = self._read(name)
        return self._predictors[name]

    def table(self, names: Sequence[str]) -> pd.DataFrame:
        """Those of the predictors that some file has."""
        found = {name: values for name in names if (values := self.predictor(name)) is not None}
        return pd.DataFrame(found, index=self.rows.index, copy=False)

    def _read(self, name: str) -> pd.Series | None:
        parts = [
            export.predictors[name]
            if name in export.predictors
            else read_predictor(export.file, name)
            for export in self.exports
        ]
        if all(part is None for part in parts):
            return None
        predictor = self.description.predictors[name]
        filled = [
            absent_predictor(predictor, file.n_rows) if part is None else part
            for file, part in zip(self.files, parts, strict=True)
        ]
        values = join_predictor(name, filled)
        return self._mark_gaps(name, values) if predictor.kind == "flag" else values

    def _mark_gaps(self, name: str, flags: pd.Series) -> pd.Series:
        """A blank flag means no, but not where a part of a merged file lacked the column."""
        dates = self.rows["date"].to_numpy()
        for rows in _find_gaps(flags, dates):
            flags = flags.cat.set_categories(sorted({*flags.cat.categories, UNKNOWN}))
            flags.iloc[rows] = UNKNOWN
            first, last = np.datetime_as_string(dates[rows[[0, -1]]], "D")
            self.notes.append(
                f"{self.description.predictors[name].label} is blank in all {len(rows):,} rows "
                f'from {first} to {last}, and elsewhere spells out its "no". It is unknown there.'
            )
        return flags


def _find_gaps(flags: pd.Series, dates: np.ndarray) -> list[np.ndarray]:
    """The rows of each long period in which a flag is blank, between periods that spell out no."""
    is_blank, is_no = flags.isna().to_numpy(), (flags == NO).to_numpy()
    if not (is_blank.any() and is_no.any()):
        return []
    rows = np.flatnonzero(~np.isnat(dates) & (flags != UNKNOWN).to_numpy())
    rows = rows[np.argsort(dates[rows], kind="stable")]
    on_blank_day = ~np.isin(dates[rows], dates[rows[~is_blank[rows]]])
    edges = np.flatnonzero(np.diff(on_blank_day, prepend=False, append=False))
    gaps = []
    for start, stop in edges.reshape(-1, 2):
        gap = rows[start:stop]
        if len(gap) < _N_NEIGHBOURS or dates[gap[-1]] - dates[gap[0]] < _LONG_PERIOD:
            continue
        sides = (rows[:start][-_N_NEIGHBOURS:], rows[stop:][:_N_NEIGHBOURS])
        shares = [
            is_no[side].sum() / max((is_no | is_blank)[side].sum(), 1)
            for side in sides
            if len(side)
        ]
        if shares and min(shares) >= _LEAST_SHARE_OF_NO:
            gaps.append(gap)
    return gaps
