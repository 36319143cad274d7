"""Write a drafted description as commented TOML. Text from a file can only ever be text in it."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import tomlkit

from severity_assets.collisions.tables import Cleaned
from severity_assets.datasets.description import Description
from severity_assets.drafting.place import PlaceDraft
from severity_assets.drafting.proposals import Proposal
from severity_assets.drafting.twins import Grouping

WIDTH = 100


@dataclass(frozen=True)
class Draft:
    description: Description
    cleaned: Cleaned
    """The source as the description reads it."""
    needs_time_zone: bool
    grouping: Grouping | None
    place: PlaceDraft | None
    proposals: Sequence[Proposal]
    left_out: dict[str, str]
    """By column, the reason."""


def write_draft(draft: Draft) -> str:
    blocks = [
        "".join(_head(draft)),
        *_severity(draft.description),
        *_tables(draft.description),
        _date(draft),
        _group(draft),
        _place(draft.place),
        *_predictors(draft),
        _left_out(draft.left_out),
    ]
    return "\n".join(filter(None, blocks))


def _head(draft: Draft) -> Iterator[str]:
    description, account = draft.description, draft.cleaned.account
    yield _comment(
        "Drafted by `severity describe`. It runs as it is, but read it first: only you know which "
        "columns are recorded after the outcome. The format is in docs/descriptions.md."
    )
    if account.synthetic:
        yield _comment("The source is a synthetic sample.")
    yield "\n"
    counts = ", ".join(f"{name}: {n:,}" for name, n in account.read_by_class.items())
    remarks = {
        "name": "",
        "id": "Keeps this dataset's history, gate and model apart from others of the same name. "
        "Keep it when you edit or redraft this file, and change it in a copy for another city.",
        "unit": "",
        "classes": f"From the least severe to the worst. Rows read: {counts}.",
        "ksi_from": "A guess at the least class that counts as killed or seriously injured.",
        "key": "Rows with the same key are one record, and only the newest is kept.",
        "missing": "How the files write a blank.",
        "decimal_mark": "How the files write a fraction.",
        "sample_weight": "The rows seem to be a sample, so the report says that its rates are the "
        "sample's. If this column is no sampling weight, remove the line.",
        "accepted_leaks": "These consequences are unused. If you select one, the report says so.",
    }
    given = description.model_dump(exclude_defaults=True) | {"unit": description.unit}
    for key, remark in remarks.items():
        if given.get(key):
            yield _comment(remark) + _settings({key: given[key]})
    if not description.key:
        yield _comment("No column identifies a row, so there is no key and none is merged.")


def _severity(description: Description) -> Iterator[str]:
    severity = description.severity
    remark = "Rows with a blank or unknown severity are dropped and counted."
    if severity.counts:
        remark = f"The worst class with a count above 0, or else {description.classes[0]}."
    elif severity.table:
        remark = f"The worst of a collision's rows in {severity.table}. {remark}"
    settings = severity.model_dump(exclude_defaults=True, exclude={"spellings"})
    yield _table(["severity"], remark, settings)
    if severity.spellings:
        yield _table(["severity", "spellings"], "", severity.spellings)
    if description.aliases:
        yield _table(["aliases"], "Headers taken to be the same column.", description.aliases)


def _tables(description: Description) -> Iterator[str]:
    for name, table in description.tables.items():
        if table.is_main:
            remark = "The main table. Each of its rows is one row of the evaluation."
        elif table.only_hurt:
            remark = (
                "Seems to list only the people who were hurt, so who is in it is part of the "
                "outcome. A role that is always hurt is safe to use, as in pedestrian = "
                f'{{ table = "{name}", summary = "any", where = {{ COLUMN = "CODE" }} }}.'
            )
        else:
            remark = f"{'Several rows' if table.many else 'At most one row'} for a collision."
        yield _table(["tables", name], remark, table.model_dump(exclude_defaults=True))


def _date(draft: Draft) -> str:
    date = draft.description.date
    remark = "" if date.column else "No date was found, so nothing can be shown by year. "
    if draft.needs_time_zone:
        remark += (
            "The times are in UTC, so no time of day is derived from them. For that, set the "
            'city\'s zone here, as in timezone = "America/Chicago".'
        )
    settings = date.model_dump(exclude_defaults=True)
    return _table(["date"], remark, settings) if settings else _comment(remark)


def _group(draft: Draft) -> str:
    description, grouping = draft.description, draft.grouping
    if description.tables and not grouping:
        return ""
    if not (description.group and grouping):
        return _comment(
            "No rows were found to belong to one collision, so there is no [group]. If the files "
            "do have a row for each person or vehicle, give the columns that those rows share as "
            "`columns` under [group]. Otherwise they straddle splits, and flatter the models."
        )
    n_groups = draft.cleaned.outcomes["group"].nunique()
    promise = (
        f"{grouping.doubt}, so a collision's rows may yet fall on both sides of a split."
        if grouping.doubt
        else "All their rows are kept, and never straddle a split."
    )
    remark = f"{grouping.evidence}, which leaves {n_groups:,} collisions. {promise}"
    return _table(["group"], remark, description.group.model_dump(exclude_defaults=True))


def _place(place: PlaceDraft | None) -> str:
    if place is None:
        return _comment(
            "No coordinates were found. To rank sites, give `x`, `y` and `crs` under [place], or "
            "as its `site` a column that names junctions."
        )
    sites = "Sites are cells of a grid, unless `site` gives a column that names junctions."
    if not place.obstacle:
        geometry = "" if place.settings else "The points are the files' own geometry. "
        return _table(["place"], geometry + sites, place.settings)
    advice = "To rank sites and draw the map, set `crs` and uncomment these lines."
    lines = _table(["place"], "", place.settings).rstrip("\n").split("\n")
    return _comment(f"{place.obstacle} {advice} {sites}") + "".join(f"# {x}\n" for x in lines)


def _predictors(draft: Draft) -> Iterator[str]:
    """The main table's get a section each, and the many from linked tables a line each."""
    linked = []
    for proposal in draft.proposals:
        written = {
            name: {key: value for key, value in settings.items() if value not in ([], True)}
            for name, settings in proposal.predictors.items()
        }
        if proposal.source in written:
            yield _table(["predictors", proposal.source], proposal.remark, written[proposal.source])
        else:
            linked.append(_comment(proposal.remark) + _settings(written))
    if linked:
        yield _table(["predictors"], "From the linked tables.", {}) + "\n".join(linked)


def _left_out(reasons: Mapping[str, str]) -> str:
    lines = [_comment(f"- {name}: {reason}", indent="  ") for name, reason in reasons.items()]
    heading = _comment("Left out. To use one, give it a [predictors.NAME] table with a kind.")
    return heading + "".join(lines) if lines else ""


def _table(path: list[str], remark: str, settings: Mapping[str, Any]) -> str:
    header = tomlkit.key(path).as_string()
    return f"{_comment(remark)}[{header}]\n{_settings(settings)}"


def _settings(settings: Mapping[str, Any]) -> str:
    return tomlkit.dumps({key: _inline(value) for key, value in settings.items()})


def _inline(value: Any) -> Any:
    if not isinstance(value, Mapping):
        return value
    table = tomlkit.inline_table()
    table.update({key: _inline(each) for key, each in value.items()})
    return table


def _comment(text: str, indent: str = "") -> str:
    printable = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
    lines = textwrap.wrap(printable, WIDTH - 2, subsequent_indent=indent, break_on_hyphens=False)
    return "".join(f"# {line}\n" for line in lines)
