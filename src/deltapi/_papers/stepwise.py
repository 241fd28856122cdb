"""The two stepwise searches of Sharma and Mehrotra's Table 1.

The paper states no stopping rules. These two were inferred by matching its table.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from deltapi._data.table import Table
from deltapi._papers.information import Information, informational_correlation
from deltapi._papers.linear import LinearFit
from deltapi._papers.steps import Search, Step, exhausted

_LEAST_PIC = 0.1
_LEAST_VARIANCE_DROP = 0.05

Scorer = Callable[[list[int], list[int]], np.ndarray]


def paper(table: Table, forced: list[int], cap: int) -> Search:
    information = Information(table)

    def pic(candidates: list[int], given: list[int]) -> np.ndarray:
        return informational_correlation(information.partial(candidates, given))

    return _forward(table, forced, cap, pic, _LEAST_PIC, f"no PIC exceeds {_LEAST_PIC}")


def linear(table: Table, forced: list[int], cap: int) -> Search:
    fit = LinearFit(table)

    def partial_correlation(candidates: list[int], given: list[int]) -> np.ndarray:
        if given:
            fit.add(given[-1])
        return np.sqrt([fit.gain(j) for j in candidates])

    why = f"no input lowers the residual variance by {_LEAST_VARIANCE_DROP:.0%}"
    return _forward(table, forced, cap, partial_correlation, _LEAST_VARIANCE_DROP**0.5, why)


def _forward(
    table: Table, forced: list[int], cap: int, score: Scorer, least: float, too_weak: str
) -> Search:
    search = Search()
    for column in forced:
        search.pic[column] = float(score([column], list(search.pic))[0])
        search.steps.append(Step("forced", column, search.pic[column]))
    while not (why := exhausted(len(search.pic), len(table.usable), cap)):
        candidates = [j for j in table.usable if j not in search.pic]
        scores = score(candidates, list(search.pic))
        ranked = [(candidates[i], scores[i]) for i in np.argsort(-scores.round(9), kind="stable")]
        (best, pic), (second, second_pic) = [*ranked, (None, np.nan)][:2]
        step = Step("added", best, pic, np.nan, second, second_pic)
        if pic <= least:
            search.steps.append(replace(step, decision="stopped", why=too_weak))
            return search
        search.pic[ranked[0][0]] = pic
        search.steps.append(step)
    search.steps.append(Step("stopped", why=why))
    return search
