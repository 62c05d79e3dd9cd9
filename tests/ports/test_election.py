"""fixtures/ports/election.R, line by line."""

import numpy as np
from golden import FIXTURES, assert_close, load

import rlike as r


def test_election():
    anes = r.read_csv(FIXTURES / "ports/election.csv", col_classes={"educ": "factor"})
    anes["vote"] = r.factor(anes.vote, levels=[0, 1], labels=["Clinton", "Dole"])
    anes["party"] = r.factor(anes.PID, labels=["Dem", "Dem", "Ind", "Ind", "Ind", "Rep", "Rep"])
    anes["self"] = r.factor(anes.selfLR, ordered=True)

    r.set_seed(123)
    split = r.sample_split(anes.vote, split_ratio=0.75)
    train, test = r.rows(anes, split), r.rows(anes, ~split)

    fit = r.glm(
        """vote ~ relevel(party, ref = "Ind") + I(abs(selfLR - ClinLR) - abs(selfLR - DoleLR)) +
             ns(age, df = 3) + cut(income, c(0, 10, 20, 24)) + log(popul + 0.1) + I(TVnews >= 5)""",
        family="binomial",
        data=train,
    )
    chance = r.predict(fit, test, type="response")
    accuracy = np.mean(np.where(chance > 0.5, "Dole", "Clinton") == test.vote)
    smaller = r.update(fit, ". ~ . - ns(age, df = 3)")
    comparison = r.anova(smaller, fit, test="Chisq")

    identification = r.lm(
        "PID ~ self + educ + poly(age, 2) * scale(income)", data=train, subset=train.age >= 25
    )

    columns = ["selfLR", "ClinLR", "DoleLR", "age", "income"]
    train_x = r.scale(train[columns])
    test_x = r.scale(test[columns], train_x.attrs["scaled:center"], train_x.attrs["scaled:scale"])
    nearest = r.knn(train_x, test_x, train.vote, k=10)

    boot = []
    for _ in range(20):
        i = r.sample(len(train), replace=True)
        again = r.glm("vote ~ selfLR + party", family="binomial", data=r.rows(train, i))
        boot.append(r.coef(again)["selfLR"])

    expected = load("ports/election")
    assert list(split) == list(expected["split"])
    assert list(r.coef(fit).index) == list(expected["coefficients"].index)
    assert_close(r.summary(fit).coefficients, expected["coefficients"])
    assert_close(chance, expected["chance"])
    assert_close(accuracy, expected["accuracy"])
    assert_close(comparison["Pr(>Chi)"].iloc[1], expected["p_value"])
    assert list(r.coef(identification).index) == list(expected["identification"].index)
    assert_close(r.coef(identification), expected["identification"])
    assert_close(r.predict(identification, test), expected["predicted"])
    assert list(nearest) == list(expected["nearest"])
    assert_close(boot, expected["boot"])
