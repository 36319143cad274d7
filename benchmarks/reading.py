"""Times reading and cleaning against the bare pandas reader of each format.

    python -m benchmarks.reading sdot_2004_2019.csv.gz

The other formats are written from rows drawn from that table. Writing Excel needs openpyxl.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks.harness import print_header, print_row
from severity_assets.collisions.clean import clean_collisions
from severity_assets.datasets.description import load_description
from severity_assets.sources.find import fingerprint
from severity_assets.sources.read import read_files

SECONDS_FOR_REPEATS = 3
MOST_REPEATS = 7


def write_features(table: pd.DataFrame, path: Path, *, key: str) -> None:
    records = json.loads(table.to_json(orient="records"))
    path.write_text(json.dumps({"features": [{key: record} for record in records]}))


def read_features(path: Path, *, key: str) -> pd.DataFrame:
    return pd.DataFrame([feature[key] for feature in json.loads(path.read_bytes())["features"]])


write_csv = partial(pd.DataFrame.to_csv, index=False)
FORMATS = {
    "csv": (write_csv, pd.read_csv),
    "tsv": (partial(write_csv, sep="\t"), partial(pd.read_csv, sep="\t")),
    "csv.gz": (write_csv, pd.read_csv),
    "csv.zip": (write_csv, pd.read_csv),
    "parquet": (pd.DataFrame.to_parquet, pd.read_parquet),
    "geojson": (
        partial(write_features, key="properties"),
        partial(read_features, key="properties"),
    ),
    "json": (partial(write_features, key="attributes"), partial(read_features, key="attributes")),
    "xlsx": (
        partial(pd.DataFrame.to_excel, index=False),
        partial(pd.read_excel, engine="calamine"),
    ),
}


def read_and_clean(path: Path) -> None:
    description = load_description("seattle")
    clean_collisions(read_files(fingerprint([path]), description), description)


def seconds(read: Callable[[Path], object], path: Path) -> float:
    start = time.perf_counter()
    read(path)
    return time.perf_counter() - start


def compare(label: str, n_rows: int, path: Path, bare_reader: Callable[[Path], object]) -> None:
    """Prints the best of several turns each, taken alternately so that both meet the same load."""
    ours: list[float] = []
    bare: list[float] = []
    while len(ours) < MOST_REPEATS and sum(ours) + sum(bare) < SECONDS_FOR_REPEATS:
        ours.append(seconds(read_and_clean, path))
        bare.append(seconds(bare_reader, path))
    ratio = min(ours) / min(bare)
    print_row(label, f"{n_rows:,}", f"{min(ours):.3f}", f"{min(bare):.3f}", f"{ratio:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("table", type=Path, help="a Seattle export as CSV, plain or gzipped")
    parser.add_argument("--rows", type=int, nargs="*", default=[2_000, 200_000])
    parser.add_argument("--formats", nargs="*", choices=FORMATS, default=list(FORMATS))
    arguments = parser.parse_args()
    table = pd.read_csv(arguments.table, low_memory=False)

    print_header("File", "Rows", "Read and clean (s)", "Bare pandas read (s)", "Ratio")
    compare(arguments.table.name, len(table), arguments.table, pd.read_csv)
    with tempfile.TemporaryDirectory() as folder:
        for n_rows in arguments.rows:
            drawn = table.sample(n_rows, random_state=0, ignore_index=True)
            for suffix in arguments.formats:
                write, bare_reader = FORMATS[suffix]
                path = Path(folder, f"collisions.{suffix}")
                write(drawn, path)
                compare(suffix, n_rows, path, bare_reader)


if __name__ == "__main__":
    main()
