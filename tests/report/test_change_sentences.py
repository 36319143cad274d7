import pytest

from severity_assets.performance.shifts import Drift, Shift
from severity_assets.report import charts
from severity_assets.report.sentences import changes
from tests.report.variations import RAIN, after, vary

SERIOUS = Shift(column="severity", level="serious", before=0.059, after=0.38)
SLIGHT = Shift(column="severity", level="slight", before=0.93, after=0.6)
DUSK = Shift(column="LIGHTCOND", level="Dusk", before=0.03, after=0.05)


def drifted(metrics, *shifts):
    period = {"start": "2020-01-01", "end": "2020-06-30", "rows": 500, "earlier_rows": 900}
    return vary(metrics, {"drift": Drift(judged=True, shifts=list(shifts), **period)})


def test_drift_in_severity_names_the_class_with_advice_that_fits(metrics):
    warning = changes.drift_warning(drifted(metrics, SERIOUS, SLIGHT))
    assert "Severity “serious” went from 5.9% to 38%" in warning
    assert "[rows]" in warning
    assert "leave it out" not in warning
    assert "“serious”" in changes.drift_in_brief(
        drifted(metrics, SERIOUS, vary(RAIN, {"after": 1}))
    )


def test_drift_in_a_predictor_gives_its_label_and_the_name_to_edit(metrics):
    warning = changes.drift_warning(drifted(metrics, DUSK))
    assert "Light (LIGHTCOND) “Dusk”" in warning
    assert "leave it out" in warning
    assert "[rows]" not in warning


def test_without_drift_there_is_no_warning_and_the_page_gives_the_threshold(metrics):
    calm = drifted(metrics)
    assert changes.drift_warning(calm) is changes.drift_in_brief(calm) is None
    assert "No share moved far. That takes" in changes.drift(calm)
    assert "No share moved" not in changes.drift(drifted(metrics, RAIN))


def since(metrics):
    return " ".join(changes.since_earlier(metrics))


def test_what_moved_most_is_named_whether_or_not_it_moved_far(metrics):
    little = since(vary(after(metrics, A={}), {"changes.moved_most": DUSK}))
    assert "no predictor's shares moved far. That takes a move beyond chance of 15 points" in little
    assert "Light “Dusk” went from 3.0% to 5.0%" in little
    far = since(vary(after(metrics, A={}), {"changes.shifts": [DUSK, RAIN]}))
    assert "no predictor" not in far
    assert "Weather “Raining” went from 10% to 40%" in far


def test_on_the_same_files_an_edited_description_is_among_the_causes(metrics):
    assert "dataset description" in since(vary(after(metrics, A={}), {"changes.same_data": True}))
    assert "files are the same" not in since(after(metrics, A={}))


def test_the_evaluation_named_is_the_one_quoted(metrics):
    figures = {"log_loss_interval": None}
    later = after(metrics, B=figures | {"log_loss": 0.9}, A=figures | {"log_loss": 0.1})
    assert since(later).startswith("Compared with A, the rows used went from 1,000 to 2,000.")
    assert changes.then_and_now(later, "log_loss").startswith("It was 0.10,")
    of_format_1 = vary(later, {"changes.before": None, "changes.since": "B"})
    assert changes.then_and_now(of_format_1, "log_loss").startswith("It was 0.90,")


@pytest.mark.parametrize(
    ("difference", "reason", "joined"),
    [
        ({"review_share": 0.1}, "reviewed the top 10%", {"worst_class_auc", "log_loss"}),
        ({"scheme": "next_year"}, "used the next year scheme", set()),
        ({"worst_class": "injury"}, "had injury as its worst class", set()),
    ],
)
def test_figures_that_measure_different_things_are_never_joined(
    metrics, difference, reason, joined
):
    later = after(metrics, A={}, B=difference)
    assert reason in changes.then_and_now(later, "review_recall")
    for figure, plot in charts.trends(later).items():
        assert plot.lines[0].x == ([1, 2, 3] if figure in joined else [1, 3])
        assert ("It was" in plot.caption) == (figure in joined)


def test_a_change_of_the_recommended_model_is_said(metrics):
    assert "changed from “Mine” to “Ordinal" in since(after(metrics, A={"model": "Mine"}))
    assert "changed from none to" in since(after(metrics, A={"model": None}))
    assert "changed" not in since(after(metrics, A={}))


def test_an_evaluation_never_calls_itself_the_first(metrics):
    assert since(metrics) == (
        "When this evaluation was made, there was no earlier one to compare it with."
    )
