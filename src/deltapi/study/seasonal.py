"""The yearly cycle of a column."""

import numpy as np
import pandas as pd

_HARMONICS = 6


def covers_seasons(time: pd.Index) -> bool:
    if not isinstance(time, pd.DatetimeIndex) or not len(time):
        return False
    return bool((time.max() - time.min()).days >= 700 and time.month.nunique() > 1)


def without_cycle(frame: pd.DataFrame, early: np.ndarray) -> pd.DataFrame:
    """Subtract from each numeric column its yearly cycle, as fitted to the early rows."""
    time = frame.index.get_level_values(-1)
    if not covers_seasons(time[early]):
        raise ValueError("A seasonal cycle needs two years of seasons before the held-out end.")
    # With one value a month, six harmonics give each month its own mean.
    monthly = time.unique().size == pd.unique(12 * time.year + time.month).size
    phase = time.month / 12 if monthly else (time.day_of_year - 1) / (365 + time.is_leap_year)
    angles = 2 * np.pi * np.outer(phase, range(_HARMONICS + 1))
    waves = np.stack([np.cos(angles), np.sin(angles)], axis=2).reshape(len(frame), -1)
    frame = frame.copy()
    for name in frame.select_dtypes("number"):
        values = frame[name].to_numpy(float, na_value=np.nan)
        known = early & np.isfinite(values)
        frame[name] = _departures(values - values[known].mean(), waves, known)
    return frame


def _departures(values: np.ndarray, waves: np.ndarray, known: np.ndarray) -> np.ndarray:
    """A needless harmonic would add noise to the column, so Schwarz's criterion sets how many."""
    rows, fits = known.sum(), {}
    for terms in range(2, waves.shape[1] + 1, 2):
        left = values - waves[:, :terms] @ np.linalg.lstsq(waves[known, :terms], values[known])[0]
        fits[left[known].var() * rows ** (terms / rows)] = left
    return fits[min(fits)]
