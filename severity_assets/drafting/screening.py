"""Leave out the proposed predictors that give the label away."""

from collections.abc import Sequence
from dataclasses import dataclass

from severity_assets.collisions.leak_levels import Leak
from severity_assets.collisions.leak_roles import CONSEQUENCE
from severity_assets.collisions.leaks import find_leaks
from severity_assets.collisions.tables import Cleaned
from severity_assets.drafting.proposals import Proposal


@dataclass(frozen=True)
class Screened:
    kept: list[Proposal]
    left_out: dict[str, str]
    """By source, the reason."""
    sample_weight: str | None


def screen_proposals(proposals: Sequence[Proposal], cleaned: Cleaned) -> Screened:
    """Leaves out columns until the leak guard passes the default predictors that remain."""
    owners = {name: each for each in proposals for name in each.predictors}
    left_out = {each.source: each.objection for each in proposals if each.objection}

    def find(names: list[str]) -> list[Leak]:
        table = cleaned.predictors[[name for name in names if name in cleaned.predictors]]
        return find_leaks(
            table, cleaned.kinds, cleaned.outcomes["severity"], cleaned.outcomes["group"]
        )

    def list_defaults() -> list[str]:
        return [
            name
            for name, owner in owners.items()
            if owner.source not in left_out and owner.predictors[name].get("default", True)
        ]

    # Columns that are left out anyway take part at first, since rare siblings add up. Honest ones
    # must not go for being their partners, though.
    leaks = [
        leak for leak in find(list(owners)) if not leak.partners and leak.role != "consequence"
    ]
    weights = [owners[leak.column].source for leak in leaks if leak.role == "weight"]
    while leaks := leaks or find(list_defaults()):
        for leak in leaks:
            for name in (leak.column, *leak.partners):
                left_out[owners[name].source] = _explain(leak, name, owners[name])
        leaks = []
    for table, count in ((each.counts_rows_of, each.source) for each in proposals):
        if table and count in left_out:
            reason = f"who is in its table is part of the outcome, as {count} shows"
            ours = [each.source for each in proposals if each.source.startswith(f"{table}.")]
            left_out = dict.fromkeys(ours, reason) | left_out
    kept = [each for each in proposals if each.source not in left_out]
    return Screened(kept, left_out, next(iter(weights), None))


def _explain(leak: Leak, name: str, proposal: Proposal) -> str:
    role = f"{CONSEQUENCE}, and " if proposal.is_consequence else ""
    through = "" if name == proposal.source else f" as {name}"
    return f"{role}gives the label away{through}: {leak.evidence}"
