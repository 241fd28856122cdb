"""Linear regression (Peterson's eq. 2), the yardstick for every nonlinear estimate."""

import numpy as np
from scipy.special import betainc, betaincinv

from deltapi._data.table import Table


def commonest(table: Table, column: int) -> np.ndarray:
    """The values of up to 100 of a column's categories, if it has any."""
    if table.scales[column].levels is None:
        return np.empty(0)
    levels, counts = np.unique(table.x[column], return_counts=True)
    return levels[np.argsort(-counts, kind="stable")[:100]]


def design(table: Table, column: int) -> np.ndarray:
    """The (term, row) regressors of one column: itself, or an indicator for each category."""
    values, levels = table.x[column], commonest(table, column)
    return (values == levels[:, None]).astype(float) if len(levels) else values[None]


class LinearFit:
    """Least squares on inputs added one at a time. A collinear input adds nothing."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.basis = np.full((1, table.n), table.n**-0.5)
        self.residual = table.y - table.y.mean()

    @classmethod
    def on_all(cls, table: Table) -> "LinearFit":
        fit = cls(table)
        for column in range(len(table.x)):
            fit.add(column)
        return fit

    def gain(self, column: int) -> float:
        """The share of the residual variance that `column` would remove.

        Many categories remove a share by chance, so they get that of one term with their p-value.
        """
        new = self.new_directions(design(self.table, column))
        share = ((new @ self.residual) ** 2).sum() / max(self.residual @ self.residual, 1e-12)
        free = self.table.n - len(self.basis)
        if not 1 < len(new) < free:
            return float(share if len(new) == 1 else 0)
        p = betainc((free - len(new)) / 2, len(new) / 2, max(1 - share, 0))
        return float(1 - betaincinv((free - 1) / 2, 1 / 2, p) if p > 1e-300 else share)

    def add(self, column: int) -> "LinearFit":
        return self.add_terms(design(self.table, column))

    def add_terms(self, terms: np.ndarray) -> "LinearFit":
        new = self.new_directions(terms)
        self.basis = np.vstack([self.basis, new])
        self.residual = self.residual - (new @ self.residual) @ new
        return self

    def new_directions(self, terms: np.ndarray) -> np.ndarray:
        """An orthonormal basis for what `terms` add to the fit."""
        terms = terms - (terms @ self.basis.T) @ self.basis
        sizes, turn = np.linalg.eigh(terms @ terms.T)
        new = sizes > 1e-11 * self.table.n
        return (turn[:, new] / np.sqrt(sizes[new])).T @ terms
