"""Serves the reports' pages on loopback, because the Dagster UI can link to a URL but no file."""

import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import dagster as dg

ADDRESS_VARIABLE = "SEVERITY_REPORTS_URL"
LOOPBACK = "127.0.0.1"
_PAGE_PATH = re.compile(r"/([^./\\\x00][^/\\\x00]*/report\.html)")


def report_link(page: Path) -> dict[str, Any]:
    """The metadata that leads to a page: its path and, under `severity ui`, a link."""
    shown: dict[str, Any] = {}
    if address := os.environ.get(ADDRESS_VARIABLE):
        url = f"{address}/{quote(page.parent.name)}/{page.name}"
        shown["open the report"] = dg.MetadataValue.url(url)
    return shown | {"report": dg.MetadataValue.path(page)}


class _Pages(BaseHTTPRequestHandler):
    """Gives out pages alone: no tables of rows, no models and no listings."""

    def __init__(self, reports: Path, *arguments: Any) -> None:
        self.reports = reports
        super().__init__(*arguments)

    def do_GET(self) -> None:
        asked = _PAGE_PATH.fullmatch(unquote(self.path))
        # Another host's name here means that some web page has pointed that name at loopback.
        is_local = self.headers.get("Host", "").partition(":")[0] in (LOOPBACK, "localhost")
        if not (is_local and asked and (self.reports / asked[1]).is_file()):
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        content = (self.reports / asked[1]).read_bytes()
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, format: str, *args: Any) -> None:
        """The terminal belongs to Dagster."""


@contextmanager
def serve_reports(reports: Path, port: int) -> Iterator[str]:
    """Yields the address. It keeps to `port` if it can, so that earlier links still open."""
    handler = partial(_Pages, reports)
    try:
        server = ThreadingHTTPServer((LOOPBACK, port), handler)
    except OSError, OverflowError:
        server = ThreadingHTTPServer((LOOPBACK, 0), handler)
    with server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://{LOOPBACK}:{server.server_port}"
        finally:
            server.shutdown()
