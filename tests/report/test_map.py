import re
from datetime import date
from itertools import combinations
from math import dist

import numpy as np
import pandas as pd
import pytest

from severity_assets.findings.site_map import draw_site_map
from severity_assets.findings.site_results import Cut, Period, Proof, RuleResult
from severity_assets.findings.sites import rank_sites
from severity_assets.report.map_chart import draw_map
from severity_assets.report.map_layout import lay_out
from severity_assets.report.map_markdown import sites_markdown
from severity_assets.report.page import render_page
from severity_assets.report.sentences import sites as words
from tests.findings.towns import clean, describe, sites_section, town

RULES = ("past_ksi", "collisions", "injury_collisions", "weighted_count")
MARKUP = '<script>alert("$x$ | *y*")</script>'


@pytest.fixture(scope="module")
def summary():
    rows = town()
    rows["site"] = rows["site"].replace(rows["site"].mode()[0], MARKUP)
    return rank_sites(clean(rows), describe()).summary


@pytest.fixture(scope="module")
def crowded():
    """The twelve busiest sites are all in the middle of the town."""
    rows = town()
    is_busy = rows["site"].isin(rows["site"].value_counts().index[:12])
    for axis in ("longitude", "latitude"):
        middle = rows[axis].mean()
        rows[axis] = middle + (rows[axis] - middle) * np.where(is_busy, 0.2, 3)
    return rank_sites(clean(rows), describe()).summary


def proved(summary, rules=(50, 60, 60, 60), found=100, expected=100, later=400, **changes):
    """The earlier years had 200 KSI a year. A lead of more than 15 is beyond noise."""
    results = [
        RuleResult(rule=rule, found=n, lead_interval=(found - n - 15, found - n + 15))
        for rule, n in zip(RULES, rules, strict=True)
    ]
    proof = Proof(
        earlier=Period(first=date(2015, 1, 1), last=date(2018, 12, 31), years=4),
        later=Period(first=date(2019, 1, 1), last=date(2020, 12, 31), years=2),
        n_sites=3000,
        n_earlier_ksi=800,
        n_later_ksi=later,
        n_later_ksi_at_new_sites=later // 4,
        expected=300,
        cuts=[Cut(n_sites=500, found=found, expected=expected, rules=results)],
    )
    return summary.model_copy(update={"proof": proof} | changes)


def test_a_clear_lead_is_claimed_and_no_simple_count_is_said_to_match(summary):
    assert words.site_answer(proved(summary)) == (
        "The 500 sites ranked first on earlier years had 100 killed or seriously injured (KSI) "
        "collisions afterwards, against 50 when ranked by past ones."
    )
    assert words.describe_proof(proved(summary)) == [
        "Ranked on Jan 2015 to Dec 2018 alone, the top 500 sites had 100 of the 400 KSI collisions "
        "of Jan 2019 to Dec 2020.",
        "That is clearly more than ranking by past KSI collisions (50), all collisions (60), "
        "injury collisions (60) and a severity-weighted count (60).",
    ]


@pytest.mark.parametrize(
    ("rules", "answer", "sentence"),
    [
        (
            (50, 60, 104, 60),
            "ones; ranking by injury collisions did about as well (104).",
            "A simple count does as well, within noise: injury collisions (104).",
        ),
        (
            (50, 130, 60, 60),
            "ones; ranking by all collisions did better (130).",
            "A simple count does clearly better: all collisions (130).",
        ),
        (
            (95, 60, 60, 60),
            "against 95 when ranked by past ones (within noise).",
            "A simple count does as well, within noise: past KSI collisions (95).",
        ),
    ],
)
def test_a_simple_count_that_does_as_well_is_named(summary, rules, answer, sentence):
    assert words.site_answer(proved(summary, rules)).endswith(answer)
    assert words.describe_proof(proved(summary, rules))[2:] == [sentence]


@pytest.mark.parametrize(
    ("figures", "explanation"),
    [
        ({"found": 90}, None),
        (
            {"found": 70, "later": 280},
            "explains the difference: KSI collisions went from 200 to 140",
        ),
        ({"found": 60}, "went from 200 to 200 a year, which does not explain"),
        ({"found": 60, "later": 480}, "went from 200 to 240 a year, which does not explain"),
        ({"found": 7, "expected": 10}, "may be chance"),
    ],
)
def test_the_trend_is_blamed_for_a_miss_only_if_it_explains_it(summary, figures, explanation):
    _, *rest = words.describe_totals(proved(summary, **figures))
    assert [explanation in each for each in rest] == ([True] if explanation else [])


@pytest.mark.parametrize(
    ("why", "said"),
    [("too_few_years", "too few years to tell"), ("too_few_ksi", "too few KSI collisions")],
)
def test_an_untested_ranking_says_so_everywhere(summary, why, said):
    untested = summary.model_copy(update={"proof": None, "no_proof": why})
    for render in (words.site_answer, sites_markdown, sites_section):
        assert said in render(untested)
        assert said not in render(summary)


def test_what_is_left_out_is_mentioned_only_if_there_is_any(summary):
    short = summary.period.model_copy(update={"years": 0.5})
    changes = {"n_without_site": 12, "n_without_date": 3, "period": short, "grid_metres": 250}
    said = " ".join(words.describe_ranking(summary.model_copy(update=changes)))
    phrases = ("12 without a site", "3 with no date", "part of a year", "cover 0.5 years", "250 m")
    for phrase in phrases:
        assert phrase in said
    assert words.describe_ranking(summary)[1:] == [
        f"The ranking groups 3,000 collisions ({summary.n_ksi} KSI) by named sites.",
        "The yearly rate is that of Jan 2015 to Dec 2020.",
    ]


def test_the_limits_count_the_collisions_that_no_ranking_could_find(summary):
    assert "had 100 of the later period's 400" in words.describe_limits(proved(summary))[1]
    for share, ending in (0, "a collision."), (0.49, "49% of future KSI collisions at such sites."):
        untested = proved(summary, proof=None, share_at_new_sites=share)
        assert words.describe_limits(untested)[1].endswith(ending)


def test_a_class_that_stands_in_for_ksi_is_never_called_ksi(summary):
    fatal = proved(summary, outcome="fatal")
    assert "KSI" not in sites_section(fatal) + sites_markdown(fatal) + words.site_answer(fatal)


def test_without_dates_or_coordinates_no_rate_or_map_is_shown(metrics):
    rows = town(300).assign(date=pd.NaT, longitude=np.nan, latitude=np.nan)
    bare = rank_sites(clean(rows), describe()).summary
    assert "a year" not in words.site_answer(bare)
    assert "Map of" not in render_page(metrics.model_copy(update={"sites": bare}))
    assert "no coordinates" in sites_section(bare)


def test_without_place_the_report_says_what_it_needs():
    assert "[place]" in sites_section(None)
    assert words.site_answer(None) is None


def test_a_sites_name_stays_text(summary):
    assert "<script" not in sites_section(summary)
    assert "&lt;script&gt;alert" in sites_section(summary)
    assert r"\$x\$ \| \*y\*" in sites_markdown(summary)


@pytest.mark.parametrize("name", ["summary", "crowded"])
def test_every_number_links_to_its_row_and_back(name, request, metrics):
    summary = request.getfixturevalue(name)
    page = render_page(metrics.model_copy(update={"sites": summary}))
    links = re.findall(r'href="(#(?:site|marker|map)-[^"]+)"', page)
    assert len(links) == 2 * len(summary.top) + 1
    assert all(page.count(f'id="{link[1:]}"') == 1 for link in links)


def test_only_a_crowd_of_top_sites_gets_a_close_up(summary, crowded):
    assert summary.map.close_up is None
    left, top, width, height = crowded.map.close_up.outline
    outlined = [
        each.rank
        for each in crowded.map.main.markers
        if 0 < each.x - left < width and 0 < each.y - top < height
    ]
    assert [badge.site.rank for badge in lay_out(crowded.map).close_up.badges] == outlined
    assert len(outlined) >= 10


def test_numbers_do_not_hide_one_another_and_the_scale_is_true(summary):
    panel = summary.map.main
    crowded = [each.model_copy(update={"x": 3.0, "y": 3.0}) for each in panel.markers]
    main = panel.model_copy(update={"markers": crowded})
    layout = lay_out(summary.map.model_copy(update={"main": main})).main
    spots = [(badge.x, badge.y) for badge in layout.badges]
    assert min(dist(*pair) for pair in combinations(spots, 2)) > 2 * layout.radius
    assert np.min(spots) > layout.radius - 0.1
    assert layout.scale_label == "1 km"
    assert layout.scale_pixels * panel.metres_per_pixel == pytest.approx(1000)


@pytest.mark.slow
def test_a_country_full_of_collisions_keeps_the_page_small(summary):
    points = np.random.default_rng(0).uniform(0, 8, (1_000_000, 2))
    points[:, 0] += np.r_[np.repeat(np.arange(1, 10), 20_000), np.zeros(820_000)] * 18
    top = pd.DataFrame([site.model_dump() for site in summary.top])
    site_map = draw_site_map(pd.DataFrame(points, columns=["longitude", "latitude"]), top)
    full = summary.model_copy(update={"map": site_map})
    assert len(site_map.insets) == 6
    assert len(sites_section(full)) < 1_000_000
    assert len(full.model_dump_json()) < 150_000


@pytest.mark.slow
def test_the_exported_map_has_a_title_a_legend_and_the_sites(summary, crowded, tmp_path):
    figure = draw_map(summary, "Synthetic town.")
    texts = [text.get_text() for text in figure.texts]
    assert texts[0] == "Where to expect the most killed or seriously injured (KSI) collisions"
    assert MARKUP in texts
    assert len(figure.legends[0].texts) == 2
    figure.savefig(tmp_path / "map.svg")
    assert len(draw_map(crowded).axes) == 2


def test_no_site_is_singled_out_without_a_case_or_a_lead(summary):
    harmless = rank_sites(clean(town(300).assign(severity="slight")), describe())
    assert harmless.table["n_collisions"].is_monotonic_decreasing
    assert words.site_answer(harmless.summary).startswith("No site has had killed or")
    tied = summary.model_copy(update={"top": summary.top[:1] * 2})
    assert "ranks joint first" in words.describe_ranking(tied)[0]
    assert "ranks first" in words.describe_ranking(summary)[0]
