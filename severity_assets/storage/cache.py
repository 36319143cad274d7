"""The cache: one checksummed folder per asset and key, of Parquet, NumPy and JSON files."""

import fcntl
import json
import os
import re
import shutil
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass, fields, is_dataclass
from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import TypeAdapter

from severity_assets.storage.files import locked, remove_unless_locked, scratch_folder
from severity_assets.storage.sealed import Checksums, checksum_files, files_match, put_in_place
from severity_assets.storage.versions import hash_values

MANIFEST = "manifest.json"
FIELDS = "fields.json"


@dataclass(frozen=True)
class Manifest:
    key: str
    checksums: Checksums
    failures: dict[str, str]
    """By check that the value failed, what is wrong and what to do."""


@dataclass(frozen=True)
class Entry:
    folder: Path
    content_hash: str
    failures: dict[str, str]

    def load[Value](self, kind: type[Value]) -> Value:
        value: Value = _read(kind, json.loads((self.folder / FIELDS).read_bytes()), self.folder)
        return value

    def read_field(self, name: str) -> Any:
        """One plain field of the value, without loading its tables."""
        return json.loads((self.folder / FIELDS).read_bytes())[name]


class Cache(ExitStack):
    """Every entry that it hands out is safe from eviction, by any run, until it is closed."""

    def __init__(self, root: Path) -> None:
        super().__init__()
        self.root = root

    def get(self, name: str, key: str) -> Entry | None:
        """None if the entry is missing or damaged."""
        folder = self.root / name / key
        with suppress(OSError, ValueError, KeyError, TypeError), ExitStack() as pin:
            pin.enter_context(locked(folder, fcntl.LOCK_SH))
            content = json.loads((folder / MANIFEST).read_bytes())
            seal, manifest = content.pop("seal"), Manifest(**content)
            is_ours = manifest.key == key and seal == hash_values(manifest)
            if is_ours and files_match(folder, manifest.checksums):
                with suppress(OSError):
                    os.utime(folder)
                self.push(pin.pop_all())
                return Entry(folder, hash_values(manifest.checksums), manifest.failures)
        return None

    def put(self, name: str, key: str, value: Any, failures: Mapping[str, str] = {}) -> Entry:
        """`value` is a table, an array, a plain value, or a dataclass of these, nested or not.

        If another run has put the entry meanwhile, that one is kept.
        """
        folder = self.root / name / key
        draft = self.enter_context(scratch_folder(folder.parent))
        (draft / FIELDS).write_text(json.dumps(_write(type(value), value, draft, "")))
        manifest = Manifest(key, checksum_files(draft), dict(failures))
        seal = {"seal": hash_values(manifest)}
        (draft / MANIFEST).write_text(json.dumps(asdict(manifest) | seal))
        with locked(folder.parent):
            if existing := self.get(name, key):
                return existing
            # Renaming the draft keeps its lock against eviction, so a damaged entry must go first.
            shutil.rmtree(folder, ignore_errors=True)
            put_in_place(draft, folder, MANIFEST)
        return Entry(folder, hash_values(manifest.checksums), manifest.failures)

    def fetch[Value](
        self, name: str, key: str, kind: type[Value], compute: Callable[[], Value]
    ) -> Value:
        """The cached value, which is computed and kept if it is not there."""
        if entry := self.get(name, key):
            return entry.load(kind)
        value = compute()
        self.put(name, key, value)
        return value

    def has_any(self, name: str) -> bool:
        return bool(self._entries(name))

    def evict(self, max_bytes: float) -> None:
        """Removes the least recently used entries that no run holds, until the rest fit."""
        entries = []
        for folder in self._entries("*"):
            with suppress(FileNotFoundError):
                size = sum(path.stat().st_size for path in folder.iterdir())
                entries.append((folder.stat().st_mtime_ns, size, folder))
        excess = sum(size for _, size, _ in entries) - max_bytes
        for _, size, folder in sorted(entries):
            if excess > 0 and remove_unless_locked(folder):
                excess -= size

    def _entries(self, name: str) -> list[Path]:
        folders = self.root.glob(f"{name}/*/")
        return [folder for folder in folders if re.fullmatch("[0-9a-f]{64}", folder.name)]


def _write(kind: Any, value: Any, folder: Path, name: str) -> Any:
    """Writes the tables and arrays in `value`, and returns the rest with their names in place."""
    name = name.lstrip(".")
    if kind is pd.DataFrame:
        name = name or "table"
        value.to_parquet(folder / f"{name}.parquet")
        return f"{name}.parquet"
    if isinstance(value, np.ndarray):
        np.save(folder / f"{name}.npy", value, allow_pickle=False)
        return f"{name}.npy"
    if is_dataclass(kind):
        kinds = get_type_hints(kind)
        return {
            field: _write(kinds[field], getattr(value, field), folder, f"{name}.{field}")
            for field in (each.name for each in fields(kind))
        }
    if item := _dataclass_items(kind):
        return [_write(item, each, folder, f"{name}.{index}") for index, each in enumerate(value)]
    return TypeAdapter(kind).dump_python(value, mode="json")


def _read(kind: Any, plain: Any, folder: Path) -> Any:
    if kind is pd.DataFrame:
        return pd.read_parquet(folder / plain)
    if (get_origin(kind) or kind) in (NDArray, np.ndarray):
        return np.load(folder / plain, allow_pickle=False)
    if isinstance(kind, type) and is_dataclass(kind):
        kinds = get_type_hints(kind)
        return kind(**{name: _read(kinds[name], each, folder) for name, each in plain.items()})
    if item := _dataclass_items(kind):
        return tuple(_read(item, each, folder) for each in plain)
    return TypeAdapter(kind).validate_python(plain)


def _dataclass_items(kind: Any) -> Any:
    """The dataclass X if `kind` is tuple[X, ...], and otherwise None."""
    item = get_args(kind)[0] if get_origin(kind) is tuple else None
    return item if is_dataclass(item) else None
