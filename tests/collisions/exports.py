"""Small files to read, and the short way from them to a cleaned table."""

import numpy as np
import pandas as pd

from severity_assets.collisions.clean import clean_collisions
from severity_assets.collisions.scoring_input import read_for_scoring
from severity_assets.datasets.description import Description, load_description
from severity_assets.sources.find import find_files, fingerprint
from severity_assets.sources.raw import Raw, RawFile
from severity_assets.sources.read import read_files, read_frames

SEATTLE = load_description("seattle")

EXPORT = """\
INCKEY,SEVERITYCODE,INCDATE,WEATHER,SPEEDING,VEHCOUNT
11,1,2020-01-13,Raining,,2
12,2,2020-02-01,"Fog, thick",Y,1
13,0,2020-02-02,,,0
14,3,2020-03-04,None,Y,3
15,2b,2020-03-25,Névé – wet,N,
"""


def write(folder, text, name="crashes.csv"):
    path = folder / name
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def read(source, description=SEATTLE):
    return read_files(fingerprint(find_files(str(source))), description)


def clean(source, description=SEATTLE, predictors=None, rows=None):
    return clean_collisions(read(source, description), description, predictors, rows)


def clean_table(description, rows=None, predictors=None, **columns):
    """One file with these columns. Unless `sev` is given, its rows are `low` and `high` in turn."""
    table = pd.DataFrame(columns)
    defaults = {"sev": np.resize(["low", "high"], len(table)), "x": "a"}
    raw = read_frames({"town.csv": table.assign(**defaults | columns)})
    return clean_collisions(raw, description, predictors, rows)


def read_predictors(file, description, names):
    return read_for_scoring(Raw((file,), "", False), description, names)[0].predictors


def town(**changes):
    """A description of two classes, `low` and `high`, in the column `sev`."""
    given = {
        "name": "town",
        "classes": ["low", "high"],
        "severity": {"column": "sev"},
        "predictors": {"x": {"kind": "category"}},
    }
    return Description.model_validate(given | changes)


def seattle(**changes):
    return Description.model_validate(SEATTLE.model_dump() | changes)


def cleaned_values(values, predictor, **changes):
    """What one predictor makes of `values` in a column named `x`, with None for a blank."""
    file = RawFile("town.csv", "", pd.DataFrame({"x": values}))
    column = read_predictors(file, town(predictors={"x": predictor}, **changes), ["x"])["x"]
    return as_list(column)


def as_list(column):
    return [None if pd.isna(value) else value for value in column]


def assert_same_tables(one, other):
    pd.testing.assert_frame_equal(one.predictors, other.predictors)
    pd.testing.assert_frame_equal(one.outcomes, other.outcomes)
    pd.testing.assert_frame_equal(one.unknown_dates, other.unknown_dates)
