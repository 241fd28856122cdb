"""For Peterson's notebooks: the choices that his paper leaves open, and tables in its shape."""

import numpy as np
import pandas as pd

import deltapi

# Each departs from `limit="maximum"` in one way.
RULES = {
    "as scored": {},
    "δ from 0.00002": {"smallest": 2e-5},
    "δ from 0.001": {"smallest": 1e-3},
    "δ in steps of 2": {"every": 4},
    "bins of 1 pair or more": {"fewest": 1},
    "bins of 100 pairs or more": {"fewest": 100},
}
WEIGHTS = {
    "weight ε (1 − P₀)": lambda epsilon, room: epsilon * room,
    "flat weight": lambda epsilon, room: 1.0 * (room > 0),
    "ε from 0.1": lambda epsilon, room: room * (epsilon >= 0.1),
}


def maximum(test, smallest=1e-4, fewest=5, every=1):
    """P_d(ε) as the highest P_d(ε|δ) over some of the δ."""
    used = (test.pairs >= fewest) & (test.delta >= smallest)
    used &= np.arange(len(test.delta))[::-1] % every == 0
    return np.where(used[:, :, None], test.conditional, 0).max(axis=1)


def readings(epsilon, probability, weight=lambda epsilon, room: room):
    """λ̄ by eq. 8 and the noise by eq. 7, by the number of inputs."""
    room = 1 - probability[0]
    curves, weights = np.diff(probability, axis=0) / room.clip(1e-300), weight(epsilon, room)
    indices = np.trapezoid(curves * weights, epsilon) / np.trapezoid(weights, epsilon)
    noise = np.trapezoid(epsilon * (1 - probability), epsilon) ** 0.5
    found = {f"λ̄{d}": value for d, value in enumerate(indices, 1)}
    return found | {f"noise {d}": value for d, value in enumerate(noise)}


def under_each_choice(X, y):
    """A row of `readings` for each choice, and for the default of `delta_test`."""
    test = deltapi.delta_test(X, y)
    found = {name: readings(test.epsilon, maximum(test, **rule)) for name, rule in RULES.items()}
    found |= {name: readings(test.epsilon, maximum(test), each) for name, each in WEIGHTS.items()}
    found["deltapi's default"] = readings(test.epsilon, test.probability)
    return [{"choice": choice} | row for choice, row in found.items()]


def side_by_side(verdicts, digits=3):
    """The paper's number and ours as text. A cross marks one that is not reproduced."""
    ours = [
        f"{row.ours:z.{digits}f} ± {row.spread:.{digits}f}{' ✗' * (row.verdict != 'reproduced')}"
        for row in verdicts.itertuples()
    ]
    return pd.DataFrame({"paper": verdicts.published.map("{:g}".format), "ours": ours})


def by_series(verdicts):
    """As the paper's text has them: a series to a line, with ours beneath."""
    return side_by_side(verdicts).stack().unstack("quantity", sort=False).rename_axis([None, None])


def agree(verdicts):
    return verdicts.verdict == "reproduced"
