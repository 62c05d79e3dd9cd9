"""fixtures/ports/visits.R, line by line."""

import numpy as np
import pytest
from golden import FIXTURES, assert_close, load

import rlike as r


@pytest.mark.filterwarnings("ignore:lambda_min is the path's last")
def test_visits():
    hie = r.read_csv(FIXTURES / "ports/visits.csv")
    hie["health"] = r.factor(hie.health, levels=["excellent", "good", "fair", "poor"])
    formula = "mdvis ~ (lncoins + idp + lpi + fmde + physlm + disea)^2 + health"
    x = r.model_matrix(formula, hie).iloc[:, 1:]
    y = hie.mdvis
    penalty = np.where(x.columns == "lncoins", 0, 1)

    r.set_seed(74)
    lasso = r.cv_glmnet(x, y, family="poisson", penalty_factor=penalty)
    chosen = r.predict(lasso, s="lambda.min", type="nonzero")
    refitted = r.glm("y ~ .", family="poisson", data=x.iloc[:, chosen - 1].assign(y=y))

    grid = 10 ** np.linspace(1, -3, 40)
    ridge = r.glmnet(x, y, family="poisson", alpha=0, lambda_=grid)
    exact = r.predict(ridge, x.head(5), s=0.5, type="response", exact=True, x=x, y=y)

    relaxed = r.cv_glmnet(x, np.log1p(y), relax=True, nfolds=5)
    positive = r.cv_glmnet(x, y, family="poisson", lower_limits=0, type_measure="mae")

    expected = load("ports/visits")["visits"]
    assert_close(lasso.cvm, expected["cvm"])
    assert_close(chosen, expected["chosen"], "exact")
    assert_close(r.coef(refitted), expected["refitted"])
    assert_close(r.AIC(refitted), expected["aic"])
    assert_close(exact, expected["exact"])
    assert relaxed.relaxed.gamma_min == expected["gamma"]
    assert_close(r.coef(relaxed), expected["relaxed"])
    assert_close(positive.cvm, expected["positive_cvm"])
    assert_close(r.coef(positive, s="lambda.min"), expected["positive"])
