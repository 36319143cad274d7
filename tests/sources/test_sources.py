import hashlib
import subprocess
import sys
from itertools import count
from types import SimpleNamespace

import pytest

from severity_assets.errors import SeverityError
from severity_assets.sources import limits, read
from severity_assets.sources.find import data_files_in, find_files, fingerprint
from severity_assets.sources.read import read_files
from tests.collisions.exports import EXPORT, write


def test_folder_gives_only_finished_data_files(tmp_path):
    clutter = [".a.csv", "~$b.xlsx", "c.csv.part", "d.csv.crdownload", "README.txt", "city.toml"]
    (tmp_path / "2019").mkdir()
    for name in ["b.CSV", "a.csv.gz", "2019/a.xlsx", *clutter]:
        write(tmp_path, "x", name)
    write(tmp_path, "", "c.csv")
    names = [file.name for file in fingerprint(find_files(str(tmp_path)))]
    assert names == ["2019/a.xlsx", "a.csv.gz", "b.CSV"]


def test_glob_may_ask_for_any_suffix(tmp_path):
    wanted = write(tmp_path, "x", "a.dat")
    write(tmp_path, "x", "b.csv")
    assert find_files(f"{tmp_path}/*.dat") == [wanted]


def test_path_with_brackets_is_not_a_glob(tmp_path):
    path = write(tmp_path, "x", "crashes [1].csv")
    assert find_files(str(path)) == [path]


def test_missing_or_empty_source_is_named(tmp_path):
    with pytest.raises(SeverityError, match=r"gone\.csv: no such file"):
        find_files(str(tmp_path / "gone.csv"))
    with pytest.raises(SeverityError, match=f"{tmp_path.name}: holds no data file"):
        find_files(str(tmp_path))
    assert data_files_in(tmp_path / "gone") == []


def test_fingerprint_is_the_name_and_the_hash_of_the_bytes(tmp_path):
    [file] = fingerprint([write(tmp_path, "abc")])
    assert (file.name, file.sha256) == ("crashes.csv", hashlib.sha256(b"abc").hexdigest())


def test_huge_file_is_refused_before_it_is_hashed(tmp_path):
    path = tmp_path / "huge.csv"
    with path.open("wb") as stream:
        stream.truncate(limits.MAX_BYTES + 1)
    with pytest.raises(SeverityError, match=r"huge\.csv: has more than the limit"):
        fingerprint([path])


def test_reading_several_files_tells_the_time_left(tmp_path, monkeypatch):
    seconds, told = count(step=10), []
    monkeypatch.setattr(read, "time", SimpleNamespace(monotonic=lambda: next(seconds)))
    read_files(fingerprint([write(tmp_path, EXPORT, f"{n}.csv") for n in "abc"]), tell=told.append)
    assert told == [
        "Reading: file 1 of 3, about 20 s left",
        "Reading: file 2 of 3, about 10 s left",
    ]


def test_file_that_changes_after_hashing_is_refused(tmp_path):
    files = fingerprint([write(tmp_path, EXPORT)])
    write(tmp_path, EXPORT + "16,1,2020-04-01,Raining,,2\n")
    with pytest.raises(SeverityError, match="changed while being read"):
        read_files(files)


def test_finding_files_does_not_import_pandas():
    code = "import sys, severity_assets.sources.find; print('pandas' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_skipped_folders_are_passed_over_unless_the_source_lies_in_one(tmp_path):
    reports = tmp_path / "data" / "reports"
    reports.mkdir(parents=True)
    mine, ours = write(tmp_path, "x"), write(reports, "x")
    for source in (tmp_path, tmp_path / "**" / "*.csv"):
        assert find_files(str(source), skip=[reports]) == [mine]
    for source in (reports, reports / "*.csv", ours):
        assert find_files(str(source), skip=[reports]) == [ours]
