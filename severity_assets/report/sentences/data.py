"""Which rows the figures rest on, and how they were tested."""

from severity_assets.findings.odds_table import KSI
from severity_assets.models.catalog import BASELINE
from severity_assets.report.wording import agree, count, counted, percent, plain, quoted
from severity_assets.results.metrics import Metrics
from severity_assets.words import listed

SYNTHETIC_NOTICE = (
    "This is synthetic data, and says nothing about real roads. For real results, put your "
    "collision files in raw/ in the home (data/raw by default) or set SEVERITY_SOURCE."
)
MAX_NOTES = 100


def worst_cases(metrics: Metrics) -> str:
    """For example "fatal collisions"."""
    return f"{plain(metrics.worst_class)} {metrics.data.unit}"


def is_worst_judged(metrics: Metrics) -> bool:
    return metrics.worst_class not in metrics.too_few_to_judge


def n_tested(metrics: Metrics) -> float:
    return sum(each.support for each in metrics.models[BASELINE].per_class.values())


def n_worst_tested(metrics: Metrics) -> float:
    return metrics.models[BASELINE].per_class[metrics.worst_class].support


def label_of(metrics: Metrics, predictor: str) -> str:
    """A predictor that this evaluation does not use has only its name."""
    return metrics.data.labels.get(predictor, predictor)


def describe_data(metrics: Metrics) -> str:
    data = metrics.data
    unit = f"synthetic {data.unit}" if data.synthetic else data.unit
    period = " from {} to {}".format(*data.period) if data.period else ""
    n_worst = data.class_counts[metrics.worst_class]
    return (
        f"{counted(data.rows_used, unit)}{period}, of which {count(n_worst)} "
        f"{agree(n_worst, 'is', 'are')} {plain(metrics.worst_class)}."
    )


def scope(metrics: Metrics) -> list[str]:
    """Why the figures may not be those of all collisions."""
    data, sentences = metrics.data, []
    if data.restriction:
        sentences.append(f"This evaluation is restricted: {data.restriction}.")
    if only := _only_ksi_class(metrics):
        sentences.append(
            f"Here “{plain(KSI)}” means {quoted(plain(only))} alone: the data has no other class "
            "that counts as such."
        )
    if data.is_sample:
        sentences.append(
            f"These {data.unit} are a weighted sample, and the weights are not applied. Rates and "
            f"probabilities are the sample's, not those of all {data.unit}."
        )
    if data.accepted_leaks:
        labels = listed(label_of(metrics, name) for name in data.accepted_leaks)
        sentences.append(
            f"The description accepts {labels}, which may give the outcome away, so the figures "
            "may flatter."
        )
    return sentences


def _only_ksi_class(metrics: Metrics) -> str | None:
    """Under the target `ksi`, the dataset's worst class if it holds all the cases."""
    *_, (name, n_rows) = metrics.data.used_by_class.items()
    is_alone = metrics.settings.target == KSI and n_rows == metrics.data.class_counts[KSI]
    return name if is_alone and name != KSI else None


def why_fewer_tested(metrics: Metrics) -> str | None:
    data, tested = metrics.data, n_worst_tested(metrics)
    n_worst = data.class_counts[metrics.worst_class]
    if round(tested) >= n_worst:
        return None
    validation, each_time = metrics.settings.validation, ""
    if validation.scheme == "next_year":
        years = listed(map(str, data.tested_years))
        reason = f"next-year scheme tests only {years}, with models trained on the years before"
    else:
        share = percent(n_tested(metrics) / data.rows_used)
        reason = f"holdout scheme tests {share} of the {data.unit}, and trains on the rest"
        if validation.repeats > 1:
            each_time = f" in each of {validation.repeats} repeats"
    return (
        f"Of the {counted(n_worst, worst_cases(metrics))}, {count(tested)} "
        f"{agree(tested, 'was', 'were')} tested{each_time}: the {reason}."
    )


def too_few(metrics: Metrics) -> str | None:
    tested = metrics.models[BASELINE].per_class
    classes = [
        f"{plain(name)} ({count(tested[name].collisions)} tested)"
        for name in metrics.too_few_to_judge
    ]
    return f"There are too few collisions to judge {listed(classes)}." if classes else None


def account(metrics: Metrics) -> list[str]:
    data, worst = metrics.data, metrics.worst_class
    sentences = [f"{counted(data.rows_read, 'rows')} were read and {count(data.rows_used)} used."]
    if data.n_groups < data.rows_used:
        sentences.append(
            f"They belong to {counted(data.n_groups, 'collisions')}, and the rows of one "
            "collision are never split between training and testing."
        )
    share = data.class_counts[worst] / data.rows_used
    how_many = f"One in {count(1 / share)} is" if 0 < share <= 0.1 else f"{percent(share)} are"
    return [*sentences, f"{how_many} {plain(worst)}."]


def notes(metrics: Metrics) -> list[str]:
    data, sentences = metrics.data, []
    if data.missing_predictors:
        sentences.append(f"Missing from the data, so not used: {listed(data.missing_predictors)}.")
    if data.empty_classes:
        which = agree(len(data.empty_classes), "it", "them")
        names = listed(map(plain, data.empty_classes))
        sentences.append(f"Left out, because no row has {which}: {names}.")
    if n_rows := data.n_without_details:
        have = agree(n_rows, "has", "have")
        sentences.append(f"{counted(n_rows, 'records')} of those used {have} no details at all.")
    sentences += data.notes[:MAX_NOTES]
    if data.notes[MAX_NOTES:]:
        sentences.append("More such notes are in metrics.json.")
    return sentences


def method(metrics: Metrics) -> list[str]:
    validation, unit = metrics.settings.validation, metrics.data.unit
    if validation.scheme == "next_year":
        how = (
            f"Models were tested on {listed(map(str, metrics.data.tested_years))}, and trained "
            "only on the years before the one tested. Rows without a date, or from a year with "
            "very few, were not used."
        )
    elif validation.scheme == "holdout":
        share = percent(n_tested(metrics) / metrics.data.rows_used)
        how = f"Models were tested on {share} of the {unit}, and trained on the rest."
    else:
        alike = " with the same class shares" if validation.scheme == "stratified" else ""
        how = (
            f"The {unit} were dealt into {validation.folds} folds{alike}, and each fold was "
            "predicted by models trained on the others."
        )
    if validation.repeats > 1 and validation.scheme != "next_year":
        how += f" This was done {validation.repeats} times, and the figures are averaged."
    return [
        how,
        "All models had the same folds.",
        f"The predictors are {listed(metrics.data.labels.values())}.",
        "A model is recommended if it has the lowest log loss among those that beat the baseline "
        "beyond noise.",
    ]


def limits(metrics: Metrics) -> list[str]:
    sentences = [
        "The models are about collisions that were reported. They say how bad one is likely to "
        "be, not whether or when one will happen.",
        "Predictors are written down afterwards, and worse collisions are often recorded more "
        "fully. A model can learn from that.",
        f"Intervals cover the chance of which {metrics.data.unit} were tested. They leave out the "
        "variance from refitting, and any change in roads or recording.",
    ]
    if len(metrics.data.years) > 1 and metrics.settings.validation.scheme != "next_year":
        sentences.append(
            "Folds mix the years, so figures for a future year are usually a little lower. The "
            "next_year scheme measures that."
        )
    return sentences
