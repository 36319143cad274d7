import pytest

from severity_assets import evaluate
from tests.pipeline import QUICK, export


@pytest.fixture(scope="session")
def result():
    return evaluate(export(), settings=QUICK)


@pytest.fixture(scope="session")
def metrics(result):
    """Of synthetic rows: a recommended model, enough cases of every class, and sites."""
    assert result.metrics.recommended
    assert not result.metrics.too_few_to_judge
    return result.metrics
