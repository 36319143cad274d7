"""A joblib `Parallel` on a Dask cluster, which fails with the cause where joblib would wait."""

import multiprocessing
import pickle
import threading
import time
import warnings
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from typing import Any

from joblib import Parallel, effective_n_jobs, parallel_config

from severity_assets.errors import ClusterError
from severity_assets.storage.versions import hash_source, library_versions

CONNECT_SECONDS = 5
STALL_SECONDS = 15


@contextmanager
def cluster_parallel(
    address: str, shared: object, **options: Any
) -> Iterator[tuple[Parallel, object]]:
    """Also yields what to pass to the tasks for `shared`, which is sent to the cluster once."""
    where = f"compute.dask_scheduler = {address!r}"
    with _connect(address, where) as client, parallel_config("dask", client=client):
        # With one thread in all, joblib runs the tasks here.
        if effective_n_jobs(-1) > 1:
            # Scattered data dies with its worker. A task's result is made again by the scheduler.
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                shared = client.submit(pickle.loads, pickle.dumps(shared), pure=False)
        parallel, finished = Parallel(**options), threading.Event()
        threading.Thread(target=_watch, args=(client, parallel, finished), daemon=True).start()
        try:
            yield parallel, shared
        except (multiprocessing.TimeoutError, CancelledError):
            raise ClusterError(
                f"{where}: the cluster is doing no work. Its workers or its "
                "scheduler have stopped; see their logs. Finished models are kept for the next run."
            ) from None
        finally:
            finished.set()


@contextmanager
def _connect(address: str, where: str) -> Iterator[Any]:
    if not find_spec("distributed"):
        raise ClusterError(f"{where} needs Dask. In the checkout: pip install '.[dask]'")
    from distributed import Client

    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError):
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
        yield client


def _installation() -> tuple[str, dict[str, str]]:
    return hash_source("features", "models"), library_versions()


def _watch(client: Any, parallel: Parallel, finished: threading.Event) -> None:
    """joblib never hears of tasks that Dask has given up on, so time it out when none runs."""
    last_busy = time.monotonic()
    while not finished.wait(1):
        # A scheduler that has gone fails in many ways, and each means that nothing is running.
        with suppress(Exception):
            if client.status == "running" and any(client.processing().values()):
                last_busy = time.monotonic()
        if time.monotonic() - last_busy > STALL_SECONDS:
            parallel.timeout = 0
