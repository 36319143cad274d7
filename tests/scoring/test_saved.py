import json
import os
from dataclasses import replace
from functools import partial

import pytest
import skops.io

from severity_assets import score_collisions
from severity_assets.errors import SeverityError
from severity_assets.models.catalog import list_models
from severity_assets.scoring.load import load_model
from severity_assets.scoring.model import fit_model
from severity_assets.scoring.saved import is_saved
from severity_assets.settings import Settings
from severity_assets.storage.sealed import checksum_files
from severity_assets.storage.versions import hash_file, hash_values
from tests.scoring.towns import new_rows, save_town_model
from tests.tables import model_cases

EVERY_FAMILY = Settings.model_validate(
    {
        "forest": {"trees": 3},
        "models": {
            "extra": ["forest_oversampled", "forest_undersampled"],
            "custom": {"bayes": {"classifier": "sklearn.naive_bayes.BernoulliNB"}},
        },
    }
)


def reseal(folder, **changes):
    """As if the model had been saved with the files that are there now, and these changes."""
    content = json.loads((folder / "model.json").read_text()) | changes
    del content["seal"]
    content["checksums"] = {name: hash_file(folder / name) for name in content["checksums"]}
    (folder / "model.json").write_text(json.dumps(content | {"seal": hash_values(content)}))


@pytest.mark.parametrize("spec", model_cases(list_models(EVERY_FAMILY)))
def test_every_family_loads_as_it_was_and_refits_to_the_same(model, tmp_path, spec):
    card = model.card.model_copy(update={"family": spec.family, "options": spec.options})
    original = fit_model(card, model.training)
    folder, told = save_town_model(original, tmp_path), []
    expected = score_collisions(new_rows(20), original)
    assert score_collisions(new_rows(20), load_model(folder, Settings(), told.append)).equals(
        expected
    )
    assert told == []
    (folder / "estimator.skops").unlink()
    assert score_collisions(new_rows(20), load_model(folder, Settings(), told.append)).equals(
        expected
    )
    assert len(told) == 1


def test_a_fit_that_an_upgrade_broke_is_made_again_and_that_is_said_once(saved, model, caplog):
    (saved.parent / "home" / "store").mkdir(parents=True)
    skops.io.dump({"no longer": "a model"}, saved / "estimator.skops")
    reseal(saved, versions={"scikit-learn": "0.1"})
    before = checksum_files(saved)
    for _ in range(2):
        assert score_collisions(new_rows(), saved).equals(score_collisions(new_rows(), model))
    assert caplog.text.count("was refitted") == 1
    assert "scikit-learn went from 0.1 to" in caplog.text
    assert checksum_files(saved) == before


def test_a_fit_that_misses_its_probe_is_not_used(saved, model, caplog):
    skops.io.dump(
        fit_model(model.card, model.training.only(["road"])).fitted, saved / "estimator.skops"
    )
    reseal(saved)
    assert score_collisions(new_rows(), saved).equals(score_collisions(new_rows(), model))
    assert "It gives the probabilities that it gave then" in caplog.text


def test_a_refit_that_differs_says_by_how_much(saved, caplog):
    (saved / "estimator.skops").write_bytes(b"")
    reseal(saved, family="baseline", options={})
    score_collisions(new_rows(), saved)
    assert "its probabilities moved by up to 0." in caplog.text


def test_loading_runs_no_code_from_the_stored_fit(saved, caplog):
    skops.io.dump(partial(os.mkdir, str(saved / "ran")), saved / "estimator.skops")
    reseal(saved)
    score_collisions(new_rows(), saved)
    assert "was refitted" in caplog.text
    assert not (saved / "ran").exists()


def test_a_classifier_is_imported_only_if_the_settings_name_its_package(saved, monkeypatch):
    (saved.parent / "own_models.py").write_text(
        "import pathlib\nfrom sklearn.naive_bayes import GaussianNB\n"
        "pathlib.Path(__file__).with_name('imported').touch()\n"
        "class Own(GaussianNB): pass\n"
    )
    monkeypatch.syspath_prepend(saved.parent)
    (saved / "estimator.skops").write_bytes(b"")
    options = {"classifier": "own_models.Own", "parameters": {}, "seed": 0}
    reseal(saved, family="outside", options=options)
    with pytest.raises(SeverityError, match=r"own_models\.Own.*models\.custom"):
        load_model(saved, Settings())
    assert not (saved.parent / "imported").exists()
    named = {"models": {"custom": {"own": {"classifier": "own_models.Own"}}}}
    load_model(saved, Settings.model_validate(named))
    assert (saved.parent / "imported").exists()


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("model.json", b'"serious"', b'"grave"'),
        ("model.json", b'"flag"', b'"category"'),
        ("model.json", b'"format_version": 2', b'"format_version": 1'),
        ("counts.npy", b"NUMPY", b"BUMPY"),
    ],
)
def test_an_altered_model_is_refused_and_saving_again_mends_it(saved, model, file, old, new):
    (saved / file).write_bytes((saved / file).read_bytes().replace(old, new))
    assert not is_saved(saved)
    with pytest.raises(SeverityError, match=r"altered.*`severity run`"):
        score_collisions(new_rows(), saved)
    assert is_saved(save_town_model(model, saved.parent))


def test_a_synthetic_model_needs_the_flag(saved, model):
    reseal(saved, synthetic=True)
    in_memory = replace(model, card=model.card.model_copy(update={"synthetic": True}))
    for synthetic in (saved, in_memory):
        with pytest.raises(SeverityError, match="allow_synthetic=True"):
            score_collisions(new_rows(), synthetic)
        assert len(score_collisions(new_rows(), synthetic, allow_synthetic=True)) == 300


def test_a_home_without_a_model_says_how_to_make_one(saved):
    with pytest.raises(SeverityError, match="holds no saved model"):
        score_collisions(new_rows())
