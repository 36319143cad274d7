"""What a run needs from outside: a home on the disk, and cores to fit on."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import dagster as dg
from pydantic import PrivateAttr

from severity_assets.errors import ClusterError, Tell
from severity_assets.features.bundles import gather_bundles
from severity_assets.features.encode import Encoded
from severity_assets.features.split import Folds
from severity_assets.models.pending import Pending
from severity_assets.storage.cache import Cache

if TYPE_CHECKING:
    from severity_assets.models.cross_validation import CrossValidation
    from severity_assets.models.parallel import Workers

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
    """This machine's cores, or a Dask cluster's. They are held while any work is under way."""

    dask_scheduler: str | None = None
    _held: ExitStack = PrivateAttr()
    _under_way: dict[Hashable, Pending[Any]] = PrivateAttr()
    # Quoted, because Dagster evaluates a resource's annotations at once.
    _workers: "Workers | None" = PrivateAttr(default=None)  # noqa: UP037
    _validation: "CrossValidation | None" = PrivateAttr(default=None)  # noqa: UP037
    _outage: ClusterError | None = PrivateAttr(default=None)

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Self]:
        self._held, self._under_way = ExitStack(), {}
        with self._held:
            yield self

    def start(self, key: Hashable, submit: Callable[[], Pending[Any]]) -> None:
        """Does nothing if the work of this key is under way already."""
        if key not in self._under_way:
            with self.working():
                self._under_way[key] = submit()

    def finish(self, key: Hashable, tell: Tell) -> Any:
        with self.working():
            return self._under_way.pop(key).wait(tell)

    def workers(self) -> Workers:
        # Imported here, because a cached run has no need of them.
        from severity_assets.models.cluster import open_workers

        if self._workers is None:
            self._workers = self._held.enter_context(open_workers(self.dask_scheduler))
        return self._workers

    def validation(self, encoded: Encoded, folds: Folds) -> CrossValidation:
        """A run has one table and one set of folds, which its models share."""
        from severity_assets.models.cross_validation import CrossValidation

        if self._validation is None:
            self._validation = CrossValidation(self.workers(), gather_bundles(encoded, folds)[0])
        return self._validation

    @contextmanager
    def working(self) -> Iterator[None]:
        """Once the cluster has failed one step, the others fail without waiting for it again."""
        if self._outage:
            raise self._outage
        try:
            yield
        except ClusterError as error:
            self._outage = error
            raise
        finally:
            if not self._under_way:
                self._workers = self._validation = None
                self._held.close()
