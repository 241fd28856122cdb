"""Peterson's δ-test (eqs. 2-9)."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from deltapi import _plots
from deltapi._data.table import Table
from deltapi._kernels.pairs import delta_edges, epsilon_edges
from deltapi._papers.dimension import lawful, saturation
from deltapi._papers.linear import LinearFit
from deltapi._papers.pair_counts import BLOCKS, count_enough, count_exactly
from deltapi._results import Result

_EXACT_ROWS = 9_000  # up to here, counting every pair is about as fast as sampling them
_LEAST_PAIRS = 50
_ERRORS = 4.0  # binomial errors below an estimate; pairs share rows, so 2 would be too few
SMALLEST_DELTA, FEWEST_PAIRS = 1e-4, 5  # over which the paper's maximum is taken


@dataclass(frozen=True, repr=False, eq=False)
class DeltaTest(Result):
    """The δ-test on the first d = 0…D columns. δ, ε and noise are in standard deviations.

    Errors are standard errors, from leaving out one stretch of the record at a time.

    Attributes
    ----------
    dependability, dependability_error : pandas.Series
        λ̄ by column: λ(ε) of eq. 8, averaged with the weight 1 − P₀(ε).
    dimension : int or None
        How many of the first columns a nonlinear, deterministic law needs: the paper's d₀. The
        paper adds one for the target. Offer more lags than you expect, a delay apart.
    noise, noise_error : numpy.ndarray
        By d, from eq. 7.
    linear_noise : numpy.ndarray
        By d, what a linear fit leaves (eq. 2).
    delta, epsilon : numpy.ndarray
        The two grids.
    pairs : numpy.ndarray
        By d and δ, the pairs with inputs within δ. It is an estimate where they were sampled.
    conditional : numpy.ndarray
        By d, δ and ε, P(ε|δ) of eq. 3. It is NaN where there is no pair.
    probability, probability_error : numpy.ndarray
        By d and ε, P(ε) of eq. 5.
    excluded : int
        The Theiler window that was used, in time steps.
    rows : int
        How many were used.
    skipped : list
        The columns that could not be used.
    notes : list of str
        All that was dropped or reinterpreted.

    Examples
    --------
    >>> X, y = deltapi.embed(deltapi.systems.henon(), lags=6)
    >>> deltapi.delta_test(X, y).dimension
    4
    """

    dependability: pd.Series
    dependability_error: pd.Series
    dimension: int | None
    noise: np.ndarray
    noise_error: np.ndarray
    linear_noise: np.ndarray
    delta: np.ndarray
    epsilon: np.ndarray
    pairs: np.ndarray
    conditional: np.ndarray
    probability: np.ndarray
    probability_error: np.ndarray
    rows: int
    excluded: int
    skipped: list[Hashable]
    notes: list[str]

    @property
    def dependability_curves(self) -> np.ndarray:
        """(d - 1, ε) λ_d(ε), eq. 8; NaN where ε spans every pair."""
        room = 1 - self.probability[0]
        return np.diff(self.probability, axis=0) / np.where(room > 0, room, np.nan)

    def residual_density(self, edges: Any, *, d: int = -1) -> np.ndarray:
        """The density of eq. 6 given the first d inputs, averaged between successive `edges`."""
        below = np.interp(edges, np.r_[0, self.epsilon], np.r_[0, self.probability[d]])
        return np.diff(below) / np.diff(edges)

    def _findings(self) -> str:
        law = "No nonlinear, deterministic law shows."
        if self.dimension:
            law = f"The embedding dimension is {self.dimension}, not counting the target."
        return (
            f"δ-test on {self.rows:,} rows: all inputs leave noise of {self.noise[-1]:.3f} σ, "
            f"and a linear model leaves {self.linear_noise[-1]:.3f} σ. {law}"
        )

    def to_frame(self) -> pd.DataFrame:
        columns = {
            "dependability": np.r_[np.nan, self.dependability],
            "dependability error": np.r_[np.nan, self.dependability_error],
            "noise": self.noise,
            "noise error": self.noise_error,
            "linear noise": self.linear_noise,
        }
        return pd.DataFrame(columns, pd.Index(["(none)", *self.dependability.index], name="added"))

    def plot(self, ax: Any = None) -> Any:
        """P_d(ε) for each d, as in the paper's Fig. 1b."""
        return _plots.delta_curves(self, ax)


def measure(whole: Table, window: int, exact: bool, limit: str) -> DeltaTest:
    """Eqs. 2-9, on the pairs of rows that lie more than `window` steps apart."""
    if limit not in _LIMITS:
        raise ValueError(f"limit must be one of {list(_LIMITS)}, not {limit!r}")
    table = whole.columns(whole.usable or [0])
    if (table.n - np.searchsorted(table.time, table.time + window, "right")).sum() < 2 * BLOCKS:
        raise ValueError(f"too few rows: excluding {window} steps leaves hardly a pair")

    delta = delta_edges(max(np.ptp(table.x, axis=1).max(), 1.0))
    epsilon = epsilon_edges(np.ptp(table.y))
    if exact or table.n <= _EXACT_ROWS:
        counts = count_exactly(table, window, (len(delta), len(epsilon)))
    else:
        counts = count_enough(table, window, delta, len(epsilon))
    curves, fit, linear_noise = [], LinearFit(table), [1.0]
    for column, count in enumerate(counts):
        if column == 0:
            curves.append(_curves(np.broadcast_to(count[:, -1:], count.shape), delta, limit))
        curves.append(_curves(count, delta, limit))
        linear_noise.append(fit.add(column).residual.std())
    # A skipped column repeats the row before it.
    d = np.cumsum([0] + [scale.spread > 0 for scale in whole.scales])
    pairs, conditional, limits = (np.array(part)[d] for part in zip(*curves, strict=True))

    miss = 1 - limits  # (d, 1 + block, ε)
    area = np.trapezoid(miss, epsilon)
    dependability = -np.diff(area, axis=0) / np.maximum(area[0], 1e-300)
    noise = np.sqrt(np.trapezoid(epsilon * miss, epsilon))
    needed = saturation(area[:, 0] / max(area[0, 0], 1e-300))
    law = needed and lawful(table.columns(range(d[needed])), window, linear_noise[d[needed]])
    return DeltaTest(
        dependability=pd.Series(dependability[:, 0], whole.labels),
        dependability_error=pd.Series(_jackknife(dependability), whole.labels),
        dimension=needed if law else None,
        noise=noise[:, 0],
        noise_error=_jackknife(noise / np.maximum(noise[0], 1e-300)),
        linear_noise=np.array(linear_noise)[d],
        delta=delta,
        epsilon=epsilon,
        pairs=pairs,
        conditional=conditional,
        probability=limits[:, 0],
        probability_error=_jackknife(limits),
        rows=table.n,
        excluded=window,
        skipped=whole.skipped,
        notes=whole.notes,
    )


def _curves(within: np.ndarray, delta: np.ndarray, limit: str) -> tuple[np.ndarray, ...]:
    """Pairs by δ, P(ε|δ), and its limit P(ε) with and without each block."""
    total = within[:, :, -1]
    conditional = within[0] / np.where(total[0] > 0, total[0], np.nan)[:, None]
    best = _LIMITS[limit](conditional, total[0], delta)
    hits, tries = within[:, best, np.arange(len(best))], total[:, best]
    shares = np.where(tries > 0, hits / np.maximum(tries, 1), hits[0] / tries[0])
    return total[0], conditional, np.maximum.accumulate(shares, axis=1)


def _maximum(conditional: np.ndarray, pairs: np.ndarray, delta: np.ndarray) -> np.ndarray:
    """For each ε, the δ with the highest P(ε|δ), as in the paper's Fig. 1."""
    enough = np.flatnonzero((pairs >= FEWEST_PAIRS) & (delta >= SMALLEST_DELTA))
    return enough[conditional[enough].argmax(axis=0)]


def _highest_bound(conditional: np.ndarray, pairs: np.ndarray, delta: np.ndarray) -> np.ndarray:
    """A plain maximum picks lucky sparse bins, so each ε takes the δ with the highest lower
    confidence bound (Wilson's, which stays below 1 when every pair agrees)."""
    enough = np.flatnonzero(pairs >= min(_LEAST_PAIRS, pairs[-1]))
    share, slack = conditional[enough], _ERRORS**2 / pairs[enough, None]
    bound = (share + slack / 2 - np.sqrt(slack * (share * (1 - share) + slack / 4))) / (1 + slack)
    return enough[bound.argmax(axis=0)]


_LIMITS = {"bound": _highest_bound, "maximum": _maximum}


def _jackknife(estimates: np.ndarray) -> np.ndarray:
    return estimates[:, 1:].std(axis=1) * np.sqrt(BLOCKS - 1)
