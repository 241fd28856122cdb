# %% [markdown]
# # What does each part buy?
#
# `select` and `noise_floor` are built of standard parts, which `docs/methods.md` sets out. Here
# each is switched off in turn. `_parts.py`, beside this notebook, says how, and gives each part a
# problem that was made to need it. The tests run the same problems, so a part that stops earning
# its place fails them.

# %% tags=["parameters"]
seed = 8521
draws = 50  # of each part's own problem, with the part and without
field_draws = 5  # of each problem of the field trial, without each part of `select`
every = 1  # take every so many of those problems
workers = -1  # local processes; -1 is one for each core

# %%
from contextlib import nullcontext

import _field
import _parts
import matplotlib.pyplot as plt
import numpy as np

import deltapi
from deltapi import compendium, experiments

compendium.use_style()
options = {"seed": seed, "workers": workers}

# %% [markdown]
# ## Each part on its own problem
#
# The percentage of `draws` that are right: exactly the true inputs, a floor near the true noise, or
# the right verdict on nonlinearity.


# %%
def trial(part, on, seed):
    return {"right": _parts.right(part, on, seed)}


grid = {"part": list(_parts.PARTS), "on": [True, False]}
runs = experiments.run(trial, grid, realisations=draws, **options)
table = 100 * runs.pivot_table("right", "part", "on", sort=False).astype(float)
table = table.rename(columns={True: "with", False: "without"}).rename_axis(columns=None)
table.insert(0, "problem", [_parts.PARTS[part][1].__doc__.strip() for part in table.index])
compendium.save_table("parts", table, atol=5)

# %%
figure, panels = plt.subplots(2, 1, figsize=(7, 9), height_ratios=[24, 10], sharex=True)
calls = {"select": _parts.SELECT, "noise_floor": _parts.FLOOR}
for ax, (call, parts) in zip(panels, calls.items(), strict=True):
    some, at = table.loc[list(parts)], np.arange(len(parts))
    ax.hlines(at, some["without"], some["with"], color="C7", linewidth=1)
    ax.plot(some["with"], at, "o", label="with the part")
    ax.plot(some["without"], at, "x", label="without it")
    ax.set(yticks=at, yticklabels=some.index, ylim=(len(at) - 0.5, -0.5), title=call, ylabel="part")
ax.set_xlabel(f"% of {draws} draws right")
figure.legend(*ax.get_legend_handles_labels(), loc="outside upper center", ncols=2)
compendium.save_figure("parts", figure, tolerance=0.05)
plt.show()

# %% [markdown]
# ## The same parts on real records
#
# Problems made to need a part overstate how often it matters. This is the percentage right over all
# the problems of the [field trial](field_trial.ipynb), without each part of `select`. Several parts
# cover for one another there, so that the loss of any one shows little.

# %%
records = _field.records()


def in_the_field(without, problem, seed):
    X, y, inputs = _field.selection_problem(problem, records, seed)
    with _parts.SELECT[without][0]() if without in _parts.SELECT else nullcontext():
        return {"right": set(deltapi.select(X, y).selected) == set(inputs)}


grid = {"without": ["nothing", *_parts.SELECT], "problem": list(_field.PROBLEMS)[::every]}
runs = experiments.run(in_the_field, grid, realisations=field_draws, **options)
field = (100 * runs.groupby("without", sort=False).right.mean()).sort_values(kind="stable")
compendium.save_table("field", field.sort_index().to_frame("% right"), atol=5)
field.to_frame("% right").round(1)

# %% [markdown]
# ## Try next
#
# Add a problem that looks like your own data to `_parts.py`, and see which parts it needs.
