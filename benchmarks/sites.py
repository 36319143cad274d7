"""Prints the tables of docs/sites.md: how the ranking of sites does on later years.

Usage: python -m benchmarks.sites DATA_FOLDER
"""

import sys
from pathlib import Path

from benchmarks.harness import print_header, print_row
from severity_assets.collisions.clean import clean_collisions
from severity_assets.datasets.description import load_description
from severity_assets.findings.site_proof import RULE_COLUMNS
from severity_assets.findings.sites import Scale, list_collisions, prove_ranking
from severity_assets.models.parallel import single_threaded
from severity_assets.sources.find import find_files, fingerprint
from severity_assets.sources.read import read_files

SOURCES = {
    "seattle": "seattle/places_2018_2024.csv.gz",
    "leeds": "leeds",
    "france": "france",
    "stats19": "stats19",
}
# The dataset, then the first and last month of the earlier period and of the later one.
SPLITS = [
    ("seattle", "2018-01", "2021-12", "2022-01", "2024-02"),
    ("seattle", "2018-01", "2019-12", "2020-01", "2021-12"),
    ("seattle", "2021-01", "2021-12", "2022-01", "2023-12"),
    ("leeds", "2009-01", "2015-12", "2016-01", "2018-12"),
    ("leeds", "2009-01", "2012-12", "2014-01", "2017-12"),
    ("leeds", "2009-01", "2013-12", "2014-01", "2018-12"),
    ("leeds", "2013-01", "2014-12", "2015-01", "2016-12"),
    ("france", "2019-01", "2019-08", "2019-09", "2019-12"),
    ("stats19", "2024-01", "2024-08", "2024-09", "2024-12"),
]


def load(data, dataset):
    description = load_description(dataset)
    raw = read_files(fingerprint(find_files(str(data / SOURCES[dataset]))), description)
    return clean_collisions(raw, description), Scale.of(description)


def prove(cleaned, scale, months):
    collisions, _ = list_collisions(cleaned, scale)
    month = collisions["date"].dt.to_period("M")
    earlier, later = (collisions[month.between(*ends)] for ends in (months[:2], months[2:]))
    with single_threaded():
        return prove_ranking(cleaned, scale, earlier, later)


def main(data):
    loaded = {dataset: load(data, dataset) for dataset in SOURCES}
    proofs = {
        f"`{dataset}`, {{}} to {{}} → {{}} to {{}}".format(*months): prove(*loaded[dataset], months)
        for dataset, *months in SPLITS
    }
    rules = ["Past KSI", "All", "Injury", "Weighted"]
    print_header("Ranked on → counted in", "Ranking", *rules, "× past KSI", "× best rule")
    for label, proof in proofs.items():
        cut = proof.cuts[-1]
        found = {each.rule: each.found for each in cut.rules}
        counts = [f"{found[rule]:,.0f}" if rule in found else "" for rule in RULE_COLUMNS]
        ratios = [f"{cut.found / n:.2f}" for n in (found["past_ksi"], max(found.values()))]
        print_row(label, f"{cut.found:,.0f}", *counts, *ratios)

    columns = ["Top sites: expected", "Followed", "All sites: expected", "Followed", "Trend"]
    print_header("Ranked on → counted in", *columns)
    for label, proof in proofs.items():
        cut, followed = proof.cuts[-1], proof.n_later_ksi - proof.n_later_ksi_at_new_sites
        totals = [f"{n:,.0f}" for n in (cut.expected, cut.found, proof.expected, followed)]
        trend = proof.n_later_ksi / proof.later.years / (proof.n_earlier_ksi / proof.earlier.years)
        print_row(label, *totals, f"{trend - 1:+z.0%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
