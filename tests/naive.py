"""Slow, obvious NumPy versions of the kernels. The speed benchmark times them too."""

import numpy as np


def standardise(a):
    return (a - a.mean(axis=0)) / a.std(axis=0)


def pair_counts(x, y, delta, epsilon, time=None, window=0):
    """counts[d - 1, δ, ε] of pairs with max-norm |Δx| ≤ δ and |Δy| ≤ ε; x is (row, column)."""
    time = np.arange(len(y)) if time is None else time
    i, j = np.triu_indices(len(y), 1)
    apart = abs(time[i] - time[j]) > window
    i, j = i[apart], j[apart]
    reach = np.maximum.accumulate(abs(x[i] - x[j]), axis=1)
    counts = np.zeros((x.shape[1], len(delta), len(epsilon)), int)
    for d, distance in enumerate(reach.T):
        np.add.at(
            counts[d], (delta.searchsorted(distance), epsilon.searchsorted(abs(y[i] - y[j]))), 1
        )
    return counts.cumsum(axis=1).cumsum(axis=2)


def widening(column):
    width = np.subtract(*np.percentile(column, [75, 25]))
    start = np.clip(column - width / 2, column.min(), column.max() - width)[:, None]
    inside = (column > start + 1e-9) & (column < start + width - 1e-9)
    return np.clip(1.2 - inside.mean(axis=1), 1 / 3.5, 3.5)


def density(x, factors):
    """Leave-one-out, with a bandwidth for each centre and axis; x is (row, column)."""
    n, d = x.shape
    covariance = np.atleast_2d(np.cov(x.T))
    bandwidth = (4 / (d + 2) / n) ** (1 / (d + 4)) * factors
    offsets = (x.T[:, :, None] - x.T[:, None, :]) / bandwidth.T[:, None, :]
    whitened = np.tensordot(np.linalg.inv(np.linalg.cholesky(covariance)), offsets, 1)
    squared = np.einsum("aij,aij->ij", whitened, whitened)
    terms = np.where(squared > 200, 0, np.exp(-squared / 2))
    np.fill_diagonal(terms, 0)
    scale = (n - 1) * np.sqrt((2 * np.pi) ** d * np.linalg.det(covariance))
    return terms @ (1 / bandwidth.prod(axis=1)) / scale


class Information:
    """Eqs. 2 and 4. Like the package, it computes each marginal and shared term only once."""

    def __init__(self, columns):
        self.x = standardise(columns)
        self.factors = np.column_stack([widening(column) for column in self.x.T])
        marginals = [density(self.x[:, [j]], self.factors[:, [j]]) for j in range(len(self.x.T))]
        self.log_marginal = np.log(np.maximum(marginals, 1e-5))

    def mutual(self, columns):
        if len(columns) < 2:
            return 0.0
        joint = density(self.x[:, columns], self.factors[:, columns])
        kept = joint > 0
        return (np.log(joint[kept]) - self.log_marginal[columns].sum(0)[kept]).sum() / len(joint)

    def partial(self, target, candidates, given):
        shared = self.mutual(given) - self.mutual([target, *given])
        both = [self.mutual([target, j, *given]) - self.mutual([j, *given]) for j in candidates]
        return np.array(both) + shared


def select_paper(X, y):
    """The positions and PICs that the paper's stepwise search takes."""
    information, chosen = Information(np.column_stack([X, y])), {}
    while candidates := [j for j in range(X.shape[1]) if j not in chosen]:
        nats = information.partial(-1, candidates, list(chosen))
        pic = np.sqrt(1 - np.exp(-2 * np.maximum(nats, 0)))
        if pic.max() <= 0.1:
            break
        chosen[candidates[pic.argmax()]] = pic.max()
    return chosen


def neighbour_distances(points, queries, k, time, query_time, window):
    squared = ((queries[:, None] - points) ** 2).sum(axis=2)
    squared[abs(query_time[:, None] - time) <= window] = np.inf
    return np.sort(squared, axis=1)[:, :k]
