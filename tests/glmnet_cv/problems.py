"""The problems that R drew, as arguments for rlike; and small generated ones."""

import numpy as np
import pandas as pd
from scipy import sparse

import rlike as r

FAMILIES = ("gaussian", "binomial", "poisson", "multinomial", "mgaussian", "cox")


def python_names(options):
    return {
        "lambda_" if name == "lambda" else name.replace(".", "_"): value
        for name, value in options.items()
    }


def arguments_of(case):
    x = sparse.csc_array(case["x"]) if case["sparse"] else case["x"]
    strata = {} if case["strata"] is None else {"strata": case["strata"]}
    return {"x": x, "y": case["y"], **python_names(case["options"]), **strata}


def seeded_arguments(case):
    """What fixtures/glmnet_cv/drawn_tall.R drew. It leaves the stream where R drew the folds."""
    n, family = case["n"], case["options"]["family"]

    def noise(columns):
        return r.matrix(r.rnorm(n * columns), n)

    r.set_seed(case["seed"])
    x = noise(case["p"]) + noise(1) + 0.5
    z = x[:, :3] - x[:, [3]] + noise(3)
    responses = {
        "gaussian": z[:, 0],
        "binomial": z[:, 0] > 0.5,
        "poisson": np.floor(np.exp(z[:, 0] / 3)),
        "multinomial": z.argmax(axis=1),
        "mgaussian": z,
        "cox": np.column_stack([np.ceil(20 * np.exp(z[:, 0] / 3)), z[:, 1] < 1]),
    }
    offset = noise(3 if family in ("multinomial", "mgaussian") else 1) / 4
    by_row = {"offset": offset.squeeze(), "weights": np.floor(r.runif(n, 0.8, 4))}
    options = python_names(case["options"]) | {name: by_row[name] for name in case["by_row"]}
    return {"x": x, "y": responses[family], **options}


def as_array(answer):
    """An answer for several s in R's layout, with classes along the middle axis."""
    if isinstance(answer, dict):
        return np.stack([np.asarray(part) for part in answer.values()], axis=1)
    return np.asarray(answer)


def table_text(result):
    """What is printed after the call."""
    return str(result).split("\n", 2)[2]


def generated(family="gaussian", rows=90, columns=5, seed=0):
    """A frame of predictors with its own index, and a response of the family."""
    rng = np.random.default_rng(seed)
    index = pd.Index([f"r{i}" for i in range(rows)])
    x = pd.DataFrame(rng.normal(size=(rows, columns)), index).rename(columns=lambda j: f"x{j + 1}")
    noisy = x.to_numpy()[:, :3] + rng.normal(size=(rows, 3))
    responses = {
        "gaussian": noisy[:, 0] - noisy[:, 1],
        "binomial": np.where(noisy[:, 0] > 0, "yes", "no"),
        "poisson": rng.poisson(np.exp(x["x1"] / 2)),
        "multinomial": np.array(["a", "b", "c"])[noisy.argmax(axis=1)],
        "mgaussian": pd.DataFrame(noisy[:, :2], index, ["u", "v"]),
        "cox": pd.DataFrame({"time": np.exp(-noisy[:, 0]), "status": noisy[:, 2] < 1}, index),
    }
    return x, responses[family]
