"""Homes with a history, made without fitting anything."""

import json
import shutil
import tarfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from severity_assets.history.evaluations import find_evaluation, list_evaluations
from severity_assets.history.in_use import find_in_use, offer_model
from severity_assets.history.judge import judge
from severity_assets.history.origin import Origin
from severity_assets.history.publish import publish
from severity_assets.results.lineage import Lineage
from severity_assets.results.metrics import Metrics
from severity_assets.settings import Settings
from severity_assets.storage.versions import hash_values

FAMILIES = Path(__file__).with_name("format_1_families.tar.xz")
ACCEPTED, REJECTED = "2027-01-04-7300435172e6", "2027-01-04-b04e3879bf66"
LOGISTIC, FOREST = "ordinal_logistic", "forest_balanced"
TOWN = Origin(file=None, predictors=("road", "pedestrian", "cars", "limit"), data_hash=None)
PAGE = '<html><div id="standing"></div></html>'


def unpack_format_1(home):
    shutil.unpack_archive(FAMILIES, home)
    return home


@cache
def _template():
    with tarfile.open(FAMILIES) as archive:
        content = json.load(archive.extractfile(f"reports/{ACCEPTED}/metrics.json"))
    kept = {name: content["models"][name] for name in (LOGISTIC, FOREST, "majority_baseline")}
    return json.dumps(content | {"format_version": 2, "models": kept})


def make_metrics(auc, n_rows, scheme, recommended):
    """The logistic model has this fatal AUC, or too few cases for None. The forest has 0.59."""
    content = json.loads(_template())
    content["models"][LOGISTIC]["per_class"]["fatal"]["roc_auc"] = auc
    content["models"][FOREST]["per_class"]["fatal"]["roc_auc"] = 0.59
    content["too_few_to_judge"] = [] if auc else ["fatal"]
    content["data"]["rows_used"] = n_rows
    content["settings"]["validation"]["scheme"] = scheme
    return Metrics.model_validate(content | {"recommended": recommended})


@dataclass
class Ran:
    evaluation: object
    passed: bool
    in_use: bool
    said: str
    earlier: list

    @property
    def name(self):
        return self.evaluation.name


@dataclass
class Reports:
    path: Path

    def run(
        self,
        key,
        auc=0.9,
        *,
        n_rows=1000,
        scheme="stratified",
        recommended=LOGISTIC,
        final=None,
        trial=None,
        origin=TOWN,
        lineage=None,
        **gate,
    ):
        """Publishes the evaluation `key` unless it is there, judges it and offers its model."""
        key, seen = hash_values(key), []

        def write(folder, name, earlier):
            metrics = make_metrics(auc, n_rows, scheme, recommended)
            seen.extend(each.name for each in earlier)
            (folder / "metrics.json").write_text(metrics.model_dump_json())
            (folder / "report.html").write_text(PAGE)
            return metrics

        town = {
            "dataset": "town",
            "severity_column": "outcome",
            "classes": ("slight", "serious", "fatal"),
            "target": "severity",
            "synthetic": False,
        }
        evaluation = find_evaluation(self.path, key, trial)
        if not (evaluation and evaluation.is_whole()):
            lineage = Lineage(**town | (lineage or {}))
            evaluation = publish(self.path, key, lineage, origin, write, trial)
        settings = Settings.model_validate({"gate": gate, "models": {"final": final}})
        judgement = judge(evaluation, settings, as_latest=True, origin=origin)
        said, in_use = judgement.sentences, False
        if judgement.passed:
            adoption = offer_model(judgement.evaluation, judgement.model)
            said, in_use = said + adoption.sentences, adoption.in_use
        return Ran(judgement.evaluation, judgement.passed, in_use, " ".join(said), seen)

    def in_use(self, tell=print, **settings):
        return find_in_use(self.path, Settings.model_validate(settings), tell).name

    def names(self):
        return [each.name for each in list_evaluations(self.path)]
