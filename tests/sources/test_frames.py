import datetime
import decimal
import io

import pandas as pd
import pytest

from severity_assets.collisions.clean import clean_collisions
from severity_assets.errors import SeverityError
from severity_assets.sources.read import read_frames
from tests.collisions.exports import EXPORT, SEATTLE, assert_same_tables, clean, write


def load(**options):
    return pd.read_csv(io.StringIO(EXPORT), keep_default_na=False, na_values=[""], **options)


def with_dates(convert):
    frame = load(parse_dates=["INCDATE"])
    return frame.assign(INCDATE=convert(frame["INCDATE"].dt))


FRAMES = {
    "plain": load,
    "objects": lambda: load().astype(object).replace({"SEVERITYCODE": {"1": 1, "3": 3.0}}),
    "categories": lambda: load().astype("category"),
    "nullable": lambda: load(dtype_backend="numpy_nullable"),
    "arrow": lambda: load(dtype_backend="pyarrow", parse_dates=["INCDATE"]),
    "sparse": lambda: load().astype({"VEHCOUNT": pd.SparseDtype(float)}),
    "booleans": lambda: load().assign(SPEEDING=[None, True, None, True, False]),
    "days": lambda: with_dates(lambda dates: dates.date),
    "periods": lambda: with_dates(lambda dates: dates.to_period("D")),
    "zoned": lambda: with_dates(lambda dates: dates.tz_localize("America/Los_Angeles")),
    "indexed by key and date": lambda: load(index_col=["INCKEY", "INCDATE"]),
    "key in both places": lambda: load().set_index("INCKEY", drop=False),
    "repeated index": lambda: load().set_axis([7, 7, 3, 3, 0]),
    "odd other columns": lambda: pd.concat(
        [
            load(),
            pd.DataFrame([[[1], {"a": 1}, decimal.Decimal(1), datetime.time(1), b"\xff"]] * 5),
        ],
        axis=1,
    ).rename(columns={1: 0}),
}


@pytest.mark.parametrize("name", FRAMES)
def test_a_frame_of_any_types_gives_the_files_result_and_is_left_alone(tmp_path, name):
    frame = FRAMES[name]()
    raw = read_frames({"mine": frame})
    assert_same_tables(clean_collisions(raw, SEATTLE), clean(write(tmp_path, EXPORT)))
    assert raw.files[0].table.index.tolist() == list(range(5))
    assert "INCKEY" in raw.files[0].table
    pd.testing.assert_frame_equal(frame, FRAMES[name]())


def test_the_hash_is_of_the_content():
    def data_hash(frame, name="a"):
        return read_frames({name: frame}).data_hash

    assert data_hash(load()) == data_hash(load().set_axis(list("abcde")), "b")
    assert data_hash(load()) != data_hash(load().replace({"VEHCOUNT": {3: 4}}))
    assert data_hash(load()) != data_hash(load().rename(columns={"WEATHER": "ROADCOND"}))


def test_what_is_no_frame_is_named():
    with pytest.raises(SeverityError, match="people: is a list"):
        read_frames({"people": [1]})
