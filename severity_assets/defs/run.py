"""One run's view of the cache.

An asset's key is its code version and its inputs' content. So a run finds each input by working
out its key, never through a shared pointer: it cannot be handed another run's data or settings.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from severity_assets.defs.plan import Plan
from severity_assets.defs.source import Source, open_source, recall_source, remember_source
from severity_assets.errors import ClusterError, SeverityError
from severity_assets.features.bundles import Bundles, gather_bundles
from severity_assets.storage.cache import Entry, Store
from severity_assets.storage.versions import hash_source, hash_values, library_versions

RAW = "raw_collisions"
REPORT = "metrics_report"
FINAL = "final_model"
COMMAND = "dagster asset materialize -m severity_assets --select '*{asset}'"

Shown = dict[str, Any]
"""Metadata for the UI, as JSON, so that a cache hit can show it again."""


@dataclass(frozen=True)
class Check:
    name: str
    description: str
    advice: str
    find_offenders: Callable[["Run", Any], list[str]]


@dataclass(frozen=True, kw_only=True)
class Step:
    name: str
    group: str
    description: str
    kinds: set[str]
    inputs: tuple[str, ...]
    code_version: str


@dataclass(frozen=True, kw_only=True)
class Stage(Step):
    """A step whose output lives in the cache."""

    output: type
    compute: Callable[["Run"], Any]
    show: Callable[["Run", Any], Shown]
    checks: tuple[Check, ...] = ()


def code_version(code: tuple[str, ...], *settings: object) -> str:
    """`code` names the parts of the package that the step runs."""
    source = hash_source("defs", "settings.py", "storage", *code)
    return hash_values(source, settings, library_versions())[:16]


@dataclass
class Run:
    plan: Plan
    stages: dict[str, Stage]
    store: Store
    progress: Callable[[str], None] = lambda message: None
    source: Source | None = None
    cluster_error: ClusterError | None = None
    """Kept, so that the later models do not each wait to find the same."""
    entries: dict[str, Entry | None] = field(default_factory=dict)
    values: dict[str, Any] = field(default_factory=dict)

    def materialize(self, stage: Stage) -> tuple[Entry, bool]:
        """The stage's entry, and whether the cache already had it."""
        if stage.name == RAW:
            self.source = open_source(self.plan, self.progress)
        key = self.key(stage)
        entry = cached = self.store.get(stage.name, key)
        if entry is None:
            value = stage.compute(self)
            offenders = {check.name: check.find_offenders(self, value) for check in stage.checks}
            notes = {"shown": stage.show(self, value), "offenders": offenders}
            entry = self.store.put(stage.name, key, value, notes)
        if stage.name == RAW and self.source:
            remember_source(self.plan, self.source)
        self.entries[stage.name] = entry
        return entry, cached is not None

    def key(self, step: Step, on_behalf_of: str | None = None) -> str:
        """Refuses if an input, near or far, is missing, out of date or has failed a check."""
        asset = on_behalf_of or step.name
        entries = {name: self._find(name) for name in self._upstream(step)}
        for name, entry in entries.items():
            if entry and (failures := describe_failures(self.stages[name], entry)):
                failed = " ".join(failures.values())
                raise SeverityError(f"{asset} refuses {name}, whose check failed. {failed}")
        if absent := [name for name, entry in entries.items() if entry is None]:
            states = ", ".join(
                f"{name} is {'out of date' if self.store.has_any(name) else 'missing'}"
                for name in absent
            )
            command = COMMAND.format(asset=asset)
            raise SeverityError(f"{asset} cannot run: {states}. Run: {command}")
        return self._key(step)

    def content_hash(self, name: str) -> str:
        return self._entry(name).content_hash

    def shown(self, name: str) -> Shown:
        return dict(self._entry(name).notes["shown"])

    def load(self, name: str) -> Any:
        """Always from the cache, so that a resumed run sees exactly what a whole one does."""
        return self._entry(name).load(self.stages[name].output)

    def value(self, name: str) -> Any:
        if name not in self.values:
            self.values[name] = self.load(name)
        return self.values[name]

    @cached_property
    def bundles_and_rows(self) -> tuple[Bundles, NDArray[np.int64]]:
        return gather_bundles(self.value("encoded_collisions"), self.value("fold_splits"))

    @property
    def bundles(self) -> Bundles:
        return self.bundles_and_rows[0]

    def _entry(self, name: str) -> Entry:
        entry = self.entries[name]
        assert entry is not None, "key() has refused absent inputs"
        return entry

    def _key(self, step: Step) -> str:
        if step.name == RAW:
            self.source = self.source or recall_source(self.plan)
            return hash_values(step.code_version, self.source.identity)
        return hash_values(step.code_version, [self.content_hash(name) for name in step.inputs])

    def _find(self, name: str) -> Entry | None:
        if name not in self.entries:
            stage = self.stages[name]
            ready = all(self._find(each) for each in stage.inputs)
            self.entries[name] = self.store.get(name, self._key(stage)) if ready else None
        return self.entries[name]

    def _upstream(self, step: Step) -> list[str]:
        far = [each for name in step.inputs for each in self._upstream(self.stages[name])]
        return list(dict.fromkeys([*far, *step.inputs]))


def describe_failures(stage: Stage, entry: Entry) -> dict[str, str]:
    """By failed check: the offenders, and what to do."""
    offenders = entry.notes["offenders"]
    return {
        check.name: f"{' '.join(offenders[check.name])} {check.advice}"
        for check in stage.checks
        if offenders[check.name]
    }


@contextmanager
def start_run(plan: Plan, stages: dict[str, Stage]) -> Iterator[Run]:
    store = Store(plan.home / "store")
    try:
        with store:
            yield Run(plan, stages, store)
    finally:
        store.evict(plan.settings.cache.max_gb * 1e9)
