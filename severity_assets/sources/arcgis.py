"""Questions to an ArcGIS layer, each asked again after a failure that may pass."""

import re
from dataclasses import dataclass
from typing import Any, Self

import requests
import tenacity
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic.alias_generators import to_camel

from severity_assets.errors import SeverityError, Tell
from severity_assets.sources.formats.points import WGS_84

MAX_WAIT_SECONDS = 120

CHECK_ADDRESS = (
    "Check the address in the source or in the setting [download] url. "
    "A layer's ends in /FeatureServer/0 or the like."
)
TRY_LATER = "Try again later, or download the file by hand."


class _Fault(BaseModel):
    code: int = 500
    message: str | None = None
    details: list[Any] | str | None = None


class _Reply(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)

    error: _Fault | None = None


class Layer(_Reply):
    object_id_field: str | None = None
    max_record_count: int | None = None
    fields: list[dict[str, Any]] | None = None
    advanced_query_capabilities: dict[str, Any] | None = None

    def fields_of_type(self, esri_type: str) -> list[str]:
        return [field["name"] for field in self.fields or () if field.get("type") == esri_type]


class _Count(_Reply):
    count: int


class _Feature(BaseModel):
    attributes: dict[str, Any]
    geometry: dict[str, Any] | None = None


class Page(_Reply):
    features: list[_Feature]
    spatial_reference: dict[str, Any] | None = None
    exceeded_transfer_limit: bool | None = None
    """Whether more rows follow. Not every service says."""

    @model_validator(mode="after")
    def _moves_on(self) -> Self:
        if self.exceeded_transfer_limit and not self.features:
            raise ValueError("a page without rows cannot be followed by more")
        return self


class _PassingError(Exception):
    """A failure that another attempt may not meet."""

    def __init__(self, reason: str, retry_after: str = "") -> None:
        super().__init__(reason)
        self.wait_seconds = int(retry_after) if retry_after.isdecimal() else 0


@dataclass(frozen=True)
class Service:
    url: str
    session: requests.Session
    progress: Tell
    timeout_seconds: float
    attempts: int
    backoff_seconds: float

    def describe(self) -> Layer:
        return self._ask("", {}, Layer)

    def count(self) -> int:
        return self._ask("/query", {"where": "1=1", "returnCountOnly": "true"}, _Count).count

    def page(self, id_field: str, after: int | None, n_rows: int | None) -> Page:
        """The rows whose ids follow `after`, in order. The service may send fewer than `n_rows`."""
        query = {
            "where": "1=1" if after is None else f"{id_field} > {after}",
            "outFields": "*",
            "returnGeometry": "true",
            "outSR": str(WGS_84),
            "orderByFields": f"{id_field} ASC",
        }
        if n_rows:
            query["resultRecordCount"] = str(n_rows)
        return self._ask("/query", query, Page)

    def _ask[Reply: _Reply](self, path: str, query: dict[str, str], shape: type[Reply]) -> Reply:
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
                f"{self.url}: {error}, on the last of {self.attempts} attempts. {TRY_LATER}"
            ) from error
        return reply

    def _ask_once[Reply: _Reply](
        self, path: str, query: dict[str, str], shape: type[Reply]
    ) -> Reply:
        try:
            response = self.session.get(
                self.url + path, params=query | {"f": "json"}, timeout=self.timeout_seconds
            )
        except requests.Timeout as error:
            raise _PassingError(f"no answer within {self.timeout_seconds:g} s") from error
        except ValueError as error:
            raise SeverityError(f"{self.url!r} is not a web address. {CHECK_ADDRESS}") from error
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
            # ArcGIS Online words its wish in the error's details, and sends no header.
            worded = re.search(r"retry after (\d+) ?sec", reason, re.IGNORECASE)
            retry_after = worded[1] if worded else response.headers.get("Retry-After", "")
            raise _PassingError(reason, retry_after)
        raise SeverityError(f"{self.url}: {reason}. {CHECK_ADDRESS}")

    def _wait_seconds(self, state: tenacity.RetryCallState) -> float:
        backoff = tenacity.wait_exponential(self.backoff_seconds)(state)
        return min(max(backoff, _failure(state).wait_seconds), MAX_WAIT_SECONDS)

    def _announce_retry(self, state: tenacity.RetryCallState) -> None:
        self.progress(f"Download: {_failure(state)}. Trying again in {state.upcoming_sleep:g} s")


def _failure(state: tenacity.RetryCallState) -> _PassingError:
    error = state.outcome and state.outcome.exception()
    assert isinstance(error, _PassingError)
    return error
