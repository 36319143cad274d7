"""What the speed benchmark makes from the real files. The enlarged inputs are synthetic."""

import numpy as np
import pandas as pd

from benchmarks.harness import encode


def write_encoded(source, dataset, path):
    """The table that our forests get, so that the plain script has no joining to do."""
    encoded = encode(source, dataset)
    severity = encoded.outcomes["severity"].cat.codes
    pd.concat([encoded.one_hot, severity.rename("severity")], axis=1).to_parquet(path)


def write_rows(source, n_rows, absent, path):
    rows = pd.read_csv(source).sample(n_rows, replace=True, random_state=0)
    rows.drop(columns=absent).to_csv(path, index=False)


def write_continuous(source, path):
    table = pd.read_csv(source)
    table.assign(noise=np.random.default_rng(0).random(len(table))).to_csv(path, index=False)
    path.with_suffix(".toml").write_text('extends = "seattle"\npredictors.noise.kind = "number"')


def write_ten_frances(source, folder):
    """Ten copies with new keys. Times, ages and points are moved, so that no rows repeat."""
    rng = np.random.default_rng(0)
    folder.mkdir()
    for path in source.iterdir():
        table = pd.read_csv(path, sep=";", dtype="str", keep_default_na=False)
        table = pd.concat([table.assign(Num_Acc=table["Num_Acc"] + str(n)) for n in range(10)])
        if "hrmn" in table:
            table["hrmn"] = rng.permutation(table["hrmn"].to_numpy())
            for name in ("lat", "long"):
                degrees = pd.to_numeric(table[name].str.replace(",", "."), errors="coerce")
                table[name] = (degrees + rng.normal(0, 0.03, len(table))).round(6)
        if "an_nais" in table:
            born = pd.to_numeric(table["an_nais"], errors="coerce").astype("Int64")
            table["an_nais"] = born - rng.integers(5, size=len(table))
        table.to_csv(folder / path.name.removesuffix(".gz"), sep=";", index=False)
