import bz2
import csv
import gzip
import io
import json
import lzma

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from severity_assets.errors import SeverityError
from severity_assets.sources import limits
from severity_assets.sources.formats.delimited import read_delimited
from tests.collisions.exports import EXPORT, as_list, assert_same_tables, clean, read, town, write
from tests.sources.writers import delimited, workbook, zipped

ROWS = list(csv.reader(io.StringIO(EXPORT)))
TYPED_ROWS = [[int(cell) if cell.isdigit() else cell or None for cell in row] for row in ROWS]
RECORDS = [dict(zip(ROWS[0], row, strict=True)) for row in TYPED_ROWS[1:]]
HEADER, BODY = EXPORT.split("\n", 1)


SAVED_FORMS = {
    "tabs.tsv": delimited(ROWS, delimiter="\t"),
    "semicolons.csv": delimited(ROWS, delimiter=";"),
    "all-quoted.csv": delimited(ROWS, quoting=csv.QUOTE_ALL),
    "old-mac.csv": EXPORT.replace("\n", "\r"),
    "no-last-line-end.csv": EXPORT.rstrip(),
    "bom.csv": EXPORT.encode("utf-8-sig"),
    "utf-16.txt": delimited(ROWS, delimiter="\t").encode("utf-16"),
    "windows.csv": EXPORT.encode("cp1252"),
    "title.csv": 'Collisions, all years\n"Exported by: A, B"\n\n' + EXPORT,
    "empty-lines-first.csv": "\n" * 60 + EXPORT,
    "separator-hint.csv": "sep=;\n" + delimited(ROWS, delimiter=";"),
    "blank-rows.csv": EXPORT.replace("13,0", "\n   \n,,,,,\n13,0") + ",,,,,\n\n",
    "repeated-header.csv": EXPORT.replace("13,0", f"{HEADER}\n13,0"),
    "header-case.csv": HEADER.lower().replace(",", " ,") + "\n" + BODY,
    "spaced.csv": "\n".join(", ".join(f'"{cell}"' for cell in row) for row in ROWS),
    "separator-ends-rows.csv": f"{HEADER}\n" + BODY.replace("\n", ",\n"),
    "separator-ends-header.csv": f"{HEADER},\n{BODY}",
    "floats.csv": EXPORT.replace("14,3,", "14.0,3.0,").replace("Y,3", "Y,3.0"),
    "gzip.csv.gz": gzip.compress(EXPORT.encode()),
    "bzip.csv.bz2": bz2.compress(EXPORT.encode(), 1),
    "xz.csv.xz": lzma.compress(EXPORT.encode()),
    "archive.zip": zipped({"a/b.csv": EXPORT, "README.txt": "x", "__MACOSX/._b.csv": "x"}),
    "book.xlsx": workbook(about=[["Made by us"]], data=[["Collisions"], [], *TYPED_ROWS]),
    "table.parquet": pd.read_csv(io.StringIO(EXPORT), keep_default_na=False).to_parquet(),
    "map.geojson": json.dumps({"features": [{"properties": each} for each in RECORDS]}),
    "service.json": json.dumps({"features": [{"attributes": each} for each in RECORDS]}),
    "records.json": json.dumps(RECORDS),
    "lines.jsonl": "\n".join(map(json.dumps, RECORDS)),
}


@pytest.mark.parametrize("name", SAVED_FORMS)
def test_every_saved_form_gives_the_clean_files_result(tmp_path, name):
    path = write(tmp_path, SAVED_FORMS[name], name)
    cleaned = clean(path)
    assert_same_tables(cleaned, clean(write(tmp_path, EXPORT)))
    assert sum(cleaned.account.files.values()) == 5
    [file] = read(path, description=None).files
    assert len(pd.read_parquet(io.BytesIO(file.table.to_parquet()))) == 5


def test_table_keeps_headers_and_cell_text(tmp_path):
    [file] = read(write(tmp_path, "Id ,,a,a\n007,NA,=1+1, x\n8,,3.0,y\n"), None).files
    assert list(file.table) == ["Id ", "Unnamed: 1", "a", "a.1"]
    assert [as_list(row) for row in file.table.to_numpy()] == [
        ["007", "NA", "=1+1", " x"],
        ["8", None, "3.0", "y"],
    ]


CELLS = st.text('ab1é−,;"\t\n', min_size=1, max_size=6).map("x{}".format)


@given(st.lists(st.lists(CELLS, min_size=3, max_size=3), max_size=6), st.sampled_from(",;\t"))
def test_any_cells_survive_a_round_trip(rows, separator):
    text = delimited([["sev", "x", "y"], *rows], delimiter=separator).encode()
    assert read_delimited("town.csv", text, town()).to_numpy().tolist() == rows


def test_utf8_is_never_taken_for_another_encoding(tmp_path):
    [file] = read(write(tmp_path, "sev,x\n" + "low,−122.3\n" * 60), town()).files
    assert set(file.table["x"]) == {"−122.3"}


def test_described_encoding_is_used(tmp_path):
    path = write(tmp_path, "sev,x\nlow,Łódź\n".encode("cp1250"))
    assert read(path, town(encoding="cp1250")).files[0].table["x"][0] == "Łódź"


def test_every_member_and_like_sheet_is_read(tmp_path):
    write(tmp_path, zipped({"a.csv": EXPORT, "b.csv": EXPORT}), "years.zip")
    pivot = [["SEVERITYCODE", "n"], [1, 20]]
    write(tmp_path, workbook(a=ROWS, b=ROWS[:3], pivot=pivot), "years.xlsx")
    account = clean(tmp_path).account
    assert account.files == {
        "years.xlsx/a": 5,
        "years.xlsx/b": 2,
        "years.zip/a.csv": 5,
        "years.zip/b.csv": 5,
    }
    assert "Sheet 'pivot' of years.xlsx was left out: its headers differ." in account.notes


def test_one_page_of_the_service_is_noted(tmp_path):
    page = {"features": [{"attributes": each} for each in RECORDS], "exceededTransferLimit": True}
    assert "one page" in clean(write(tmp_path, json.dumps(page), "a.json")).account.notes[0]


BROKEN = {
    "empty.csv": ("\n", "is empty"),
    "cut.csv": (EXPORT + "16,1,20", "line 7 has 3 fields where the header has 6"),
    "long.csv": (EXPORT.replace("Raining", "Rain, heavy"), "line 2 has 7 fields"),
    "quote.csv": ('a,b\n1,"x\n2,y\n3,z\n', "line 2 has a quotation mark"),
    "cut.csv.gz": (gzip.compress(EXPORT.encode())[:-20], "cannot be unpacked"),
    "cut.xlsx": (workbook(data=ROWS)[:-200], "cannot be unpacked"),
    "locked.xlsx": (b"\xd0\xcf\x11\xe0" + bytes(600), "cannot be read as a workbook"),
    "cut.parquet": (b"PAR1 and no more", "cannot be read as Parquet"),
    "cut.json": (json.dumps(RECORDS)[:-9], "is not valid JSON"),
    "deep.json": ("[" * 100_000, "is not valid JSON"),
    "error.json": ('{"error": {"message": "Invalid URL"}}', "Invalid URL"),
    "numbers.json": ("[1, 2]", "where an object"),
    "login.csv": ("<!DOCTYPE html><p>Sign in", "is a web page"),
    "picture.csv": (b"\x89PNG\x81\x8d\x00", "is not a table"),
    "nothing.zip": (zipped({"a.pdf": "x"}), "holds no CSV"),
    "calc.ods": (zipped({"content.xml": "x"}), r"this format cannot be read \(OpenDocument"),
    "survey.dta.gz": (gzip.compress(b"x"), r"cannot be read \(Stata\)\. Save the table as CSV"),
    "stata.csv": (b"<stata_dta><header>", r"cannot be read \(Stata"),
    "old-stata.csv": (b"\x72\x02\x01\x00\x05\x00", r"cannot be read \(Stata"),
    "dbase.csv": (b"\x03\x7c\x01\x1f\x05\x00\x00\x00", r"cannot be read \(dBase"),
    "other.csv": (b"\x90\x81\x00\x00\x00\x01", r"cannot be read \(unknown binary"),
    "swallowed.csv": ('a,b\n1,"x\n2,y\n3,"z"\n', "line 2 has a quotation mark"),
}


@pytest.mark.parametrize("name", BROKEN)
def test_broken_file_is_named_with_the_cause(tmp_path, name):
    content, cause = BROKEN[name]
    with pytest.raises(SeverityError, match=f"^{name}: .*{cause}"):
        read(write(tmp_path, content, name))


def test_a_foreign_format_is_named_in_a_folder_or_zip_that_holds_nothing_else(tmp_path):
    write(tmp_path, "x", "crashes.dbf")
    with pytest.raises(SeverityError, match=r"crashes\.dbf: this format cannot be read \(dBase"):
        read(tmp_path)
    write(tmp_path, EXPORT)
    assert [file.name for file in read(tmp_path).files] == ["crashes.csv"]
    with pytest.raises(SeverityError, match=r"a\.zip/b\.sav: this format cannot be read \(SPSS"):
        read(write(tmp_path, zipped({"b.sav": "x"}), "a.zip"))


def test_stray_quotes_within_a_line_and_very_long_cells_are_read():
    limit = csv.field_size_limit()
    text = 'sev,x\nlow,"Big" Street\nlow,5" nail\nlow,"two\nlines"\n'
    text += "low,a\n" * 25 + f"low,{'x' * 200_000}\n"
    cells = read_delimited("town.csv", text.encode(), town())["x"].tolist()
    assert cells == ["Big Street", '5" nail', "two\nlines", *"a" * 25, "x" * 200_000]
    assert csv.field_size_limit() == limit


@pytest.mark.parametrize("name", ["tabs.tsv", "book.xlsx", "table.parquet", "records.json"])
@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_COLUMNS", "MAX_CELLS"])
def test_every_format_keeps_to_the_limits(tmp_path, monkeypatch, name, limit):
    monkeypatch.setattr(limits, limit, 4)
    with pytest.raises(SeverityError, match="more than the limit of 4"):
        read(write(tmp_path, SAVED_FORMS[name], name))


@pytest.mark.parametrize("pack", [gzip.compress, lambda data: zipped({"a.csv": data})])
def test_compression_bomb_is_refused(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(limits, "SMALL_BYTES", 100_000)
    with pytest.raises(SeverityError, match="bytes unpacked"):
        read(write(tmp_path, pack(bytes(2_000_000)), "bomb.gz"))


def test_content_that_is_measured_first_is_read_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "SMALL_BYTES", 300_000)
    text = "sev,x\n" + "".join(f"low,{number}\n" for number in range(80_000))
    [file] = read(write(tmp_path, gzip.compress(text.encode(), 1)), town()).files
    assert file.table["x"].tolist() == list(map(str, range(80_000)))


def test_parquet_that_repeats_a_huge_text_is_refused(tmp_path):
    column = pa.DictionaryArray.from_arrays([0] * 10_000, ["x" * 500_000])
    pq.write_table(pa.table({"a": column}), tmp_path / "bomb.parquet", store_schema=False)
    with pytest.raises(SeverityError, match="bytes unpacked"):
        read(tmp_path)


def test_sheet_with_a_far_off_cell_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["ZZ1000000"] = 1
    book.save(tmp_path / "sparse.xlsx")
    with pytest.raises(SeverityError, match="cells"):
        read(tmp_path)


def test_data_hash_ignores_names_and_second_copies(tmp_path):
    alone = read(write(tmp_path, EXPORT)).data_hash
    write(tmp_path, EXPORT, "copy.csv")
    assert read(tmp_path).data_hash == alone
    write(tmp_path, EXPORT + "\n", "copy.csv")
    assert read(tmp_path).data_hash != alone


def test_synthetic_rows_are_recognised_and_never_mixed_with_real_ones(tmp_path):
    sample = "sev,x,SYNTHETIC\nlow,a,synthetic\n"
    assert read(write(tmp_path, sample, "sample.csv")).synthetic
    assert not read(write(tmp_path, EXPORT)).synthetic
    with pytest.raises(SeverityError, match=r"sample\.csv: is a synthetic sample"):
        read(tmp_path)
    with pytest.raises(SeverityError, match="mixes synthetic rows"):
        read(write(tmp_path, sample + "high,b,\n"))


@given(st.lists(st.text('ab ,"é', max_size=8), min_size=1, max_size=4))
def test_arrow_and_the_csv_module_read_alike(lines):
    def read(ending):
        text = "\n".join(["x,y", *["1,2"] * 30, *lines, "3,4", ending])
        try:
            return read_delimited("a.csv", text.encode(), None).fillna("").to_dict("list")
        except SeverityError:
            return None

    # A blank line leaves the file to the csv module.
    assert read("") == read("\n")


def test_parquets_bytes_are_text_where_they_can_be(tmp_path):
    table = pa.table({"sev": ["low", "high"], "x": [b"dry", b"\xff\x00\x01"]})
    pq.write_table(table, tmp_path / "a.parquet")
    assert as_list(clean(tmp_path, town()).predictors["x"])[0] == "dry"
