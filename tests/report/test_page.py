import base64
import html
import re
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from severity_assets.report import charts, markdown, rows
from severity_assets.report.page import render_page
from severity_assets.report.standing import with_standing
from severity_assets.report.verdict import with_verdict
from severity_assets.results.metrics import Metrics
from tests.report.variations import RAIN, after, vary

HOSTILE = "<script>alert(1)</script><img src=x> {{ 7*7 }} | ![a](http://127.0.0.1:9/x)"
FORMAT_1 = dict.fromkeys(("risk_factors", "subgroups", "sites")) | {"review_list": []}


def text(page, pattern):
    part = re.search(pattern, page, re.DOTALL)[0]
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", part)).split())


def section(page, name):
    return text(page, rf'<section id="{name}">.*?</section>')


def only(metrics, *names):
    models = {name: metrics.models[name] for name in ("majority_baseline", *names)}
    others = {"balanced_against_unweighted": None, "importance": None}
    featured = (*models,)[-1]
    chosen = {"recommended": featured if names else None, "subgroups.model": featured}
    return vary(metrics, {"models": models, **others, **chosen})


def test_the_first_screen_holds_the_whole_verdict_and_the_answers_come_first(metrics):
    scope = {"data.restriction": "from 2012 on", "data.is_sample": True}
    varied = with_verdict(vary(metrics, scope))
    page = render_page(varied)
    first_screen = text(page, "<header>.*</header>")
    assert len(varied.verdict) >= 6
    assert [each for each in varied.verdict if each not in first_screen] == []
    order = re.findall(r'<section id="(\w+)">', page)
    assert order[:6] == ["factors", "sites", "subgroups", "review", "weights", "comparison"]


def test_the_standing_opens_the_verdict_and_can_be_replaced(metrics):
    page = render_page(metrics)
    failed = with_standing(page, ["Gate failed: </div> \\1.", "The earlier model stays."])
    assert text(failed, '<div id="verdict">.*').startswith("Gate failed: </div> \\1. The earlier")
    assert with_standing(failed, ["Gate passed."]) == with_standing(page, ["Gate passed."])
    assert with_standing(failed, []) == page
    summary = markdown.write_summary(metrics, ["Gate failed."])
    assert summary.split("\n\n")[1] == "**Gate failed.**"


def test_too_few_to_judge_holds_in_every_section(metrics):
    marked = {
        "models.*.per_class.fatal.roc_auc": 0.0777,
        "models.*.per_class.fatal.roc_auc_interval": (0.077, 0.078),
        "models.*.review.*.worst": 0.0777,
        "models.*.review.*.worst_interval": (0.077, 0.078),
    }
    places = ("comparison", "review")
    judged = render_page(vary(metrics, marked))
    assert all(re.search(r"0\.0777|7\.77%", section(judged, name)) for name in places)
    few = with_verdict(vary(metrics, marked | {"too_few_to_judge": ["fatal"]}))
    page = render_page(few)
    for name in places:
        assert re.findall(r".{60}(?:0\.0777|7\.77%)", section(page, name)) == []
    for name in (*places, "weights", "factors", "subgroups", "calibration"):
        assert "too few" in section(page, name)
    assert 'id="slider"' not in page
    assert "fatal against the rest" not in page
    assert "0.0777" not in markdown.write_summary(few, [])


def test_the_recommended_model_is_on_the_curves(metrics):
    for plot in charts.roc(metrics, "fatal"), charts.precision_recall(metrics, "fatal"):
        *_, first, second, third, last = (pen.label for pen in plot.pens)
        assert all(label.startswith("Forest") for label in (first, second, third))
        assert last == metrics.models[metrics.recommended].label


def test_near_misses_are_marked_and_can_be_traced(metrics):
    varied = vary(metrics, {"review_list.*.near_miss": False, "review_list.1.near_miss": True})
    header, first, second, *_ = rows.review_rows(varied)
    assert (first[header.index("Note")], second[header.index("Note")]) == ("", "near miss")
    assert second[header.index("Key")] == metrics.review_list[1].key
    assert second[header.index("Source row")] == str(metrics.review_list[1].source_row)
    assert render_page(varied).count('<span class="tag">near miss</span>') == 1


def test_the_page_uses_labels_and_one_unit_for_a_figure_and_its_difference(metrics):
    changed = {"changes.shifts": [vary(RAIN, {"column": "LIGHTCOND"})]}
    changed |= {"changes.levels_appeared": {"ROADCOND": ["Oil"]}}
    page = render_page(vary(after(metrics, A={}), changed))
    assert not re.search("LIGHTCOND|ROADCOND", page)
    assert re.search(r"\d points \(", section(page, "comparison"))


@pytest.mark.parametrize(
    ("make", "name", "phrase"),
    [
        (lambda m: only(m, "ordinal_boosting"), "weights", "This evaluation cannot say"),
        (lambda m: only(m, "forest_balanced"), "weights", "What each forest named"),
        (only, "comparison", "No model beats the baseline"),
        (lambda m: vary(m, FORMAT_1), "factors", "no adjusted odds ratios"),
        (lambda m: vary(m, {"recommended": None}), "review", "only as an example"),
    ],
    ids=["no forests", "one forest", "baseline", "format 1", "no recommendation"],
)
def test_missing_parts_are_explained(metrics, make, name, phrase):
    varied = with_verdict(make(metrics))
    page = render_page(varied)
    assert phrase in section(page, name)
    assert "None" not in text(page, "<body>.*</main>")
    assert all(write(varied) for write in (markdown.subgroups_markdown, markdown.review_markdown))


def test_users_text_stays_text_in_every_part(metrics):
    dumped = after(metrics, A={}).model_dump_json()
    for name in ("fatal", "Collision type", "pedestrians", "Daylight", "Ordinal boosting"):
        assert f'"{name}"' in dumped
        dumped = dumped.replace(f'"{name}"', f'"{name}{HOSTILE}"')
    typed = ("data.unit", "data.title", "data.restriction", "review_list.*.reasons")
    hostile = with_verdict(vary(Metrics.model_validate_json(dumped), dict.fromkeys(typed, HOSTILE)))
    page = render_page(hostile)
    assert (page.count("<script"), page.count("<img")) == (1, 0)
    assert "{{ 7*7 }}" in page
    for written in (
        markdown.write_summary(hostile, [HOSTILE]),
        markdown.factors_markdown(hostile.risk_factors, HOSTILE),
        markdown.subgroups_markdown(hostile),
        markdown.review_markdown(hostile),
    ):
        rendered = MarkdownIt().enable("table").render(written)
        assert "&lt;script&gt;" in rendered
        assert not re.search("<script|<img|<a ", rendered)


def test_a_models_charts_for_the_ui_hold_its_curves_and_counts(metrics):
    model = metrics.models["forest_balanced"]
    rendered = markdown.model_charts(model)
    image = base64.b64decode(re.search(r"base64,([^)]+)", rendered)[1])
    tags = [element.tag.split("}")[1] for element in ElementTree.fromstring(image).iter()]
    assert tags.count("polyline") == len(metrics.data.classes) + 1
    assert f"| fatal | {' | '.join(map(str, model.confusion[-1]))} |" in rendered


@pytest.mark.slow
def test_rendering_the_page_loads_no_matplotlib():
    program = (
        "import sys, severity_assets.report.page, severity_assets.report.markdown;"
        "sys.exit('matplotlib' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_commands_are_set_as_code_and_hold_no_markup(metrics):
    standing = ["Run `severity use <b>` or *this* `."]
    page = with_standing(render_page(vary(metrics, {"drift.shifts": [RAIN]})), standing)
    for written in page, MarkdownIt().render(markdown.write_summary(metrics, standing)):
        assert "Run <code>severity use &lt;b&gt;</code> or *this* `." in written
    assert text(page, "<body>.*</main>").count("`") == 1


def test_a_class_with_no_others_to_set_it_against_has_no_curves(metrics):
    alone = vary(metrics, {"models.*.per_class.injury.roc_auc_interval": None})
    assert set(charts.charted_classes(metrics)) - set(charts.charted_classes(alone)) == {"injury"}
