import numpy as np
import pandas as pd
import pytest

from severity_assets.collisions.clean import clean_collisions
from severity_assets.collisions.leaks import check_leaks
from severity_assets.datasets.description import load_description
from severity_assets.drafting.draft import draft_description
from severity_assets.sources.find import find_files, fingerprint
from severity_assets.sources.read import read_files


@pytest.fixture
def run_draft(tmp_path):
    """Drafts a description, and cleans the source with it unedited.

    The source is a path, a table, or tables by their files' names.
    """

    def run(source, column, classes, **csv_options):
        if isinstance(source, pd.DataFrame):
            source = {"synthetic": source}
        if isinstance(source, dict):
            for name, table in source.items():
                table.to_csv(tmp_path / f"{name}.csv", index=False, **csv_options)
            source = tmp_path
        path = tmp_path / "city.toml"
        path.write_text(draft_description(str(source), column, classes), encoding="utf-8")
        description = load_description(str(path))
        raw = read_files(fingerprint(find_files(str(source))), description)
        cleaned = clean_collisions(raw, description)
        assert check_leaks(cleaned, description) == []
        return description, cleaned

    return run


@pytest.fixture
def rng():
    return np.random.default_rng(0)
