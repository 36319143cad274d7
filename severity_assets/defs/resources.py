"""What a run needs from outside: a home on the disk, and cores to fit on."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

import dagster as dg
from pydantic import PrivateAttr

from severity_assets.errors import ClusterError, Tell
from severity_assets.features.bundles import Bundles
from severity_assets.models.catalog import ModelSpec
from severity_assets.models.predictions import Predictions
from severity_assets.startup import relax_garbage_collection
from severity_assets.storage.cache import Cache

HOME = "severity_home"
COMPUTE = "severity_compute"


class Home(dg.ConfigurableResource["Home"]):
    """The folder of the cache and the reports. No cache entry that a run uses can be evicted."""

    path: str
    max_cache_gb: float
    trial: str | None = None
    _cache: Cache = PrivateAttr()

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Self]:
        if Path(sys.argv[0]).name == "dagster":  # a command that ends with this run
            relax_garbage_collection()
        self._cache = Cache(self.folder / "store")
        try:
            with self._cache:
                yield self
        finally:
            self._cache.evict(self.max_cache_gb * 1e9)

    @property
    def folder(self) -> Path:
        return Path(self.path)

    @property
    def reports(self) -> Path:
        return self.folder / "reports"

    @property
    def cache(self) -> Cache:
        return self._cache


class Compute(dg.ConfigurableResource["Compute"]):
    """This machine's cores, or a Dask cluster's."""

    dask_scheduler: str | None = None
    _outage: ClusterError | None = PrivateAttr(default=None)

    def cross_validate(self, spec: ModelSpec, bundles: Bundles, tell: Tell) -> Predictions:
        """Once the cluster has failed one model, the others fail without waiting for it again."""
        # Imported here, because a cached run has no need of scikit-learn.
        from severity_assets.models.cross_validation import cross_validate

        if self._outage:
            raise self._outage
        try:
            return cross_validate(spec, bundles, self.dask_scheduler, tell)
        except ClusterError as error:
            self._outage = error
            raise
