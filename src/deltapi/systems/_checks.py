"""The arguments that all generators share."""

import math
import numbers


def check_series(n: int, noise: float) -> None:
    if not isinstance(n, numbers.Integral) or n < 1:
        raise ValueError(f"n must be a positive whole number, not {n!r}.")
    if not isinstance(noise, numbers.Real) or not 0 <= noise < math.inf:
        raise ValueError(f"noise must be a finite standard deviation of 0 or more, not {noise!r}.")
