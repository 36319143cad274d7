"""The leak guard: finds the predictors that give the label away.

Each column is judged alone first, and those that pass are then judged together.
"""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from severity_assets.collisions.leak_levels import Labels, Leak, Levels, read_levels
from severity_assets.collisions.leak_purity import find_pure_columns, find_pure_counts
from severity_assets.collisions.leak_roles import (
    SAMPLING_WEIGHT,
    find_consequence,
    find_sampling_weight,
    restore_unhurt_pedestrians,
    says_pedestrian,
)
from severity_assets.collisions.leak_rules import find_rule
from severity_assets.collisions.leak_together import find_joint_leak, find_remainders
from severity_assets.collisions.tables import Cleaned, Kind
from severity_assets.datasets.description import Description
from severity_assets.sources.text import fold_header
from severity_assets.words import listed

MAX_SHARE_UNLISTED = 0.1
"""A linked table that has no row for more of the collisions may list only the hurt."""


def check_leaks(cleaned: Cleaned, description: Description) -> list[str]:
    """A sentence for each leak that the description does not accept. Any of them stops a run."""
    headers = {
        name: description.predictors[name].column or name
        for name in cleaned.predictors
        if name not in description.accepted_leaks
    }
    weight = description.sample_weight and fold_header(description.sample_weight)
    weights = [name for name, header in headers.items() if fold_header(header) == weight]
    others = [name for name in headers if name not in weights]
    severity, groups = cleaned.outcomes["severity"], cleaned.outcomes["group"]
    partial = {name for name, table in description.tables.items() if table.only_hurt} | {
        join.table
        for join in cleaned.account.joins
        if join.n_collisions_unmatched > MAX_SHARE_UNLISTED * len(severity)
    }
    of_the_hurt = [name for name in others if description.predictors[name].table in partial]
    predictors = cleaned.predictors[others]
    leaks = [
        *(Leak(name, f"it is {SAMPLING_WEIGHT}") for name in weights),
        *find_leaks(predictors, cleaned.kinds, severity, groups, headers, of_the_hurt),
    ]
    return [
        f"{listed([leak.column, *leak.partners])} "
        f"{'together give' if leak.partners else 'gives'} the label away: {leak.evidence}."
        for leak in leaks
    ]


def find_leaks(
    predictors: pd.DataFrame,
    kinds: Mapping[str, Kind],
    severity: pd.Series,
    groups: pd.Series | None = None,
    headers: Mapping[str, str] | None = None,
    of_the_hurt: Collection[str] = (),
) -> list[Leak]:
    """Every column that leaks alone, and the first set of the others that does so together.

    `groups` are equal within one collision, and `headers` are the files' names for the predictors.
    Those `of_the_hurt` come from a table that may list only casualties, pedestrians included.
    """
    if predictors.empty:
        return []
    labels = Labels(
        severity.cat.codes.to_numpy(np.intp),
        tuple(map(str, severity.cat.categories)),
        np.arange(len(severity)) if groups is None else groups.to_numpy(),
    )
    columns = [read_levels(name, predictors[name], kinds[name]) for name in predictors]
    headers = {name: name for name in predictors} | dict(headers or {})
    alone = _find_alone(columns, labels, headers)
    leaking = [each for each in columns if each.column in alone]
    for each in leaking:
        fairer = restore_unhurt_pedestrians(each, headers[each.column], labels)
        if fairer and each.column not in of_the_hurt and not _find_alone([each], fairer, headers):
            del alone[each.column]

    casualties = [each for each in columns if each.column in alone and not alone[each.column].role]
    passed = [each for each in columns if each not in leaking]
    remainders = find_remainders(passed, casualties)
    joint = find_joint_leak([each for each in passed if each.column not in remainders], labels)
    leaks = alone | remainders | ({joint.column: joint} if joint else {})
    return [*leaks.values(), *_find_sibling_counts(columns, leaks, labels)]


def _find_sibling_counts(
    columns: Sequence[Levels], leaks: Mapping[str, Leak], labels: Labels
) -> list[Leak]:
    amounts = [each for each in columns if each.numbers is not None]
    if not any(each.column in leaks and not leaks[each.column].role for each in amounts):
        return []
    suspects = [
        each for each in amounts if each.column not in leaks and not says_pedestrian(each.column)
    ]
    return find_pure_counts(suspects, labels)


def _find_alone(
    columns: Sequence[Levels], labels: Labels, headers: Mapping[str, str]
) -> dict[str, Leak]:
    pure = {leak.column: leak for leak in find_pure_columns(columns, labels)}
    leaks = {}
    for levels in columns:
        name = levels.column
        words = f"{name} {headers[name]}"
        rule = find_rule(levels, labels)
        leak = (
            find_sampling_weight(levels, words, labels)
            or (Leak(name, rule) if rule else pure.get(name))
            or find_consequence(levels, words, labels)
        )
        if leak:
            leaks[name] = leak
    return leaks
