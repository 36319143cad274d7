"""The answer in a few plain sentences, each computed from metrics.json."""

from collections.abc import Iterator

from severity_assets.models.catalog import BALANCED, BASELINE, UNWEIGHTED
from severity_assets.performance.metrics import Figures
from severity_assets.report.wording import count, listed, loss, plain, price, rate, share

SYNTHETIC_NOTICE = (
    "This is synthetic data, and says nothing about real roads. For real results, put your "
    "collision files in raw/ in the home (data/raw by default) or set SEVERITY_SOURCE."
)


def worst_class(metrics: Figures) -> str:
    return str(metrics["data"]["classes"][-1])


def review_row(metrics: Figures, model: str) -> Figures:
    rows: list[Figures] = metrics["models"][model]["review"]
    return next(row for row in rows if row["share"] == metrics["review_share"])


def write_verdict(metrics: Figures) -> list[str]:
    sentences = list(_choice(metrics) if metrics["recommended"] else _no_choice(metrics))
    if worst_class(metrics) not in metrics["too_few_to_judge"]:
        sentences.append(_class_weights(metrics))
    if metrics["recommended"]:
        sentences.append(_noise(metrics))
    if metrics["too_few_to_judge"]:
        tested = metrics["models"][BASELINE]["per_class"]
        classes = listed(
            f"{plain(name)} ({count(tested[name]['collisions'])} tested)"
            for name in metrics["too_few_to_judge"]
        )
        sentences.append(f"There are too few collisions to judge {classes}.")
    return sentences


def _no_choice(metrics: Figures) -> Iterator[str]:
    if len(metrics["data"]["classes"]) - len(metrics["too_few_to_judge"]) < 2:
        yield "No model can be recommended: fewer than two classes have enough cases."
    else:
        yield (
            "No model can be recommended: none predicts severity better, beyond noise, than "
            "the baseline that ignores the predictors."
        )


def _choice(metrics: Figures) -> Iterator[str]:
    model = metrics["models"][metrics["recommended"]]
    yield f"Use “{model['label']}”. {_what_it_finds(metrics)}"
    yield (
        "Of the models that beat the baseline beyond noise, it gives the most accurate "
        f"probabilities: its log loss is {loss(model['log_loss'])}, against "
        f"{loss(metrics['models'][BASELINE]['log_loss'])} for ignoring the predictors."
    )


def _what_it_finds(metrics: Figures) -> str:
    model, worst = metrics["models"][metrics["recommended"]], worst_class(metrics)
    figures, unit = model["per_class"][worst], metrics["data"]["unit"]
    if worst in metrics["too_few_to_judge"]:
        return f"It helps overall, but whether it finds {plain(worst)} {unit} is unknown."
    if figures["roc_auc_interval"][0] <= 0.5:
        return f"It helps overall, but at finding {plain(worst)} {unit} is within noise of chance."
    review = review_row(metrics, metrics["recommended"])
    n_tested = sum(each["support"] for each in model["per_class"].values())
    sentence = (
        f"Reviewing the {share(review['share'])} of {unit} that it rates riskiest finds "
        f"{rate(review['worst'], review['worst_interval'])} of the {count(figures['support'])} "
        f"{plain(worst)} ones"
    )
    if n_found := review["worst"] * figures["support"]:
        sentence += f", at {price(review['share'] * n_tested / n_found)} reviews for each one found"
    return sentence + "."


def _class_weights(metrics: Figures) -> str:
    worst = worst_class(metrics)
    unweighted, weighted = metrics["models"][UNWEIGHTED], metrics["models"][BALANCED]
    change = metrics["balanced_against_unweighted"]["per_class"][worst]["roc_auc"]
    outcome = "made no clear difference to how well the forest ranks risk"
    if change["beyond_noise"]:
        outcome = f"made the forest {'better' if change['value'] > 0 else 'worse'} at ranking risk"
    n_alarms = sum(row[-1] for row in weighted["confusion"])
    sentence = (
        f"Balanced class weights {outcome}. With them it raises {count(n_alarms)} alarms and finds "
        f"{count(weighted['confusion'][-1][-1])} of the {plain(worst)} cases, against "
        f"{count(unweighted['confusion'][-1][-1])} without"
    )
    found = weighted.get("recommended_finds_with_equal_alarms")
    if n_alarms and found is not None:
        sentence += f"; with as many alarms, the recommended model finds {count(found)}"
    return sentence + "."


def _noise(metrics: Figures) -> str:
    worst = worst_class(metrics)
    others = {
        f"“{model['label']}”": model["against_recommended"]
        for name, model in metrics["models"].items()
        if name != metrics["recommended"]
    }
    close = [
        label for label, each in others.items() if (each["log_loss"]["interval"] or [0])[0] <= 0
    ]
    sentence = (
        f"The recommended model is within noise of {listed(close)} in log loss"
        if close
        else "The recommended model leads all others in log loss, beyond noise"
    )
    if worst not in metrics["too_few_to_judge"]:
        ranking = {label: each["per_class"][worst]["roc_auc"] for label, each in others.items()}
        level = [label for label, each in ranking.items() if not each["beyond_noise"]]
        ahead = [
            label for label, each in ranking.items() if label not in level and each["value"] > 0
        ]
        if level:
            sentence += f"; at ranking {plain(worst)} cases it is within noise of {listed(level)}"
        if ahead:
            sentence += f"; {listed(ahead)} ranked those cases better"
    return sentence + "."
