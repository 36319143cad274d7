"""GeoJSON, an ArcGIS service's answer, a list of records, or one record a line."""

import json
from typing import Any

import pandas as pd
import pyarrow as pa

from severity_assets.errors import SeverityError
from severity_assets.sources import limits
from severity_assets.sources.formats.grid import name_columns
from severity_assets.sources.formats.points import read_points

_PARTS_OF_A_FEATURE = {"attributes", "properties", "geometry"}


def read_json(name: str, text: bytes) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """A row per record, with its point if it has one, and notes for the account."""
    limits.check_limit(name, len(text), limits.MAX_JSON_BYTES, "bytes of JSON")
    limits.check_limit(name, text.count(b"{") + text.count(b"["), limits.MAX_ROWS, "JSON objects")
    document = _load(name, text)
    features = _records(name, document)
    records = [_fields(name, feature) for feature in features]
    headers: dict[str, Any] = {}
    for record in records:
        headers.update(record)
    limits.check_shape(name, len(records), len(headers))
    cells: dict[str, list[Any]] = {
        header: [record.get(header) for record in records] for header in headers
    }
    cells |= read_points(name, features, document if isinstance(document, dict) else {})
    columns = [_as_text(values) for values in cells.values()]
    table = pa.table(columns, names=name_columns(list(cells))).to_pandas()
    if isinstance(document, dict) and _is_one_page(document):
        return table, (f"{name} is one page of the service's answer, which has more rows.",)
    return table, ()


def _load(name: str, text: bytes) -> Any:
    try:
        if name.lower().removesuffix(".gz").endswith((".jsonl", ".ndjson")):
            lines = [line for line in text.splitlines() if line.strip()]
            return json.loads(b"[%b]" % b",\n".join(lines))
        return json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        raise SeverityError(
            f"{name}: is not valid JSON ({error}). Download it again if it was cut short. "
            "A file with one record a line must be named .jsonl."
        ) from error


def _records(name: str, document: Any) -> list[Any]:
    if isinstance(document, list):
        return document
    if not isinstance(document, dict):
        return [document]
    if "error" in document:
        raise SeverityError(
            f"{name}: holds a service's error in place of data: {str(document['error'])[:200]}. "
            "Download it again."
        )
    if isinstance(document.get("features"), list):
        return list(document["features"])
    lists = [value for value in document.values() if isinstance(value, list) and value]
    if len(lists) != 1:
        raise SeverityError(
            f"{name}: holds no single list of records, only the keys {list(document)[:8]}. "
            "Save it as GeoJSON, as a list of objects or as CSV."
        )
    return lists[0]


def _fields(name: str, record: Any) -> dict[str, Any]:
    if not isinstance(record, dict):
        raise SeverityError(
            f"{name}: has {str(record)[:60]!r} where an object with a row's fields should be. "
            "Save it as GeoJSON, as a list of objects or as CSV."
        )
    for key in ("attributes", "properties"):
        if isinstance(record.get(key), dict):
            return dict(record[key])
    is_feature = record.get("type") == "Feature" or record.keys() <= _PARTS_OF_A_FEATURE
    return {} if is_feature else record


def _is_one_page(document: dict[str, Any]) -> bool:
    # ArcGIS puts the flag at the top of its own JSON, and under `properties` in GeoJSON.
    places = (document, document.get("properties"))
    return any(isinstance(place, dict) and place.get("exceededTransferLimit") for place in places)


def _as_text(values: list[Any]) -> pa.Array:
    try:
        return pa.array(values, from_pandas=True).cast(pa.large_string())
    except pa.ArrowException, OverflowError:
        # The values are mixed or nested, as with a late "2b" among numbers.
        texts = [v if v is None or isinstance(v, str) else json.dumps(v) for v in values]
        return pa.array(texts, pa.large_string())
