"""Processes that a test starts on loopback and stops again."""

import os
import signal
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress

import requests
from distributed import Client


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.2)
    return found


@contextmanager
def serving(home, *arguments, **options):
    """In a process group of its own, so that its children end with it. Its log is in the home."""
    with (home.path / "servers.log").open("a") as log:
        process = home.start(*arguments, stdout=log, start_new_session=True, **options)
    try:
        yield process
    finally:
        with suppress(ProcessLookupError, subprocess.TimeoutExpired):
            os.killpg(process.pid, signal.SIGTERM)
            process.wait(20)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def ask(url, query):
    return requests.post(f"{url}/graphql", json={"query": query}, timeout=30).json()["data"]


def run_statuses(url):
    """Oldest first."""
    runs = ask(url, "{ runsOrError { ... on Runs { results { status } } } }")["runsOrError"]
    return [run["status"] for run in reversed(runs["results"])]


def finished_runs(url, n_runs):
    def statuses():
        found = run_statuses(url)
        return len(found) >= n_runs and set(found) <= {"SUCCESS", "FAILURE"} and found

    return wait_for(statuses, 300)


def wait_for_assets(url):
    def is_up():
        with suppress(requests.RequestException):
            return ask(url, "{ assetNodes { id } }")["assetNodes"]

    wait_for(is_up)


@contextmanager
def severity_ui(home, **env):
    """Yields its address and its process. No browser is opened."""
    port = free_port()
    with serving(home, "severity", "ui", "--port", port, env={"BROWSER": "true"} | env) as process:
        wait_for_assets(f"http://127.0.0.1:{port}")
        yield f"http://127.0.0.1:{port}", process


@contextmanager
def dask_cluster(home, n_workers, n_threads=2):
    """Yields the scheduler's address and the workers, which do not know the home."""
    port = free_port()
    address, local = f"tcp://127.0.0.1:{port}", ("--host", "127.0.0.1", "--no-dashboard")
    local += ("--dashboard-address", "127.0.0.1:0")
    worker = ("dask", "worker", address, "--nthreads", n_threads, "--no-nanny", *local)
    with ExitStack() as stack:
        stack.enter_context(serving(home, "dask", "scheduler", "--port", port, *local))
        workers = [
            stack.enter_context(serving(home, *worker, cwd="/", env={"SEVERITY_HOME": "/absent"}))
            for _ in range(n_workers)
        ]
        with Client(address, timeout=60, set_as_default=False) as client:
            wait_for(lambda: len(client.nthreads()) == n_workers)
        yield address, workers
