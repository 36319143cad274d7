"""Tells apart datasets whose descriptions have the same name."""

from pathlib import Path

from pydantic import BaseModel

from severity_assets.datasets.description import BUILT_IN, Description


class Origin(BaseModel, frozen=True):
    """The description and the data from which an evaluation was run."""

    file: Path | None
    """None for a built-in description, and in format 1, which did not record it."""
    predictors: tuple[str, ...]
    data_hash: str | None

    def continues(self, earlier: Origin) -> bool:
        """Whether both are one dataset, given that their descriptions have one name.

        Editing a description or moving its file keeps the dataset. Two files that exist side by
        side are two datasets, unless they were run on the same data.
        """
        if self.data_hash and self.data_hash == earlier.data_hash:
            return True
        n_shared = len(set(self.predictors) & set(earlier.predictors))
        if n_shared * 2 < min(len(self.predictors), len(earlier.predictors)):
            return False
        if self.file is None or earlier.file is None:
            return True
        return self.file == earlier.file or not earlier.file.exists()


def find_origin(description: Description, dataset: str, data_hash: str | None = None) -> Origin:
    """`dataset` is the setting: a built-in description's name, or a file."""
    file = None if dataset in BUILT_IN else Path(dataset).expanduser().resolve()
    return Origin(file=file, predictors=tuple(description.predictors), data_hash=data_hash)
