"""Every part of the methods earns its place: its problem is solved with it, and not without."""

import _field
import _parts
import numpy as np
import pytest

import deltapi

RECORDS = _field.records()


@pytest.mark.parametrize("part", _parts.PARTS)
def test_a_part_is_needed(part):
    with_it, without = (sum(_parts.right(part, on, seed) for seed in range(10)) for on in (1, 0))
    assert with_it >= 8 and without <= with_it - 2


@pytest.mark.parametrize("kind", _field.PROBLEMS)
def test_problems_made_of_real_records(kind):
    problems = [_field.selection_problem(kind, RECORDS, seed) for seed in range(5)]
    assert sum(set(deltapi.select(X, y).selected) == set(true) for X, y, true in problems) >= 4


def test_known_noise_on_real_rivers():
    rivers = RECORDS["rivers"].values()
    cases = [
        _field.noise_problem(r, law, s) for r in rivers for law in _field.LAWS for s in range(3)
    ]
    floors, true = [deltapi.noise_floor(X, y) for X, y, _ in cases], [case[2] for case in cases]
    assert (
        np.mean(np.square([f.sigma / s - 1 for f, s in zip(floors, true, strict=True)])) < 0.15**2
    )
    assert sum(f.interval[0] < s < f.interval[1] for f, s in zip(floors, true, strict=True)) >= 11
