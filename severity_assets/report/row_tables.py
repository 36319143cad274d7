"""The two tables with a row for each collision. They join on `row`."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from severity_assets.collisions.tables import Cleaned
from severity_assets.features.bundles import Bundles
from severity_assets.models.predictions import Predictions


def collisions_table(cleaned: Cleaned) -> pd.DataFrame:
    """Where each row came from. `group` is equal in the rows of one collision."""
    return cleaned.records.join(cleaned.outcomes["group"]).reset_index(names="row")


def predictions_table(
    predictions: Mapping[str, Predictions], bundles: Bundles, bundle_of_row: NDArray[np.int64]
) -> pd.DataFrame:
    """One row for each model, repeat and tested collision, as predictions.parquet reads back."""
    table = pa.concat_tables(_by_model_and_repeat(predictions, bundles, bundle_of_row))
    return table.to_pandas().astype({"model": "str", "severity": "str"})


def write_predictions(
    predictions: Mapping[str, Predictions],
    bundles: Bundles,
    bundle_of_row: NDArray[np.int64],
    path: Path,
) -> None:
    """Writes `predictions_table` a part at a time."""
    tables = _by_model_and_repeat(predictions, bundles, bundle_of_row)
    first = next(tables)
    # Without the stored schema, names read back as text. Row numbers shrink best as differences.
    with pq.ParquetWriter(
        path,
        first.schema,
        store_schema=False,
        use_dictionary=[name for name in first.column_names if name != "row"],
        column_encoding={"row": "DELTA_BINARY_PACKED"},
    ) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)


def _by_model_and_repeat(
    predictions: Mapping[str, Predictions], bundles: Bundles, bundle_of_row: NDArray[np.int64]
) -> Iterator[pa.Table]:
    for model, each in predictions.items():
        for repeat, probabilities in enumerate(each.probabilities):
            fold = bundles.folds.tested_in.iloc[:, repeat].to_numpy(np.int64)
            rows = np.flatnonzero(fold[bundle_of_row] >= 0)
            bundle = bundle_of_row[rows]
            severity = pa.DictionaryArray.from_arrays(bundles.severity[bundle], bundles.classes)
            columns = {
                "model": pa.DictionaryArray.from_arrays(np.zeros(len(rows), np.int8), [model]),
                "repeat": np.full(len(rows), repeat),
                "fold": fold[bundle],
                "row": rows,
                "severity": severity,
            }
            by_class = zip(bundles.classes, probabilities.T, strict=True)
            yield pa.table(columns | {f"p_{name}": p[bundle] for name, p in by_class})
