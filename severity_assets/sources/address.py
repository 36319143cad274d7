"""A source that is a web address. Imports only the standard library."""

import hashlib
import re


def is_address(source: str) -> bool:
    return source.strip().lower().startswith(("http://", "https://"))


def layer_address(url: str) -> str:
    """The layer's own address, without a query that was pasted with it."""
    return re.split(r"[?#]", url.strip())[0].rstrip("/").removesuffix("/query")


def download_name(url: str) -> str:
    """The name of a layer's saved file: its service's name, and a hash that no other layer has."""
    address = layer_address(url)
    service = re.search(r"([\w-]{1,60})/(?:Feature|Map)Server/", address, re.IGNORECASE | re.ASCII)
    digest = hashlib.sha256(address.encode()).hexdigest()[:8]
    return f"{service[1] if service else 'layer'}-{digest}.parquet"
