"""Runs tasks, some of which wait for others: on this machine's cores, or on a Dask cluster."""

import sys
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import lru_cache
from typing import Any, Protocol

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

MAX_WAITING_TASKS = 256
_EMPTIED_FILTERS = "`sklearn.utils.parallel.delayed` should be used"


@lru_cache(maxsize=1)
def _controller(n_modules: int) -> ThreadpoolController:
    """Finding the thread pools is slow, and only an import can have added one."""
    return ThreadpoolController()


def single_threaded() -> AbstractContextManager[Any]:
    """Threaded sums differ in their last digits with the number of cores, so fits use one each."""
    return _controller(len(sys.modules)).limit(limits=1)  # type: ignore[no-any-return]


def run_single_threaded(function: Callable[..., Any], *arguments: Any) -> Any:
    with single_threaded():
        return function(*arguments)


class Workers(Protocol):
    """A future among a task's arguments is replaced by its result."""

    n_threads: int

    def share(self, value: object) -> Any:
        """What to pass to tasks in place of a large value that many of them need."""

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Any: ...

    def result(self, future: Any) -> Any: ...


class LocalWorkers:
    """A task waits for its arguments on a thread of its own, so that it holds up no core."""

    def __init__(self) -> None:
        self.n_threads: int = cpu_count()
        self.cores = ThreadPoolExecutor(self.n_threads)
        self.waiting = ThreadPoolExecutor(MAX_WAITING_TASKS)

    def share(self, value: object) -> object:
        return value

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        def run_when_ready() -> Any:
            values = [each.result() if isinstance(each, Future) else each for each in arguments]
            return self.cores.submit(run_single_threaded, function, *values).result()

        return self.waiting.submit(run_when_ready)

    def result(self, future: Future[Any]) -> Any:
        return future.result()


@contextmanager
def local_workers() -> Iterator[Workers]:
    workers = LocalWorkers()
    # BLAS has one limit for the whole process, which a task would lift when it ends.
    with single_threaded(), _guard_warning_filters():
        try:
            yield workers
        finally:
            workers.cores.shutdown(cancel_futures=True)
            workers.waiting.shutdown(cancel_futures=True)


@contextmanager
def _guard_warning_filters() -> Iterator[None]:
    """Boosting empties and refills the process's warning filters, which two threads do badly.

    One may leave them changed, or find them empty and warn of that, past any filter.
    """
    with warnings.catch_warnings():
        show = warnings.showwarning

        def show_others(message: Warning | str, *details: Any) -> None:
            if not str(message).startswith(_EMPTIED_FILTERS):
                show(message, *details)

        warnings.showwarning = show_others  # type: ignore[assignment]
        warnings.filterwarnings("ignore", _EMPTIED_FILTERS)
        yield
