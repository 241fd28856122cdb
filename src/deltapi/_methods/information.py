"""Mutual and partial information: the public calls."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from deltapi._data.containers import Data, as_frame
from deltapi._data.limits import check_limit
from deltapi._data.prepare import prepare_variables
from deltapi._kernels.threads import serial_blas
from deltapi._methods.copula import Ranked
from deltapi._methods.sorting import unsorted
from deltapi._papers.information import Information
from deltapi._progress import watched

MAX_COLUMNS = 100


@watched("mutual_information")
@serial_blas()
def mutual_information(
    *variables: Data, method: str = "neighbours", exclude: int | None = None
) -> float:
    """The information, in nats, that two or more variables share.

    It is the sum of their entropies less the joint one. For more than two, that is their total
    correlation.

    Parameters
    ----------
    *variables : column or table
        Each is one variable. A table on its own stands for its columns.
    method : {"neighbours", "paper"}
        "neighbours" suits numbers of any kind, and text. It uses only their order, and is never
        negative. "paper" is a kernel estimate, for smooth densities. It takes every column as a
        variable, and can fall below zero.
    exclude : int, optional
        Rows this many time steps apart, or fewer, are never neighbours (the Theiler window). By
        default, as many as the noise stays correlated for, which is none for most data.

    Returns
    -------
    float

    References
    ----------
    Kraskov, Stögbauer and Grassberger (2004), Physical Review E 69, 066138. For "paper", Sharma and
    Mehrotra (2014), International Conference on Hydroinformatics, eq. 2.

    Examples
    --------
    >>> x, noise = np.random.default_rng(0).standard_normal((2, 5000))
    >>> round(deltapi.mutual_information(x, x + 0.5 * noise), 1)  # log(5) / 2
    0.8
    """
    sides = _columns(variables)
    if sum(map(len, sides)) < 2:
        raise ValueError("mutual information needs at least two variables")
    if _is_paper(method, exclude):
        table = prepare_variables(variables)
        return float(Information(table).mutual([[-1, *table.usable]])[0])
    ranked = _ranked(variables, exclude)
    sides = sides if len(sides) > 1 else [[column] for column in sides[0]]
    return sum(ranked.information(sum(sides[:j], []), sides[j], []) for j in range(1, len(sides)))


@watched("partial_information")
@serial_blas()
def partial_information(
    y: Data,
    candidate: Data,
    *,
    given: Data | None = None,
    method: str = "neighbours",
    exclude: int | None = None,
) -> float:
    """What `candidate` tells about y beyond `given`, in nats: I(y; candidate, given) − I(y; given).

    Parameters
    ----------
    y, candidate : column or table
        With "paper", each must be one column.
    given : column or table, optional
        What is already known.
    method : {"neighbours", "paper"}
        As in `mutual_information`.
    exclude : int, optional
        Rows this many time steps apart, or fewer, are never neighbours (the Theiler window). By
        default, as many as the noise stays correlated for, which is none for most data.

    Returns
    -------
    float

    References
    ----------
    Frenzel and Pompe (2007), Physical Review Letters 99, 204101. For "paper", Sharma and Mehrotra
    (2014), International Conference on Hydroinformatics, eq. 4.

    Examples
    --------
    >>> z, a, b = np.random.default_rng(0).standard_normal((3, 5000))
    >>> round(deltapi.partial_information(z + a, z + b, given=z), 1)
    0.0
    """
    variables = [y, candidate] if given is None else [y, candidate, given]
    own, other, known = [*_columns(variables), []][:3]
    if not (own and other):
        raise ValueError("y and candidate must each have a column")
    if not _is_paper(method, exclude):
        return _ranked(variables, exclude).information(own, other, known)
    if len(own) > 1 or len(other) > 1:
        raise ValueError('with method="paper", y and candidate must each be one column')
    return float(Information(prepare_variables(variables)).partial(other, known)[0])


def _is_paper(method: str, exclude: int | None) -> bool:
    if method not in ("neighbours", "paper"):
        raise ValueError(f"method must be one of ['neighbours', 'paper'], not {method!r}")
    if method == "paper" and exclude:
        raise ValueError('method="paper" excludes no rows')
    return method == "paper"


def _columns(variables: Sequence[Any]) -> list[list[int]]:
    """Each variable's columns in the table, where the very first is the target, -1."""
    edges = np.cumsum([-1, *(as_frame(variable).shape[1] for variable in variables)]).tolist()
    return [list(range(*pair)) for pair in zip(edges, edges[1:], strict=False)]


def _ranked(variables: Sequence[Any], exclude: int | None) -> Ranked:
    check_limit("columns for information", sum(map(len, _columns(variables))), MAX_COLUMNS)
    table = prepare_variables(variables, exclude=exclude, ranks=True, classes=True)
    return Ranked(table if exclude else unsorted(table), exclude)
