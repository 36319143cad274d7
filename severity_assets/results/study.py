"""The values of all the stages behind one evaluation, and the figures that follow from them."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from severity_assets.collisions.tables import Cleaned
from severity_assets.datasets.description import Description
from severity_assets.errors import Tell
from severity_assets.features.bundles import Bundles
from severity_assets.features.encode import Encoded, map_classes
from severity_assets.findings.odds_table import KSI, RiskFactors
from severity_assets.findings.site_results import SiteRanking
from severity_assets.models.catalog import ModelSpec
from severity_assets.models.predictions import Predictions
from severity_assets.performance.costs import select_costs
from severity_assets.performance.figures import Assessment
from severity_assets.results.lineage import Lineage
from severity_assets.results.recorded import spell_restriction
from severity_assets.settings import Settings

if TYPE_CHECKING:
    from severity_assets.models.parallel import Workers


@dataclass(frozen=True)
class Study:
    settings: Settings
    description: Description
    catalog: dict[str, ModelSpec]
    versions: dict[str, str]
    cleaned: Cleaned
    encoded: Encoded
    bundles: Bundles
    bundle_of_row: NDArray[np.int64]
    predictions: dict[str, Predictions]
    risk_factors: RiskFactors
    sites: SiteRanking

    @property
    def lineage(self) -> Lineage:
        return find_lineage(self.description, self.settings, self.cleaned.account.synthetic)

    @property
    def ksi_classes(self) -> tuple[str, ...]:
        """Those with rows. Empty where the classes do not tell, or the worst is the only one."""
        if self.description.ksi_from is None or self.settings.target != "severity":
            return ()
        regrouped = map_classes(self.description, "ksi")
        ksi = tuple(name for name in self.bundles.classes if regrouped[name] == KSI)
        return ksi if len(ksi) > 1 else ()

    @cached_property
    def assessment(self) -> Assessment:
        # Imported here, because a cached run has no need of SciPy.
        from severity_assets.performance.assessment import Policy, assess_models
        from severity_assets.performance.subgroups import Membership

        cleaned, decision = self.cleaned, self.settings.decision
        costs = select_costs(decision.costs, list(self.lineage.classes), self.bundles.classes)
        return assess_models(
            self.bundles,
            self.catalog,
            self.predictions,
            Policy(decision.review_share, decision.target_recall, costs, self.ksi_classes),
            Membership(
                self.bundle_of_row,
                cleaned.subgroups,
                cleaned.outcomes["date"],
                cleaned.without_details,
            ),
        )

    def list_for_review(self, workers: Workers, tell: Tell) -> pd.DataFrame:
        """The collisions that the featured model rates riskiest, with its reasons."""
        # Imported here, because a cached run has no need of scikit-learn.
        from severity_assets.findings.review_list import list_for_review
        from severity_assets.models.cross_validation import CrossValidation

        model = self.assessment.featured
        return list_for_review(
            self.cleaned,
            self.description,
            self.settings.target,
            CrossValidation(workers, self.bundles),
            self.bundle_of_row,
            self.catalog[model],
            self.predictions[model],
            self.settings.decision.review_share,
            tell,
        )


def find_lineage(description: Description, settings: Settings, synthetic: bool) -> Lineage:
    return Lineage(
        dataset=description.name,
        dataset_id=description.id,
        severity_column=description.severity.column or "",
        classes=tuple(target_classes(description, settings)),
        target=settings.target,
        synthetic=synthetic,
        restriction=spell_restriction(settings.rows),
    )


def target_classes(description: Description, settings: Settings) -> list[str]:
    """The target's classes, including those that turn out to have no rows."""
    return list(dict.fromkeys(map_classes(description, settings.target).values()))
