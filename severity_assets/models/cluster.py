"""Workers on a Dask cluster, which fail with the cause where Dask would wait for ever."""

import pickle
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import AbstractContextManager, contextmanager, suppress
from importlib.util import find_spec
from itertools import count
from typing import Any

from threadpoolctl import get_cached_controller

from severity_assets.errors import ClusterError
from severity_assets.models.parallel import Workers, local_workers
from severity_assets.storage.versions import hash_code, library_versions

CONNECT_SECONDS = 5
STALL_SECONDS = 15
WORKERS_CODE = (
    "models.cross_validation",
    "findings.odds_ratios",
    "findings.review_list",
    "findings.sites",
    "scoring.estimator",
)


def run_on_one_thread(function: Callable[..., Any], *arguments: Any) -> Any:
    """The limit stays: BLAS has one for the whole worker, where other tasks may be running."""
    get_cached_controller().limit(limits=1)
    return function(*arguments)


class ClusterWorkers:
    def __init__(self, client: Any, where: str) -> None:
        self.client, self.where = client, where
        self.n_threads: int = sum(client.nthreads().values())
        self.ages = count()

    def share(self, value: object) -> Any:
        # Scattered data dies with its worker. A task's result is made again by the scheduler.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self.submit(pickle.loads, pickle.dumps(value))

    def submit(self, function: Callable[..., Any], *arguments: Any, needs_gil: bool = False) -> Any:
        """Worker processes have a lock each, so `needs_gil` changes nothing."""
        with self._explain_failure():
            return self.client.submit(
                run_on_one_thread, function, *arguments, pure=False, priority=-next(self.ages)
            )

    def result(self, future: Any) -> Any:
        last_busy = time.monotonic()
        with self._explain_failure():
            while time.monotonic() - last_busy < STALL_SECONDS:
                with suppress(TimeoutError):
                    return future.result(timeout=1)
                if self.client.status == "running" and any(self.client.processing().values()):
                    last_busy = time.monotonic()
        raise self._stopped()

    @contextmanager
    def _explain_failure(self) -> Iterator[None]:
        from distributed import KilledWorker
        from distributed.client import ClosedClientError

        try:
            yield
        except CancelledError, ClosedClientError, KilledWorker, OSError:
            raise self._stopped() from None

    def _stopped(self) -> ClusterError:
        return ClusterError(
            f"{self.where}: the cluster is doing no work. Its workers or its "
            "scheduler have stopped; see their logs. Finished models are kept for the next run."
        )


def open_workers(dask_scheduler: str | None) -> AbstractContextManager[Workers]:
    """This machine's cores, unless a scheduler is named."""
    return _cluster_workers(dask_scheduler) if dask_scheduler else local_workers()


@contextmanager
def _cluster_workers(address: str) -> Iterator[Workers]:
    where = f"compute.dask_scheduler = {address!r}"
    if not find_spec("distributed"):
        raise ClusterError(f"{where} needs Dask. In the checkout: pip install '.[dask]'")
    from distributed import Client

    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except OSError, ValueError, TypeError:
        raise ClusterError(
            f"{where}: no scheduler answers there. Start `dask scheduler`, or remove the setting."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError:
            raise ClusterError(f"{where}: it has no workers. Start `dask worker`.") from None
        installed, expected = client.run(_installation, on_error="return"), _installation()
        if differing := [worker for worker, found in installed.items() if found != expected]:
            raise ClusterError(
                f"{where}: workers {differing} lack this very severity-assets or these libraries: "
                f"{library_versions()}. Install the same there."
            )
        yield ClusterWorkers(client, where)


def _installation() -> tuple[str, dict[str, str]]:
    return hash_code(*WORKERS_CODE), library_versions()
