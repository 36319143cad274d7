"""The cache: one checksummed folder per asset and key, of Parquet, NumPy and JSON files."""

import fcntl
import json
import os
import re
import shutil
from contextlib import ExitStack, suppress
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from severity_assets.storage.files import locked, remove_unless_locked, scratch_folder
from severity_assets.storage.versions import hash_file, hash_values

MANIFEST = "manifest.json"
FIELDS = "fields.json"


@dataclass(frozen=True)
class Entry:
    folder: Path
    content_hash: str
    notes: dict[str, Any]
    """What its maker wanted to know again without opening it."""

    def load(self, kind: type) -> Any:
        plain = json.loads((self.folder / FIELDS).read_bytes())
        return _read(kind, plain, self.folder)


class Store(ExitStack):
    """Every entry that it hands out is safe from eviction, by any run, until it is closed."""

    def __init__(self, root: Path) -> None:
        super().__init__()
        self.root = root

    def get(self, asset: str, key: str) -> Entry | None:
        """None if the entry is missing or damaged."""
        folder = self.root / asset / key
        with suppress(OSError, ValueError, KeyError, TypeError), ExitStack() as pin:
            pin.enter_context(locked(folder, fcntl.LOCK_SH))
            manifest = json.loads((folder / MANIFEST).read_bytes())
            entry = Entry(folder, _hash_content(folder), manifest["notes"])
            if manifest["seal"] == hash_values(key, entry.content_hash, entry.notes):
                with suppress(OSError):
                    os.utime(folder)
                self.push(pin.pop_all())
                return entry
        return None

    def put(self, asset: str, key: str, value: Any, notes: dict[str, Any]) -> Entry:
        """`value` is a dataclass of tables, arrays, such dataclasses, and plain values."""
        draft = self.enter_context(scratch_folder(self.root / asset))
        (draft / FIELDS).write_text(json.dumps(_write(type(value), value, draft, "")))
        entry = Entry(self.root / asset / key, _hash_content(draft), notes)
        seal = hash_values(key, entry.content_hash, notes)
        (draft / MANIFEST).write_text(json.dumps({"seal": seal, "notes": notes}))
        with locked(self.root / asset):
            if another_runs := self.get(asset, key):
                return another_runs
            shutil.rmtree(entry.folder, ignore_errors=True)
            draft.rename(entry.folder)
        return entry

    def has_any(self, asset: str) -> bool:
        return bool(self._entries(asset))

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

    def _entries(self, asset: str) -> list[Path]:
        folders = self.root.glob(f"{asset}/*/")
        return [folder for folder in folders if re.fullmatch("[0-9a-f]{64}", folder.name)]


def _hash_content(folder: Path) -> str:
    paths = sorted(path for path in folder.iterdir() if path.name != MANIFEST)
    return hash_values({path.name: hash_file(path) for path in paths if path.name[0] != "."})


def _write(kind: Any, value: Any, folder: Path, name: str) -> Any:
    """Writes the tables and arrays in `value`, and returns the rest with their names in place."""
    name = name.lstrip(".")
    if kind is pd.DataFrame:
        value.to_parquet(folder / f"{name}.parquet", index=False)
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
    if get_origin(kind) is np.ndarray:
        return np.load(folder / plain, allow_pickle=False)
    if isinstance(kind, type) and is_dataclass(kind):
        kinds = get_type_hints(kind)
        return kind(**{name: _read(kinds[name], each, folder) for name, each in plain.items()})
    if item := _dataclass_items(kind):
        return tuple(_read(item, each, folder) for each in plain)
    return TypeAdapter(kind).validate_python(plain)


def _dataclass_items(kind: Any) -> Any:
    """The dataclass X, if `kind` is tuple[X, ...]."""
    return get_origin(kind) is tuple and is_dataclass(get_args(kind)[0]) and get_args(kind)[0]
