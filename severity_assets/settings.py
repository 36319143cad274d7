"""Settings: a flag beats a variable, which beats the file, which beats the default."""

import os
import re
from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    ValidationError,
    field_validator,
    model_validator,
)

from severity_assets.datasets import DEFAULT_DATASET
from severity_assets.datasets.description import Description, load_description
from severity_assets.errors import explain_invalid
from severity_assets.schema import Conditions, TimeZone, read_toml

Share = Annotated[float, Field(ge=0, le=1)]
NonNegative = Annotated[float, Field(ge=0)]
Target = Literal["severity", "fatal", "ksi"]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


class Rows(Section):
    """Which rows a run is restricted to. Both days are included."""

    since: date | None = Field(default=None, strict=False)
    until: date | None = Field(default=None, strict=False)
    where: Conditions = {}

    @model_validator(mode="after")
    def _runs_forwards(self) -> Self:
        if self.since and self.until and self.since > self.until:
            raise ValueError(f"since = {self.since} is after until = {self.until}")
        return self


class Validation(Section):
    scheme: Literal["stratified", "kfold", "holdout", "next_year"] = "stratified"
    folds: int = Field(default=5, ge=2, le=50)
    repeats: int = Field(default=1, ge=1, le=20)
    seed: int = Field(default=0, ge=0, lt=2**31)


class Forest(Section):
    trees: int = Field(default=100, ge=1, le=5000)


class CustomModel(Section):
    """A classifier by import path or, without one, the forest with these class weights."""

    classifier: str | None = None
    parameters: dict[str, JsonValue] = {}
    class_weight: dict[str, Annotated[float, Field(gt=0)]] | None = None

    @model_validator(mode="after")
    def _says_what_to_fit(self) -> Self:
        if self.classifier is None and (self.parameters or not self.class_weight):
            raise ValueError("give `classifier`, or `class_weight` alone for a weighted forest")
        return self


class Models(Section):
    only: list[str] | None = Field(default=None, min_length=1)
    extra: list[str] = []
    custom: dict[str, CustomModel] = {}
    final: str | None = None

    @field_validator("custom")
    @classmethod
    def _names_suit_assets(cls, custom: dict[str, CustomModel]) -> dict[str, CustomModel]:
        for name in custom:
            if not re.fullmatch(r"[a-z][a-z0-9_]{0,59}", name):
                raise ValueError(f"name {name!r} with lower-case letters, digits and _ only")
        return custom


class Decision(Section):
    review_share: float = Field(default=0.05, gt=0, le=1)
    target_recall: float = Field(default=0.8, gt=0, le=1)
    costs: Literal["balanced"] | list[list[NonNegative]] = "balanced"

    @field_validator("costs", mode="wrap")
    @classmethod
    def _balanced_or_square(cls, value: object, parse: Any) -> Any:
        try:
            costs = parse(value)
        except ValidationError:
            costs = []
        if costs != "balanced" and (len(costs) < 2 or {len(row) for row in costs} != {len(costs)}):
            raise ValueError(f'give "balanced" or a square matrix of costs ≥ 0, found {value!r}')
        return costs


class Gate(Section):
    min_worst_class_auc: Share | None = None
    min_worst_class_average_precision: Share | None = None
    min_review_recall: Share | None = None
    max_log_loss: NonNegative | None = None
    max_worst_class_auc_drop: Share | None = None
    max_review_recall_drop: Share | None = None
    max_log_loss_rise: NonNegative | None = None
    pinned: str | None = None

    @model_validator(mode="after")
    def _pin_has_a_use(self) -> Self:
        drops = (self.max_worst_class_auc_drop, self.max_review_recall_drop, self.max_log_loss_rise)
        if self.pinned and all(drop is None for drop in drops):
            raise ValueError("`pinned` needs a largest drop, such as max_worst_class_auc_drop")
        return self


class Drift(Section):
    window_days: int = Field(default=180, ge=7, le=3650)


class Schedule(Section):
    cron: str = "0 6 * * 1"
    timezone: TimeZone = "UTC"
    poll_seconds: int = Field(default=30, ge=1)


class Download(Section):
    url: str | None = None
    accept_fewer_rows: bool = False


class Cache(Section):
    max_gb: float = Field(default=2.0, gt=0)


class Compute(Section):
    dask_scheduler: str | None = None


class Settings(Section):
    source: str | None = None
    dataset: str = DEFAULT_DATASET
    target: Target = "severity"
    predictors: list[str] | None = Field(default=None, min_length=1)
    add_predictors: list[str] = []
    rows: Rows = Rows()
    validation: Validation = Validation()
    forest: Forest = Forest()
    models: Models = Models()
    decision: Decision = Decision()
    gate: Gate = Gate()
    drift: Drift = Drift()
    schedule: Schedule = Schedule()
    download: Download = Download()
    cache: Cache = Cache()
    compute: Compute = Compute()


def find_home() -> Path:
    return Path(os.environ.get("SEVERITY_HOME") or "data").expanduser().absolute()


def own_folders(home: Path) -> list[Path]:
    """Those that runs write, which are no part of a source that happens to contain the home."""
    dagster = os.environ.get("DAGSTER_HOME") or home / "dagster"
    return [home / "reports", home / "store", home / "downloads", Path(dagster)]


def find_settings_file(config: str | None = None) -> Path:
    named = config or os.environ.get("SEVERITY_CONFIG")
    return Path(named).expanduser() if named else find_home() / "severity.toml"


def load_settings(
    config: str | None = None, source: str | None = None, dataset: str | None = None
) -> Settings:
    """The home's settings. The arguments are the command line's flags."""
    path = find_settings_file(config)
    is_named = config or os.environ.get("SEVERITY_CONFIG")
    source = source or os.environ.get("SEVERITY_SOURCE")
    if is_named or path.exists():
        return read_settings(path, source, dataset)
    return check_settings({}, source, dataset)


def read_settings(path: Path, source: str | None = None, dataset: str | None = None) -> Settings:
    """Those in a file, with its paths taken from its own folder."""
    values = read_toml(path, "the settings")
    named = values.get("dataset")
    if isinstance(named, str) and (Path(named).suffix or "/" in named):
        values["dataset"] = str(path.parent / Path(named).expanduser())
    settings = check_settings(values, source, dataset, where=path)
    if source or not settings.source or _is_download(settings):
        return settings
    located = str(path.parent / Path(settings.source).expanduser())
    return settings.model_copy(update={"source": located})


def check_settings(
    values: Mapping[str, Any],
    source: str | None = None,
    dataset: str | None = None,
    where: object = "settings",
) -> Settings:
    """From a dictionary shaped like the file. `source` and `dataset` override its own."""
    overrides = {"source": source, "dataset": dataset}
    given = {**values, **{key: value for key, value in overrides.items() if value}}
    try:
        return Settings.model_validate(_as_in_toml(given))
    except ValidationError as error:
        raise explain_invalid(where, error) from None


def _as_in_toml(value: Any) -> Any:
    """Python callers write tuples, paths and NumPy's numbers, where TOML has only plain ones."""
    if isinstance(value, Mapping):
        return {key: _as_in_toml(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_as_in_toml(each) for each in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.tolist() if hasattr(value, "tolist") else value


def names_a_service(source: str | None, description: Description) -> bool:
    """Whether the source is the name of the description's service, or the default dataset's."""
    if not (source and source.isidentifier()):
        return False
    return source in (description.service_name, load_description(DEFAULT_DATASET).service_name)


def _is_download(settings: Settings) -> bool:
    source = settings.source or ""
    return "://" in source or (
        source.isidentifier() and names_a_service(source, load_description(settings.dataset))
    )
