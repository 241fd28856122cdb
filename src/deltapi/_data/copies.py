"""Rows that are in a table twice, as against rows that happen to be equal.

A copy would pass for a neighbour without noise, and for fresh evidence. But dry days and coarse
readings repeat too, and they are data. So a repeat counts as a copy only if chance cannot explain
it, and then every row is thinned by the same factor, which leaves their distribution as it was.
"""

import numpy as np
import pandas as pd

_LEAST_DISTINCT = 30
_FINE = 100  # in a column whose usual gap is this many times its least, under 1% tie by chance


def originals(x: list[np.ndarray], y: np.ndarray) -> np.ndarray:
    """Which rows to keep."""
    everything = np.ones(len(y), bool)
    if np.diff(np.sort(y)).all():
        return everything
    inputs = sum((_hash(column, j) for j, column in enumerate(x, 1)), np.zeros(len(y), np.uint64))
    row = pd.factorize(inputs + _hash(y, 0))[0]
    counts = np.bincount(row)
    if not _LEAST_DISTINCT <= len(counts) < len(y):
        return everything
    turn = pd.Series(row).groupby(row).cumcount().to_numpy()
    if (factor := np.gcd.reduce(counts)) > 1:
        return turn < (counts // factor)[row]

    # Where chance repeats a row, it also makes rows that agree in all inputs but one.
    first = turn == 0
    alone = ~pd.Index(inputs[first]).duplicated(keep=False)
    for j, column in enumerate(x, 1):
        if (counts[alone] > 1).sum() < 5:
            return everything
        gaps = np.diff(np.unique(column))
        gaps = gaps[gaps >= 1e-9 * gaps.max(initial=0)]  # Means of rounded values nearly tie.
        if np.median(gaps) < _FINE * gaps.min():
            alone &= ~pd.Index(inputs[first] - _hash(column[first], j)).duplicated(keep=False)
    if alone.any():  # a row far commoner than the rest is a state of the system, like a dry day
        alone &= counts <= 10 * np.median(counts[alone])
    if (counts[alone] > 1).sum() < 5 + alone.sum() / _FINE:
        return everything
    return turn < np.where(alone, 1, np.ceil(counts / counts[alone].mean()))[row]


def _hash(column: np.ndarray, position: int) -> np.ndarray:
    bits = (column + 0.0).view(np.uint64)  # −0 is 0
    return pd.util.hash_array(pd.util.hash_array(bits) + np.uint64(position))
