"""What is left of the target once a flexible fit on some inputs is removed.

Rows are cut by their inputs into regions of a few thousand, and each region into cells of about
sixteen. The fit is a mean for each cell plus smooth terms chosen for the region. The terms give
accuracy on short records, and the cells take up jumps and whatever else the terms miss.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ._kernels import regression, tree
from ._kernels.threads import in_parallel, pieces
from ._ranks import Ranked, positions
from ._serial import drift_terms

_CELL_ROWS = 24  # at most; at least half of it
_REGION_CELLS = 256
_WAVES = 16  # cosines of one input
_PRODUCTS = 160  # products of two inputs, in all
_PAIRED_INPUTS = 16
_LEAST_T_SQUARED = 5.0  # for a term to enter
_EXACT = 1e-6  # a smaller residual is rounding error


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


def fit(ranked: Ranked, given: Sequence[int], *, drift: bool = False) -> list[Region]:
    """Regress the target on the `given` columns, and with `drift` on slow trends in time too."""
    n = ranked.table.n
    if given:
        boxes = tree.build(ranked.position[list(given)], _CELL_ROWS)
        parts = pieces(len(boxes.starts) - 1, _REGION_CELLS)
        bounds = [boxes.starts[part.start : part.stop + 1] for part in parts]
        regions = [(boxes.rows[cells[0] : cells[-1]], cells - cells[0]) for cells in bounds]
    else:
        shuffled = np.random.default_rng(0).permutation(n)
        samples = [np.sort(shuffled[part]) for part in pieces(n, _REGION_CELLS * _CELL_ROWS)]
        regions = [(rows, np.array([0, len(rows)])) for rows in samples]
    return list(in_parallel(lambda region: _fit(ranked, given, *region, drift), regions))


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
    ranked: Ranked, given: Sequence[int], rows: np.ndarray, cells: np.ndarray, drift: bool
) -> Region:
    core, optional = _terms(ranked, list(given), rows)
    terms = np.vstack([drift_terms(ranked.table.n, rows)[: None if drift else 0], core, optional])
    regression.centre(terms, cells)
    pool = _Pool(terms, len(rows) - len(cells) + 1)
    forced = np.arange(len(terms) - len(optional))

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
    if given and len(rows) > 4 * _CELL_ROWS:  # a bent sum of inputs is a curve in the fitted value
        chosen = np.r_[chosen, pool.extend(_centred(waves(level[None], 4)[0], cells))]
        chosen, residual = pool.fit(residual, chosen)
    size = np.abs(residual).mean()
    tamed = np.tanh(residual / (3 * size)) if size > _EXACT else np.zeros(len(rows))
    chosen, _ = pool.fit(_centred(tamed**2, cells), chosen)

    views = np.array([tamed, tamed**2], np.float32)
    basis = pool.orthonormal(chosen).astype(np.float32)
    region = Region(rows, cells, basis, level.astype(np.float32), views)
    region.remove_fit(views)
    return region


def _terms(ranked: Ranked, given: list[int], rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Terms that every fit has, since candidates need them too, and terms that must earn a place."""
    if not given:
        return np.empty((0, len(rows))), np.empty((0, len(rows)))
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
    optional = [raw**2, raw * raw**2, wave.reshape(-1, len(rows))]
    pairs = list(combinations(range(min(len(given), _PAIRED_INPUTS)), 2))
    depth = min(9, max(1, int((_PRODUCTS / max(len(pairs), 1)) ** 0.5)))
    factors = np.concatenate([raw[:, None], wave[:, : depth - 1]], axis=1)
    for a, b in pairs:
        optional += [(factors[a, :, None] * factors[b]).reshape(-1, len(rows))]
        optional += [score[[a]] * score[b]]
    optional += [
        raw[[a]] * raw[b] * raw[c] for a, b, c in combinations(range(min(len(given), 6)), 3)
    ]
    return core, np.vstack(optional)


def _centred(values: np.ndarray, cells: np.ndarray) -> np.ndarray:
    values = values.copy()
    regression.centre(np.atleast_2d(values), cells)
    return values


class _Pool:
    """Terms to choose from, by forward regression."""

    def __init__(self, terms: np.ndarray, freedom: int) -> None:
        self.terms, self.gram, self.freedom = terms, terms @ terms.T, freedom

    def extend(self, more: np.ndarray) -> np.ndarray:
        link = more @ self.terms.T
        self.gram = np.block([[self.gram, link.T], [link, more @ more.T]])
        self.terms = np.vstack([self.terms, more])
        return np.arange(len(self.terms) - len(more), len(self.terms))

    def fit(self, target: np.ndarray, forced: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The terms chosen, and the residual."""
        room = min(len(self.terms), self.freedom // 3)
        chosen, cross = np.empty(room, np.int64), self.terms @ target
        rules = _LEAST_T_SQUARED / self.freedom, 1e-9, 1e-12
        args = self.gram, cross, target @ target, forced, rules, chosen, np.empty(room)
        chosen = chosen[: regression.forward(*args)]
        slopes = np.linalg.solve(self.gram[chosen][:, chosen], cross[chosen])
        return chosen, target - slopes @ self.terms[chosen]

    def risk(self, miss: np.ndarray, chosen: np.ndarray) -> float:
        return float(miss @ miss / (self.freedom - len(chosen)) ** 2)

    def orthonormal(self, chosen: np.ndarray) -> np.ndarray:
        return np.linalg.inv(np.linalg.cholesky(self.gram[chosen][:, chosen])) @ self.terms[chosen]
