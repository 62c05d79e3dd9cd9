# %% [markdown]
# # Cross-validation, subset selection and the lasso
#
# A port of a published R tutorial. Part 1 chooses k for nearest neighbours; part 2 chooses the
# columns of a linear model.
#
# Run this file as a script, or open it as a notebook with jupytext.

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import rlike as r

HERE = Path(globals().get("__file__", "notebook")).parent
FIGURES = HERE / "figures"
FIGURES.mkdir(exist_ok=True)


def show(title, coefficients):
    print(f"{title}:\n{coefficients.to_string(float_format='{:.8f}'.format)}\n")


# %% [markdown]
# ## Part 1: choosing k
#
# The data are the Wisconsin diagnostic breast cancer measurements (Wolberg, Street and
# Mangasarian; UCI, CC BY 4.0). The tutorial's own split is not available, so its figures cannot
# be reproduced. We draw a split of the same size; the results equal R's on that split.

# %%
cancer = r.read_csv(HERE / "data" / "breast_cancer.csv")
model = "diagnosis ~ radius + texture + smoothness"

r.set_seed(8312)
chosen = r.sample(569, 455)
known, unseen = r.rows(cancer, chosen), r.rows(cancer, -chosen)
ks = range(1, 300, 2)


def accuracy(predictions, cases):
    """The share of right answers, for each k."""
    return (predictions.astype(str) == cases[["diagnosis"]].to_numpy(str)).mean()


def plot_accuracy(name, **curves):
    figure, ax = plt.subplots(layout="constrained")
    for label, curve in curves.items():
        ax.plot(curve.index, curve, label=label.replace("_", " "))
    ax.set(xlabel="k", ylabel="Accuracy")
    ax.legend()
    figure.savefig(FIGURES / f"selection_{name}.png")


# %% [markdown]
# Several k in one call give a column for each, equal to R's loop over them. Training accuracy
# flatters a small k: at k = 1 each row is its own neighbour.

# %%
training_accuracy = accuracy(r.knn(model, known, known, k=ks), known)
test_accuracy = accuracy(r.knn(model, known, unseen, k=ks), unseen)
plot_accuracy("knn_split", training=training_accuracy, test=test_accuracy)

# %% [markdown]
# Leaving each row out in turn judges k without touching the test set.

# %%
loo_accuracy = accuracy(r.knn_cv(model, known, k=ks), known)
loo_k = loo_accuracy.idxmax()
print(f"Leave-one-out: best k {loo_k}, test accuracy {test_accuracy[loo_k]:.7g}")
plot_accuracy("knn_loo", leave_one_out=loo_accuracy)

# %% [markdown]
# So do five folds, here the rows of a permutation laid in a five-row matrix.

# %%
r.set_seed(8312)
by_fold = []
for fold in r.matrix(r.sample(455), nrow=5):
    held_out = r.rows(known, fold)
    by_fold.append(accuracy(r.knn(model, r.rows(known, -fold), held_out, k=ks), held_out))
fold_accuracy = sum(by_fold) / 5
fold_k = fold_accuracy.round(12).idxmax()  # Rounded, so that equal accuracies tie.
print(f"Five folds: best k {fold_k}, test accuracy {test_accuracy[fold_k]:.7g}\n")
plot_accuracy("knn_folds", five_folds=fold_accuracy)

# %% [markdown]
# ## Part 2: choosing columns
#
# Of 20 simulated columns, only the first five matter.

# %%
r.set_seed(8312)
names = [f"X{j}" for j in range(1, 21)]
data = pd.DataFrame(r.matrix(r.rnorm(10_000), 500, 20), columns=names)
data["y"] = 2 * data.X1 - 3 * data.X2 + data.X3 + 2.3 * data.X4 + 1.5 * data.X5 + r.rnorm(500)

print("Five columns at random:", *sorted(r.sample(20, 5)))
print(f"Row 1: X7 {data.X7[0]:.7g}, y {data.y[0]:.7g}")

# %% [markdown]
# ### Best subsets
#
# The search finds the best model of each size. Its coefficients are those of `lm` on its columns.

# %%
search = r.regsubsets("y ~ .", data, nvmax=10)
which = r.summary(search).which[names]
print("Sizes 1 to 10 add:", *which.sum().sort_values(ascending=False).index[:10], "\n")
show("The best model of size 8", r.coef(search, id=8))
eight = r.coef(search, id=8).index[1:]
show("lm on those columns", r.coef(r.lm("y ~ " + " + ".join(eight), data)))
r.plot(search).figure.savefig(FIGURES / "selection_subsets.png")

# %% [markdown]
# ### A test set
#
# R has no `predict` for a search, so the tutorial multiplies the model matrix by the
# coefficients. `r.predict(search, test, id=7)` gives the same.

# %%
r.set_seed(2024)
train_id = r.sample(500, 400)
train, test = r.rows(data, train_id), r.rows(data, -train_id)

beta = r.coef(r.regsubsets("y ~ .", train, nvmax=10), id=7)
predicted = r.model_matrix("y ~ .", test)[beta.index] @ beta
print(f"Test RMSE at size 7: {np.sqrt(np.mean((test.y - predicted) ** 2)):.7g}")

# %% [markdown]
# ### A validation set, slip included
#
# The tutorial samples 320 of the *values* of `train_id`, which run to 500, and uses them as row
# numbers of the 400 training rows. R answers the 66 that lie past the end with missing rows, and
# the search drops those. `r.rows` does the same, but warns.

# %%
inner_id = r.sample(train_id, 320)
inner, validation = r.rows(train, inner_id), r.rows(train, -inner_id)
print(f"{inner.y.isna().sum()} missing rows; {len(validation)} rows validate")

inner_search = r.regsubsets("y ~ .", inner, nvmax=10)
errors = pd.Series(
    {
        size: np.mean((validation.y - r.predict(inner_search, validation, id=size)) ** 2)
        for size in range(1, 11)
    }
)
show(f"Best size {errors.idxmin()}", r.coef(inner_search, id=errors.idxmin()))

final = r.refit(inner_search, id=8, data=train)
print(f"Test MSE of its size-8 columns: {np.mean((test.y - r.predict(final, test)) ** 2):.7g}")

# %% [markdown]
# The clean way leaves no row numbers to get wrong. It repeats the search inside each fold.

# %%
r.set_seed(2024)
sizes = r.cv_regsubsets("y ~ .", train, nvmax=10)
print(f"cv_regsubsets: size {sizes.size_min} is best, {sizes.size_1se} is within one error\n")
r.plot(sizes).figure.savefig(FIGURES / "selection_sizes.png")

# %% [markdown]
# ### The lasso
#
# The seed fixes the folds, which are those that R draws.

# %%
r.set_seed(2024)
lasso = r.cv_glmnet("y ~ .", train, nfolds=10, alpha=1, type_measure="mse")
print(f"lambda_min {lasso.lambda_min:.7g}, lambda_1se {lasso.lambda_1se:.7g}")
for s in ("lambda.min", "lambda.1se"):
    print(f"Non-zero at {s}:", *np.flatnonzero(r.coef(lasso, s=s)) + 1)
r.plot(lasso).figure.savefig(FIGURES / "selection_lasso.png")
