"""An ArcGIS FeatureServer layer on loopback, with faults on request.

with serve_layer(service_rows(make_sample(3000))) as layer:
    layer.faults = {2: status(503)}
    download_collisions(layer.url, path, print)
"""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pandas as pd

LAYER_PATH = "/arcgis/rest/services/Collisions/FeatureServer/0"
FIELD_TYPES = {"OBJECTID": "esriFieldTypeOID", "INCDATE": "esriFieldTypeDate"}


@dataclass(frozen=True)
class Answer:
    body: bytes
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    delay_seconds: float = 0


def status(code: int, **headers: str) -> Answer:
    return Answer(b"<html>Sorry</html>", code, headers)


def error_inside_200(
    code: int, message: str = "Unable to complete operation.", *details: str
) -> Answer:
    return _as_json({"error": {"code": code, "message": message, "details": details}})


def quota_exceeded() -> Answer:
    return error_inside_200(429, "Too many requests.", "Quota exceeded. Retry after 60 sec.")


def _as_json(content: dict) -> Answer:
    return Answer(json.dumps(content).encode())


def service_rows(export: pd.DataFrame) -> list[dict]:
    """A table in the classic export's shape, with the names, codes and dates of today's service."""
    today = export.assign(
        OBJECTID=range(1, len(export) + 1),
        SEVERITYCODE=export["SEVERITYCODE"].map({"1": "1", "2": "2", "2b": "3", "3": "4"}),
        SEVERITYDESC=export["SEVERITYDESC"].replace(
            {"Fatality Collision": "Fatal Collision", "Unknown": None}
        ),
        ADDRTYPE=export["ADDRTYPE"].str[0],
        INCDATE=pd.to_datetime(export["INCDATE"].str[:10]).dt.tz_localize("America/Los_Angeles"),
    )
    today["INCDATE"] = today["INCDATE"].dt.as_unit("ms").astype("int64")
    names = {
        "SEVERITYCODE": "MAXSEVERITYCODE",
        "SEVERITYDESC": "MAXSEVERITYDESC",
        "COLLISIONTYPE": "ST_COLLISIONTYPE",
    }
    rows = json.loads(today.rename(columns=names).to_json(orient="records"))
    for row in rows:
        x, y = row.pop("X"), row.pop("Y")
        row["geometry"] = None if x is None else {"x": x, "y": y}
    return rows


@dataclass
class Layer:
    """The service's state, which a test may change while it runs."""

    rows: list[dict]
    """Each row's attributes, and under `geometry` its point in degrees, if it has one."""
    page_cap: int = 2000
    """The most rows in one answer. The layer advertises 2,000 whatever this is."""
    claimed_count: int | None = None
    ignores_where: bool = False
    takes_a_page_size: bool = True
    says_when_done: bool = True
    faults: dict[int, Answer | Callable[[], None]] = field(default_factory=dict)
    """By the request's number, from 0: another answer, or something to do before answering."""
    outage: Answer | None = None
    """The answer to every request."""
    requests: list[dict[str, str]] = field(default_factory=list)
    url: str = ""

    def answer(self, path: str, query: dict[str, str]) -> Answer:
        fault = self.outage or self.faults.get(len(self.requests))
        self.requests.append(query)
        if isinstance(fault, Answer):
            return fault
        if fault:
            fault()
        if query.get("f") != "json":
            return status(200)
        if path == LAYER_PATH:
            return _as_json(self._describe())
        if path != f"{LAYER_PATH}/query":
            return error_inside_200(400, "Invalid URL")
        if query.get("returnCountOnly") == "true":
            return _as_json({"count": self.claimed_count or len(self.rows)})
        if "resultRecordCount" in query and not self.takes_a_page_size:
            return error_inside_200(400, "Pagination is not supported.")
        return _as_json(self._page(query))

    def _describe(self) -> dict:
        names = self.rows[0] if self.rows else ["OBJECTID"]
        return {
            "objectIdField": "OBJECTID",
            "maxRecordCount": 2000,
            "advancedQueryCapabilities": {"supportsPagination": self.takes_a_page_size},
            "fields": [
                {"name": name, "type": FIELD_TYPES.get(name, "esriFieldTypeString")}
                for name in names
                if name != "geometry"
            ],
        }

    def _page(self, query: dict[str, str]) -> dict:
        rows = self.rows
        if order := query.get("orderByFields"):
            rows = sorted(rows, key=lambda row: row[order.split()[0]])
        if query["where"] != "1=1" and not self.ignores_where:
            name, last_id = query["where"].split(" > ")
            rows = [row for row in rows if row[name] > int(last_id)]
        end = min(self.page_cap, int(query.get("resultRecordCount", self.page_cap)))
        wants_degrees = query.get("returnGeometry") == "true" and query.get("outSR") == "4326"
        page = {"features": [_as_feature(row, wants_degrees) for row in rows[:end]]}
        if self.says_when_done:
            page["exceededTransferLimit"] = end < len(rows)
        return page


def _as_feature(row: dict, with_point: bool) -> dict:
    attributes = dict(row)
    point = attributes.pop("geometry", None)
    return {"attributes": attributes} | ({"geometry": point} if point and with_point else {})


@contextmanager
def serve_layer(rows: list[dict], **state) -> Iterator[Layer]:
    layer = Layer(rows, **state)
    closing = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            address = urlsplit(self.path)
            answer = layer.answer(address.path, dict(parse_qsl(address.query)))
            closing.wait(answer.delay_seconds)
            with suppress(ConnectionError):
                self.send_response(answer.status)
                for name, value in ({"Content-Length": len(answer.body)} | answer.headers).items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(answer.body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        layer.url = f"http://127.0.0.1:{server.server_port}{LAYER_PATH}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield layer
        finally:
            closing.set()
            server.shutdown()
