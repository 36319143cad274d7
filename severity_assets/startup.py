"""For a process that exists only for our work: our command, or one of Dagster's."""

import atexit
import gc
import sys
from pathlib import Path


def relax_garbage_collection() -> None:
    """The libraries' imports make a million lasting objects, and scanning them frees nothing."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def is_dagster_process() -> bool:
    """Started as `dagster` or `python -m dagster`, and not a user's program that calls it."""
    program = Path(sys.argv[0])
    return (program.parent if program.name == "__main__.py" else program).name == "dagster"
