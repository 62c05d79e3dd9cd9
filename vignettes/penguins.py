# %% [markdown]
# # The textbook workflow, on real data
#
# What predicts a penguin's weight? This goes from a CSV file through best subsets, stepwise
# selection, ridge and the lasso to a final model. R's line stands above each Python line.
#
# The Palmer penguins (Kristen Gorman and Palmer Station Antarctica LTER; CC0) have three factors
# and some missing values. Run this file as a script, or open it as a notebook with jupytext.

# %%
from pathlib import Path

import pandas as pd

import rlike as r

HERE = Path(globals().get("__file__", "notebook")).parent
FIGURES = HERE / "figures"
FIGURES.mkdir(exist_ok=True)

# %% [markdown]
# ## Read and split

# %%
# penguins <- read.csv("penguins.csv", stringsAsFactors = TRUE)
penguins = r.read_csv(HERE / "data" / "penguins.csv", strings_as_factors=True)
# colSums(is.na(penguins))
print(penguins.isna().sum().to_string())

# penguins <- na.omit(penguins)
penguins = penguins.dropna()
# set.seed(1); chosen <- sample(nrow(penguins), 250)
r.set_seed(1)
chosen = r.sample(len(penguins), 250)
# train <- penguins[chosen, ]; test <- penguins[-chosen, ]
train, test = r.rows(penguins, chosen), r.rows(penguins, -chosen)

# %% [markdown]
# ## Best subsets
#
# Each level of a factor is a column of its own, so the search may keep part of a factor.

# %%
# search <- regsubsets(body_mass_g ~ ., train, nvmax = 9)
search = r.regsubsets("body_mass_g ~ .", train, nvmax=9)
# summary(search)
print(r.summary(search))
# size <- which.min(summary(search)$bic)
size = r.summary(search).bic.idxmin()
# coef(search, size)
print(r.coef(search, size).to_string())
# plot(search, scale = "bic")
r.plot(search, scale="bic").figure.savefig(FIGURES / "penguins_subsets.png")

# %% [markdown]
# ## Stepwise selection
#
# `regsubsets` steps by columns. `step` moves whole terms, and judges them by AIC.

# %%
# forward <- regsubsets(body_mass_g ~ ., train, nvmax = 9, method = "forward")
forward = r.regsubsets("body_mass_g ~ .", train, nvmax=9, method="forward")
# summary(forward)$cp
forward_cp = r.summary(forward).cp
print(forward_cp.to_string())

# stepped <- step(lm(body_mass_g ~ ., train))
stepped = r.step(r.lm("body_mass_g ~ .", train))

# %% [markdown]
# ## Ridge and the lasso

# %%
# x <- model.matrix(body_mass_g ~ ., train)[, -1]
x = r.model_matrix("body_mass_g ~ .", train).iloc[:, 1:]
# set.seed(2); ridge <- cv.glmnet(x, train$body_mass_g, alpha = 0)
r.set_seed(2)
ridge = r.cv_glmnet(x, train.body_mass_g, alpha=0)
print(ridge)

# A formula saves building x, here and when predicting.
# set.seed(2); lasso <- cv.glmnet(x, train$body_mass_g)
r.set_seed(2)
lasso = r.cv_glmnet("body_mass_g ~ .", train)
print(lasso)
# coef(lasso, s = "lambda.1se")
print(r.coef(lasso, s="lambda.1se").to_string())
# plot(lasso$glmnet.fit, label = TRUE)
r.plot(lasso.glmnet_fit, label=True).figure.savefig(FIGURES / "penguins_path.png")

# %% [markdown]
# ## Compare on the test rows

# %%
# new_x <- model.matrix(body_mass_g ~ ., test)
new_x = r.model_matrix("body_mass_g ~ .", test)
predictions = {
    # new_x[, names(coef(search, size))] %*% coef(search, size)
    "subsets": r.predict(search, test, id=size),
    # predict(stepped, test)
    "step": r.predict(stepped, test),
    # predict(ridge, new_x[, -1], s = "lambda.min")
    "ridge": r.predict(ridge, new_x.iloc[:, 1:], s="lambda.min"),
    # predict(lasso, new_x[, -1], s = "lambda.min")
    "lasso": r.predict(lasso, test, s="lambda.min"),
}
rmse = pd.DataFrame(predictions).sub(test.body_mass_g, axis=0).pow(2).mean() ** 0.5
print(f"Test RMSE:\n{rmse.to_string()}")

# %% [markdown]
# ## Refit on all the rows
#
# The standard errors take no account of the search that chose the columns, so they are too small.

# %%
# columns <- model.matrix(body_mass_g ~ ., penguins)[, names(coef(search, size))[-1]]
# final <- lm(penguins$body_mass_g ~ ., data.frame(columns))
final = r.refit(search, size, data=penguins)
# summary(final)
print(r.summary(final))
# par(mfrow = c(2, 2)); plot(final)
r.plot(final).savefig(FIGURES / "penguins_diagnostics.png")
