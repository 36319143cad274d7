"""How much input is accepted. Each limit is well above any city's real records."""

from severity_assets.errors import SeverityError

MAX_BYTES = 2_000_000_000
"""Of one file, both as stored and unpacked."""
MAX_PACKING_RATIO = 200
"""Real tables pack to about a fifteenth of their size."""
SMALL_BYTES = 128_000_000
"""Up to this unpacked size, any ratio is accepted."""
MAX_JSON_BYTES = 1_000_000_000
MAX_ROWS = 10_000_000
MAX_COLUMNS = 1_000
MAX_CELLS = 250_000_000
MAX_SHEET_CELLS = 50_000_000
MAX_LEVELS = 50_000


def check_limit(name: str, found: int, limit: int, what: str) -> None:
    if found > limit:
        raise SeverityError(
            f"{name}: has more than the limit of {limit:,} {what}. "
            "Check that it is the right file, or keep only the rows and columns that you need."
        )


def check_unpacked_size(name: str, n_unpacked: int, n_packed: int) -> None:
    limit = min(MAX_BYTES, max(SMALL_BYTES, MAX_PACKING_RATIO * n_packed))
    check_limit(name, n_unpacked, limit, f"bytes unpacked from its {n_packed:,}")


def check_shape(name: str, n_rows: int, n_columns: int) -> None:
    check_limit(name, n_rows, MAX_ROWS, "rows")
    check_limit(name, n_columns, MAX_COLUMNS, "columns")
    check_limit(name, n_rows * n_columns, MAX_CELLS, "cells")
