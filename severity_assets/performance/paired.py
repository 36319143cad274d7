"""Two evaluations' predictions for the same rows, compared pair by pair."""

import numpy as np
from numpy.typing import NDArray

from severity_assets.performance.decisions import share_found
from severity_assets.performance.estimates import estimate_log_loss, estimate_worst_auc
from severity_assets.performance.figures import Difference
from severity_assets.performance.intervals import Estimate, Floats, Sample, difference
from severity_assets.performance.out_of_fold import read_repeat
from severity_assets.performance.result import Figure, Result


class PairedFigure(Difference):
    """`value` is the second figure minus the first."""

    first: Figure
    second: Figure


class Paired(Result):
    n_rows: int
    """The rows that both evaluations tested, on which all the figures rest."""
    log_loss: PairedFigure
    worst_class_auc: PairedFigure
    review_recall: PairedFigure


def compare_predictions(
    first: Floats,
    second: Floats,
    severity: NDArray[np.int64],
    group: NDArray[np.int64] | None,
    review_share: float,
) -> Paired:
    """Each side is by repeat, row and class, with NaN where a repeat does not test the row.

    `severity` is each row's class, as a position. Rows with one `group` count as one cluster.
    At least one row must be tested on both sides.
    """
    shared = _is_tested(first) & _is_tested(second)
    n_rows = np.ones(np.count_nonzero(shared), dtype=np.int64)
    collision = None if group is None else np.unique(group[shared], return_inverse=True)[1]
    sample, truth = Sample(n_rows, collision), severity[shared].astype(np.int64)
    sides = [[read_repeat(truth, p[shared], n_rows) for p in side] for side in (first, second)]

    def pair(before: Estimate, after: Estimate) -> PairedFigure:
        change = difference(after, before, sample)
        return PairedFigure(**dict(change), first=before.value, second=after.value)

    is_worst = truth == first.shape[-1] - 1
    return Paired(
        n_rows=len(n_rows),
        log_loss=pair(*map(estimate_log_loss, sides)),
        worst_class_auc=pair(*map(estimate_worst_auc, sides)),
        review_recall=pair(*(share_found(side, review_share, is_worst) for side in sides)),
    )


def _is_tested(probabilities: Floats) -> NDArray[np.bool_]:
    return np.asarray((~np.isnan(probabilities[:, :, 0])).any(axis=0))
