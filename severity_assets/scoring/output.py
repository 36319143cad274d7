"""Scored rows as a CSV or Parquet file."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from severity_assets.errors import SeverityError
from severity_assets.storage.files import explain_disk_errors, replacing

SUFFIXES = (".csv", ".parquet")
FORMULA = r"^(\s*[=+\-@]|[\t\r])"
NUMBER = r"^\s*[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?\s*$"


def check_output(output: Path, inputs: Sequence[Path]) -> None:
    if output.suffix.lower() not in SUFFIXES:
        raise SeverityError(f"--output {output}: the name must end in {' or '.join(SUFFIXES)}.")
    if output.exists() and any(output.samefile(path) for path in inputs):
        raise SeverityError(f"--output {output}: is one of the input files. Give another name.")


def write_scored(parts: Sequence[pd.DataFrame], n_added: int, output: Path) -> None:
    """One part for each input file. The last `n_added` columns of each are the scores."""
    joined = pd.concat(parts, ignore_index=True)
    added = list(parts[0].columns[-n_added:])
    joined = joined[[*joined.columns.drop(added), *added]]
    if len(parts) > 1:
        # Files of different formats can give one column both text and numbers.
        joined = joined.astype(dict.fromkeys(joined.columns[joined.dtypes == "object"], "str"))
    table = pa.Table.from_pandas(joined, preserve_index=False)
    with explain_disk_errors(output.parent), replacing(output) as draft:
        if output.suffix.lower() == ".parquet":
            pyarrow.parquet.write_table(table, draft)
        else:
            names = _defuse(pa.array(table.column_names)).to_pylist()
            columns = [_defuse(column.combine_chunks()) for column in table.columns]
            pyarrow.csv.write_csv(pa.table(columns, names), draft)


def _defuse(column: pa.Array) -> pa.Array:
    """Puts an apostrophe before text that a spreadsheet would take for a formula."""
    if pa.types.is_primitive(column.type):
        return column
    if pa.types.is_nested(column.type):
        column = pa.array([str(cell) if cell else None for cell in column.to_pylist()], pa.string())
    encoded = column if pa.types.is_dictionary(column.type) else column.dictionary_encode()
    text = encoded.dictionary.cast(pa.string())
    risky = pc.and_not(
        pc.match_substring_regex(text, FORMULA), pc.match_substring_regex(text, NUMBER)
    )
    return pc.if_else(risky, pc.binary_join_element_wise("'", text, ""), text).take(encoded.indices)
