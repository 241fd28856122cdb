"""Sharma and Mehrotra's partial weights, and the k-nearest-neighbour prediction they serve."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from deltapi._data.containers import Data
from deltapi._data.limits import check_count
from deltapi._data.prepare import prepare
from deltapi._data.table import Table
from deltapi._kernels import tree
from deltapi._kernels.threads import in_parallel, pieces, serial_blas
from deltapi._progress import watched

# A longer table is sampled: the weights need only two ratios of spreads.
_WEIGHT_ROWS, _WEIGHT_QUERIES = 2_000, 500


@watched("partial_weights")
def partial_weights(X: Data, y: Data, pic: Data) -> pd.Series:
    """Each input's share of the distance between rows, from the PIC with which it was selected.

    The weight of input j is proportional to PICⱼ (s_y + sⱼ) / 2, where s_y and sⱼ are the fractions
    of the spread of y and of that input which the other inputs leave unexplained.

    Parameters
    ----------
    X : table
        The selected inputs.
    y : column
        The target.
    pic : list or pandas.Series
        A value for each column.

    Returns
    -------
    pandas.Series
        By column. It sums to 1.

    References
    ----------
    Sharma and Mehrotra (2014), International Conference on Hydroinformatics.

    Examples
    --------
    >>> X, y = deltapi.systems.nlr()
    >>> deltapi.partial_weights(X[["x1", "x3"]], y, [0.3, 0.8]).idxmax()
    'x3'
    """
    table = prepare(X, y)
    return pd.Series(weigh(table, _per_column("pic", pic, table)), table.labels, name="weight")


@watched("knn_predict")
@serial_blas()
def knn_predict(
    X: Data, y: Data, X_new: Data, *, weights: Data | None = None, k: int | None = None
) -> np.ndarray:
    """The paper's forecast: a mean over neighbours, in which the i-th nearest has the weight 1/i.

    `PartialWeightRegressor` is more accurate, and gives intervals.

    Parameters
    ----------
    X : table
        The inputs of the known rows.
    y : column
        Their target.
    X_new : table
        The rows to forecast. One that lacks an input gets NaN.
    weights : list or pandas.Series, optional
        Distances are Euclidean in standardised inputs times these. By default they are equal.
    k : int, optional
        The number of neighbours, √n by default.

    Returns
    -------
    numpy.ndarray

    References
    ----------
    Lall and Sharma (1996), Water Resources Research 32, 679–693.

    Examples
    --------
    >>> x = np.arange(100.0)
    >>> deltapi.knn_predict(x, 2 * x, [10.2], k=2).round(2).tolist()  # (20 + 22 / 2) / 1.5
    [20.67]
    """
    check_count("k", k, 1)
    table = prepare(X, y).for_forecasts()
    k = k or round(table.n**0.5)
    if k > table.n:
        raise ValueError(f"too few rows: k is {k}, and there are {table.n}")
    stretch = _per_column("weights", np.ones(len(table.x)) if weights is None else weights, table)
    boxes = tree.build(table.x * stretch[:, None])
    queries = table.standardise(X_new) * stretch[:, None]
    missing = np.isnan(queries).any(axis=0)
    queries = np.nan_to_num(queries)
    parts = pieces(queries.shape[1], 2**22 // k)
    values = tied_means(table.x[stretch > 0], table.y)[None]
    means = [_rank_weighted(boxes, queries[:, part], values, k)[0] for part in parts]
    return table.target.origin + table.target.spread * np.where(
        missing, np.nan, np.concatenate(means)
    )


def weigh(table: Table, pic: Sequence[float] | np.ndarray) -> np.ndarray:
    """Partial weights for every column of `table`."""
    if table.n > _WEIGHT_QUERIES:
        table = table.rows(tree.shuffled(table.n)[:_WEIGHT_ROWS])
    k = min(round(3 * table.n**0.5), table.n - 1)

    def unexplained(column: int) -> float:
        others = [j for j in table.usable if j != column]
        if not others or column not in table.usable:
            return float(column in table.usable)
        values = np.vstack([table.responses, table.x[column]])
        x, asked = table.x[others], values[:, :_WEIGHT_QUERIES]
        fitted = _rank_weighted(tree.build(x, 2 * k), x[:, :_WEIGHT_QUERIES], values, k, own=True)
        left = (asked - fitted).std(axis=1) / np.maximum(asked.std(axis=1), 1e-12)
        return float(left[:-1].mean() + left[-1]) / 2

    weights = np.multiply(pic, list(in_parallel(unexplained, range(len(table.x)))))
    return weights / weights.sum() if weights.any() else np.ones(len(weights)) / len(weights)


def tied_means(points: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The mean of y at each row's point, so that the tied rows a search finds stand for all."""
    point = pd.DataFrame(points.T).groupby(list(range(len(points))), sort=False).ngroup().to_numpy()
    return (np.bincount(point, y) / np.bincount(point))[point]


def _rank_weighted(
    boxes: tree.Tree, queries: np.ndarray, values: np.ndarray, k: int, *, own: bool = False
) -> np.ndarray:
    """Means of `values` (variable, row) over neighbours. Each of the `own` rows omits itself."""
    rows = np.arange(queries.shape[1]) * own
    asked = queries, k, boxes.rows, rows, 0 if own else -1
    found, squared = tree.nearest(boxes, *asked, leaves=len(boxes.starts))
    ranked = boxes.rows[np.take_along_axis(found, squared.argsort(axis=1), axis=1)]
    share = 1 / np.arange(1, k + 1)
    return np.einsum("vqk,k->vq", values.take(ranked, axis=1), share / share.sum())


def _per_column(name: str, given: Any, table: Table) -> np.ndarray:
    if isinstance(given, pd.Series | dict) and set(given.keys()) == set(table.labels):
        given = [given[label] for label in table.labels]
    values = np.atleast_1d(np.asarray(given, float))
    if values.shape != (len(table.x),):
        raise ValueError(f"{name} has {values.size} values for {len(table.x)} columns")
    if not (np.isfinite(values).all() and values.min() >= 0 and values.any()):
        raise ValueError(f"{name} must be finite, not negative, and not all zero")
    return values / values.max()
