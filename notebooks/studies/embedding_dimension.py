# %% [markdown]
# # From one observed series to a delay and a dimension
#
# Only one variable of a system is measured. How many of its past values fix the next? Peterson's
# answer is the least $d$ at which $P_d(\epsilon)$ saturates, which `delta_test` gives as
# `.dimension`. He adds one for the target; false nearest neighbours and Cao's method do not, and
# nor do we.
#
# The comparison needs the peers: open this notebook with `make lab-peers`, or set `peers = False`.

# %% tags=["parameters"]
n = 10_000  # values in a series
seed = 8521
draws = 20  # of each system and level
levels = [0, 0.01, 0.05]  # measurement noise, as a share of the series' standard deviation
most = 7  # the highest dimension that is tried
peers = True
workers = -1  # local processes; -1 is one for each core

# %%
import _peers
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.signal import lfilter

import deltapi
from deltapi import compendium, experiments, systems

compendium.use_style()

# %% [markdown]
# ## One series, step by step
#
# **The delay.** Successive samples of a flow are nearly equal, and add little to one another. We
# take the first lag at which the autocorrelation falls below $1/e$.


# %%
def delay_of(x):
    x = np.asarray(x) - np.mean(x)
    return next(lag for lag in range(1, len(x)) if x[lag:] @ x[:-lag] < x @ x / np.e)


def measure(x):
    delay = delay_of(x)
    return deltapi.delta_test(*deltapi.embed(x, lags=range(delay, (most + 1) * delay, delay)))


x = systems.lorenz(n, seed=seed).x
print(f"The delay is {delay_of(x)} samples. {measure(x).summary()}")

# %% [markdown]
# **The dimension.** Without noise, the indices $\bar\lambda_d$ sum to 1 once $d$ is enough (eq. 9).
# With noise, the shortfall $1 - \sum \bar\lambda$ levels off. `.dimension` is the first $d$ whose
# shortfall is under $m + 0.2\sqrt m$, where $m$ is the least. It is `None` unless those $d$ inputs
# also leave under half of what a linear model does.
#
# The control has the same spectrum as the series, but random phases. It is linear noise.


# %%
def surrogate(x, seed):
    spectrum = np.fft.rfft(x)
    phases = np.exp(2j * np.pi * np.random.default_rng([seed, 1]).random(len(spectrum)))
    return np.fft.irfft(spectrum * phases, len(x))


def observed(x, level, seed):
    return np.asarray(x + level * x.std() * np.random.default_rng([seed, 2]).standard_normal(n))


figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.9))
delay = delay_of(x)
left.plot(x.to_numpy()[:-delay][:3000], x.to_numpy()[delay:][:3000], lw=0.4)
left.set(xlabel=f"x[t − {delay}]", ylabel="x[t]", title="The Lorenz flow, from x alone")
cases = {f"{level:.0%} noise": observed(x, level, seed) for level in levels}
for name, series in (cases | {"control": surrogate(x, seed)}).items():
    test = measure(series)
    shortfall = (1 - np.r_[0, test.dependability.cumsum()]).clip(1e-4)
    colour = right.semilogy(shortfall, ".-", label=name)[0].get_color()
    if test.dimension:
        right.plot(test.dimension, shortfall[test.dimension], "o", ms=12, mfc="none", c=colour)
right.set(xlabel="lags d", ylabel=r"shortfall $1 - \sum \bar\lambda$", title="Rings: .dimension")
figure.legend(loc="outside right center")
compendium.save_figure("lorenz", figure)
plt.show()

# %% [markdown]
# ## The systems
#
# The known dimension is the least whole number above that of the attractor. In so many lags the
# orbit may still cross itself, but almost nowhere, so almost every value is fixed. The three flows'
# attractors lie a little above 2. The rule's constant was set on these five systems, with
# other seeds. The three controls must show no law.
#
# The peers are NeuroKit2's false nearest neighbours (Kennel, Brown and Abarbanel 1992) and Cao's
# (1997) method, on the same draws and with the same delay. NeuroKit2 always names a dimension, so
# it cannot be right on a control. Its rule for false neighbours is relative to their least share.
# So we add the textbook rule on its figures: the first $d$ with under 1% or 10% false, or else
# none. Another delay might suit the peers better.


# %%
def red(seed):
    return lfilter([1], [1, -1.9, 0.95], np.random.default_rng(seed).standard_normal(n + 500))[500:]


def henon(past):
    return 1 - 1.4 * past[-1] ** 2 + 0.3 * past[-2]


known = {  # the dimension, with 0 for none, and the series
    "Lorenz": (3, lambda seed: systems.lorenz(n, seed=seed).x),
    "Rössler": (3, lambda seed: systems.rossler(n, seed=seed).x),
    "Mackey–Glass": (3, lambda seed: systems.mackey_glass(n, seed=seed)),
    "Hénon": (2, lambda seed: systems.autoregression(henon, n, noise=0, start=0.1, seed=seed)),
    "logistic": (1, lambda seed: systems.logistic(n, seed=seed)),
    "AR(2) noise": (0, red),
    "the same, skewed": (0, lambda seed: np.exp(red(seed) / 15)),
    "Rössler's surrogate": (0, lambda seed: surrogate(systems.rossler(n, seed=seed).x, seed)),
}


def trial(system, level, seed):
    series = observed(known[system][1](seed), level, seed)
    found = {"deltapi": measure(series).dimension or 0}
    return found | (_peers.dimensions(series, delay_of(series), most) if peers else {})


grid = {"system": list(known), "level": levels}
runs = experiments.run(trial, grid, realisations=draws, seed=seed, workers=workers)
found = runs.drop(columns="realisation").set_index(["system", "level"])
right = found.eq([known[system][0] for system in runs.system], axis=0)
shares = 100 * right.groupby(["system", "level"], sort=False).mean()
usual = found.groupby(["system", "level"], sort=False).agg(lambda each: each.mode()[0])
table = pd.concat({"% right": shares, "usual answer": usual}, axis=1)
compendium.save_table("right", table, atol=0.5).round().astype(int)

# %% [markdown]
# The mean over the systems that have a dimension, at each level of noise:

# %%
lawful = shares.index.isin([name for name in known if known[name][0]], level="system")
by_level = shares[lawful].groupby("level").mean()
compendium.save_table("by_level", by_level, atol=0.5).round(1)

# %%
figure, ax = plt.subplots(figsize=(7, 3.4))
by_level.rename("{:.0%}".format).plot.bar(ax=ax, rot=0, width=0.8, legend=False)
ax.set(xlabel="measurement noise", ylabel="% with the known dimension", ylim=(0, 102))
figure.legend(loc="outside right center")
compendium.save_figure("by_level", figure)
plt.show()

# %% [markdown]
# Many authors embed the Mackey–Glass flow in 4 dimensions, to be rid of every crossing. A peer
# whose usual answer there is 4 is cautious and not wrong, so the last target leaves that flow out.
#
# ## Verdict

# %%
faint = shares.deltapi[lawful & (shares.index.get_level_values("level") <= 0.01)]
targets = {
    "up to 1% noise, worst % right": (faint.min(), 90, None),
    "controls, worst % with no law": (shares.deltapi[~lawful].min(), 95, None),
}
if peers:
    without = shares[lawful].drop("Mackey–Glass").groupby("level").mean()
    for name, means in {"": by_level, ", without Mackey–Glass": without}.items():
        lead = means.deltapi - means.drop(columns="deltapi").max(axis=1)
        targets[f"lead over the best peer, at the worst level{name}"] = lead.min(), 0, None
compendium.save_table("targets", _peers.verdicts(targets), atol=0.5).round(1)

# %% [markdown]
# ## Try next
#
# Give `systems.mackey_glass` a `delay` of 30. Its attractor then has more than three dimensions.
# How many values does the test need to see that?
