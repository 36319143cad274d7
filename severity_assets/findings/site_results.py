"""What ranking the sites leaves behind. Light to import, so that a cached run can load it."""

import base64
import zlib
from dataclasses import dataclass
from datetime import date
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from severity_assets.performance.result import Result

SITE_COLUMNS = {
    "rank": "int64",
    "site": "str",
    "expected_ksi_per_year": "float64",
    "n_collisions": "int64",
    "n_ksi": "int64",
    "n_worst": "int64",
    "longitude": "float64",
    "latitude": "float64",
    "circumstances": "str",
}

SimpleRule = Literal["past_ksi", "collisions", "injury_collisions", "weighted_count"]
NoProof = Literal["no_dates", "too_few_years", "too_few_ksi", "too_few_sites"]
Outline = tuple[float, float, float, float]
"""Left, top, width and height, in pixels of the main panel."""


class Period(Result):
    first: date
    last: date
    years: float
    """The time that the records cover, which leaves out any gap in them."""


class Site(Result):
    """A row of the table of sites."""

    rank: int
    site: str
    expected_ksi_per_year: float | None
    """None where the collisions have no dates."""
    n_collisions: int
    n_ksi: int
    n_worst: int
    longitude: float | None
    latitude: float | None
    circumstances: str


class RuleResult(Result):
    rule: SimpleRule
    found: float
    """Later KSI collisions at this rule's top sites. Sites that tie at the cut count in part."""
    lead_interval: tuple[float, float]
    """The paired 95% interval of how many more the ranking found than this rule."""


class Cut(Result):
    """What followed at the top `n_sites` of each ranking."""

    n_sites: int
    found: float
    expected: float
    rules: list[RuleResult]


class YearCount(Result):
    year: int
    n_ksi: int
    share_covered: float


class Proof(Result):
    """Sites ranked on the earlier period alone, against the later period's KSI collisions."""

    earlier: Period
    later: Period
    n_sites: int
    n_earlier_ksi: int
    n_later_ksi: int
    n_later_ksi_at_new_sites: int
    """At sites without a collision in the earlier period, which no ranking can name."""
    expected: float
    """Over the later period, at all the ranked sites."""
    cuts: list[Cut]
    """From the fewest sites to the most. The report's sentences rest on the last."""


class Marker(Result):
    rank: int
    x: float
    y: float


class MapPanel(Result):
    """One area, north up, in square pixels counted from its top left corner."""

    longitude: float
    latitude: float
    width: int
    height: int
    metres_per_pixel: float
    n_collisions: int
    shades: str
    """Base64 of zlib of one byte a pixel, row by row: 0 for no collision, up to 3 for many."""
    markers: list[Marker]

    def unpack_shades(self) -> NDArray[np.uint8]:
        pixels = zlib.decompress(base64.b64decode(self.shades))
        return np.frombuffer(pixels, np.uint8).reshape(self.height, self.width)


def pack_shades(shades: NDArray[np.uint8]) -> str:
    return base64.b64encode(zlib.compress(shades.tobytes())).decode()


class CloseUp(Result):
    panel: MapPanel
    outline: Outline


class SiteMap(Result):
    main: MapPanel
    """The area with the most collisions."""
    close_up: CloseUp | None
    insets: list[MapPanel]
    n_left_off: int


class SiteSummary(Result):
    """All that the report says and draws about the sites."""

    outcome: str
    """`ksi`, or the name of the one class that stands in for it."""
    worst: str
    """The class that `n_worst` counts."""
    injury_from: str | None
    """The least class of an injury collision, or None where the classes do not set them apart."""
    weights: dict[str, int]
    """By class, a collision's part in the severity-weighted count."""
    grid_metres: float | None
    """None where a column names the sites."""
    n_sites: int
    n_collisions: int
    n_ksi: int
    n_without_site: int
    n_without_date: int
    share_at_new_sites: float
    """Of future KSI collisions, the share to expect where there has been no collision yet."""
    period: Period | None
    top: list[Site]
    by_year: list[YearCount]
    proof: Proof | None
    no_proof: NoProof | None
    map: SiteMap | None
    """None where the collisions have no coordinates."""


@dataclass(frozen=True)
class SiteRanking:
    summary: SiteSummary | None
    """None where no collision has a site."""
    table: pd.DataFrame
    """One row for each site, from the first rank down, with `SITE_COLUMNS`."""

    @classmethod
    def without_sites(cls) -> SiteRanking:
        return cls(None, pd.DataFrame(columns=list(SITE_COLUMNS)).astype(SITE_COLUMNS))
