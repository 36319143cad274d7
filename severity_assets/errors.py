"""How users hear of things: the one error that they are meant to see, and notes on the way."""

import re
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


_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
"""Control characters, marks that reverse the text, and the bytes of a name that is not UTF-8."""


def printable(text: str, keep: str = "\n") -> str:
    """With escapes in place of the characters that a terminal would obey, but those in `keep`."""
    return _UNPRINTABLE.sub(lambda each: each[0] if each[0] in keep else ascii(each[0])[1:-1], text)
