"""The default search: add what passes a calibrated test, then make each input defend its place."""

from functools import lru_cache

import numpy as np

from deltapi._data.table import Table
from deltapi._methods.columns import distinct, merely_sorted, most_alike, without_steep_trend
from deltapi._methods.evidence import Evidence, Finding
from deltapi._methods.pairs import best_pair
from deltapi._methods.ranks import Ranked, rank
from deltapi._methods.smooth import Order
from deltapi._papers.steps import Search, Step, exhausted

_LOOK_AHEAD = 4
_STAND_INS = 16
_CACHED_VALUES = 2_000_000  # bounds the memory that earlier steps may hold
_STAYING = 5  # times alpha: an easier bar than for entry, or marginal inputs would come and go
_PILOT_ROWS, _BEYOND_DOUBT = 12_000, 1e-12


def calibrated(table: Table, forced: list[int], cap: int, alpha: float) -> Search:
    flattened = without_steep_trend(table)
    ranked = rank(flattened or table)
    search = _Stepper(ranked, forced, cap, alpha, "trend" if flattened else "time").run()
    ranked = rank(table) if flattened else ranked
    if merely_sorted(ranked, list(search.pic)):
        return _Stepper(ranked, forced, cap, alpha, "none").run()
    return search


class _Stepper:
    def __init__(
        self, ranked: Ranked, forced: list[int], cap: int, alpha: float, order: Order
    ) -> None:
        self.ranked, self.forced, self.cap, self.alpha = ranked, forced, cap, alpha
        self.order = order
        self.pool = distinct(ranked, forced)
        self.chosen: list[int] = []
        self.steps: list[Step] = []
        self.defended: dict[tuple[frozenset[int], int], tuple[Finding, Finding]] = {}
        self._evidence = lru_cache(1 + _CACHED_VALUES // (ranked.table.n * (len(self.pool) + 10)))(
            self._gather
        )

    def run(self) -> Search:
        if self.ranked.table.n > 2 * _PILOT_ROWS:
            self._start_from_pilot()
        for column in self.forced[len(self.chosen) :]:
            self._add(self.evidence(self.chosen).test(column), self.chosen, "forced")
        stalled: set[frozenset[int]] = set()
        while True:
            if self._room() and (best := self._best(self.chosen)).p_value <= self.alpha:
                self._add(best, self.chosen)
            elif frozenset(self.chosen) in stalled:  # changes that lead back here would cycle
                break
            else:
                stalled.add(frozenset(self.chosen))
                if not (self._drop() or self._swap() or self._add_pair() or self._look_ahead()):
                    break
        while self._drop():
            pass
        stop = self._stop()
        final = {column: self._defence(column)[0] for column in self.chosen}
        pic = {column: finding.pic for column, finding in final.items()}
        return Search(
            pic, {j: finding.p_value for j, finding in final.items()}, [*self.steps, stop]
        )

    def evidence(self, given: list[int], around: int | None = None) -> Evidence:
        """The tests of every candidate, or only of the column `around` and its likely stand-ins."""
        few = len(self.pool) - len(given) <= _STAND_INS
        return self._evidence(tuple(sorted(given)), None if few else around)

    def _start_from_pilot(self) -> None:
        """What part of a long table shows beyond doubt need not be shown again on all of it."""
        starts = np.linspace(0, self.ranked.table.n - _PILOT_ROWS // 8, 8).astype(int)
        rows = (starts[:, None] + np.arange(_PILOT_ROWS // 8)).ravel()
        sure = min(self.alpha, _BEYOND_DOUBT)
        pilot = _Stepper(self.ranked.rows(rows), self.forced, self.cap, sure, self.order)
        pilot.pool = self.pool
        self.steps = pilot.run().steps[:-1]
        self.chosen = pilot.chosen
        final = {(frozenset(self._others(j)), j) for j in self.chosen}
        self.defended = {key: pilot.defended[key] for key in final}

    def _gather(self, given: tuple[int, ...], around: int | None) -> Evidence:
        candidates = [j for j in self.pool if j not in given]
        tried = (
            candidates
            if around is None
            else most_alike(self.ranked, around, candidates, _STAND_INS)
        )
        return Evidence(self.ranked, given, tried, len(candidates), self.order)

    def _room(self) -> int:
        return min(self.cap, len(self.pool)) - len(self.chosen)

    def _best(self, given: list[int]) -> Finding:
        return self.evidence(given).best(self.alpha)

    def _step(self, decision: str, finding: Finding, given: list[int], why: str) -> list[Step]:
        evidence = self.evidence(given)
        second = next((j for j in evidence.ranking if j not in finding.columns), None)
        rival = second, np.nan if second is None else evidence.pic(second)
        return [
            Step(decision, j, finding.pic, finding.p_value, *rival, why) for j in finding.columns
        ]

    def _add(
        self, finding: Finding, given: list[int], decision: str = "added", why: str = ""
    ) -> None:
        why = why or ("changes the spread" if finding.spread_only and decision == "added" else "")
        self.steps += self._step(decision, finding, given, why)
        self.chosen = [*self.chosen, *finding.columns]

    def _others(self, column: int) -> list[int]:
        return [j for j in self.chosen if j != column]

    def _defence(self, column: int) -> tuple[Finding, Finding]:
        """Given the other chosen inputs, the test of this one and that of the best candidate."""
        others = self._others(column)
        key = frozenset(others), column
        if key not in self.defended:
            evidence = self.evidence(others, column)
            self.defended[key] = evidence.test(column), evidence.best(self.alpha)
        return self.defended[key]

    def _drop(self) -> bool:
        """Remove the weakest input if the others make it needless."""
        tests = [self._defence(j)[0] for j in reversed(self.chosen) if j not in self.forced]
        weakest = max(tests, key=lambda finding: finding.p_value, default=None)
        if weakest is None or weakest.p_value <= _STAYING * self.alpha:
            return False
        self.chosen = self._others(weakest.columns[0])
        self.steps += self._step("removed", weakest, self.chosen, "the others make it needless")
        return True

    def _swap(self) -> bool:
        """Replace an input by a rival that explains more, unless the rival still needs it."""
        for column in self.chosen[len(self.forced) :]:
            best, others = self._defence(column)[1], self._others(column)
            (rival,) = best.columns
            if rival == column or best.p_value > self.alpha:
                continue
            needed = self.evidence([*others, rival], column).naive_log_p(column)
            if needed > min(np.log(self.alpha), self.evidence(self.chosen).naive_log_p(rival)):
                why = f"does better than {self.ranked.table.labels[column]}"
                self.steps += self._step("swapped in", best, others, why)
                self.chosen = [rival if j == column else j for j in self.chosen]
                return True
        return False

    def _add_pair(self) -> bool:
        if self._room() < 2 or (pair := best_pair(self.evidence(self.chosen))).p_value > self.alpha:
            return False
        self._add(pair, self.chosen, why="acts together with the other input of this pair")
        return True

    def _look_ahead(self) -> bool:
        """Several slow inputs hide one another: each stands out only once the rest are in."""
        given, trail = self.chosen, []
        for _ in range(min(self._room(), _LOOK_AHEAD + 1)):
            trail.append(self._best(given))
            if trail[-1].p_value <= self.alpha / 1000:
                for finding in trail:
                    on_trial = finding.p_value > self.alpha
                    self._add(finding, self.chosen, why="taken on trial" if on_trial else "")
                return True
            if trail[-1].naive_log_p > np.log(self.alpha):
                break
            given = [*given, *trail[-1].columns]
        return False

    def _stop(self) -> Step:
        if why := exhausted(len(self.chosen), len(self.pool), self.cap):
            return Step("stopped", why=why)
        best, evidence = self._best(self.chosen), self.evidence(self.chosen)
        why = f"no other input is significant at alpha = {self.alpha:g}"
        if best.p_value <= self.alpha:
            why = "further changes lead in a circle, among sets that are about as good as this one"
        elif evidence.drifting:
            why += (
                "; the target drifts in level or spread, as a trend or a random walk does,"
                " and a slow drift that an input shares is not evidence"
            )
        elif best.naive_log_p <= np.log(self.alpha):
            why += " once autocorrelation and uneven noise are allowed for"
        return self._step("stopped", best, self.chosen, why)[0]
