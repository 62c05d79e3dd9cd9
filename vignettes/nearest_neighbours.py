# %% [markdown]
# # Nearest neighbours
#
# A port of a published R tutorial that classifies two clouds of points. From the seeds alone,
# rlike draws the tutorial's data and finds its error rates.
#
# Run this file as a script, or open it as a notebook with jupytext.

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import rlike as r

FIGURES = Path(globals().get("__file__", "notebook")).parent / "figures"
FIGURES.mkdir(exist_ok=True)

# %% [markdown]
# ## The data
#
# The tutorial is older than R 3.6, which changed `sample`, so the seeds ask for the old sampler.
# `r.matrix` fills by column, as R does.

# %%
r.set_seed(101, sample_kind="Rounding")
x = r.matrix(r.rnorm(500, sd=5), 250, 2)
x[:125] += 7
classes = np.repeat([1, 2], 125)

figure, ax = plt.subplots(layout="constrained")
for label in (1, 2):
    ax.scatter(*x[classes == label].T, s=18, label=f"class {label}")
ax.set(xlabel="x1", ylabel="x2", title="Two clouds of 125 points")
ax.legend()
figure.savefig(FIGURES / "neighbours_data.png")

# %% [markdown]
# ## The split, slip included
#
# The tutorial samples from `1:500/2`. In R, `:` binds tighter than `/`, so that is 0.5, 1, 1.5,
# ..., 250 and not `1:250`. R cuts the halves off when they serve as row numbers. Some training
# rows therefore come twice, and 139 rows are left to test on, not 125. `r.rows` indexes by R's
# rules, so the slip carries over.

# %%
r.set_seed(101, sample_kind="Rounding")
picked = r.sample(np.arange(1, 501) / 2, 125)
print(f"{len(r.rows(x, picked))} training rows, {len(r.rows(x, -picked))} test rows")

# %% [markdown]
# ## Error rates
#
# The tutorial writes its own classifier, which takes exactly k neighbours and gives a tied vote
# to the first class. That is `ties="first"`.


# %%
def print_errors(training_rows):
    train, train_classes = r.rows(x, training_rows), r.rows(classes, training_rows)
    test, test_classes = r.rows(x, -training_rows), r.rows(classes, -training_rows)
    for k in (3, 5):
        on_train = r.knn(train, train, train_classes, k=k, ties="first") != train_classes
        on_test = r.knn(train, test, train_classes, k=k, ties="first") != test_classes
        print(f"k = {k}: training error {on_train.mean():.7g}, test error {on_test.mean():.7g}")


print_errors(picked)

# %% [markdown]
# The split that was meant draws 125 different rows.

# %%
r.set_seed(101, sample_kind="Rounding")
clean = r.sample(250, 125)
print("With the clean split:")
print_errors(clean)

# %% [markdown]
# ## Decision regions
#
# Each panel classifies a 150 by 150 grid from all 250 points. A larger k smooths the boundary.

# %%
figure, panels = plt.subplots(1, 3, figsize=(13, 4.5), layout="constrained")
for ax, k in zip(panels, (3, 5, 10), strict=True):
    r.plot_boundary(x, classes, k, n=150, ties="first", ax=ax)
figure.savefig(FIGURES / "neighbours_regions.png")

# %% [markdown]
# ## A numeric response
#
# `knn_reg` averages the neighbours' values. Here it learns each point's distance from the origin.

# %%
radius = np.hypot(*x.T)
estimate = r.knn_reg(r.rows(x, clean), r.rows(x, -clean), r.rows(radius, clean), k=5)
regression_rmse = np.sqrt(np.mean((estimate - r.rows(radius, -clean)) ** 2))
print(f"knn_reg test RMSE: {regression_rmse:.7g}")

# %% [markdown]
# ## Choosing k
#
# `tune_knn` cross-validates every k with one search per fold. A factor asks for classification;
# plain numbers would be averaged.

# %%
r.set_seed(101)
tuned = r.tune_knn(x, r.factor(classes), k=range(1, 40, 2), nfolds=10)
print(f"tune_knn: best k {tuned.best_k}, accuracy {tuned.score[tuned.best_k]:.7g}")
r.plot(tuned).figure.savefig(FIGURES / "neighbours_tuning.png")
