"""For a process that exists only for our work: our command, or Dagster's for a run."""

import atexit
import gc


def relax_garbage_collection() -> None:
    """The libraries' imports make a million lasting objects, and scanning them frees nothing."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
