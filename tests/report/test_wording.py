import pytest
from hypothesis import given
from hypothesis import strategies as st

from severity_assets.performance.shifts import Shift
from severity_assets.report import wording
from severity_assets.report.plots import round_axis
from severity_assets.words import listed


@pytest.mark.parametrize(
    ("n", "plural", "written"),
    [
        (1, "fatal collisions", "1 fatal collision"),
        (1, "casualties", "1 casualty"),
        (1, "crashes", "1 crash"),
        (1.2, "cases", "1 case"),
        (0, "alarms", "0 alarms"),
        (1200, "casualties", "1,200 casualties"),
    ],
)
def test_a_noun_agrees_with_its_count(n, plural, written):
    assert wording.counted(n, plural) == written


def test_a_class_that_is_a_bare_code_does_not_read_as_a_count():
    names = ["4", "2b", "K", "serious_injury", "not_ksi"]
    assert [wording.plain(name) for name in names] == [
        "severity-4",
        "severity-2b",
        "severity-K",
        "serious injury",
        "not killed or seriously injured",
    ]


def test_a_difference_of_shares_is_in_points():
    assert wording.points(-0.11, (-0.16, -0.05)) == "−11 points (−16 to −5)"
    assert wording.points(0.004, (-0.012, 0.02)) == "0.4 points (−1.2 to 2.0)"


@pytest.mark.parametrize(
    ("value", "written"),
    [(61.8, "62"), (5.61, "5.6"), (1.04, "1.04"), (0.451, "0.45"), (0.997, "0.997"), (0, "0")],
)
def test_a_ratio_near_one_shows_on_which_side_it_is(value, written):
    assert wording.ratio(value) == written


def test_a_long_list_ends_in_a_count():
    assert listed("abcde", 2) == "a, b and 3 more"
    assert listed("abc", 2) == "a, b and c"


def test_a_small_shift_is_not_written_as_none():
    shift = Shift(column="WEATHER", level="Fog", before=0.301, after=0.304)
    assert wording.shifted(shift, "Weather") == "Weather “Fog” went from 30.10% to 30.40%"


@given(st.floats(0, 10), st.just(0) | st.floats(1e-6, 10))
def test_a_round_axis_covers_its_values_with_a_few_ticks(low, span):
    low = round(low, 6)
    axis = round_axis("", low, low + span, str)
    assert axis.low - 1e-9 <= low <= low + span <= axis.high + 1e-8
    assert 2 <= len(axis.ticks) <= 6
    assert (axis.position(axis.low), axis.position(axis.high)) == (0, 1)
