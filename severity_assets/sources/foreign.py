"""Formats that are known but not read, so that an error can name them."""

import re
from pathlib import PurePath

_PACKED = (".gz", ".bz2", ".xz")
_BY_SUFFIX = {
    ".dta": "Stata",
    ".dbf": "dBase",
    ".shp": "shapefile",
    ".sav": "SPSS",
    ".sas7bdat": "SAS",
    ".xpt": "SAS",
    ".rds": "R",
    ".rda": "R",
    ".rdata": "R",
    ".mdb": "Access",
    ".accdb": "Access",
    ".sqlite": "SQLite",
    ".gpkg": "GeoPackage",
    ".feather": "Feather",
    ".pkl": "pickle",
    ".ods": "OpenDocument",
    ".xlsb": "binary Excel",
    ".7z": "7-Zip",
    ".rar": "RAR",
    ".zst": "Zstandard",
    ".tar": "tar",
    ".tgz": "tar",
}
_BY_START = {
    rb"<stata_dta>|[\x69-\x73][\x01\x02]\x01\x00": "Stata",
    rb"[\x03\x30\x83\x8b].[\x01-\x0c][\x01-\x1f]...\x00": "dBase",
    rb"\$FL[23]": "SPSS",
    rb"SQLite format": "SQLite",
    rb"%PDF-": "PDF",
}


def format_by_name(name: str) -> str | None:
    path = PurePath(name.lower())
    return _BY_SUFFIX.get((path.with_suffix("") if path.suffix in _PACKED else path).suffix)


def format_by_content(data: bytes) -> str | None:
    return next(
        (kind for start, kind in _BY_START.items() if re.match(start, data, re.DOTALL)), None
    )


def explain_foreign(name: str, kind: str) -> str:
    return f"{name}: this format cannot be read ({kind}). Save the table as CSV, Parquet or .xlsx."
