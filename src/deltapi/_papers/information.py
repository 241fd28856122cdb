"""Mutual and partial information by Sharma and Mehrotra's kernel estimate (eqs. 1-5)."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from deltapi._data.limits import check_limit
from deltapi._data.table import Table
from deltapi._kernels.density import kernel_sums
from deltapi._kernels.threads import in_parallel, pieces

MAX_ROWS = 100_000  # the estimate costs N²
_MARGINAL_FLOOR = 1e-5
_COLLINEAR = 1e-10
_RUN = 1024  # rows at a time, so that the kernel works in the first-level cache


class Information:
    """Eqs. 2 and 4 on the columns of one table. Column -1 is the target."""

    def __init__(self, table: Table) -> None:
        check_limit("rows for the kernel estimate of information", table.n, MAX_ROWS)
        self.columns = np.vstack([table.x, table.y])
        self.covariance = self.columns @ self.columns.T / (table.n - 1)
        self.widening = np.array([_widening(column) for column in self.columns])
        self.log_marginal = np.zeros_like(self.columns)
        varying = [*table.usable, -1]
        marginals = self._densities(np.array(varying)[:, None])
        self.log_marginal[varying] = np.log(np.maximum(marginals, _MARGINAL_FLOOR))

    def mutual(self, sets: Sequence[Sequence[int]]) -> np.ndarray:
        """Eq. 2 for sets of equally many columns. A row of zero joint density adds nothing."""
        members = np.array(sets)
        if members.shape[-1] < 2:
            return np.zeros(len(sets))
        joint = self._densities(members)
        ratio = np.log(np.where(joint > 0, joint, 1.0)) - self.log_marginal[members].sum(axis=1)
        return np.where(joint > 0, ratio, 0).mean(axis=1)

    def partial(self, candidates: Sequence[int], given: Sequence[int]) -> np.ndarray:
        """Eq. 4 for each candidate; exactly 0 where `given` fixes it, or the target, linearly."""
        left, kept = self.covariance, []
        for column in given:
            if left[column, column] > _COLLINEAR:
                left = left - np.outer(left[column], left[column]) / left[column, column]
                kept.append(column)
        fresh = [j for j in candidates if min(left[j, j], left[-1, -1]) > _COLLINEAR]
        nats = np.zeros(len(left))
        if fresh:
            *without_target, target_alone = self.mutual([[j, *kept] for j in [*fresh, -1]])
            with_target = self.mutual([[-1, j, *kept] for j in fresh])
            nats[fresh] = with_target - target_alone - without_target + self.mutual([kept])
        return nats[list(candidates)]

    def _densities(self, sets: np.ndarray) -> np.ndarray:
        """(set, row): the leave-one-out density of each set of columns."""
        d, n = sets.shape[1], self.columns.shape[1]
        # The jitter keeps the information finite where the target is a linear function.
        covariances = self.covariance[sets[:, :, None], sets[:, None]] + _COLLINEAR * np.eye(d)
        shapes = np.linalg.cholesky(covariances)
        whiten, sums = np.linalg.inv(shapes), np.zeros((len(sets), n))
        bandwidth = (4 / (d + 2) / n) ** (1 / (d + 4)) * self.widening
        columns = self.columns.astype(np.float32)

        def add(job: tuple[slice, slice]) -> None:
            some, rows = job
            kernel_sums(
                columns, bandwidth, sets[some], whiten[some], (rows.start, rows.stop), sums[some]
            )

        list(in_parallel(add, product(pieces(len(sets), 4), pieces(n, _RUN))))
        volumes = shapes.diagonal(axis1=1, axis2=2).prod(axis=1, keepdims=True)
        return sums / ((n - 1) * (2 * np.pi) ** (d / 2) * volumes)


def _widening(values: np.ndarray) -> np.ndarray:
    """Each centre's bandwidth factor: narrower where an interquartile range holds more rows."""
    ordered, n = np.sort(values), len(values)
    lower, upper = np.interp([(n - 1) / 4, 3 * (n - 1) / 4], np.arange(n), ordered)
    start = np.clip(values - (upper - lower) / 2, ordered[0], ordered[-1] - (upper - lower))
    margin = 1e-9  # so that rounding cannot decide whether a tie on the edge is inside
    inside = ordered.searchsorted(start + upper - lower - margin) - ordered.searchsorted(
        start + margin
    )
    return np.clip(1.2 - np.maximum(inside, 0) / n, 1 / 3.5, 3.5)


def informational_correlation(nats: Any) -> Any:
    """Information I on the scale of a correlation: √(1 − exp(−2 I)).

    Parameters
    ----------
    nats : float or array
        Negative estimates give 0.

    Returns
    -------
    float or array
        From 0 to 1. For Gaussian variables it is the size of their correlation.

    References
    ----------
    Sharma and Mehrotra (2014), International Conference on Hydroinformatics, eq. 5.

    Examples
    --------
    >>> print(deltapi.informational_correlation(-np.log(1 - 0.6**2) / 2).round(3))
    0.6
    """
    return np.sqrt(-np.expm1(-2 * np.maximum(nats, 0.0))) + 0.0
