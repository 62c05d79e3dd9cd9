"""fixtures/ports/crime.R, line by line."""

import numpy as np
from golden import FIXTURES, assert_close, load

import rlike as r


def test_crime():
    crime = r.read_csv(FIXTURES / "ports/crime.csv", row_names=1)
    states = r.rows(crime, -(crime.murder.argmax() + 1))
    simple = r.lm("states$violent ~ states$poverty + log(states$urban)", env={"states": states})

    rich = r.lm(
        """log(violent) ~ (scale(poverty) + scale(single))^2 + I(urban > quantile(urban)[4]) +
             cut(white, 3) / hs_grad""",
        data=states,
    )
    chosen = r.step(rich, trace=0)
    bands = r.predict(
        r.lm("murder ~ poly(single, 2) + urban", states),
        r.rows(crime, ["Ohio", "Texas"]),
        interval="prediction",
    )

    r.set_seed(2009)
    folds = r.sample(np.resize(range(1, 6), len(states)))
    errors = r.matrix(np.nan, 5, 3)
    for k in range(1, 6):
        for d in range(1, 4):
            fit = r.lm("violent ~ poly(poverty, d) + urban", states[folds != k], env={"d": d})
            misses = states.violent[folds == k] - r.predict(fit, states[folds == k])
            errors[k - 1, d - 1] = np.mean(misses**2)

    train = r.sample(len(states), 0.75 * len(states))
    best = r.regsubsets("violent ~ (. - murder)^2", data=r.rows(states, train), nvmax=5)
    size = r.summary(best).bic.idxmin()

    x = r.model_matrix("violent ~ . - murder + I(urban^2)", states).iloc[:, 1:]
    y = states.violent
    lasso = r.cv_glmnet(r.rows(x, train), r.rows(y, train), nfolds=5)
    held_out = r.predict(lasso, r.rows(x, -train), s="lambda.min")

    noisy = y + r.rnorm(len(y), sd=50)
    null = r.lm('noisy ~ x[, 1:2] + x[, "urban"]', env={"noisy": noisy, "x": x})
    visited = r.sample(states.index, 5, prob=states.urban)

    expected = load("ports/crime")
    results = {
        "simple": r.coef(simple),
        "rich": r.coef(rich),
        "chosen": r.coef(chosen),
        "bands": bands,
        "best": r.coef(best, size),
        "held_out": held_out,
        "null": r.coef(null),
    }
    for name, result in results.items():
        assert list(result.index) == list(expected[name].index), name
        assert_close(result, expected[name])
    assert_close(errors, expected["errors"])
    assert list(visited) == list(expected["visited"])
