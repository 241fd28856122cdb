"""Mutual and partial information by Sharma and Mehrotra's kernel estimate (eqs. 1-5)."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ._kernels.density import kernel_sums
from ._kernels.threads import in_parallel, serial_blas
from ._prepare import Table, as_frame, check_limit, prepare, side_by_side

MAX_ROWS = 100_000  # the estimate costs N²
_MARGINAL_FLOOR = 1e-5
_COLLINEAR = 1e-10


class Information:
    """Eqs. 2 and 4 on the columns of one table. Column -1 is the target."""

    def __init__(self, table: Table) -> None:
        check_limit("rows for the kernel estimate of information", table.n, MAX_ROWS)
        self.columns = np.vstack([table.x, table.y])
        self.covariance = self.columns @ self.columns.T / (table.n - 1)
        self.widening = np.array([_widening(column) for column in self.columns])
        varying = [*table.usable, -1]
        marginals = in_parallel(lambda j: self._density([j]), varying)
        self.log_marginal = np.zeros_like(self.columns)
        self.log_marginal[varying] = np.log(np.maximum(list(marginals), _MARGINAL_FLOOR))

    def mutual(self, columns: Sequence[int]) -> float:
        """Eq. 2. A row where the joint density is zero adds nothing."""
        if len(columns) < 2:
            return 0.0
        joint = self._density(list(columns))
        ratio = np.log(np.where(joint > 0, joint, 1.0)) - self.log_marginal[columns].sum(axis=0)
        return float(ratio[joint > 0].sum() / len(joint))

    def partial(self, candidates: Sequence[int], given: Sequence[int]) -> np.ndarray:
        """Eq. 4 for each candidate; exactly 0 where `given` fixes it, or the target, linearly."""
        given = self.independent(given)
        fresh = [j for j in candidates if self._adds(j, given) and self._adds(-1, given)]
        sets = [[*target, *j, *given] for j in [[], *([j] for j in fresh)] for target in ([-1], [])]
        with_target, without = np.reshape(list(in_parallel(self.mutual, sets)), (-1, 2)).T
        gains = dict(
            zip(fresh, (with_target - without)[1:] - with_target[0] + without[0], strict=True)
        )
        return np.array([gains.get(j, 0.0) for j in candidates])

    def independent(self, columns: Sequence[int]) -> list[int]:
        kept: list[int] = []
        for column in columns:
            kept += [column] if self._adds(column, kept) else []
        return kept

    def _adds(self, column: int, given: list[int]) -> bool:
        shared = self.covariance[column, given]
        fitted = shared @ np.linalg.solve(self.covariance[np.ix_(given, given)], shared)
        return bool(self.covariance[column, column] - fitted > _COLLINEAR)

    def _density(self, columns: list[int]) -> np.ndarray:
        d, n = len(columns), self.columns.shape[1]
        # The jitter keeps the information finite where the target is a linear function.
        shape = np.linalg.cholesky(self.covariance[columns][:, columns] + _COLLINEAR * np.eye(d))
        bandwidth = (4 / (d + 2) / n) ** (1 / (d + 4)) * self.widening[columns]
        sums = np.zeros(n)
        kernel_sums(self.columns[columns].astype(np.float32), bandwidth, np.linalg.inv(shape), sums)
        return sums / ((n - 1) * (2 * np.pi) ** (d / 2) * shape.diagonal().prod())


def _widening(values: np.ndarray) -> np.ndarray:
    """Each centre's bandwidth factor: narrower where an interquartile range holds more rows."""
    ordered = np.sort(values)
    lower, upper = np.interp([0.25, 0.75], np.linspace(0, 1, len(values)), ordered)
    start = np.clip(values - (upper - lower) / 2, ordered[0], ordered[-1] - (upper - lower))
    margin = 1e-9  # so that rounding cannot decide whether a tie on the edge is inside
    inside = ordered.searchsorted(start + upper - lower - margin) - ordered.searchsorted(
        start + margin
    )
    return np.clip(1.2 - np.maximum(inside, 0) / len(values), 1 / 3.5, 3.5)


@serial_blas()
def mutual_information(*variables: Any) -> float:
    """The information, in nats, shared by two or more variables (eq. 2).

    Each argument is a column or a table of columns. The denominator is the product of every
    single column's density. The estimate can fall slightly below zero.
    """
    columns = side_by_side(variables) if variables else as_frame([])
    if columns.shape[1] < 2:
        raise ValueError("mutual information needs at least two variables")
    table = prepare(columns.iloc[:, 1:], columns.iloc[:, 0])
    return Information(table).mutual([-1, *table.usable])


@serial_blas()
def partial_information(y: Any, candidate: Any, *, given: Any = None) -> float:
    """What `candidate` tells about y beyond the columns in `given`, in nats (eq. 4).

    Near zero, and possibly below it, for a candidate that is unrelated or redundant.
    """
    for name, column in (("y", y), ("candidate", candidate)):
        if as_frame(column).shape[1] != 1:
            raise ValueError(f"{name} must be one column")
    columns = side_by_side([y, candidate] if given is None else [y, candidate, given])
    table = prepare(columns.iloc[:, 1:], columns.iloc[:, 0])
    return float(Information(table).partial([0], range(1, len(table.x)))[0])


def informational_correlation(nats: Any) -> Any:
    """Information on the scale of a correlation, from 0 to 1 (eq. 5). Negative estimates give 0."""
    return np.sqrt(-np.expm1(-2 * np.maximum(nats, 0.0))) + 0.0
