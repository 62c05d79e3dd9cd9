"""fixtures/ports/murder.R, line by line."""

import numpy as np
import pandas as pd
from golden import FIXTURES, assert_close, load

import rlike as r


def test_murder():
    states = r.read_csv(FIXTURES / "ports/murder.csv", row_names=1).drop("District of Columbia")
    states["urban"] = pd.cut(states.urban, [0, 45, 70, 100], labels=["rural", "mixed", "city"])
    states["urban"] = states.urban.cat.as_unordered()
    formula = "log(murder) ~ (hs_grad + poverty + single + white)^2 + log(violent) + urban"

    criteria = r.summary(r.regsubsets(formula, states, nvmax=13))
    sizes = [criteria.adjr2.idxmax(), criteria.cp.idxmin(), criteria.bic.idxmin()]
    stepwise = [
        r.summary(r.regsubsets(formula, states, nvmax=13, method=method)).rss
        for method in ("forward", "backward")
    ]
    with_poverty = r.summary(r.regsubsets(formula, states, nbest=2, nvmax=4, force_in=2))

    r.set_seed(11)
    out = r.sample([True, False], len(states), True, [0.3, 0.7])
    validation = r.cv_regsubsets(formula, states[~out], validation=states[out], nvmax=13)
    cv = r.cv_regsubsets(formula, states, foldid=r.sample(5, len(states), replace=True), nvmax=13)
    final = r.refit(cv)

    expected = load("ports/murder")["murder"]
    assert str(criteria).endswith(expected["outmat"])
    assert sizes == list(expected["sizes"])
    assert_close(np.transpose(stepwise), expected["stepwise"])
    assert_close(with_poverty.cp, expected["cp"])
    assert_close(validation.cvm, expected["validation"])
    assert_close(cv.cvm, expected["cv"])
    assert_close(r.summary(final).coefficients, expected["final"])
    assert_close(r.predict(final, states[:2], interval="confidence"), expected["interval"])
