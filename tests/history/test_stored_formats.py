"""What a release stored must open in every later one. The archive is never made again.

It holds one evaluation of `severity sample --rows 1200`, with a saved model of each family.
"""

import shutil
from pathlib import Path

import pytest

from severity_assets.datasets.sample import make_sample
from severity_assets.history.evaluations import read_evaluation
from severity_assets.scoring.score import score_collisions


@pytest.fixture
def stored(home):
    shutil.unpack_archive(Path(__file__).with_name("format_1.tar.xz"), home.path, filter="data")
    return home.latest.resolve()


@pytest.mark.parametrize("name", ["forest_balanced", "ordinal_logistic", "ordinal_boosting"])
def test_a_model_of_format_1_scores(stored, name):
    rows = make_sample(300).drop(columns="WEATHER")
    scored = score_collisions(rows, stored / f"model-{name}", allow_synthetic=True)
    assert scored.filter(like="p_").sum(axis=1).to_numpy() == pytest.approx(1)
    assert scored["p_injury"].std() > 0.05


def test_an_evaluation_of_format_1_is_history_and_yardstick(home, stored):
    home.put(make_sample(1500))
    home.configure(gate={"pinned": stored.name, "max_log_loss_rise": 0.5})
    result = home.run()
    assert result.success, result.problem
    assert home.metrics["changes"]["since"] == stored.name
    assert read_evaluation(stored).is_whole()
