"""Write a drafted description as commented TOML. Text from a file can only ever be text in it."""

import json
import re
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from severity_assets.collisions.tables import Cleaned
from severity_assets.datasets.description import Description

WIDTH = 100


@dataclass(frozen=True)
class Draft:
    description: Description
    cleaned: Cleaned
    """The source as the description reads it."""
    group_evidence: str
    remarks: dict[str, str]
    """By predictor."""
    left_out: dict[str, str]
    """By column, the reason."""


def write_draft(draft: Draft) -> str:
    blocks = [_head(draft), *_tables(draft), *_predictors(draft), _left_out(draft)]
    return "\n\n".join(filter(None, ("\n".join(block) for block in blocks))) + "\n"


def _head(draft: Draft) -> Iterator[str]:
    description, account = draft.description, draft.cleaned.account
    yield from _comment(
        "Drafted by `severity describe`. It runs as it is, but read it first: only you know which "
        "columns are recorded after the outcome. The format is in docs/your-own-data.md."
    )
    if account.synthetic:
        yield from _comment("The source is a synthetic sample.")
    yield ""
    yield from _settings({"name": description.name, "unit": description.unit})
    counts = ", ".join(f"{name}: {n:,}" for name, n in account.read_by_class.items())
    yield from _comment(f"From the least severe to the worst. Rows read: {counts}.")
    yield from _settings({"classes": description.classes})
    if description.ksi_from:
        yield from _comment(
            "A guess at the least class that counts as killed or seriously injured."
        )
    yield from _settings({"ksi_from": description.ksi_from})
    if description.key:
        yield from _comment("Rows with the same key are one record, and only the newest is kept.")
    else:
        yield from _comment("No column identifies a row, so there is no key and none is merged.")
    yield from _settings({"key": description.key})
    spelling = description.model_dump(include={"missing", "decimal_mark"}, exclude_defaults=True)
    if spelling:
        yield from _comment("How the files write a blank or a fraction.")
    yield from _settings(spelling)


def _tables(draft: Draft) -> Iterator[list[str]]:
    description = draft.description
    severity = description.severity
    yield _table(
        "severity",
        "Rows with a blank or unknown severity are dropped and counted.",
        {"column": severity.column, "unknown": severity.unknown},
    )
    if severity.spellings:
        yield _table("severity.spellings", "", severity.spellings)
    if description.aliases:
        yield _table("aliases", "Headers taken to be the same column.", description.aliases)

    date = description.date.model_dump(exclude_none=True)
    if date:
        remark = 'If times are written in UTC, add a timezone such as "Europe/London".'
        yield _table("date", remark, date)
    if not description.date.column:
        yield _comment("No date was found, so nothing can be validated or shown by year.")

    if description.group:
        n_groups = draft.cleaned.outcomes["group"].nunique()
        remark = (
            f"{draft.group_evidence}, which leaves {n_groups:,} collisions. "
            "All their rows are kept, and never straddle a split."
        )
        yield _table("group", remark, description.group.model_dump(exclude_defaults=True))
    else:
        yield _comment("No rows were found to belong to one collision, so there is no [group].")


def _predictors(draft: Draft) -> Iterator[list[str]]:
    for name, predictor in draft.description.predictors.items():
        settings = predictor.model_dump(exclude_defaults=True, exclude={"label"})
        yield _table(f"predictors.{_key(name)}", draft.remarks[name], settings)


def _left_out(draft: Draft) -> Iterator[str]:
    if draft.left_out:
        yield from _comment("Left out. To use one, give it a [predictors.NAME] table with a kind.")
    for name, reason in draft.left_out.items():
        yield from _comment(f"- {_key(name)}: {reason}", indent="  ")


def _table(header: str, remark: str, settings: Mapping[str, Any]) -> list[str]:
    return [*_comment(remark), f"[{header}]", *_settings(settings)]


def _settings(settings: Mapping[str, Any]) -> list[str]:
    given = {key: value for key, value in settings.items() if value not in (None, ())}
    return [f"{_key(key)} = {_value(value)}" for key, value in given.items()]


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _value(name)


def _value(value: object) -> str:
    """JSON's texts, lists and booleans are TOML's, except that TOML also escapes DEL."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")


def _comment(text: str, indent: str = "") -> list[str]:
    printable = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
    return textwrap.wrap(
        printable,
        WIDTH,
        initial_indent="# ",
        subsequent_indent=f"# {indent}",
        break_on_hyphens=False,
    )
