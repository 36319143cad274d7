from xml.etree import ElementTree

import openpyxl
import pandas as pd
import pytest

from severity_assets.cli import main
from severity_assets.errors import SeverityError
from severity_assets.report import images
from severity_assets.report.export import export_evaluation, list_plots
from severity_assets.report.plots import Axis, Dot, DotPlot
from tests.report.variations import after, vary

NOTHING = pd.DataFrame()


@pytest.fixture
def bare(metrics):
    """With nothing to draw, which makes an export quick."""
    gone = {"risk_factors": None, "sites": None, "rates_by_level": {}}
    return vary(metrics, gone | {"too_few_to_judge": metrics.data.classes})


@pytest.mark.slow
def test_the_command_writes_the_tables_and_every_chart_with_a_title_and_legend(
    result, home, tmp_path
):
    saved, folder = result.save(tmp_path / "saved").parent, tmp_path / "new" / "out"
    assert main(["export", str(folder), "--evaluation", str(saved)]) == 0
    sheets = pd.read_excel(folder / "report.xlsx", sheet_name=None, engine="openpyxl")
    assert set(result.verdict) <= set(sheets["Verdict"].iloc[:, 0])
    for name, table, column in (
        ("Comparison", result.comparison, "log_loss"),
        ("Odds ratios", result.odds_ratios, "odds_ratio"),
        ("Subgroups", result.subgroups, "roc_auc"),
        ("Review list", result.review_list, "p_fatal"),
        ("Sites", result.sites, "expected_ksi_per_year"),
    ):
        assert sheets[name][column].tolist() == pytest.approx(table[column].tolist(), nan_ok=True)
    plots = list_plots(result.metrics)
    assert {path.stem for path in folder.glob("*.svg")} == {*plots, "map"}
    for stem, plot in plots.items():
        written = " ".join(
            " ".join(ElementTree.parse(folder / f"{stem}.svg").getroot().itertext()).split()
        )
        assert plot.title in written
        assert (plot.pens[-1].label if hasattr(plot, "pens") else plot.dot_label) in written
        assert (folder / f"{stem}.png").read_bytes().startswith(b"\x89PNG")


def test_an_unknown_evaluation_is_an_error_and_nothing_is_written(home, tmp_path, capsys):
    assert main(["export", str(tmp_path / "out"), "--evaluation", "missing"]) == 1
    assert "missing" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_users_text_stays_text(bare, tmp_path):
    typed = vary(bare, {"data.title": "=1+1", "verdict": ["=HYPERLINK(1)"]})
    export_evaluation(typed, pd.DataFrame({"key": ["=cmd", "007"]}), NOTHING, tmp_path)
    workbook = openpyxl.load_workbook(tmp_path / "report.xlsx")
    assert [cell.value for cell in workbook["Review list"]["A"]] == ["key", "=cmd", "007"]
    assert not any(cell.data_type == "f" for sheet in workbook for row in sheet for cell in row)


def test_a_users_file_is_never_replaced(bare, tmp_path):
    (tmp_path / "report.xlsx").write_text("mine")
    with pytest.raises(SeverityError, match=r"report\.xlsx was edited .* or not written by one"):
        export_evaluation(bare, NOTHING, NOTHING, tmp_path)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"report.xlsx": "mine"}
    with pytest.raises(SeverityError, match="is a file"):
        export_evaluation(bare, NOTHING, NOTHING, tmp_path / "report.xlsx")


def test_an_export_replaces_the_last_one_but_for_what_was_edited(bare, tmp_path):
    with_trend = after(vary(bare, {"data.title": "$\\frac$ 北京"}), A={})
    assert "trend_log_loss.png" in export_evaluation(with_trend, NOTHING, NOTHING, tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    (tmp_path / "trend_log_loss.svg").write_text("edited")
    export_evaluation(bare, NOTHING, NOTHING, tmp_path)
    left = sorted(path.name for path in tmp_path.glob("[!.]*"))
    assert left == ["notes.txt", "report.xlsx", "trend_log_loss.svg"]
    (tmp_path / "report.xlsx").write_text("edited")
    with pytest.raises(SeverityError, match=r"report\.xlsx"):
        export_evaluation(bare, NOTHING, NOTHING, tmp_path)


def test_class_names_give_safe_and_distinct_file_names(metrics):
    outcomes = {"risk_factors.outcomes.*.outcome": "../A/b"}
    names = [name for name in list_plots(vary(metrics, outcomes)) if name.startswith("odds")]
    assert names == ["odds_ratios_1_a_b", "odds_ratios_2_a_b"]


def test_a_chart_keeps_a_long_label_without_spaces_and_drops_control_characters(tmp_path):
    dots = [Dot("x" * 90, "1", 1, (0, 2)), Dot("Wet\x01road", "1")]
    plot = DotPlot("Title\x02", Axis("", 0, 2, {}), 1, dots, "Odds")
    with images.drawing():
        images.draw_plot(plot, "Source\x03").savefig(tmp_path / "chart.svg")
    assert {"x" * 59 + "…", "Wet road"} <= set(
        ElementTree.parse(tmp_path / "chart.svg").getroot().itertext()
    )
