"""A plain function, described so that it can be cached and shown as an asset."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, get_args, get_origin, get_type_hints

import pandas as pd

from severity_assets.checks import Check, Checked
from severity_assets.defs.display import Display
from severity_assets.models.pending import Pending
from severity_assets.plan import Plan
from severity_assets.storage.versions import hash_code, hash_values, library_versions

SERVICES = ("compute", "source", "tell")
"""Keyword parameters that the run fills. The others are the `Plan`'s attributes of their names."""


@dataclass(frozen=True, kw_only=True)
class Stage:
    """The function's positional parameters are upstream assets, and its keyword ones settings."""

    function: Callable[..., Any]
    name: str
    description: str
    group: str
    kinds: set[str]
    code: Sequence[str]
    """The modules that the function calls. Whatever they import is covered too."""
    identity: object = None
    """Whatever else the value depends on."""
    checks: Sequence[Check] = ()
    show: Callable[..., Display]
    table: Callable[..., pd.DataFrame]
    """What the UI shows, and what users' assets get. Each takes the value, then any assets
    upstream of it by their names."""

    @cached_property
    def inputs(self) -> list[str]:
        return [each.name for each in self._parameters if each.kind is each.POSITIONAL_OR_KEYWORD]

    @cached_property
    def keywords(self) -> list[str]:
        return [each.name for each in self._parameters if each.kind is each.KEYWORD_ONLY]

    @cached_property
    def output(self) -> type:
        returned = get_type_hints(self.function)["return"]
        is_wrapped = get_origin(returned) in (Checked, Pending)
        kind: type = get_args(returned)[0] if is_wrapped else returned
        return kind

    @property
    def reads_source(self) -> bool:
        return "source" in self.keywords

    @property
    def on_workers(self) -> bool:
        """Then the function only starts the work, and returns a `Pending`."""
        return "compute" in self.keywords

    def settings(self, plan: Plan) -> dict[str, object]:
        return {name: getattr(plan, name) for name in self.keywords if name not in SERVICES}

    def version(self, plan: Plan) -> str:
        """Hashes all that the value depends on, beside its inputs."""
        code = inspect.getsource(self.function), hash_code("storage.cache", *self.code)
        return hash_values(code, self.settings(plan), self.identity, library_versions())

    def run(self, *inputs: object, **available: object) -> Any:
        """Calls the function with those of `available` that it asks for."""
        return self.function(*inputs, **{name: available[name] for name in self.keywords})

    @property
    def _parameters(self) -> list[inspect.Parameter]:
        return list(inspect.signature(self.function).parameters.values())


def stage(**options: Any) -> Callable[[Callable[..., Any]], Stage]:
    """Takes the fields of `Stage`. The name and description are the function's unless given."""

    def describe(function: Callable[..., Any]) -> Stage:
        own: dict[str, Any] = {"name": function.__name__, "description": inspect.getdoc(function)}
        return Stage(function=function, **(own | options))

    return describe
