"""Parquet."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from severity_assets.errors import SeverityError
from severity_assets.sources import limits
from severity_assets.sources.formats.grid import name_columns


def read_parquet(name: str, data: bytes) -> pd.DataFrame:
    try:
        metadata = pq.read_metadata(pa.BufferReader(data))
        limits.check_shape(name, metadata.num_rows, metadata.num_columns)
        groups = map(metadata.row_group, range(metadata.num_row_groups))
        limits.check_unpacked_size(name, sum(group.total_byte_size for group in groups), len(data))
        # A repeated text is stored once, so its size in the table shows only in the dictionary.
        table = pq.ParquetFile(
            pa.BufferReader(data), read_dictionary=range(metadata.num_columns)
        ).read()
        n_bytes = sum(_expanded_bytes(chunk) for column in table.columns for chunk in column.chunks)
        limits.check_limit(name, n_bytes, limits.MAX_BYTES, "bytes unpacked")
        plain = pa.table(list(map(_expand, table.columns)), names=name_columns(table.column_names))
        frame = plain.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
    except (pa.ArrowException, OSError) as error:
        raise SeverityError(
            f"{name}: cannot be read as Parquet ({error}). Write or download it again."
        ) from error
    unnamed_levels = frame.columns[frame.columns.str.fullmatch(r"__index_level_\d+__")]
    return frame.drop(columns=unnamed_levels).assign(**_named_range(table))


def _named_range(table: pa.Table) -> dict[str, range]:
    """pandas saves an evenly spaced index as its start, stop and step, and not as a column."""
    for index in (table.schema.pandas_metadata or {}).get("index_columns", ()):
        if isinstance(index, dict) and index["name"] not in (None, *table.column_names):
            values = range(index["start"], index["stop"], index["step"])
            # Other programs filter the rows and pass this note on unchanged.
            if len(values) == table.num_rows:
                return {str(index["name"]): values}
    return {}


def _expanded_bytes(chunk: pa.Array) -> int:
    if not pa.types.is_dictionary(chunk.type):
        return int(chunk.nbytes)
    return pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0


def _expand(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column
