"""fixtures/ports/longley.R, line by line."""

import numpy as np
import pandas as pd
from golden import FIXTURES, assert_close, load
from scipy import stats

import rlike as r


def test_longley(capsys):
    data = r.read_csv(FIXTURES / "ports/longley.csv").set_index("YEAR", drop=False)
    full = r.lm("TOTEMP ~ .", data=data)
    inflation = 1 / (1 - r.summary(r.lm("GNP ~ . - TOTEMP", data=data)).r_squared)
    worst = full.cooks_distance().idxmax()
    without = r.update(full, subset=data.index != worst)
    outlier_p = 2 * stats.t.cdf(-full.rstudent().abs().max(), full.df_residual - 1)

    small = r.lm("TOTEMP ~ UNEMP + ARMED + YEAR", data=data)
    chosen = r.step(full, scale=r.summary(full).sigma ** 2)
    empty = r.lm("TOTEMP ~ 1", data=data)
    by_bic = r.step(empty, full.formula, direction="forward", k=np.log(len(data)), trace=0)
    spread = r.fitted(r.lm(r.fitted(small), r.residuals(small).abs()))
    weighted = r.update(small, weights=1 / spread**2)
    new = pd.DataFrame({"UNEMP": 4000, "ARMED": 2700, "YEAR": [1963, 1964]})

    expected = load("ports/longley")
    assert capsys.readouterr().out == expected["by_cp"] + "\n"
    for name, result in {
        "summary": r.summary(full),
        "worst": worst,
        "anova": r.anova(full),
        "nested": r.anova(small, full),
        "drop1": r.drop1(full, test="F"),
        "add1": r.add1(small, full.formula, test="F"),
    }.items():
        assert str(result) == expected[name]
    for name, result in {
        "inflation": inflation,
        "without": r.coef(without),
        "outlier_p": outlier_p,
        "leverages": full.hatvalues(),
        "chosen": r.confint(chosen),
        "by_bic": r.coef(by_bic),
        "criteria": r.AIC(small, chosen, full),
        "weighted": r.summary(weighted).coefficients,
        "bands": r.predict(small, new, interval="prediction", level=0.9),
    }.items():
        assert_close(result, expected[name])
