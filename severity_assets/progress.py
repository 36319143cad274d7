"""How long a step will yet take, as the end of a message."""


def word_time_left(elapsed_seconds: float, n_done: float, n_parts: int) -> str:
    return word_seconds_left(elapsed_seconds * (n_parts - n_done) / n_done)


def word_seconds_left(seconds: float) -> str:
    """Nothing for under a second."""
    if seconds < 1:
        return ""
    return (
        f", about {seconds:.0f} s left" if seconds < 90 else f", about {seconds / 60:.0f} min left"
    )
