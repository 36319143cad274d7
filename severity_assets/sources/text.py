"""When two spellings are the same value, or the same header."""

import functools
import re
import unicodedata
from collections.abc import Iterable, Mapping
from decimal import Decimal

from severity_assets.errors import SeverityError

_INVISIBLE = dict.fromkeys(map(ord, "\x00\x1a\u00ad\u200b\u200e\u200f\u2060\ufeff"))
_TYPOGRAPHY = str.maketrans("\u2010\u2012\u2013\u2014\u2212\u2018\u2019\u201c\u201d", "-----''\"\"")
# A comma before exactly three digits may mark thousands, so such a value stays as it is.
_NUMBER = re.compile(r"-?\d{1,15}(\.\d{1,12}|,\d{1,2})?(e[+-]0\d)?", re.IGNORECASE)
_FULL_STOP = re.compile(r"(?<=[^\W\d])\.$")

_MAGNITUDE = "[.,]?[0-9](?:[0-9.,' \u00a0\u202f]*[0-9])?(?:[eE][-+]?[0-9]+)?"
IN_BRACKETS = rf"^\( *({_MAGNITUDE}) *\)$"
MINUS_LAST = f"^({_MAGNITUDE}) *[-\u2212]$"
"""The two ways in which accounting formats write a negative number: `(1)` and `1-`."""


def tidy_text(value: str) -> str:
    """The value as it is shown: without stray spaces, and `3` for `3.0` or `03`."""
    text = " ".join(unicodedata.normalize("NFC", value).translate(_INVISIBLE).split())
    if _NUMBER.fullmatch(text):
        return f"{Decimal(text.replace(',', '.')).normalize():f}"
    return text


def fold_text(value: str) -> str:
    """A key that is equal for spellings that differ in case, spaces, typography or a full stop."""
    text = unicodedata.normalize("NFKC", value).translate(_TYPOGRAPHY)
    text = tidy_text(put_minus_first(text)).casefold().replace(" ", "")
    return _FULL_STOP.sub("", text)


def put_minus_first(value: str) -> str:
    """`-1` for `(1)` or `1-`. Any other value only loses its outer spaces."""
    text = value.strip()
    negative = re.match(IN_BRACKETS, text) or re.match(MINUS_LAST, text)
    return f"-{negative[1]}" if negative else text


@functools.lru_cache(maxsize=4096)
def fold_header(header: str) -> str:
    """As `fold_text`, and blind to the underscores and dots that programs put for spaces."""
    return re.sub(r"_|\.(?!\d)", "", fold_text(header))


def index_spellings(spellings: Iterable[Mapping[str, Iterable[str]]], key: str) -> dict[str, str]:
    """What each folded spelling means. `key` is the spellings' place in the description."""
    meanings: dict[str, str] = {}
    for table in spellings:
        for meaning, values in table.items():
            for value in values:
                other = meanings.setdefault(fold_text(value), meaning)
                if other != meaning:
                    raise SeverityError(
                        f"The dataset description gives {value!r} as both {other!r} and "
                        f"{meaning!r} under {key}. Remove one of them."
                    )
    return meanings
