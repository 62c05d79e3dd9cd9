"""Cox problems for the tests, and the partial likelihood straight from its definition."""

import numpy as np
import pandas as pd
from scipy.sparse import csc_array
from scipy.special import logsumexp


def response(data):
    """The frame y of a problem that R drew."""
    y = pd.DataFrame({name: data[name] for name in ("start", "stop", "status", "strata")})
    y = y.dropna(axis=1)
    return y if "start" in y else y.rename(columns={"stop": "time"})


def arguments(case):
    """The arguments of the call that R made, under rlike's names."""
    data = case["data"]
    options = {
        "lambda_" if name == "lambda" else name.replace(".", "_"): value
        for name, value in case["options"].items()
    }
    options["control"] = options.get("control") or None
    x = csc_array(data["x"]) if case["sparse"] else data["x"]
    return {"x": x, "y": response(data), "family": "cox", "weights": data["weights"], **options}


def draw(seed, n=60, p=5):
    """x, y and weights, with tied times, late entry, strata and a few weights of 0."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, p)) * rng.uniform(0.5, 2, p)
    stop = np.ceil(rng.choice([4, 1000]) * rng.exponential(np.exp((x[:, 1] - x[:, 0]) / 2)))
    y = pd.DataFrame(
        {
            "start": np.floor(stop * rng.uniform(size=n))
            * rng.binomial(1, rng.choice([0, 0.5]), n),
            "stop": stop,
            "status": rng.binomial(1, 0.75, n),
            "strata": rng.integers(rng.choice([1, 3]), size=n),
        }
    )
    return x, y, rng.choice(4, n, p=[0.05, 0.45, 0.3, 0.2]).astype(float)


def deviance_and_score(eta, y, weights, ties):
    """Also the derivative of the log-likelihood by each row's predictor. Quadratic in the rows."""
    start, stop, status, strata = (y[c].to_numpy() for c in ("start", "stop", "status", "strata"))
    died = (status == 1) & (weights > 0)
    score = weights * died
    deviance = -2 * score @ eta
    for stratum, time in set(zip(strata[died], stop[died], strict=True)):
        at_risk = (strata == stratum) & (start < time) & (time <= stop) & (weights > 0)
        tied = at_risk & died & (stop == time)
        for k in range(tied.sum()):
            share = k / tied.sum() if ties == "efron" else 0
            log_risks = eta[at_risk] + np.log((weights * (1 - share * tied))[at_risk])
            total, weight = logsumexp(log_risks), weights[tied].mean()
            deviance += 2 * weight * (total - np.log(weights[tied].sum() * (1 - share)))
            score[at_risk] -= weight * np.exp(log_risks - total)
    return deviance, score
