"""The library's result, which looks the same in memory and on disk."""

import os
import shutil
from abc import ABC, abstractmethod
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from severity_assets.errors import SeverityError
from severity_assets.history.record import MODEL_PREFIX, RECORD, read_metrics
from severity_assets.report import folder as files
from severity_assets.report.markdown import write_summary
from severity_assets.report.row_tables import collisions_table, predictions_table
from severity_assets.results import tables
from severity_assets.results.metrics import Metrics
from severity_assets.results.study import Study
from severity_assets.settings import (
    load_settings,
)
from severity_assets.storage.files import explain_disk_errors, scratch_folder
from severity_assets.storage.sealed import put_in_place

if TYPE_CHECKING:
    from severity_assets.scoring.model import Model

Location = str | os.PathLike[str]


class Evaluation(ABC):
    """What one study found. `metrics` holds every figure, and the tables are DataFrames."""

    def __init__(self, metrics: Metrics) -> None:
        self.metrics = metrics

    @property
    def recommended(self) -> str | None:
        """The recommended model's name, or None if no model beats the baseline."""
        return self.metrics.recommended

    @property
    def verdict(self) -> list[str]:
        return list(self.metrics.verdict)

    @property
    def comparison(self) -> pd.DataFrame:
        """One row for each model."""
        return tables.comparison(self.metrics)

    @property
    def odds_ratios(self) -> pd.DataFrame:
        """Which factors: one row for each outcome and level of a predictor."""
        return tables.odds_ratios(self.metrics)

    @property
    def subgroups(self) -> pd.DataFrame:
        """For whom: the model's figures in each subgroup and year."""
        return tables.subgroups(self.metrics)

    @property
    @abstractmethod
    def review_list(self) -> pd.DataFrame:
        """Which collisions: those rated riskiest, with the reasons."""

    @property
    @abstractmethod
    def sites(self) -> pd.DataFrame:
        """Where: sites by the killed or seriously injured collisions to expect."""

    @property
    @abstractmethod
    def predictions(self) -> pd.DataFrame:
        """Out-of-fold probabilities, by model, repeat and `row`."""

    @property
    @abstractmethod
    def collisions(self) -> pd.DataFrame:
        """Each `row`'s source file, row there, key, date and place."""

    @property
    @abstractmethod
    def model(self) -> Model:
        """The recommended model, or `models.final`, fitted on all rows: for `score_collisions`."""

    def save(self, folder: Location) -> Path:
        """Writes the evaluation's files, and returns the page's path.

        It replaces an evaluation saved there before, and no other file.
        """
        target, unsaved = Path(folder).expanduser().resolve(), None
        if target.is_file():
            raise SeverityError(f"{target}: is a file. Give the name of a folder.")
        # The parent of a folder that exists may be read-only, or on another disk.
        beside = target if target.is_dir() else target.parent
        with explain_disk_errors(target), scratch_folder(beside) as scratch:
            draft = scratch / "evaluation"
            draft.mkdir()
            self._write(draft)
            try:
                self._write_model(draft)
            except SeverityError as error:
                unsaved = error
            _make_room(draft, target)
            put_in_place(draft, target, files.METRICS)
        if unsaved:
            raise SeverityError(f"{target}: all but the model is saved. {unsaved}") from unsaved
        return target / files.PAGE

    @abstractmethod
    def _write(self, folder: Path) -> None: ...

    @abstractmethod
    def _write_model(self, folder: Path) -> None: ...

    def __repr__(self) -> str:
        return "\n".join(filter(None, [self.metrics.notice, *self.verdict]))

    def _repr_markdown_(self) -> str:
        return write_summary(self.metrics, [])


def _make_room(draft: Path, target: Path) -> None:
    if (target / RECORD).exists():
        raise SeverityError(
            f"{target}: is an evaluation in a home's history. Save to a new folder."
        )
    try:
        read_metrics(target)
    except SeverityError:
        if taken := [each.name for each in draft.iterdir() if (target / each.name).exists()]:
            raise SeverityError(
                f"{target}: already holds {', '.join(sorted(taken))}, and no earlier evaluation. "
                "Save to a new folder."
            ) from None
    else:
        for card in target.glob(f"{MODEL_PREFIX}*/model.json"):
            shutil.rmtree(card.parent)


class InMemory(Evaluation):
    """As `evaluate` returns it."""

    def __init__(self, metrics: Metrics, study: Study, review_list: pd.DataFrame) -> None:
        super().__init__(metrics)
        self._study, self._review_list = study, review_list
        self._model_name = study.settings.models.final or metrics.recommended

    @property
    def review_list(self) -> pd.DataFrame:
        return self._review_list.copy()

    @property
    def sites(self) -> pd.DataFrame:
        return self._study.sites.table.copy()

    @property
    def predictions(self) -> pd.DataFrame:
        study = self._study
        return predictions_table(study.predictions, study.bundles, study.bundle_of_row)

    @property
    def collisions(self) -> pd.DataFrame:
        return collisions_table(self._study.cleaned)

    @cached_property
    def model(self) -> Model:
        from severity_assets.scoring.card import write_card
        from severity_assets.scoring.estimator import final_training
        from severity_assets.scoring.model import fit_model

        if self._model_name is None:
            raise SeverityError(
                "No model is recommended, so there is none to score with. The verdict says why; "
                "to have one all the same, name it under `models.final`."
            )
        study = self._study
        spec = study.catalog[self._model_name]
        card = write_card(spec, self.metrics, study.description, study.settings, study.cleaned)
        return fit_model(card, final_training(study.bundles), study.settings.compute.dask_scheduler)

    def _write(self, folder: Path) -> None:
        files.write_files(self._study, self._review_list, self.metrics, folder)
        (folder / files.SUMMARY).write_text(write_summary(self.metrics, []), encoding="utf-8")

    def _write_model(self, folder: Path) -> None:
        from severity_assets.scoring.saved import save_model

        if self._model_name:
            name = f"{MODEL_PREFIX}{self._model_name}"
            save_model(folder / name, self.model.card, self.model.pack())


class OnDisk(Evaluation):
    """One in a folder, whose tables are read when they are asked for."""

    def __init__(self, folder: Path) -> None:
        super().__init__(read_metrics(folder))
        self.folder = folder

    @property
    def review_list(self) -> pd.DataFrame:
        return self._read(files.REVIEW_LIST)

    @property
    def sites(self) -> pd.DataFrame:
        return self._read(files.SITES)

    @property
    def predictions(self) -> pd.DataFrame:
        return self._read(files.PREDICTIONS)

    @property
    def collisions(self) -> pd.DataFrame:
        return self._read(files.COLLISIONS)

    @cached_property
    def model(self) -> Model:
        from severity_assets.scoring.load import load_model
        from severity_assets.scoring.saved import saved_by

        return load_model(saved_by(self.folder), load_settings())

    def _read(self, name: str) -> pd.DataFrame:
        path = self.folder / name
        if self.metrics.format_version == 1 and name != files.PREDICTIONS:
            return pd.DataFrame()  # format 1 had no such table
        try:
            return pd.read_parquet(path)
        except (OSError, ValueError) as error:
            raise SeverityError(
                f"{path}: is missing or damaged. Restore it, or run the evaluation again."
            ) from error

    def _write(self, folder: Path) -> None:
        skipped = shutil.ignore_patterns(RECORD, f"{MODEL_PREFIX}*", ".*")
        shutil.copytree(self.folder, folder, ignore=skipped, dirs_exist_ok=True)

    def _write_model(self, folder: Path) -> None:
        from severity_assets.scoring.saved import saved_by

        if any(self.folder.glob(f"{MODEL_PREFIX}*")):
            model = saved_by(self.folder)
            shutil.copytree(model, folder / model.name)
