"""Downloads every row of an ArcGIS layer into one Parquet file."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet
import requests

from severity_assets.errors import SeverityError, Tell
from severity_assets.sources import limits
from severity_assets.sources.address import layer_address
from severity_assets.sources.arcgis import CHECK_ADDRESS, TRY_LATER, Layer, Page, Service
from severity_assets.sources.formats.points import read_points
from severity_assets.storage.files import explain_disk_errors, replacing

PAGE_ROWS = 2_000
LEAST_SHARE_OF_EARLIER_ROWS = 0.9


def download_collisions(
    url: str,
    destination: Path,
    progress: Tell,
    *,
    accept_fewer_rows: bool = False,
    timeout_seconds: float = 60,
    attempts: int = 7,
    backoff_seconds: float = 1,
) -> Path:
    """Replaces the file `destination` with the layer's rows, if they all arrive, and returns it.

    `attempts` and `timeout_seconds` hold for each request. The wait doubles after each failure,
    and by default the waits together outlast a quota's window of a minute.
    """
    url = layer_address(url)
    with requests.Session() as session:
        service = Service(url, session, progress, timeout_seconds, attempts, backoff_seconds)
        table = _fetch_layer(service)
    n_earlier = _count_saved_rows(destination)
    if table.num_rows < LEAST_SHARE_OF_EARLIER_ROWS * n_earlier and not accept_fewer_rows:
        raise SeverityError(
            f"{url} has shrunk from {n_earlier:,} rows to {table.num_rows:,}, so the earlier "
            f"download was kept as {destination}. Try again later, as the layer may be reloading. "
            "If the fall is right, set accept_fewer_rows = true under [download] in the settings."
        )
    with explain_disk_errors(destination.parent), replacing(destination) as partial:
        pyarrow.parquet.write_table(table, partial)
    return destination


def _count_saved_rows(path: Path) -> int:
    try:
        return int(pyarrow.parquet.read_metadata(path).num_rows)
    except OSError, pa.ArrowException:
        return 0


def _fetch_layer(service: Service) -> pa.Table:
    layer = service.describe()
    id_field = layer.object_id_field or next(iter(layer.fields_of_type("esriFieldTypeOID")), None)
    if id_field is None:
        raise SeverityError(f"{service.url} is not a layer with object ids. {CHECK_ADDRESS}")
    n_counted = service.count()
    limits.check_limit(service.url, n_counted, limits.MAX_ROWS, "rows")
    service.progress(f"Downloading {n_counted:,} rows from {service.url}")

    tables, n_received = [], 0
    try:
        for page in _fetch_pages(service, layer, id_field):
            tables.append(_to_table(service.url, page))
            n_received += len(page.features)
            limits.check_limit(service.url, n_received, limits.MAX_ROWS, "rows")
            service.progress(f"Downloaded {n_received:,} of {max(n_counted, n_received):,} rows")
        # A count may be stale, so it never ends the paging. It can only show that rows are missing.
        if n_received < n_counted and n_received < service.count():
            raise SeverityError(
                f"{service.url} counts {n_counted:,} rows but sent {n_received:,}. {TRY_LATER}"
            )
        if not tables:
            raise SeverityError(f"{service.url} has no rows at the moment. {TRY_LATER}")
        return _join(tables, layer)
    except (pa.ArrowException, OverflowError) as error:
        raise SeverityError(
            f"{service.url} sent values that do not fit their fields ({error}). {TRY_LATER}"
        ) from error


def _fetch_pages(service: Service, layer: Layer, id_field: str) -> Iterator[Page]:
    """Each page starts after the last id received, so an edit between two pages skips no row."""
    takes_a_size = (layer.advanced_query_capabilities or {}).get("supportsPagination", True)
    n_rows = min(PAGE_ROWS, layer.max_record_count or PAGE_ROWS) if takes_a_size else None
    last_ids: list[int] = []
    while True:
        last_id = last_ids[-1] if last_ids else None
        page = service.page(id_field, last_id, n_rows)
        if page.features:
            last_ids.append(_read_ids(service.url, page, id_field, last_id)[-1])
            yield page
        if not page.features or page.exceeded_transfer_limit is False:
            break
    # A layer that is loaded anew gives its rows new ids, and so they would all have come twice.
    if len(last_ids) > 1:
        page = service.page(id_field, None, 1 if takes_a_size else None)
        if not page.features or _read_ids(service.url, page, id_field, None)[0] > last_ids[0]:
            raise SeverityError(f"{service.url} was reloaded during the download. {TRY_LATER}")


def _read_ids(url: str, page: Page, id_field: str, after: int | None) -> list[int]:
    ids = []
    for feature in page.features:
        row_id = feature.attributes.get(id_field)
        if not isinstance(row_id, int) or (after is not None and row_id <= after):
            raise SeverityError(
                f"{url} sent {id_field} {row_id} twice or out of order, so it cannot be read "
                f"page by page. {TRY_LATER}"
            )
        ids.append(row_id)
        after = row_id
    return ids


def _to_table(url: str, page: Page) -> pa.Table:
    table = pa.Table.from_struct_array(pa.array([each.attributes for each in page.features]))
    features = [{"geometry": each.geometry} for each in page.features]
    points = read_points(url, features, {"spatialReference": page.spatial_reference})
    for name, numbers in points.items():
        table = table.append_column(name, pa.array(numbers, pa.float64(), from_pandas=True))
    return table


def _join(tables: list[pa.Table], layer: Layer) -> pa.Table:
    # One chunk a column, so that the file's bytes do not depend on where the pages ended.
    table = pa.concat_tables(tables, promote_options="permissive").combine_chunks()
    dates = layer.fields_of_type("esriFieldTypeDate")
    instant = pa.timestamp("ms", "UTC")
    schema = [field.with_type(instant) if field.name in dates else field for field in table.schema]
    return table.cast(pa.schema(schema))
