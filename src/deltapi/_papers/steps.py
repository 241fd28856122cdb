"""The record of a stepwise search."""

from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class Step:
    decision: str  # forced, added, swapped in, removed or stopped
    column: int | None = None
    pic: float = np.nan
    p_value: float = np.nan
    runner_up: int | None = None
    runner_up_pic: float = np.nan
    why: str = ""


@dataclass
class Search:
    pic: dict[int, float] = field(default_factory=dict)  # the chosen columns, in order
    p_value: dict[int, float] = field(default_factory=dict)
    gain: dict[int, float] = field(default_factory=dict)
    season: list[str] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)


def exhausted(chosen: int, candidates: int, cap: int) -> str:
    """Why no further step can be taken, if none can."""
    if chosen >= candidates:
        return "no candidate is left"
    return "max_inputs is reached" if chosen >= cap else ""
