"""scikit-learn estimators."""

from collections.abc import Callable, Hashable, Sequence
from copy import copy
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from deltapi._data.clock import read_axis
from deltapi._data.containers import Data, aligned, as_frame, has_index, has_names
from deltapi._data.limits import check_count
from deltapi._data.prepare import prepare, warn
from deltapi._data.table import Table
from deltapi._kernels.threads import serial_blas
from deltapi._methods.forecast import Forecaster
from deltapi._methods.season import Cycle, Season, cycles
from deltapi._methods.selection import as_labels, select_from
from deltapi._methods.sorting import unsorted
from deltapi._methods.stand_ins import stand_ins
from deltapi._progress import watched


class _Selecting(BaseEstimator):
    def __init__(
        self,
        *,
        method: str = "calibrated",
        alpha: float = 0.01,
        force: Sequence[Hashable] = (),
        max_inputs: int | None = None,
        season: Season = "auto",
    ) -> None:
        self.method = method
        self.alpha = alpha
        self.force = force
        self.max_inputs = max_inputs
        self.season = season

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _checked(self, X: Data, *, reset: bool) -> pd.DataFrame:
        if type(X) is np.ndarray or issparse(X):  # for scikit-learn's own words on a wrong shape
            check_array(X, dtype=None, ensure_all_finite=False, estimator=self)
        frame = as_frame(X)
        validate_data(self, frame, skip_check_array=True, reset=reset)
        if reset:
            self.labels_ = list(frame.columns)
        elif has_names(frame) and set(frame) == set(self.labels_) and list(frame) != self.labels_:
            raise ValueError(f"the columns must come in the order of the fit: {self.labels_}")
        return frame

    @serial_blas()
    def _select(self, X: Data, y: Data, classes: bool = False) -> Table:
        if y is None:
            raise ValueError("fit requires y to be passed, but the target y is None")
        y = column_or_1d(y, warn=True) if type(y) is np.ndarray else y
        self._checked(X, reset=True)
        table = prepare(X, y, needed=as_labels(self.force), by_label=False, classes=classes)
        table = unsorted(table, self.season)
        options = self.method, self.alpha, self.force, self.max_inputs, self.season
        self.selection_ = select_from(table, *options)
        self.columns_ = [table.labels.index(label) for label in self.selection_.selected]
        cap = len(table.x) if self.max_inputs is None else self.max_inputs
        self._stand_ins = stand_ins(table, self.columns_, self._seasons(table), cap)
        self.stand_ins_ = table.names(self._stand_ins)
        return table

    def _seasons(self, table: Table) -> list[Cycle]:
        return [c for c in cycles(table, self.season) if c.name in self.selection_.season]


class PartialInformationSelector(SelectorMixin, _Selecting):
    """Keep the columns that `select` chooses.

    The next step of a pipeline is not told the date. So where the season matters, the columns that
    best tell it are kept too.

    Parameters
    ----------
    method, alpha, force, max_inputs, season
        As in `select`.

    Attributes
    ----------
    selection_ : Selection
        The whole result of the search.
    stand_ins_ : list
        The columns that best tell the season, where it matters.

    Examples
    --------
    >>> X, y = deltapi.systems.nlr()
    >>> deltapi.PartialInformationSelector().fit(X, y).get_feature_names_out().tolist()
    ['x1', 'x2', 'x3']
    """

    @watched("fit")
    def fit(self, X: Data, y: Data) -> Self:
        """Select on these rows. y may hold class labels."""
        self._select(X, y, classes=True)
        return self

    def transform(self, X: Data) -> Any:
        """The selected columns. A masked value becomes NaN."""
        check_is_fitted(self)
        frame = self._checked(X, reset=False)
        if not (hasattr(X, "shape") and hasattr(X, "columns")):
            X = frame if has_names(frame) else frame.to_numpy()
        return super().transform(X)

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.columns_ + self._stand_ins)


class PartialWeightRegressor(RegressorMixin, _Selecting):
    """Select inputs as `select` does, then forecast by a smooth fit and its nearest residuals.

    It needs no selector or scaler before it. A new row that lacks a selected input gets NaN. With
    no input selected, the forecast is the target's own distribution. Where the season matters, it
    is read from the index of the new rows, or failing that from the columns in `stand_ins_`.

    Parameters
    ----------
    method, alpha, force, max_inputs, season
        As in `select`.
    n_neighbors : int, optional
        By default, the number with the least leave-one-out error.
    degree : {0, 1}, optional
        0 averages the neighbours, and 1 fits a plane through them. By default, the better.
    weights : {"partial", "equal"}
        Of the selected inputs, in the distance between rows.

    Attributes
    ----------
    selection_ : Selection
        The whole result of the search.
    stand_ins_ : list
        The columns that best tell the season, where it matters.
    n_neighbors_, degree_ : int
        Those that were used.

    References
    ----------
    Sharma and Mehrotra (2014), International Conference on Hydroinformatics, for the weights. Lall
    and Sharma (1996), Water Resources Research 32, 679–693, for the ensemble.

    Examples
    --------
    >>> X, y = deltapi.systems.nlr(2000)
    >>> model = deltapi.PartialWeightRegressor().fit(X[:1000], y[:1000])
    >>> low, high = model.predict_quantiles(X[1000:], [0.05, 0.95]).T
    >>> print(y[1000:].between(low, high).mean().round(1))
    0.9
    """

    def __init__(
        self,
        *,
        method: str = "calibrated",
        alpha: float = 0.01,
        force: Sequence[Hashable] = (),
        max_inputs: int | None = None,
        season: Season = "auto",
        n_neighbors: int | None = None,
        degree: int | None = None,
        weights: str = "partial",
    ) -> None:
        super().__init__(
            method=method, alpha=alpha, force=force, max_inputs=max_inputs, season=season
        )
        self.n_neighbors = n_neighbors
        self.degree = degree
        self.weights = weights

    @watched("fit")
    @serial_blas()
    def fit(self, X: Data, y: Data) -> Self:
        """Select and learn from these rows, which are paired by position."""
        check_count("n_neighbors", self.n_neighbors, 1)
        if self.degree not in (None, 0, 1):
            raise ValueError(f"degree must be 0, 1 or None, not {self.degree!r}")
        if self.weights not in ("partial", "equal"):
            raise ValueError(f"weights must be 'partial' or 'equal', not {self.weights!r}")
        self._learn(self._select(X, y), has_index(X))
        return self

    def _learn(self, table: Table, indexed: bool) -> None:
        weights = self.selection_.weights.to_numpy()
        weights = weights if self.weights == "partial" else np.ones(len(weights))
        shape, seasons = (self.n_neighbors, self.degree), self._seasons(table)
        timeless = table.columns(self.columns_ + self._stand_ins).for_forecasts()
        more = [weights.mean() if len(weights) else 1] * len(self._stand_ins)
        self._make_timeless = partial(Forecaster, timeless, np.r_[weights, more], *shape)
        self._timeless: Forecaster | None = None  # made when new rows first lack their times
        if seasons and indexed:
            own = table.columns(self.columns_).for_forecasts()
            self.forecaster_ = Forecaster(own, weights, *shape, seasons)
        else:
            self.forecaster_ = self._make_timeless()
        self.n_neighbors_, self.degree_, _ = self.forecaster_.shape

    def predict(self, X: Data) -> np.ndarray:
        """The conditional mean."""
        return self._forecast(X, Forecaster.mean)

    def score(self, X: Data, y: Data, sample_weight: Any = None) -> float:
        """R², with rows paired as in `fit`."""
        return super().score(X, aligned([X, y], by_label=False)[1].iloc[:, 0], sample_weight)

    def predict_quantiles(
        self, X: Data, quantiles: Sequence[float] = (0.05, 0.5, 0.95)
    ) -> np.ndarray:
        """Quantiles of the target.

        Parameters
        ----------
        X : table
            The columns of the fit, in its order.
        quantiles : list of float
            The defaults give a 90% interval and the median.

        Returns
        -------
        numpy.ndarray
            By row and quantile.
        """
        return self._forecast(X, Forecaster.quantiles, np.atleast_1d(quantiles))

    def sample(self, X: Data, size: int = 100, *, seed: int = 0) -> np.ndarray:
        """Draws of the target: the forecast plus the error at a near row.

        Parameters
        ----------
        X : table
            The columns of the fit, in its order.
        size : int
            Draws for each row.
        seed : int
            Of the draws.

        Returns
        -------
        numpy.ndarray
            By row and draw.
        """
        check_count("size", size, 1)
        return self._forecast(X, Forecaster.sample, size, seed)

    @watched("forecast")
    def _forecast(self, X: Data, method: Callable[..., np.ndarray], *options: Any) -> np.ndarray:
        check_is_fitted(self)
        frame, forecaster = self._checked(X, reset=False), self.forecaster_
        axis, dated = (
            read_axis(frame.index) if forecaster.seasons else (np.zeros(len(frame)), False)
        )
        if forecaster.seasons and not (has_index(X) and dated == forecaster.units.dated):
            warn("The season matters, but these rows lack the times of the fit in their index.")
            forecaster = self._timeless = self._timeless or self._make_timeless()
        units = forecaster.units
        frame = frame.iloc[:, (self.columns_ + self._stand_ins)[: len(units.labels)]]
        x = units.standardise(frame.set_axis(units.labels, axis=1))
        missing = np.isnan(x).any(axis=0)
        values = method(forecaster, np.nan_to_num(x, copy=False), axis, *options)
        values[missing] = np.nan
        forecasts = units.target.origin + units.target.spread * values
        # A bound comes back exactly, or a dry day would lie outside an interval that starts at it.
        bound = (values <= forecaster.low) | (values >= forecaster.high)
        digits = 12 - int(np.log10(units.target.spread))
        levels, level = np.unique(forecasts[bound], return_inverse=True)
        forecasts[bound] = np.array([round(each, digits) for each in levels.tolist()])[level]
        return forecasts


@serial_blas()
def refitted(
    model: PartialWeightRegressor, X: pd.DataFrame, y: pd.Series
) -> PartialWeightRegressor:
    """A copy that has learnt from other rows, with the inputs, weights and shape that it had."""
    other = copy(model).set_params(n_neighbors=model.n_neighbors_, degree=model.degree_)
    table = prepare(X, y, needed=model.selection_.selected, by_label=False)
    other._learn(unsorted(table, model.season), indexed=True)
    return other
