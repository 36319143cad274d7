"""Download every row of an ArcGIS FeatureServer layer into one Parquet file."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa
import pyarrow.parquet
import requests
import tenacity
from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel

from severity_assets.errors import SeverityError
from severity_assets.storage.files import explain_disk_errors, replacing

PAGE_ROWS = 2_000
MAX_WAIT_SECONDS = 120

_CHECK_ADDRESS = "Check the setting [download] url, which ends in /FeatureServer/0 or the like."
_TRY_LATER = "Try again later, or download the file by hand."


class _Fault(BaseModel):
    code: int = 500
    message: str | None = None
    details: list[Any] | str | None = None


class _Reply(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)

    error: _Fault | None = None


class _Layer(_Reply):
    object_id_field: str | None = None
    max_record_count: int | None = None
    fields: list[dict[str, Any]] | None = None
    editing_info: dict[str, Any] | None = None
    """When the layer was last edited, on services that say."""

    def fields_of_type(self, esri_type: str) -> list[str]:
        return [field["name"] for field in self.fields or () if field.get("type") == esri_type]


class _Count(_Reply):
    count: int


class _Feature(BaseModel):
    attributes: dict[str, Any]


class _Page(_Reply):
    features: list[_Feature]


Reply = TypeVar("Reply", bound=_Reply)


class _PassingError(Exception):
    """A failure that another attempt may not meet."""

    def __init__(self, reason: str, retry_after: str = "") -> None:
        super().__init__(reason)
        self.wait_seconds = int(retry_after) if retry_after.isdecimal() else 0


@dataclass(frozen=True)
class _Service:
    url: str
    session: requests.Session
    progress: Callable[[str], None]
    timeout_seconds: float
    attempts: int
    backoff_seconds: float

    def describe(self) -> _Layer:
        return self._ask("", {}, _Layer)

    def count(self) -> int:
        return self._ask("/query", {"where": "1=1", "returnCountOnly": "true"}, _Count).count

    def page(self, id_field: str, offset: int, n_rows: int) -> list[dict[str, Any]]:
        query = {
            "where": "1=1",
            "outFields": "*",
            "returnGeometry": "false",
            "orderByFields": f"{id_field} ASC",
            "resultOffset": str(offset),
            "resultRecordCount": str(n_rows),
        }
        return [feature.attributes for feature in self._ask("/query", query, _Page).features]

    def _ask(self, path: str, query: dict[str, str], shape: type[Reply]) -> Reply:
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(_PassingError),
            stop=tenacity.stop_after_attempt(self.attempts),
            wait=self._wait_seconds,
            before_sleep=self._announce_retry,
            reraise=True,
        )
        try:
            reply: Reply = retrying(self._ask_once, path, query, shape)
        except _PassingError as error:
            raise SeverityError(
                f"{self.url}: {error}, on the last of {self.attempts} attempts. {_TRY_LATER}"
            ) from error
        return reply

    def _ask_once(self, path: str, query: dict[str, str], shape: type[Reply]) -> Reply:
        try:
            response = self.session.get(
                self.url + path, params=query | {"f": "json"}, timeout=self.timeout_seconds
            )
        except requests.Timeout as error:
            raise _PassingError(f"no answer within {self.timeout_seconds:g} s") from error
        except ValueError as error:
            raise SeverityError(f"{self.url!r} is not a web address. {_CHECK_ADDRESS}") from error
        except requests.RequestException as error:
            raise _PassingError(f"the connection failed ({type(error).__name__})") from error

        try:
            if not response.ok:
                fault = _Fault(code=response.status_code, message=response.reason)
            elif inner_fault := _Reply.model_validate_json(response.content).error:
                fault = inner_fault
            else:
                return shape.model_validate_json(response.content)
        except ValidationError as error:
            raise _PassingError(f"an unreadable answer, {response.text[:80]!r}") from error

        reason = f"error {fault.code}, {fault.message or 'no message'}"
        reason += f" {fault.details}" if fault.details else ""
        # ArcGIS says 400 for a wrong address, but also for a query that ran out of time.
        if fault.code in (408, 429) or fault.code >= 500 or (fault.code == 400 and path):
            raise _PassingError(reason, response.headers.get("Retry-After", ""))
        raise SeverityError(f"{self.url}: {reason}. {_CHECK_ADDRESS}")

    def _wait_seconds(self, state: tenacity.RetryCallState) -> float:
        backoff = tenacity.wait_exponential(self.backoff_seconds)(state)
        return min(max(backoff, _failure(state).wait_seconds), MAX_WAIT_SECONDS)

    def _announce_retry(self, state: tenacity.RetryCallState) -> None:
        self.progress(f"Download: {_failure(state)}. Trying again in {state.upcoming_sleep:g} s")


def _failure(state: tenacity.RetryCallState) -> _PassingError:
    error = state.outcome and state.outcome.exception()
    assert isinstance(error, _PassingError)
    return error


def download_collisions(
    url: str,
    destination: Path,
    progress: Callable[[str], None],
    *,
    accept_fewer_rows: bool = False,
    timeout_seconds: float = 60,
    attempts: int = 6,
    backoff_seconds: float = 1,
) -> Path:
    """Replace the file `destination` with the layer's rows, if they all arrive, and return it.

    `attempts` and `timeout_seconds` hold for each request. The wait doubles after each failure.
    """
    url = url.partition("?")[0].rstrip("/").removesuffix("/query")
    with requests.Session() as session:
        service = _Service(url, session, progress, timeout_seconds, attempts, backoff_seconds)
        table = _fetch_layer(service)
    with explain_disk_errors(destination.parent), replacing(destination) as partial:
        pyarrow.parquet.write_table(table, partial)
    return destination


def _fetch_layer(service: _Service) -> pa.Table:
    layer = service.describe()
    id_field = layer.object_id_field or next(iter(layer.fields_of_type("esriFieldTypeOID")), None)
    if id_field is None:
        raise SeverityError(f"{service.url} is not a layer with object ids. {_CHECK_ADDRESS}")
    n_rows = service.count()
    if n_rows <= 0:
        raise SeverityError(f"{service.url} has no rows at the moment. {_TRY_LATER}")

    try:
        table = _fetch_rows(service, layer, id_field, n_rows)
    except (pa.ArrowException, OverflowError) as error:
        raise SeverityError(
            f"{service.url} sent values that do not fit their fields ({error}). {_TRY_LATER}"
        ) from error

    # An edit between two pages shifts the offsets, which skips rows without a trace in any page.
    if service.count() != n_rows or service.describe().editing_info != layer.editing_info:
        raise SeverityError(f"{service.url} was edited during the download. {_TRY_LATER}")
    return table


def _fetch_rows(service: _Service, layer: _Layer, id_field: str, n_rows: int) -> pa.Table:
    page_rows = min(PAGE_ROWS, layer.max_record_count or PAGE_ROWS)
    pages, n_received, last_id = [], 0, float("-inf")
    service.progress(f"Downloading {n_rows:,} rows from {service.url}")
    # A server may send fewer rows than asked for, so the offset counts the rows received.
    while n_received < n_rows and (rows := service.page(id_field, n_received, page_rows)):
        for row in rows:
            row_id = row.get(id_field)
            if not isinstance(row_id, int) or row_id <= last_id:
                raise SeverityError(
                    f"{service.url} sent {id_field} {row_id} twice or out of order: it ignores "
                    f"paging, or was edited during the download. {_TRY_LATER}"
                )
            last_id = row_id
        pages.append(pa.Table.from_struct_array(pa.array(rows)))
        n_received += len(rows)
        service.progress(f"Downloaded {n_received:,} of {n_rows:,} rows")
    if n_received != n_rows:
        raise SeverityError(
            f"{service.url} counts {n_rows:,} rows but sent {n_received:,}. {_TRY_LATER}"
        )

    # One chunk a column, so that the file's bytes do not depend on where the pages ended.
    table = pa.concat_tables(pages, promote_options="permissive").combine_chunks()
    dates = layer.fields_of_type("esriFieldTypeDate")
    instant = pa.timestamp("ms", "UTC")
    schema = [field.with_type(instant) if field.name in dates else field for field in table.schema]
    return table.cast(pa.schema(schema))
