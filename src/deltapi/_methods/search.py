"""The default search: add what passes the test, then make each input defend its place."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from deltapi._data.table import Table
from deltapi._kernels.threads import in_parallel, limit_threads
from deltapi._methods.basis import Basis
from deltapi._methods.covariance import BEYOND_DOUBT
from deltapi._methods.held_out import gains
from deltapi._methods.independence import STAGES, Finding, Tests, best, cycles_that_matter
from deltapi._methods.season import Season, cycles
from deltapi._methods.sieve import LONG, SAMPLE, Regression, regressions, stretches
from deltapi._papers.steps import Search, Step, exhausted
from deltapi._progress import report

ALIKE = 0.3  # columns that correlate more may stand in for each other
CLOSE = 0.7  # a PIC that is this share of the best one is a contender
RIVALS = 6
GLANCE = 1_600  # rows
MOST_PRUNINGS = 3  # among very redundant columns, adding and removing need never settle
SLIGHT, STRONG = 0.1, 0.4  # PICs. A slight input explains under 1% of what is left
_WHY = {"spread": "changes the spread", "pair": "acts together with the other input of this pair"}

Defence = tuple[Finding, Finding]  # given the other inputs: an input, and the best in its place


def calibrated(table: Table, forced: list[int], cap: int, alpha: float, season: Season) -> Search:
    """Strong inputs show on a few rows, most others on a sample, and the rest on every row."""
    offered, pilot = cycles(table, season), None

    def search(rows: int) -> Stepwise:
        part = table.rows(stretches(table.n, rows)) if rows < table.n else table
        return Stepwise(Basis(part, offered), forced, cap, alpha, pilot)

    if table.n > 4 * GLANCE and not forced:
        pilot = search(GLANCE)
        while pilot.glance():
            pass
    if table.n > LONG:
        pilot = search(SAMPLE)
        pilot.settle()
    with limit_threads(1 + table.n // 1_500):  # On few rows, threads only wait for each other.
        return search(table.n).run()


class Stepwise:
    def __init__(
        self,
        basis: Basis,
        forced: list[int],
        cap: int,
        alpha: float,
        pilot: "Stepwise | None" = None,
    ) -> None:
        self.basis, self.forced, self.cap, self.alpha = basis, forced, cap, alpha
        self.pool = basis.table.usable
        self.steps: list[Step] = pilot.steps if pilot else []
        list(in_parallel(basis.position, self.pool))
        self.dropped: set[int] = set()
        self.fitted: list[Regression] = []
        known = pilot.defences if pilot else {}  # Those in `defences` hold for the inputs chosen.
        self.defences: dict[int, Defence] = {
            j: d for j, d in known.items() if d[0].log_p < BEYOND_DOUBT
        }
        self._choose(pilot.chosen if pilot else [])

    def glance(self) -> bool:
        """Add the best candidate if it is strong and beyond doubt, and say whether it was."""
        if exhausted(len(self.chosen), len(self.pool), self.cap):
            return False
        rest = [j for j in self.pool if j not in self.chosen]
        findings = self._tests([]).run(STAGES[0], rest, self.alpha)
        sure = [f for f in self._passing(findings)[:1] if f.pic > STRONG and f.log_p < BEYOND_DOUBT]
        if sure:
            self._add(sure, others=findings)
        return bool(sure)

    def settle(self) -> Step:
        """Add, remove and swap inputs until none moves. Returns why it stopped."""
        for column in self.forced[len(self.chosen) :]:
            self._add([self._tests([]).of(column)], "forced")
        seen: set[frozenset[int]] = set()
        prunings = 0
        while True:
            while (stop := self._forward()) is None:
                pass
            before, full = len(self.steps), len(self.chosen) >= self.cap
            self.defences = self._backward()
            reopened = any(full or step.pic >= SLIGHT for step in self.steps[before:])
            prunings += reopened
            swaps = [
                j
                for j, (_, heir) in self.defences.items()
                if j not in (*self.forced, *heir.columns)
            ]
            if not (swaps or reopened):
                return stop
            if frozenset(self.chosen) in seen or prunings == MOST_PRUNINGS:
                return Step("stopped", why="further changes lead in a circle of equally good sets")
            seen.add(frozenset(self.chosen))
            if swaps:
                self._swap(swaps[0])

    def run(self) -> Search:
        stop, defences = self.settle(), self.defences
        fits = [regression.fit() for regression in self.fitted]
        added = gains(fits, self.basis.table, self.chosen)
        return Search(
            pic={j: own.pic for j, (own, _) in defences.items()},
            p_value={j: own.p_value for j, (own, _) in defences.items()},
            gain=dict(zip(self.chosen, added, strict=True)),
            season=[c.name for c in cycles_that_matter(self.basis, fits, self.alpha)],
            steps=[*self.steps, stop],
        )

    def _choose(self, chosen: list[int], changes: Sequence[Finding] = ()) -> None:
        """Slight changes shake no defence, but for a doubtful one against a like newcomer."""
        new = [j for finding in changes for j in finding.columns if j in chosen]
        entered = {f.columns[0]: (f, f) for f in changes if len(f.columns) == 1}

        def holds(column: int, own: Finding) -> bool:
            rivals = any(self._likeness[column, j] > ALIKE for j in new if j != column)
            return own.log_p < BEYOND_DOUBT or (own.p_value <= self.alpha and not rivals)

        known = self.defences | entered if all(f.pic < SLIGHT for f in changes) else {}
        self.defences = {j: known[j] for j in chosen if j in known and holds(j, known[j][0])}
        report(f"{len(chosen)} inputs after {len(self.steps)} steps", lasting=True)
        self.chosen, self.fitted = chosen, regressions(self.basis, chosen, self.fitted)

    def _tests(self, without: list[int]) -> Tests:
        among = len(self.pool) - len(self.chosen) + len(without)
        fitted, rest = self.fitted, [j for j in self.chosen if j not in without]
        # Without the target's past, terms must be chosen under a filter, or they take its place.
        if (own_past := fitted[0].sieve.own_past) and own_past.isdisjoint(rest):
            fitted = regressions(self.basis, rest)
        return Tests(fitted, self.chosen, among, without)

    def _forward(self) -> Step | None:
        """Add the strongest candidates that pass, or say why there is none."""
        if why := exhausted(len(self.chosen), len(self.pool), self.cap):
            return Step("stopped", why=why)
        tests, rest = self._tests([]), [j for j in self.pool if j not in self.chosen]
        room, tried = self.cap - len(self.chosen), []
        for kinds in STAGES:
            findings = tests.run(kinds, rest, self.alpha)
            tried += findings
            if passed := self._passing(findings):
                # A strong input changes what is left, and so what the others have to show.
                least = CLOSE * passed[0].pic * (passed[0].pic > STRONG)
                turns = tests.in_turn(passed)
                leaders = [each for each in turns if each.pic >= least and self._passes(each)]
                self._add(leaders[:room], others=findings)
                return None
        if min(len(rest), room) > 1 and self._passes(pair := tests.pair(rest)):
            self._add([pair], others=tried)
            return None
        nearest = tests.of(min(tried, key=_strength).columns[0])
        why = f"no other input is significant at alpha = {self.alpha:g}"
        if nearest.p_value <= self.alpha:
            why = "the best other input only sways the spread a little, or was dropped before"
        elif nearest.strength <= np.log(self.alpha):
            why += " once autocorrelation and heteroscedasticity are allowed for"
        return _steps("stopped", nearest, tried, why)[0]

    def _backward(self) -> dict[int, Defence]:
        """Remove inputs until each passes given the others."""
        while True:
            found = dict(zip(self.chosen, in_parallel(self._defend, self.chosen), strict=True))
            self.defences = found
            free = [found[j][0] for j in reversed(self.chosen) if j not in self.forced]
            failed = sorted((f for f in free if not self._passes(f)), key=lambda f: -f.log_p)
            if not failed:
                return found
            gone: dict[int, Finding] = {}
            for finding in failed:
                (column,) = finding.columns
                if (self._likeness[column, list(gone)] > ALIKE).any():  # It may now be needed.
                    finding = self._tests([*gone, column]).of(column)
                if finding.p_value > self.alpha:
                    gone[column] = finding
                    self.steps += _steps("removed", finding, [], "the others make it needless")
            self.dropped |= set(gone)
            self._choose([j for j in self.chosen if j not in gone], list(gone.values()))

    def _defend(self, column: int) -> Defence:
        if column in self.defences:
            return self.defences[column]
        likeness = self._likeness[column]
        alike = [j for j in self.pool if j not in self.chosen and likeness[j] > ALIKE]
        rivals = sorted(alike, key=lambda j: -likeness[j])[:RIVALS]
        tests, (first, *later), tried = self._tests([column]), STAGES, []
        found = self._passing(tests.run(first, [column, *rivals], self.alpha))
        if own := _about(column, found):  # Only close rivals go on to the dearer tests.
            close = [finding for finding in found if finding.pic > CLOSE * own[0].pic]
            rivals = [j for j in rivals if _about(j, close)]
            later = later if rivals else [["ripple"]]
        for stage, kinds in enumerate(later, 1):
            tried += tests.run(kinds, [column])
            if own := own + self._passing(tried):
                found += own + self._passing(tests.run(sum(later[:stage], []), rivals, self.alpha))
                return min(own, key=lambda finding: finding.log_p), min(found, key=_strength)
        alone = best(tried + tests.run(first, [column]))
        return alone, alone

    def _swap(self, column: int) -> None:
        """Replace an input by the candidate that explains more in its place."""
        own, heir = self.defences[column]
        self.chosen = [j for j in self.chosen if j != column]
        self.dropped.add(column)
        why = f"does better than {self.basis.table.labels[column]}"
        self._add([heir], "swapped in", [own], why)

    def _add(
        self,
        findings: list[Finding],
        decision: str = "added",
        others: list[Finding] | None = None,
        why: str = "",
    ) -> None:
        new = {finding.columns for finding in findings}
        rest = [other for other in others or [] if other.columns not in new]
        for finding in findings:
            reason = _WHY.get(finding.kind, "") if decision == "added" else why
            self.steps += _steps(decision, finding, rest, reason)
        self._choose(
            [*self.chosen, *(j for finding in findings for j in finding.columns)], findings
        )

    def _passing(self, findings: list[Finding]) -> list[Finding]:
        return sorted(filter(self._passes, findings), key=_strength)

    def _passes(self, finding: Finding) -> bool:
        """On a long record nearly everything sways the spread a little, to no use. And an input
        that was dropped comes back only if it is beyond doubt, or the search would go round."""
        new = set(finding.columns) - set(self.chosen)
        useless = new and finding.kind == "spread" and finding.pic < SLIGHT
        again = new & self.dropped and finding.log_p > BEYOND_DOUBT
        return finding.p_value <= self.alpha and not (useless or again)

    @cached_property
    def _likeness(self) -> np.ndarray:
        """(column, column): the highest correlation between their first two curves."""
        table, rows = self.basis.table, slice(None, None, 1 + self.basis.n // 2_000)
        curves = np.zeros((2, len(table.x), len(table.y[rows])), np.float32)
        curves[:, self.pool] = self.basis.curves(self.pool, 2, rows).swapaxes(0, 1)
        curves -= curves.mean(axis=2, keepdims=True)
        curves /= np.linalg.norm(curves, axis=2, keepdims=True) + 1e-9
        likeness = np.max([abs(a @ b.T) for a in curves for b in curves], axis=0).round(4)
        np.fill_diagonal(likeness, 1)
        return likeness


def _about(column: int, findings: list[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.columns == (column,)]


def _strength(finding: Finding) -> float:
    """Rounded, so that the first of two equal columns wins."""
    return round(finding.strength, 2)


def _steps(decision: str, finding: Finding, others: list[Finding], why: str) -> list[Step]:
    rest = [other for other in others if other.columns[0] not in finding.columns]
    second = min(rest, key=_strength, default=None)
    rival, pic = (second.columns[0], second.pic) if second else (None, np.nan)
    return [
        Step(decision, j, finding.pic, finding.p_value, rival, pic, why) for j in finding.columns
    ]
