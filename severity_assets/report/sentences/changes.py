"""Drift within the data, and this evaluation against one earlier one."""

from severity_assets.performance.shifts import SEVERITY, Shift
from severity_assets.report.sentences.data import label_of
from severity_assets.report.wording import (
    count,
    counted,
    plain,
    quoted,
    rate,
    score,
    share,
    shifted,
    words,
)
from severity_assets.results.lineage import Headline, HeadlineFigure
from severity_assets.results.metrics import Changes, Metrics
from severity_assets.words import listed

FAR = (
    "That takes a move beyond chance of 15 points, or of 8 points and threefold, or of 3 points "
    "and tenfold."
)
MAX_SHIFTS_NAMED = 6
MAX_LEVELS_NAMED = 10


def shift_label(metrics: Metrics, shift: Shift) -> str:
    return "Severity" if shift.column == SEVERITY else label_of(metrics, shift.column)


def _shifted(metrics: Metrics, shift: Shift) -> str:
    return shifted(shift, shift_label(metrics, shift))


def drift_lines(metrics: Metrics) -> list[str]:
    """One line for each column that drifted, with the name by which the settings know it."""
    lines = []
    for shift in metrics.drift.leading():
        label = shift_label(metrics, shift)
        if label.lower() != shift.column.lower():
            label += f" ({shift.column})"
        lines.append(f"{shifted(shift, label)}.")
    return lines


def drift_advice(metrics: Metrics) -> list[str]:
    columns, advice = {shift.column for shift in metrics.drift.shifts}, []
    if SEVERITY in columns:
        advice.append(
            "If severity is now recorded differently, check its codes in the dataset description, "
            "or keep to one period with `since` or `until` under [rows] in the settings."
        )
    if columns - {SEVERITY}:
        advice.append(
            "If a predictor is now recorded differently, map its new spellings in the dataset "
            "description, or leave it out."
        )
    return advice


def drift_warning(metrics: Metrics) -> str | None:
    """For the terminal and the drift check."""
    lines = drift_lines(metrics)
    if not lines:
        return None
    if len(lines) > MAX_SHIFTS_NAMED:
        lines[MAX_SHIFTS_NAMED:] = [f"The report has {len(lines) - MAX_SHIFTS_NAMED} more."]
    return " ".join([f"Drift since {metrics.drift.start}:", *lines, *drift_advice(metrics)])


def drift_in_brief(metrics: Metrics) -> str | None:
    """A change in severity if there is one, and otherwise the largest change."""
    if not metrics.drift.shifts:
        return None
    shift = max(metrics.drift.leading(), key=lambda s: (s.column == SEVERITY, s.size))
    return f"Recent {metrics.data.unit} differ from earlier ones: {_shifted(metrics, shift)}."


def drift(metrics: Metrics) -> str:
    found = metrics.drift
    if not found.judged:
        return f"Drift was not judged, because {found.reason}."
    outcome = (
        "Some shares moved far, which often means that the recording has changed."
        if found.shifts
        else f"No share moved far. {FAR}"
    )
    return (
        f"The {counted(found.rows or 0, metrics.data.unit)} from {found.start} to {found.end} were "
        f"compared with {count(found.earlier_rows)} from the same season of earlier years. "
        f"{outcome}"
    )


def earlier_headline(metrics: Metrics) -> Headline | None:
    """That of the one evaluation with which this one is compared. Format 1 has it in the trend."""
    changes = metrics.changes
    if changes is None:
        return None
    return changes.before or next((p for p in metrics.trend if p.evaluation == changes.since), None)


def since_earlier(metrics: Metrics) -> list[str]:
    changes = metrics.changes
    if changes is None:
        # Not "the first": the page may be read after later ones, or made without any history.
        return ["When this evaluation was made, there was no earlier one to compare it with."]
    if changes.same_data:
        opening = (
            "the files are the same, so differences come from the settings, the dataset "
            "description or the software"
        )
    else:
        opening = "the rows used went from {} to {}".format(*map(count, changes.rows_used))
    sentences = [f"Compared with {changes.since}, {opening}."]
    before, now = earlier_headline(metrics), metrics.headline()
    if before and before.model != now.model:
        old, new = (quoted(each.model) if each.model else "none" for each in (before, now))
        sentences.append(f"The recommended model changed from {old} to {new}.")
    return [*sentences, _moved_most(metrics, changes), *_predictor_changes(metrics, changes)]


def _moved_most(metrics: Metrics, changes: Changes) -> str:
    if changes.shifts:
        largest = max(changes.shifts, key=lambda shift: shift.size)
        return f"Between the two, some shares moved far. The largest: {_shifted(metrics, largest)}."
    sentence = f"Between the two, no predictor's shares moved far. {FAR}"
    if changes.moved_most:
        sentence += f" The largest move: {_shifted(metrics, changes.moved_most)}."
    return sentence


def _predictor_changes(metrics: Metrics, changes: Changes) -> list[str]:
    predictors = {
        "New predictors": changes.predictors_added,
        "Predictors no longer used": changes.predictors_removed,
    }
    levels = {"appeared": changes.levels_appeared, "vanished": changes.levels_vanished}
    return [
        f"{title}: {listed(label_of(metrics, name) for name in names)}."
        for title, names in predictors.items()
        if names
    ] + [
        f"Levels of {label_of(metrics, name)} that {verb}: "
        f"{listed(map(quoted, found), MAX_LEVELS_NAMED)}."
        for verb, by_predictor in levels.items()
        for name, found in by_predictor.items()
    ]


def then_and_now(metrics: Metrics, figure: HeadlineFigure) -> str:
    """Quotes the earlier figure only where it measured the same thing."""
    before, now = earlier_headline(metrics), metrics.headline()
    current = _value(now, figure)
    if before is None:
        return f"It is {current}."
    if before.is_comparable(now, figure):
        return f"It was {_value(before, figure)}, and is {current}."
    if before.scheme != now.scheme:
        difference = f"used the {words(before.scheme)} scheme"
    elif before.worst_class != now.worst_class:
        difference = f"had {plain(before.worst_class)} as its worst class"
    else:
        difference = f"reviewed the top {share(before.review_share)}"
    return f"It is {current}. The earlier evaluation {difference}, so the two do not compare."


def _value(headline: Headline, figure: HeadlineFigure) -> str:
    if headline.value(figure) is None:
        return "not judged"
    write = rate if figure == "review_recall" else score
    return write(headline.value(figure), headline.interval(figure))
