"""Random models against R."""

import numpy as np
import pytest
from golden import assert_close, each_case

import rlike as r

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def fit_of(case):
    given = {name: case[name] for name in ("subset", "weights", "offset")}
    given["data"] = case["data"].rename(index=lambda row: row + 1)  # As R numbers its rows.
    if case["family"] is None:
        return r.lm(case["formula"], **given)
    return r.glm(case["formula"], case["family"], link=case["link"], **given)


def assert_table(table, expected):
    assert list(table.columns) == list(expected["values"].columns)
    for name in table:
        assert_close(table[name], expected["values"][name])
    assert str(table) == expected["text"]


@each_case("lm/drawn")
def test_fit_and_generics(case):
    fit = fit_of(case)
    assert list(r.coef(fit).index) == list(case["coef"].index)
    assert_close(r.coef(fit), case["coef"])
    table = r.summary(fit).coefficients
    for name in case["table"]:
        assert_close(table[name], case["table"][name])
    assert_close(np.diag(r.vcov(fit)), case["variances"])
    scalars = [r.deviance(fit), r.nobs(fit), r.logLik(fit), r.AIC(fit, k=3), r.BIC(fit)]
    assert_close(scalars, case["scalars"])
    assert_close(r.residuals(fit, type=case["residual_type"]), case["residuals"])
    assert_close(fit.cooks_distance().iloc[:4], case["cook"])
    assert getattr(fit, "iter", None) == case["iter"]
    assert str(fit) == case["text"]
    assert str(r.summary(fit)) == case["summary"]
    if case["confint"] is not None:
        limits = r.confint(fit, level=case["level"])
        assert list(limits.columns) == list(case["confint"].columns)
        assert_close(limits, case["confint"])


@each_case("lm/drawn")
def test_predict(case):
    options = {"interval": case["interval"], "level": case["level"]} if case["interval"] else {}
    predicted = r.predict(fit_of(case), case["new"], type=case["type"], se_fit=True, **options)
    assert_close(predicted.fit, case["predicted"])
    assert_close(predicted.se_fit, case["errors"])


@each_case("lm/drawn")
def test_anova_and_update(case):
    fit = fit_of(case)
    assert r.update(fit).coefficients.equals(fit.coefficients)
    if case["anova"]:
        assert_table(r.anova(fit, test=case["test"]), case["anova"])
    if case["updated"] is not None:
        other = r.update(fit, case["change"])
        assert list(r.coef(other).index) == list(case["updated"].index)
        assert_close(r.coef(other), case["updated"])
        if case["between"]:
            assert_table(r.anova(fit, other, test=case["test"]), case["between"])


@each_case("lm/drawn")
def test_step(case, capsys):
    expected = case["step"]
    if expected is None:
        pytest.skip("R's search failed or met a fit that did not settle")
    chosen = r.step(fit_of(case), **expected["arguments"])
    assert capsys.readouterr().out == expected["trace"] + "\n"
    assert str(chosen) == expected["text"]
    assert list(chosen.anova["Step"]) == list(expected["steps"])
    assert_close(chosen.anova.iloc[:, 1:], expected["path"])
