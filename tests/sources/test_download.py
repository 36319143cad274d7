from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from severity_assets.collisions.clean import clean_collisions
from severity_assets.datasets.description import load_description
from severity_assets.datasets.sample import make_sample, write_sample
from severity_assets.errors import SeverityError
from severity_assets.sources.address import download_name, is_address
from severity_assets.sources.download import download_collisions
from severity_assets.sources.find import fingerprint
from severity_assets.sources.read import read_files
from tests.arcgis_stand_in import (
    Answer,
    error_inside_200,
    quota_exceeded,
    serve_layer,
    service_rows,
    status,
)

SECOND_PAGE = 3
"""The request's number: the layer's description, its count and a page come before it."""


def make_rows(n_rows):
    """Out of order, with gaps in the ids and columns whose type shows only on the last page."""
    return [
        {
            "OBJECTID": 3 * number,
            "INCDATE": 1_700_000_000_000 if number else None,
            "SPEEDING": "Y" if number == n_rows - 1 else None,
            "X": 0.5 if number == n_rows - 1 else 1,
            "geometry": {"x": -1.5, "y": number} if number > 4 else None,
        }
        for number in reversed(range(n_rows))
    ]


@pytest.fixture
def layer():
    with serve_layer(make_rows(10), page_cap=4) as layer:
        yield layer


@pytest.fixture
def path(tmp_path):
    return tmp_path / "downloads" / "collisions.parquet"


def download(url, path, progress=lambda _: None, **options):
    options = {"attempts": 3, "backoff_seconds": 0} | options
    return download_collisions(url, path, progress, **options)


def test_every_row_arrives_in_order_under_a_lower_page_cap(layer, path):
    messages = []
    table = pd.read_parquet(download(layer.url, path, messages.append))
    assert table["OBJECTID"].tolist() == list(range(0, 30, 3))
    assert table["INCDATE"][1] == pd.Timestamp("2023-11-14 22:13:20", tz="UTC")
    assert table["SPEEDING"].count() == 1
    assert table["X"].sum() == 9.5
    assert table["geometry_y"].dropna().to_dict() == {number: number for number in range(5, 10)}
    assert messages[1:] == [f"Downloaded {n_rows} of 10 rows" for n_rows in (4, 8, 10)]


@settings(max_examples=10)
@given(n_rows=st.integers(1, 30), page_cap=st.integers(1, 31))
def test_the_same_content_gives_the_same_bytes(tmp_path_factory, n_rows, page_cap):
    folder = tmp_path_factory.mktemp("downloads")
    with serve_layer(make_rows(n_rows)) as layer:
        whole = download(layer.url, folder / "a.parquet")
        layer.page_cap = page_cap
        assert download(layer.url, folder / "b.parquet").read_bytes() == whole.read_bytes()


@pytest.mark.parametrize(
    "fault",
    [
        status(503),
        status(429),
        status(200),
        error_inside_200(500),
        error_inside_200(400),
        Answer(b"{}"),
        Answer(b'{"features": [], "exceededTransferLimit": true}'),
        Answer(b'{"features": [', headers={"Content-Length": "999"}),
        Answer(b'{"features": []}', delay_seconds=60),
    ],
)
def test_a_passing_fault_is_retried(layer, path, fault):
    layer.faults = {SECOND_PAGE: fault}
    messages = []
    download(layer.url, path, messages.append, timeout_seconds=0.5)
    assert len(pd.read_parquet(path)) == 10
    assert any("Trying again" in message for message in messages)


def test_waits_double_and_follow_the_services_wish(layer, path, monkeypatch):
    waits = []
    monkeypatch.setattr("time.sleep", waits.append)
    slow_down = [status(429, **{"Retry-After": seconds}) for seconds in ("30", "9999")]
    layer.faults = dict(enumerate([status(500), status(500), status(500), *slow_down]))
    download(layer.url, path, attempts=6, backoff_seconds=1)
    assert waits == [1, 2, 4, 30, 120]


@pytest.mark.parametrize(
    ("state", "message"),
    [
        ({"outage": error_inside_200(500, "Database down")}, "Database down.*last of 3 attempts"),
        ({"outage": error_inside_200(499, "Token Required")}, "499, Token Required"),
        ({"outage": Answer(b'{"layers": []}')}, "is not a layer"),
        ({"faults": dict.fromkeys(range(SECOND_PAGE, 9), status(502))}, "error 502"),
        ({"rows": []}, "has no rows"),
        ({"claimed_count": 12}, "counts 12 rows but sent 10"),
        ({"rows": make_rows(8)}, "shrunk from 10 rows to 8.*accept_fewer_rows = true"),
        ({"ignores_where": True}, "OBJECTID 0 twice or out of order"),
        ({"rows": [{"OBJECTID": 1, "X": 1}, {"OBJECTID": 2, "X": "a"}]}, "do not fit"),
    ],
)
def test_a_broken_download_leaves_the_good_one(layer, path, state, message):
    good = download(layer.url, path).read_bytes()
    with serve_layer(**{"rows": make_rows(10), "page_cap": 4} | state) as broken:  # noqa: SIM117
        with pytest.raises(SeverityError, match=message):
            download(broken.url, path)
    assert path.read_bytes() == good
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(
    "state", [{"claimed_count": 4}, {"says_when_done": False}, {"takes_a_page_size": False}]
)
def test_paging_goes_on_until_the_service_has_no_more(path, state):
    with serve_layer(make_rows(10), page_cap=4, **state) as layer:
        assert len(pd.read_parquet(download(layer.url, path))) == 10


def test_an_edit_during_the_download_skips_no_row(layer, path):
    def replace_the_first_row():
        layer.rows[-1] = layer.rows[-1] | {"OBJECTID": 99}

    layer.faults = {SECOND_PAGE: replace_the_first_row}
    assert pd.read_parquet(download(layer.url, path))["OBJECTID"].tolist() == [*range(0, 30, 3), 99]


def test_a_layer_that_is_loaded_anew_during_the_download_is_noticed(layer, path):
    def reload():
        layer.rows = [row | {"OBJECTID": row["OBJECTID"] + 100} for row in layer.rows]

    layer.faults = {SECOND_PAGE: reload}
    with pytest.raises(SeverityError, match="was reloaded during the download"):
        download(layer.url, path)
    assert not path.exists()


@pytest.mark.parametrize(("n_rows", "accept"), [(9, False), (2, True)])
def test_a_layer_may_shrink_by_a_tenth_or_when_that_is_accepted(layer, path, n_rows, accept):
    download(layer.url, path)
    layer.rows = make_rows(n_rows)
    assert len(pd.read_parquet(download(layer.url, path, accept_fewer_rows=accept))) == n_rows


@pytest.mark.parametrize(
    ("fault", "expected"),
    [(quota_exceeded(), [60]), (error_inside_200(429), [1, 2, 4, 8, 16, 32])],
)
def test_a_quotas_minute_is_outlasted(layer, path, monkeypatch, fault, expected):
    waits = []

    def sleep(seconds):
        waits.append(seconds)
        if sum(waits) >= 60:
            layer.outage = None

    monkeypatch.setattr("time.sleep", sleep)
    layer.outage = fault
    assert len(pd.read_parquet(download_collisions(layer.url, path, lambda _: None))) == 10
    assert waits == expected


def test_each_layer_has_a_file_of_its_own():
    layer = "https://example.org/rest/services/Crashes/FeatureServer/0"
    assert is_address(layer)
    assert not is_address("https.csv")
    assert download_name(layer).startswith("Crashes-")
    assert download_name(layer) == download_name(f"{layer}/query?where=1%3D1")
    assert download_name(layer) != download_name(layer.replace("/0", "/1"))


def test_a_wrong_address_names_the_setting_without_retries(layer, path):
    with pytest.raises(SeverityError, match=r"Invalid URL.*\[download\] url"):
        download(layer.url + "7", path)
    assert len(layer.requests) == 1


def test_a_pasted_query_address_means_its_layer(layer, path):
    download(f"{layer.url}/query?outFields=*&where=1%3D1", path)
    assert len(pd.read_parquet(path)) == 10


def test_text_that_is_no_address_is_refused(path):
    with pytest.raises(SeverityError, match="'collisions' is not a web address"):
        download("collisions", path)


def test_downloads_at_once_leave_one_whole_file(layer, path):
    with ThreadPoolExecutor(4) as pool:
        lengths = pool.map(lambda _: len(pd.read_parquet(download(layer.url, path))), range(4))
        assert list(lengths) == [10] * 4
    assert list(path.parent.iterdir()) == [path]


def test_a_download_cleans_to_the_same_table_as_the_classic_export(path, tmp_path):
    def clean(file):
        seattle = load_description("seattle")
        return clean_collisions(read_files(fingerprint([file]), seattle), seattle)

    write_sample(tmp_path / "export.csv", 3000)
    with serve_layer(service_rows(make_sample(3000))) as layer:
        downloaded, exported = clean(download(layer.url, path)), clean(tmp_path / "export.csv")
    assert "fatal" in set(downloaded.outcomes["severity"])
    pd.testing.assert_frame_equal(downloaded.outcomes, exported.outcomes)
    pd.testing.assert_frame_equal(downloaded.predictors, exported.predictors)
