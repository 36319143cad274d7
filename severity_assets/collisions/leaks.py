"""The leak guard: finds the predictors that give the label away.

Each column is judged alone first, and those that pass are then judged together.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from severity_assets.collisions.leak_levels import Labels, Leak, join_words, read_levels
from severity_assets.collisions.leak_purity import find_pure_columns
from severity_assets.collisions.leak_roles import (
    SAMPLING_WEIGHT,
    find_consequence,
    find_sampling_weight,
)
from severity_assets.collisions.leak_rules import find_rule
from severity_assets.collisions.leak_together import find_joint_leak
from severity_assets.collisions.tables import Cleaned, Kind
from severity_assets.datasets.description import Description
from severity_assets.sources.text import fold_header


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
    leaks = [
        *(Leak(name, f"it is {SAMPLING_WEIGHT}") for name in weights),
        *find_leaks(cleaned.predictors[others], cleaned.kinds, severity, groups, headers),
    ]
    return [
        f"{join_words([leak.column, *leak.partners], 'and')} "
        f"{'together give' if leak.partners else 'gives'} the label away: {leak.evidence}."
        for leak in leaks
    ]


def find_leaks(
    predictors: pd.DataFrame,
    kinds: Mapping[str, Kind],
    severity: pd.Series,
    groups: pd.Series | None = None,
    headers: Mapping[str, str] | None = None,
) -> list[Leak]:
    """Every column that leaks alone, and the first set of the others that does so together.

    `groups` are equal within one collision, and `headers` are the files' names for the predictors.
    """
    if predictors.empty:
        return []
    labels = Labels(
        severity.cat.codes.to_numpy(np.intp),
        tuple(map(str, severity.cat.categories)),
        np.arange(len(severity)) if groups is None else groups.to_numpy(),
    )
    columns = {name: read_levels(name, predictors[name], kinds[name]) for name in predictors}

    pure = {leak.column: leak for leak in find_pure_columns([*columns.values()], labels)}
    leaks = []
    for name in predictors:
        words = f"{name} {(headers or {}).get(name, '')}"
        rule = find_rule(columns[name], labels)
        leak = (
            find_sampling_weight(columns[name], words, labels)
            or (Leak(name, rule) if rule else pure.get(name))
            or find_consequence(columns[name], words, labels)
        )
        if leak:
            leaks.append(leak)
            del columns[name]
    joint = find_joint_leak([*columns.values()], labels)
    return [*leaks, joint] if joint else leaks
