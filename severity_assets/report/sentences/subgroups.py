"""For whom the model works, and how much its headline owes to records without details."""

from severity_assets.performance.figures import GroupFigures, Subgroups
from severity_assets.report.sentences.data import is_worst_judged, worst_cases
from severity_assets.report.sentences.models import featured_label
from severity_assets.report.wording import (
    agree,
    count,
    counted,
    fixed,
    percent,
    quoted,
    rate,
    score,
    share,
    words,
)
from severity_assets.results.metrics import Metrics
from severity_assets.words import listed


def _name(group: GroupFigures) -> str:
    return quoted(words(group.subgroup))


def much_worse(metrics: Metrics) -> str | None:
    found = metrics.subgroups
    if not (found and found.much_worse):
        return None
    by_name = {group.subgroup: group for group in found.groups}
    groups = [
        f"{fixed(group.roc_auc, 2)} within {_name(group)} ({counted(group.n_worst, 'cases')})"
        for group in (by_name[name] for name in found.much_worse)
    ]
    which = agree(len(groups), "one large group", "some large groups")
    model = "The model" if metrics.recommended else featured_label(metrics)
    return (
        f"{model} ranks risk much worse inside {which}. Its AUC for {worst_cases(metrics)} is "
        f"{fixed(found.overall.roc_auc, 2)} overall, but {listed(groups)}."
    )


def without_details(metrics: Metrics) -> str | None:
    figures = metrics.without_details
    if not (figures and figures.matters):
        return None
    headline, n_rows = metrics.headline(), metrics.data.n_without_details
    return (
        f"{counted(n_rows, 'records')} {agree(n_rows, 'has', 'have')} no details at all. Among the "
        f"others, the top {share(metrics.review_share)} holds "
        f"{rate(figures.review_recall, figures.review_recall_interval)} of the "
        f"{worst_cases(metrics)}, not {percent(headline.review_recall)}, and AUC is "
        f"{fixed(figures.worst_class_auc)}, not {fixed(headline.worst_class_auc)}."
    )


def answer(metrics: Metrics) -> list[str]:
    found = metrics.subgroups
    if found is None:
        return ["This evaluation has no figures by subgroup. A new run gives them."]
    if is_worst_judged(metrics):
        sentences = _judge(metrics, found)
    else:
        sentences = [f"There are too few {worst_cases(metrics)} to judge any group."]
    if missing := [quoted(words(name)) for name in metrics.data.missing_subgroups]:
        sentences.append(
            f"This data cannot tell which {metrics.data.unit} belong to {listed(missing)}: the "
            "notes on the data say why."
        )
    elif not found.groups:
        sentences.append("The dataset description names no subgroups. Add them under [subgroups].")
    return sentences


def _judge(metrics: Metrics, found: Subgroups) -> list[str]:
    sentences = [much_worse(metrics) or _weakest(found.groups, found.overall)]
    for group in found.groups:
        interval = group.observed_to_expected_interval
        if interval and not group.too_few and not interval[0] <= 1 <= interval[1]:
            sentences.append(
                f"The model {'understates' if interval[0] > 1 else 'overstates'} the risk within "
                f"{_name(group)}: it expects {count(group.expected)}, and there were "
                f"{count(group.n_worst)}."
            )
    if small := [_name(group) for group in found.groups if group.too_few]:
        sentences.append(f"There are too few cases to judge {listed(small)}.")
    return [sentence for sentence in sentences if sentence]


def _weakest(groups: list[GroupFigures], overall: GroupFigures) -> str | None:
    judged = [group for group in groups if group.roc_auc is not None and not group.too_few]
    if not judged:
        return None
    weakest = min(judged, key=lambda group: group.roc_auc or 0)
    lowest = ", the lowest of the groups that can be judged" if len(judged) > 1 else ""
    return (
        f"AUC is {fixed(overall.roc_auc, 2)} overall, and "
        f"{score(weakest.roc_auc, weakest.roc_auc_interval)} within {_name(weakest)}{lowest}."
    )
