"""Scored rows as a CSV, Parquet, Excel or GeoJSON file."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet

from severity_assets.collisions.scoring_input import ScoringInput
from severity_assets.errors import SeverityError
from severity_assets.report.geojson import write_geojson
from severity_assets.report.spreadsheets import write_csv, write_workbook
from severity_assets.sources.find import fingerprint
from severity_assets.sources.raw import GEOMETRY_X, GEOMETRY_Y
from severity_assets.sources.read import read_files
from severity_assets.storage.files import explain_disk_errors, replacing

DECISION = "decision"
P_KSI = "p_ksi"
RANK = "rank"
REASONS = "reasons"
CLASH_SUFFIX = "_scored"
"""Ends the name of one of the last three, where the input has a column of that name."""
SUFFIXES = (".csv", ".parquet", ".xlsx", ".geojson")
PLAIN_INTEGER = r"0|-?[1-9][0-9]{0,14}"
PLAIN_DECIMAL = r"-?(0|[1-9][0-9]{0,14})(\.0|\.[0-9]{0,16}[1-9])?"
"""Neither matches a code that a number would change, such as 007, 1.10 or a key of 18 digits."""


def check_output(output: Path, inputs: Sequence[Path], *, overwrite: bool) -> list[Path]:
    """Returns the inputs, less the output itself where an earlier run left it among them."""
    if output.suffix.lower() not in SUFFIXES:
        raise SeverityError(f"--output {output}: the name must end in {', '.join(SUFFIXES)}.")
    if not output.exists():
        return list(inputs)
    if not output.is_file():
        raise SeverityError(f"--output {output}: is not a file. Give another name.")
    others = [path for path in inputs if not output.samefile(path)]
    if len(others) < len(inputs):
        if not (others and _is_scored(output)):
            raise SeverityError(f"--output {output}: is one of the input files. Give another name.")
    elif not (overwrite or output.stat().st_size == 0 or _is_scored(output)):
        raise SeverityError(
            f"--output {output}: exists, and is not a file as `severity score` wrote it. "
            "Give another name, or pass --overwrite to replace it."
        )
    return others


def _is_scored(path: Path) -> bool:
    """Whether it is one table that ends in our columns, to which nobody has added their own."""
    try:
        columns = _read_header(path)
    except Exception:  # each reader has errors of its own for a file that is not of its format
        return False
    if DECISION not in columns:
        return False
    at = columns.index(DECISION)
    after = {name.removesuffix(CLASH_SUFFIX) for name in columns[at + 1 :]}
    follows_probabilities = at >= 2 and all(name.startswith("p_") for name in columns[at - 2 : at])
    return follows_probabilities and after <= {P_KSI, RANK, REASONS, GEOMETRY_X, GEOMETRY_Y}


def _read_header(path: Path) -> list[str]:
    """Empty for a workbook of several sheets."""
    match path.suffix.lower():
        case ".csv":
            return list(pd.read_csv(path, nrows=0))
        case ".parquet":
            return list(pyarrow.parquet.read_schema(path).names)
        case _:
            file, *more = read_files(fingerprint([path])).files
            return [] if more or file.notes else list(file.table)


def write_scored(inputs: Sequence[ScoringInput], added: pd.DataFrame, output: Path) -> None:
    """`added` holds the scores, for the rows of one input after another."""
    given = pd.concat([each.file.table for each in inputs], ignore_index=True)
    if len(inputs) > 1:
        # Files of different formats can give one column both text and numbers.
        given = given.astype(dict.fromkeys(given.columns[given.dtypes == "object"], "str"))
    scored = pd.concat([given, added], axis=1)
    with explain_disk_errors(output.parent), replacing(output.resolve()) as draft:
        match output.suffix.lower():
            case ".parquet":
                scored.to_parquet(draft, index=False)
            case ".xlsx":
                write_workbook({"Scored": _with_numbers(scored, given.columns)}, draft)
            case ".geojson":
                points = _find_points(scored, inputs, output)
                typed = _with_numbers(scored, given.columns)
                properties = typed.drop(columns=[GEOMETRY_X, GEOMETRY_Y], errors="ignore")
                write_geojson(properties, points, draft)
            case _:
                write_csv(scored, draft)


def _with_numbers(scored: pd.DataFrame, given: Iterable[str]) -> pd.DataFrame:
    """Files are read as text. A column whose every cell is a plain number becomes numbers again."""
    typed = scored.copy(deep=False)
    for name in given:
        if scored[name].dtype == "str":
            cells = scored[name].dropna().drop_duplicates()
            if cells.str.fullmatch(PLAIN_INTEGER).all():
                typed[name] = scored[name].astype("int64[pyarrow]")
            elif cells.str.fullmatch(PLAIN_DECIMAL).all():
                typed[name] = scored[name].astype("float64[pyarrow]")
    return typed


def _find_points(
    scored: pd.DataFrame, inputs: Sequence[ScoringInput], output: Path
) -> pd.DataFrame:
    """A row's own geometry where that is in degrees, and otherwise the description's place."""
    points = pd.concat([each.points for each in inputs], ignore_index=True)
    if GEOMETRY_X in scored and GEOMETRY_Y in scored:
        own = scored[[GEOMETRY_X, GEOMETRY_Y]].apply(pd.to_numeric, errors="coerce")
        is_degrees = (own.abs() <= [180, 90]).all(axis=1)
        points.loc[is_degrees] = own[is_degrees].to_numpy(np.float64)
    if len(points) and points.isna().all(axis=None):
        raise SeverityError(
            f"--output {output}: no row has coordinates, either as a geometry or under the "
            "[place] of the model's description. Write CSV, Parquet or Excel instead."
        )
    return points
