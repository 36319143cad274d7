"""What every typed result is made of."""

import math
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field


class Result(BaseModel):
    """A part of metrics.json. A float that is not a `Figure` must be finite."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)


def _defined(value: float | None) -> float | None:
    return value if value is not None and math.isfinite(value) else None


Figure = Annotated[Annotated[float, Field(allow_inf_nan=True)] | None, AfterValidator(_defined)]
"""None where it is undefined. A NaN becomes None."""
Interval = tuple[float, float] | None
"""The ends of a 95% interval. None where too few collisions support one."""
Count = int | float
"""A whole number, unless averaging over repeats has made a fraction."""
Confusion = list[list[Count]]
"""Rows by true class and decided class."""


def omitted_if_none() -> Any:
    """The default of a field that metrics.json has only where it applies."""
    return Field(default=None, exclude_if=lambda value: value is None)
