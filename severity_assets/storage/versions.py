"""Hashes of code and values, and library versions: what makes a cached result trustworthy."""

import hashlib
import json
import platform
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from pydantic_core import to_jsonable_python

PACKAGE = Path(__file__).parents[1]
LIBRARIES = ("numpy", "pandas", "pyarrow", "scikit-learn", "scipy")
"""Those on which the figures depend."""


def hash_values(*values: object) -> str:
    return hashlib.sha256(json.dumps(to_jsonable_python(values)).encode()).hexdigest()


def hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def hash_source(*parts: str) -> str:
    """Of these files and folders of the package, wherever it is installed."""
    return hash_values([_hash_tree(PACKAGE / part) for part in parts])


@cache
def _hash_tree(root: Path) -> list[str]:
    paths = sorted(root.rglob("*")) if root.is_dir() else [root]
    return [hash_file(path) for path in paths if path.suffix in (".py", ".html", ".css", ".js")]


def library_versions(*others: str) -> dict[str, str]:
    python = ".".join(platform.python_version_tuple()[:2])
    return {"python": python} | {name: _version(name) for name in (*LIBRARIES, *others)}


_version = cache(metadata.version)


@cache
def package_version(package: str) -> str:
    """Of a package named by import. One's own code has no version, so its source stands for it."""
    spec = find_spec(package) if package.isidentifier() else None
    if spec is None:
        return "not installed"
    roots = [Path(place) for place in spec.submodule_search_locations or [spec.origin or ""]]
    if all("site-packages" in root.parts for root in roots):
        for distribution in metadata.packages_distributions().get(package, []):
            return _version(distribution)
    return hash_values([_hash_tree(root) for root in roots])[:12]
