"""Hashes of code and values, and library versions: what makes a cached result trustworthy."""

import hashlib
import json
import platform
import re
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from pydantic_core import to_jsonable_python

PACKAGE = Path(__file__).parents[1]
LIBRARIES = ("numpy", "pandas", "pyarrow", "scikit-learn", "scipy")
"""Those on which the figures depend."""
_IMPORT = re.compile(r"from severity_assets\.?([\w.]*) import (\([^)]*\)|.*)")
"""Quicker than parsing, which every cached run would pay for. A test compares the two."""


def hash_values(*values: object) -> str:
    return hashlib.sha256(json.dumps(to_jsonable_python(values)).encode()).hexdigest()


def hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def hash_code(*modules: str) -> str:
    """Hashes these modules of the package, such as `features.split`, and all that they import."""
    return hash_values([_hash_module(name) for name in sorted(covered_modules(*modules))])


def covered_modules(*modules: str) -> set[str]:
    """These modules and those that they import, near or far, at the top or in a function."""
    found, waiting = set(), list(modules)
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            waiting += _imports(name)
    return found


@cache
def _imports(module: str) -> list[str]:
    names = []
    for origin, members in _IMPORT.findall(_module_path(module).read_text(encoding="utf-8")):
        names += [origin, *(f"{origin}.{member}" for member in re.findall(r"\w+", members))]
    return [name.lstrip(".") for name in names if name and _module_path(name).is_file()]


def _module_path(module: str) -> Path:
    path = PACKAGE.joinpath(*module.split("."))
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


@cache
def _hash_module(module: str) -> list[str]:
    """A module that loads Jinja templates is hashed together with its folder's templates."""
    path = _module_path(module)
    has_templates = b"PackageLoader" in path.read_bytes()
    return _hash_tree(path) + (_hash_tree(path.with_name("templates")) if has_templates else [])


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
