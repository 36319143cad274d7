"""predictions.parquet: one row for each model, repeat and tested collision."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from severity_assets.results.document import Study


def write_predictions(study: Study, path: Path) -> None:
    tables = _tables(study)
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


def _tables(study: Study) -> Iterator[pa.Table]:
    bundles = study.bundles
    for model, predictions in study.predictions.items():
        for repeat, probabilities in enumerate(predictions.probabilities):
            fold = bundles.folds.tested_in.iloc[:, repeat].to_numpy(np.int64)
            rows = np.flatnonzero(fold[study.bundle_of_row] >= 0)
            case = study.bundle_of_row[rows]
            columns = {
                "model": pa.DictionaryArray.from_arrays(np.zeros(len(rows), np.int8), [model]),
                "repeat": np.full(len(rows), repeat),
                "fold": fold[case],
                "row": rows,
                "severity": pa.DictionaryArray.from_arrays(bundles.severity[case], bundles.classes),
            }
            by_class = zip(bundles.classes, probabilities.T, strict=True)
            yield pa.table(columns | {f"p_{name}": p[case] for name, p in by_class})
