"""Tables taken through cleaning and encoding, as the risk factors and the drift receive them."""

from severity_assets.collisions.clean import clean_collisions
from severity_assets.datasets.description import Description, load_description
from severity_assets.features.encode import encode_collisions, map_classes
from severity_assets.features.impute import impute_collisions
from severity_assets.sources.find import fingerprint
from severity_assets.sources.read import read_files, read_frames


def prepare(raw, description, predictors=None, target="severity"):
    cleaned = clean_collisions(raw, description, predictors)
    encoded = encode_collisions(impute_collisions(cleaned), map_classes(description, target))
    return cleaned, encoded, description


def read_shared(path, predictors=None):
    description = load_description("seattle")
    return prepare(read_files(fingerprint([path]), description), description, predictors)


def read_table(table, predictors, target="severity"):
    """`table` has `severity` and, if a collision has several rows, `collision`."""
    description = Description.model_validate(
        {
            "name": "synthetic",
            "classes": ["slight", "serious", "fatal"],
            "ksi_from": "serious",
            "severity": {"column": "severity"},
            "key": "id",
            "predictors": predictors,
        }
        | ({"group": {"columns": "collision"}} if "collision" in table else {})
    )
    raw = read_frames({"synthetic": table.assign(id=range(1, len(table) + 1))})
    return prepare(raw, description, target=target)
