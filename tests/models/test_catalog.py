import pytest

from severity_assets.errors import SeverityError
from severity_assets.models.catalog import BASELINE, list_models
from severity_assets.settings import Settings


def names(**models):
    return list(list_models(Settings.model_validate({"models": models})))


def test_only_keeps_the_baseline_and_may_name_an_extra_model():
    assert names(only=["forest_smote", "ordinal_boosting"]) == [
        BASELINE,
        "ordinal_boosting",
        "forest_smote",
    ]


@pytest.mark.parametrize(
    ("models", "message"),
    [
        ({"only": ["boosting"]}, "models.only: 'boosting' .*ordinal_boosting"),
        ({"extra": ["smote"]}, "models.extra: 'smote' .*forest_smote"),
        ({"only": ["ordinal_boosting"], "final": "ordinal_logistic"}, "models.final"),
    ],
)
def test_a_model_that_does_not_run_is_named_with_the_choices(models, message):
    with pytest.raises(SeverityError, match=message):
        names(**models)
