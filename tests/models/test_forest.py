import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.ensemble import RandomForestClassifier

from severity_assets.features.vocabulary import to_codes, to_one_hot
from severity_assets.models.bootstrap import Bootstrap
from severity_assets.models.forest import CollapsedForest
from severity_assets.models.learner import fit_learner
from tests.tables import bundles_of, collisions, encoded, imputed


@pytest.mark.parametrize("class_weight", [None, "balanced", "balanced_subsample", [1.0, 2.0, 9.0]])
def test_it_is_as_close_to_the_stock_forest_as_two_seeds_of_that_are(class_weight):
    table = collisions(700)
    done, (bundles, _) = encoded(table), bundles_of(table)
    unseen = encoded(collisions(3000, seed=1)).patterns
    x = to_one_hot(to_codes(unseen, done.vocabulary), done.vocabulary)

    def stock(seed, weight=class_weight):
        weight = dict(enumerate(weight)) if isinstance(weight, list) else weight
        forest = RandomForestClassifier(300, class_weight=weight, random_state=seed)
        return forest.fit(
            done.one_hot.to_numpy(), done.outcomes["severity"].cat.codes
        ).predict_proba(x)

    forest = CollapsedForest(300, class_weight)
    ours = fit_learner(forest, bundles.training()).predict(unseen)
    reference = stock(0)
    allowed = 1.3 * np.abs(stock(1) - reference).mean()
    other_weighting = "balanced_subsample" if class_weight == "balanced" else "balanced"
    assert (
        np.abs(ours - reference).mean()
        < allowed
        < np.abs(stock(1, other_weighting) - reference).mean()
    )


def test_parts_make_up_the_whole_forest():
    bundles, _ = bundles_of(collisions(500))

    def predict(forest):
        return fit_learner(forest, bundles.training()).predict(bundles.patterns)

    whole = CollapsedForest(47, "balanced", seed=3)
    assert np.allclose(
        sum(predict(part) * part.n_trees for part in whole.divide()) / 47, predict(whole)
    )


def test_pure_leaves_give_exact_zeros_and_ones():
    bundles, _ = bundles_of(imputed({"road": list("abc") * 100}, [0, 1, 2] * 100))
    fitted = fit_learner(CollapsedForest(7), bundles.training())
    assert (fitted.predict(bundles.patterns) == np.eye(3)).all()


@given(arrays(np.int64, (5, 3), elements=st.sampled_from([0, 0, 1, 3, 8, 9, 40])).filter(np.any))
def test_the_bootstrap_draws_each_cell_in_proportion_to_its_weight(counts):
    weight, rng = np.array([1.0, 2.0, 5.0]), np.random.default_rng(0)
    bootstrap = Bootstrap(counts, weight)
    draws = np.array([bootstrap.draw(rng) for _ in range(400)])
    expected = counts.sum() * counts * weight / (counts * weight).sum()
    assert (draws.sum(axis=(1, 2)) == counts.sum()).all()
    assert (np.abs(draws.mean(axis=0) - expected) <= 5 * np.sqrt(expected / 400) + 1e-9).all()
