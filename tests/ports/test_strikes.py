"""fixtures/ports/strikes.R, line by line."""

import numpy as np
from golden import FIXTURES, assert_close, load

import rlike as r


def test_strikes():
    data = r.read_csv(FIXTURES / "ports/strikes.csv")
    days = r.glm("duration ~ iprod", family="poisson", data=data)
    dispersion = (r.residuals(days, type="pearson") ** 2).sum() / days.df_residual
    quasi = r.glm("duration ~ poly(iprod, 2)", family="quasipoisson", data=data)
    gamma = r.glm("duration ~ iprod", family="Gamma", link="log", data=data)

    years = data.groupby("iprod", as_index=False).duration.agg(ended="size", exposure="sum")
    rate = r.glm("ended ~ iprod + offset(log(exposure))", family="poisson", data=years)
    new = {"iprod": [-0.05, 0.05], "exposure": 30}
    per_month = r.predict(rate, new, type="response", se_fit=True)

    expected = load("ports/strikes")
    for name, result in {
        "scaled": r.summary(days, dispersion=dispersion),
        "quasi": r.summary(quasi),
        "drop1": r.drop1(quasi, test="F"),
        "nested": r.anova(r.update(quasi, "~ iprod"), quasi, test="F"),
        "gamma": r.summary(gamma),
    }.items():
        assert str(result) == expected[name]
    for name, result in {
        "dispersion": dispersion,
        "exponential": r.coef(r.summary(gamma, dispersion=1)),
        "limits": r.confint(gamma),
        "rate": r.coef(r.summary(rate)),
        "null": rate.null_deviance,
        "per_month": np.column_stack([per_month.fit, per_month.se_fit]),
    }.items():
        assert_close(result, expected[name])
