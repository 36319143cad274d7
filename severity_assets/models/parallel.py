"""Runs tasks, some of which wait for others: on this machine's cores, or on a Dask cluster."""

import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import count
from typing import Any, Protocol

import scipy.linalg  # noqa: F401 (SciPy's own BLAS must be loaded before it can be limited)
from joblib import cpu_count
from threadpoolctl import get_cached_controller

from severity_assets.errors import Tell
from severity_assets.models.pending import Pending
from severity_assets.progress import word_time_left

_EMPTIED_FILTERS = "`sklearn.utils.parallel.delayed` should be used"


def single_threaded() -> AbstractContextManager[Any]:
    """Threaded sums differ in their last digits with the number of cores, so fits use one each."""
    return get_cached_controller().limit(limits=1)  # type: ignore[no-any-return]


class Workers(Protocol):
    """A future among a task's arguments is replaced by its result.

    A free thread takes the oldest task that is ready. So any amount of work can be queued: later
    tasks run, and hold their rows, only when a core would otherwise stand idle.
    """

    n_threads: int

    def share(self, value: object) -> Any:
        """What to pass to tasks in place of a large value."""

    def submit(self, function: Callable[..., Any], *arguments: Any, needs_gil: bool = False) -> Any:
        """Two tasks that are forever taking Python's lock keep each other waiting.

        So while one that `needs_gil` runs, a thread takes any other ready task before a second.
        """

    def result(self, future: Any) -> Any: ...


def start_task[Value](
    workers: Workers, function: Callable[..., Value], *arguments: object
) -> Pending[Value]:
    """Work that is a single task."""
    future = workers.submit(function, *map(workers.share, arguments))
    return Pending(lambda tell: workers.result(future))


def collect(workers: Workers, tasks: Sequence[Any], tell: Tell, what: str) -> list[Any]:
    """The results of tasks of about one size, which have just begun. `what` names one of them."""
    results, started = [], time.monotonic()
    for n_done, task in enumerate(tasks, start=1):
        results.append(workers.result(task))
        n_begun = min(n_done + (workers.n_threads - 1) / 2, len(tasks))
        left = word_time_left(time.monotonic() - started, n_begun, len(tasks))
        tell(f"{what} {n_done} of {len(tasks)}{left}")
    return results


@dataclass(order=True)
class _Task:
    age: int
    function: Callable[..., Any]
    arguments: list[Any]
    needs_gil: bool
    future: Future[Any] = field(default_factory=Future)

    def run(self) -> None:
        # Futures keep their callbacks, and through them would keep every argument in memory.
        arguments, self.arguments = self.arguments, []
        try:
            values = [each.result() if isinstance(each, Future) else each for each in arguments]
            with single_threaded():
                result = self.function(*values)
            self.future.set_result(result)
        except BaseException as error:
            self.future.set_exception(error)


class LocalWorkers:
    def __init__(self) -> None:
        self.n_threads: int = cpu_count()
        self.cores = ThreadPoolExecutor(self.n_threads)
        self.ready: dict[bool, list[_Task]] = {False: [], True: []}
        """A heap for each value of `needs_gil`."""
        self.n_taking_gil = 0
        self.lock = threading.Lock()
        self.ages = count()

    def share(self, value: object) -> object:
        return value

    def submit(
        self, function: Callable[..., Any], *arguments: Any, needs_gil: bool = False
    ) -> Future[Any]:
        task = _Task(next(self.ages), function, list(arguments), needs_gil)
        self._queue_when_ready(task)
        return task.future

    def result(self, future: Future[Any]) -> Any:
        return future.result()

    def _queue_when_ready(self, task: _Task) -> None:
        for each in task.arguments:
            if isinstance(each, Future) and not each.done():
                each.add_done_callback(lambda _: self._queue_when_ready(task))
                return
        with self.lock:
            heappush(self.ready[task.needs_gil], task)
        with suppress(RuntimeError):  # the workers are stopping
            self.cores.submit(self._run_next)

    @contextmanager
    def _take(self) -> Iterator[_Task]:
        with self.lock:
            heaps = [heap for heap in self.ready.values() if heap]
            task = heappop(heaps[0] if self.n_taking_gil else min(heaps, key=lambda heap: heap[0]))
            self.n_taking_gil += task.needs_gil
        try:
            yield task
        finally:
            with self.lock:
                self.n_taking_gil -= task.needs_gil

    def _run_next(self) -> None:
        with self._take() as task:
            task.run()


@contextmanager
def local_workers() -> Iterator[Workers]:
    workers = LocalWorkers()
    # BLAS has one limit for the whole process, which a task would lift when it ends.
    with single_threaded(), _guard_warning_filters():
        try:
            yield workers
        finally:
            workers.cores.shutdown(cancel_futures=True)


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
