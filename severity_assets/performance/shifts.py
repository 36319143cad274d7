"""The types of predictors' distributions, and of changes in them."""

from severity_assets.performance.result import Result, omitted_if_none

SEVERITY = "severity"
"""The `column` of a shift in the severity classes themselves."""


class Distribution(Result):
    edges: list[float] | None
    """The upper ends of a number's bands. None for a category."""
    counts: dict[str, int]
    """Rows by level or band."""


Profile = dict[str, Distribution]
"""By predictor."""


class Shift(Result):
    """One level's share of the rows, before and after."""

    column: str
    level: str
    before: float
    after: float

    @property
    def size(self) -> float:
        return abs(self.after - self.before)


class Drift(Result):
    """The recent rows, from `start` to `end`, against the same season of earlier years."""

    judged: bool
    reason: str | None = omitted_if_none()
    """Why it was not judged."""
    start: str | None = omitted_if_none()
    end: str | None = omitted_if_none()
    rows: int | None = omitted_if_none()
    earlier_rows: int | None = omitted_if_none()
    shifts: list[Shift]
    """Column by column, the severity first, each starting with the shift to name."""

    def leading(self) -> list[Shift]:
        """One shift for each column: the worst class that moved, or the level that moved most."""
        first: dict[str, Shift] = {}
        for shift in self.shifts:
            first.setdefault(shift.column, shift)
        return list(first.values())
