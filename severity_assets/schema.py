"""What the settings and dataset descriptions share: their TOML, time zones and conditions."""

import tomllib
from importlib.resources.abc import Traversable
from typing import Annotated, Any, Self
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    Tag,
    model_validator,
)

from severity_assets.errors import SeverityError


def read_toml(file: Traversable, what: str, advice: str = "") -> dict[str, Any]:
    """`what` names the file's role in errors, and `advice` follows if it cannot be opened."""
    try:
        return tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except OSError as error:
        problem = f"cannot read {what} ({error.strerror}). {advice}".rstrip()
    except UnicodeDecodeError:
        problem = "is not UTF-8 text. Save it as UTF-8."
    except tomllib.TOMLDecodeError as error:
        problem = f"is not valid TOML: {error}"
    raise SeverityError(f"{file}: {problem}")


def _check_time_zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except KeyError, ValueError, OSError:
        raise ValueError(f"{name!r} is not a time zone such as 'Europe/London'") from None


def _as_texts(value: object) -> object:
    """Lets TOML say `"a"` for `["a"]`, and `1` for `"1"`."""
    items = value if isinstance(value, list | tuple) else [value]
    return tuple(str(item) if isinstance(item, int | float) else item for item in items)


TimeZone = Annotated[str, AfterValidator(_check_time_zone)]
Texts = Annotated[tuple[str, ...], BeforeValidator(_as_texts)]


class Range(BaseModel):
    """The numbers from `min` to `max`, both included."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    min: float | None = None
    max: float | None = None

    @model_validator(mode="after")
    def _holds_a_number(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError("give `min`, `max` or both")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError(f"min = {self.min:g} is above max = {self.max:g}")
        return self


Condition = Annotated[
    Annotated[Range, Tag("range")] | Annotated[Texts, Field(min_length=1), Tag("values")],
    Discriminator(lambda given: "range" if isinstance(given, dict | Range) else "values"),
]
Conditions = dict[str, Condition]
"""By predictor or column, the range or the values that a row must have. All must hold."""
