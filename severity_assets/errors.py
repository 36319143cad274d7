"""How users hear of things: the one error that they are meant to see, and notes on the way."""

from collections.abc import Callable

from pydantic import ValidationError


class SeverityError(Exception):
    """A mistake or fault that the user can mend. The message says where, what and what to do."""


class ClusterError(SeverityError):
    """The Dask cluster cannot be used, for this model or any other."""


def explain_invalid(where: object, error: ValidationError) -> SeverityError:
    """One message that names every offending key of a TOML file."""
    problems = []
    for problem in error.errors():
        key = ".".join(str(part) for part in problem["loc"])
        reason = problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "extra_forbidden":
            reason = "unknown key"
        elif problem["type"] not in ("missing", "value_error"):
            reason += f", found {problem['input']!r}"
        problems.append(f"{key}: {reason}" if key else reason)
    return SeverityError(f"{where}: {'; '.join(problems)}")


Tell = Callable[[str], None]
"""Passes on one sentence to whoever is running the work."""


def stay_quiet(message: str) -> None:
    """The `Tell` of a caller that does not listen."""
