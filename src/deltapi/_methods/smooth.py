"""What is left of the target once a flexible fit on some inputs is removed.

Rows are cut by their inputs into regions of a few thousand, and each region into cells of about
sixteen. The fit is a mean for each cell plus smooth terms chosen for the region. The terms give
accuracy on short records, and the cells take up jumps and whatever else the terms miss.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Literal

import numpy as np

from deltapi._kernels import regression, tree
from deltapi._kernels.threads import in_parallel, pieces
from deltapi._methods.ranks import Ranked, positions
from deltapi._methods.serial import autocorrelation, drift_terms, drifts, is_white
from deltapi._methods.significance import Residual

_CELL_ROWS = 24  # at most; at least half of it
_REGION_CELLS = 256
_WAVES = 16  # cosines of one input
_PRODUCTS = 160  # products of two inputs, in all
_PAIRED_INPUTS = 16
_LEAST_T_SQUARED = 5.0  # for a term to enter
_EXACT = 1e-6  # a smaller residual is rounding error


Order = Literal["none", "time", "trend"]  # what the order of the rows means


@dataclass(frozen=True)
class Region:
    rows: np.ndarray
    cells: np.ndarray  # cell c holds rows[cells[c]:cells[c + 1]]
    basis: np.ndarray  # (term, row), orthonormal, with mean zero in every cell
    level: np.ndarray  # the position of each fitted value among them all
    views: np.ndarray  # (2, row): the residual with its tails tamed, and its size

    @property
    def freedom(self) -> int:
        return len(self.rows) - (len(self.cells) - 1) - len(self.basis)

    def remove_fit(self, terms: np.ndarray) -> np.ndarray:
        """Take from (..., row) float32 `terms`, in place, all that the given inputs explain."""
        flat = terms.reshape(-1, len(self.rows))
        regression.centre(flat, self.cells)
        flat -= (flat @ self.basis.T) @ self.basis
        return terms


@dataclass(frozen=True)
class Fit:
    regions: list[Region]
    residuals: list[Residual]  # one for each view, in time order
    drifting: bool  # whether slow trends in time had to be removed too


def fit(ranked: Ranked, given: Sequence[int], order: Order = "time") -> Fit:
    """Regress the target on the `given` columns."""
    serial = order != "none"
    n = ranked.table.n
    given = sorted(given, key=lambda j: ranked.position[j, :20].tolist())  # whatever their order
    boxes = tree.build(ranked.position[given], _CELL_ROWS) if given else None

    def regress(*, drift: bool, slow: bool) -> tuple[list[Region], np.ndarray]:
        # Cells cost rows. One input needs few, and slow inputs would use them to fit slow noise.
        cut = _regions(boxes, n, merged=8 if slow else 4 if len(given) == 1 else 1)
        regions = list(in_parallel(partial(_fit, ranked, given, drift, slow), cut))
        return regions, in_time_order(regions, [region.views for region in regions])

    regions, values = regress(drift=False, slow=False)
    drifting = order == "trend" or (serial and _drifts(ranked, given, values))
    if drifting:
        regions, values = regress(drift=True, slow=not is_white(values[0]))
    variances = in_time_order(regions, list(in_parallel(_variance, regions)))
    twins, freedom = _twins(boxes), sum(region.freedom for region in regions)
    residuals = [
        Residual(view, variance, twins, freedom, serial)
        for view, variance in zip(values, variances, strict=True)
    ]
    return Fit(regions, residuals, drifting)


def _drifts(ranked: Ranked, given: list[int], views: np.ndarray) -> bool:
    if any(drifts(view) for view in views):
        return True
    if not given or autocorrelation(views[0], 1)[1] < 0.5:
        return False
    # Slow inputs may have soaked up the drift by chance, which a linear fit is less able to do.
    every = slice(None, None, 1 + ranked.table.n // 2_000)
    terms, target = ranked.score[given, every].T, ranked.target_score[every]
    rest = target - terms @ np.linalg.lstsq(terms, target)[0]
    return drifts(rest - rest.mean())


def _regions(boxes: tree.Tree | None, n: int, merged: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """The rows of each region and the bounds of its cells. With no inputs, random samples."""
    if boxes is None:
        shuffled = tree.shuffled(n)
        samples = [np.sort(shuffled[part]) for part in pieces(n, _REGION_CELLS * _CELL_ROWS)]
        return [(rows, np.array([0, len(rows)])) for rows in samples]
    leaves = len(boxes.starts) - 1
    parts = pieces(leaves, _REGION_CELLS)
    bounds = [boxes.starts[part.start : part.stop + 1 : min(merged, leaves)] for part in parts]
    return [(boxes.rows[cells[0] : cells[-1]], cells - cells[0]) for cells in bounds]


def _variance(region: Region) -> np.ndarray:
    """Each row's variance as the other rows predict it: its own size is not held against it."""
    sizes = np.diff(region.cells)
    free = np.maximum(1 - np.repeat(1 / sizes, sizes) - (region.basis**2).sum(axis=0), 0.2)
    squares = (region.views**2 / free).astype(np.float32)
    return squares - region.remove_fit(squares.copy()) / free


def _twins(boxes: tree.Tree | None) -> np.ndarray:
    """(2, pair): some rows and their nearest neighbours. Rows close in time share noise too."""
    if boxes is None:
        return np.empty((2, 0), np.int64)
    some = slice(None, None, 1 + len(boxes.rows) // 1_000)
    rows, window = boxes.rows[some].copy(), min(10, len(boxes.rows) // 4)
    found, _ = tree.nearest(boxes, boxes.points[:, some], 1, boxes.rows, rows, window)
    return np.array([rows, boxes.rows[found[:, 0]]])


def in_time_order(regions: list[Region], parts: Sequence[np.ndarray]) -> np.ndarray:
    """Join one (..., row) array for each region."""
    whole = np.empty((*parts[0].shape[:-1], sum(len(region.rows) for region in regions)))
    for region, part in zip(regions, parts, strict=True):
        whole[..., region.rows] = part
    return whole


def waves(position: np.ndarray, count: int) -> np.ndarray:
    """(column, count, row): cos(π position), cos(2π position) and so on."""
    out = np.empty((len(position), count, position.shape[1]), position.dtype)
    regression.cosines(np.cos(np.pi * position), out)
    return out


def _fit(
    ranked: Ranked, given: list[int], drift: bool, slow: bool, cut: tuple[np.ndarray, np.ndarray]
) -> Region:
    rows, cells = cut
    core, optional = _terms(ranked, given, rows)
    trends = [drift_terms(ranked.table.n, rows)] if drift else []
    terms = np.vstack([*trends, core, *optional])
    regression.centre(terms, cells)
    pool = _Pool(terms, len(rows) - len(cells) + 1, _LEAST_T_SQUARED * (4 if slow else 1))
    forced = np.arange(sum(map(len, [*trends, core])))

    # Sums and polynomials are simple in the target's units, and skewed targets in normal scores.
    raw, scores = ranked.table.y[rows], ranked.target_score[rows]
    chosen, residual = pool.fit(_centred(scores, cells), forced)
    fitted = scores - residual
    if given:
        raw_chosen, raw_residual = pool.fit(_centred(raw, cells), forced)
        raw_miss = scores - np.interp(raw - raw_residual, np.sort(raw), np.sort(scores))
        if pool.risk(raw_miss, raw_chosen) < pool.risk(residual, chosen):
            chosen, residual, fitted = raw_chosen, raw_residual, raw - raw_residual

    level = positions(fitted.round(9))
    if len(given) > 1 and len(rows) > 100:  # a bent sum of inputs is a curve in the fitted value
        chosen = np.r_[chosen, pool.extend(_centred(waves(level[None], 4)[0], cells))]
        chosen, residual = pool.fit(residual, chosen)
    tamed = _tamed(residual)
    chosen, _ = pool.fit(_centred(tamed**2, cells), chosen)

    views = np.array([tamed, tamed**2], np.float32)
    basis = pool.orthonormal(chosen).astype(np.float32)
    region = Region(rows, cells, basis, level.astype(np.float32), views)
    mean, spread = region.remove_fit(views)
    spread -= (spread @ mean) / max(mean @ mean, 1e-30) * mean  # or skew would count twice
    if spread @ spread < 1e-8 * (mean @ mean):  # a target with two values has no spread of its own
        spread[:] = 0
    return region


def _terms(
    ranked: Ranked, given: list[int], rows: np.ndarray
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Terms that every fit has, as candidates need them too, and terms that must earn a place."""
    if not given:
        return np.empty((0, len(rows))), []
    raw, score, position = (
        np.array([source[j].take(rows) for j in given], float)
        for source in (ranked.table.x, ranked.score, ranked.position)
    )
    for values in (raw, score):
        values -= values.mean(axis=1, keepdims=True)
        values /= np.maximum(values.std(axis=1, keepdims=True), 1e-9)
    position -= position.min(axis=1, keepdims=True)
    wave = waves(position / np.maximum(position.max(axis=1, keepdims=True), 1e-9), _WAVES)

    core = np.vstack([score, raw, score**2, wave[:, 2], wave[:, 3]])
    core = core[: max(2 * len(given), len(rows) // 12)]
    optional = [score**2, raw**2, raw * raw**2, wave.reshape(-1, len(rows))]
    pairs = list(combinations(range(min(len(given), _PAIRED_INPUTS)), 2))
    depth = min(9, max(1, int((_PRODUCTS / max(len(pairs), 1)) ** 0.5)))
    factors = np.concatenate([raw[:, None], wave[:, : depth - 1]], axis=1)
    for a, b in pairs:
        optional += [(factors[a, :, None] * factors[b]).reshape(-1, len(rows))]
        optional += [score[[a]] * score[b]]
    optional += [
        raw[[a]] * raw[b] * raw[c] for a, b, c in combinations(range(min(len(given), 6)), 3)
    ]
    return core, optional


def _tamed(residual: np.ndarray) -> np.ndarray:
    """The residual with its tails bent in, as far as makes a shift easiest to see."""
    size = np.abs(residual).mean()
    if size < _EXACT:
        return np.zeros(len(residual))
    widths = np.array([[6.0], [3.0]])
    bent = np.tanh(residual / (widths * size))
    power = (bent**2).mean(axis=1)
    best = np.argmax(((1 - power) / widths[:, 0]) ** 2 / power)
    return bent[best] / np.sqrt(power[best])


def _centred(values: np.ndarray, cells: np.ndarray) -> np.ndarray:
    values = values.copy()
    regression.centre(np.atleast_2d(values), cells)
    return values


def _gram(terms: np.ndarray) -> np.ndarray:
    """With a ridge that outweighs rounding, which nearly collinear terms would blow up."""
    gram = terms @ terms.T
    np.fill_diagonal(gram, gram.diagonal() * (1 + 1e-12))
    return gram


class _Pool:
    """Terms to choose from, by forward regression."""

    def __init__(self, terms: np.ndarray, freedom: int, least_t_squared: float) -> None:
        self.terms, self.gram, self.freedom = terms, _gram(terms), freedom
        # Where terms outnumber rows, many would fit by chance.
        least_t_squared *= 1 + min(len(terms) / freedom, 2) / 2
        self.rules = least_t_squared / freedom, 1e-9, 1e-12

    def extend(self, more: np.ndarray) -> np.ndarray:
        link = more @ self.terms.T
        self.gram = np.block([[self.gram, link.T], [link, _gram(more)]])
        self.terms = np.vstack([self.terms, more])
        return np.arange(len(self.terms) - len(more), len(self.terms))

    def fit(self, target: np.ndarray, forced: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The terms chosen, and the residual."""
        room = min(len(self.terms), self.freedom // 3)
        chosen, cross = np.empty(room, np.int64), self.terms @ target
        args = self.gram, cross, target @ target, forced, self.rules, chosen, np.empty(room)
        chosen = chosen[: regression.forward(*args)]
        slopes = np.linalg.solve(self.gram[chosen][:, chosen], cross[chosen])
        return chosen, target - slopes @ self.terms[chosen]

    def risk(self, miss: np.ndarray, chosen: np.ndarray) -> float:
        return float(miss @ miss / (self.freedom - len(chosen)) ** 2)

    def orthonormal(self, chosen: np.ndarray) -> np.ndarray:
        basis = np.linalg.inv(np.linalg.cholesky(self.gram[chosen][:, chosen])) @ self.terms[chosen]
        shrunk = (np.einsum("ti,ti->t", basis, basis) < 0.999).any()  # by the ridge
        return np.linalg.qr(basis.T)[0].T.copy() if shrunk else basis
