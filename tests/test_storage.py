import os

import numpy as np
import pandas as pd
import pytest

from severity_assets.features.encode import Encoded
from severity_assets.models.predictions import Predictions
from severity_assets.storage.cache import Cache
from severity_assets.storage.files import SCRATCH_PREFIX, scratch_folder, write_text
from severity_assets.storage.sealed import checksum_files, files_match, put_in_place
from tests.tables import collisions, encoded

KEYS = [letter * 64 for letter in "abc"]
VALUE = Predictions(np.ones((1, 1000, 2)), np.zeros(0))


def fill(root):
    with Cache(root) as store:
        folders = [store.put("asset", key, VALUE, {"check": "1 row"}).folder for key in KEYS]
    for age, folder in enumerate(folders):
        os.utime(folder, (age, age))
    return folders


def test_a_reloaded_value_equals_the_original(tmp_path):
    original = encoded(collisions(200))
    with Cache(tmp_path) as store:
        store.put("asset", KEYS[0], original, {})
        reloaded = store.get("asset", KEYS[0]).load(Encoded)
    assert reloaded.vocabulary == original.vocabulary
    for name in ("one_hot", "patterns", "outcomes"):
        pd.testing.assert_frame_equal(getattr(reloaded, name), getattr(original, name))


@pytest.mark.parametrize("name", ["probabilities.npy", "fields.json", "manifest.json"])
@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(path.read_bytes()[:-3]),
        lambda path: path.write_bytes(path.read_bytes().replace(b"1", b"2").replace(b"y", b"z")),
        lambda path: path.unlink(),
    ],
)
def test_a_damaged_entry_is_a_miss_and_is_replaced(tmp_path, name, damage):
    damage(fill(tmp_path)[0] / name)
    with Cache(tmp_path) as store:
        assert store.get("asset", KEYS[0]) is None
        store.put("asset", KEYS[0], VALUE, {"check": "1 row"})
        assert store.get("asset", KEYS[0]).load(Predictions).probabilities.sum() == 2000


def test_eviction_takes_the_least_recently_used_first(tmp_path):
    folders = fill(tmp_path)
    with Cache(tmp_path) as store:
        store.get("asset", KEYS[0])
    Cache(tmp_path).evict(max_bytes=40_000)
    assert [folder.exists() for folder in folders] == [True, False, True]


def test_eviction_spares_what_a_run_holds_and_what_is_not_an_entry(tmp_path):
    folders = fill(tmp_path)
    (tmp_path / "asset" / "mine").mkdir()
    with Cache(tmp_path) as running:
        running.get("asset", KEYS[1])
        written = running.put("other", KEYS[0], VALUE, {}).folder
        Cache(tmp_path).evict(max_bytes=0)
    assert [folder.exists() for folder in folders] == [False, True, False]
    assert written.exists()
    assert (tmp_path / "asset" / "mine").exists()


def test_only_scratch_folders_of_dead_runs_are_cleared(tmp_path):
    dead, users = tmp_path / f"{SCRATCH_PREFIX}{'0' * 32}", tmp_path / ".unfinished-thesis"
    dead.mkdir()
    users.mkdir()
    with scratch_folder(tmp_path) as living:
        for folder in (dead, living, users):
            os.utime(folder, (0, 0))
        write_text(tmp_path / "file", "text")
        assert (living.exists(), dead.exists(), users.exists()) == (True, False, True)


def test_a_replaced_file_keeps_its_permissions(tmp_path):
    write_text(tmp_path / "file", "old")
    (tmp_path / "file").chmod(0o600)
    write_text(tmp_path / "file", "new")
    assert (tmp_path / "file").stat().st_mode & 0o777 == 0o600


def test_a_damaged_folder_is_mended_and_keeps_its_other_files(tmp_path):
    def place():
        with scratch_folder(tmp_path) as draft:
            write_text(draft / "tables" / "a.csv", "whole")
            checksums = checksum_files(draft)
            put_in_place(draft, folder, "manifest.json")
        return checksums

    folder = tmp_path / "folder"
    checksums = place()
    (folder / "tables" / "a.csv").write_text("damaged")
    (folder / "mine.txt").touch()
    assert not files_match(folder, checksums)
    place()
    assert files_match(folder, checksums)
    assert (folder / "mine.txt").exists()
