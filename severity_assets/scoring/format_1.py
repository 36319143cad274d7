"""Today's learners around the fits that format 1 stored.

scikit-learn changes how it draws random numbers between releases, so its boosters and users' own
classifiers would not come out the same if they were fitted again. Our other families do.
"""

import json
from collections.abc import Collection
from io import BytesIO
from zipfile import ZipFile

from severity_assets.models.binning import Category, Number
from severity_assets.models.boosting import OrdinalBoosting
from severity_assets.models.build import build_learner
from severity_assets.models.chain import Step
from severity_assets.models.learner import Fitted
from severity_assets.scoring.estimator import load_trusted
from severity_assets.scoring.saved import SavedCard

FAMILIES = ("boosting", "outside")


def unpack_format_1(card: SavedCard, content: bytes, packages: Collection[str]) -> Fitted:
    stored = load_trusted(_without_its_class(content), packages)
    learner = build_learner(card.spec, card.classes)
    if isinstance(learner, OrdinalBoosting):
        means = stored["level_means_"]
        learner.columns_ = [
            Category(index, means[each.name]) if each.name in means else Number(index, None)
            for index, each in enumerate(card.vocabulary)
        ]
        learner.steps_ = [
            Step(None if booster is None else [(booster, booster.n_iter_)], offset)
            for booster, offset in stored["steps_"]
        ]
    else:
        vars(learner).update({name: each for name, each in stored.items() if name.endswith("_")})
    return Fitted(learner, card.vocabulary)


def _without_its_class(content: bytes) -> bytes:
    """From the skops file of an object, whose class may be gone, that of its attributes."""
    rewritten = BytesIO()
    with ZipFile(BytesIO(content)) as old, ZipFile(rewritten, "w") as new:
        for name in old.namelist():
            member = old.read(name)
            if name == "schema.json":
                schema = json.loads(member)
                member = json.dumps(schema | schema["content"]).encode()
            new.writestr(name, member)
    return rewritten.getvalue()
