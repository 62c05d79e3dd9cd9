"""fixtures/ports/voters.R, line by line."""

import numpy as np
import pytest
from golden import FIXTURES, assert_close, load

import rlike as r


@pytest.mark.filterwarnings("ignore:lambda_min is the path's last")
def test_voters():
    anes = r.read_csv(FIXTURES / "ports/voters.csv", strings_as_factors=True)
    anes["party"] = r.factor(
        np.where(anes.PID < 2, "Democrat", np.where(anes.PID > 4, "Republican", "neither"))
    )
    x = r.model_matrix(
        "vote ~ log(popul + 0.1) + TVnews + selfLR * (ClinLR + DoleLR) + poly(age, 2) +"
        " factor(educ) + income",
        anes,
    ).iloc[:, 1:]
    y = anes.vote

    r.set_seed(1996)
    train = r.sample(len(x), 0.7 * len(x))
    x_train, y_train = r.rows(x, train), r.rows(y, train)
    x_test, y_test = r.rows(x, -train), r.rows(y, -train)
    foldid = r.sample(np.resize(range(1, 11), len(train)))
    fits = [
        r.cv_glmnet(x_train, y_train, family="binomial", alpha=alpha, foldid=foldid)
        for alpha in (0, 0.5, 1)
    ]
    least = [fit.cvm.min() for fit in fits]
    best = fits[np.argmin(least)]
    chance = r.predict(best, x_test, s="lambda.min", type="response")
    accuracy = (np.where(chance > 0.5, "Dole", "Clinton") == y_test).mean()
    kept = r.coef(best)
    kept = kept[kept != 0]

    ridge = r.coef(fits[0], s="lambda.min").iloc[1:]
    adaptive = r.cv_glmnet(
        x_train,
        y_train,
        family="binomial",
        type_measure="auc",
        penalty_factor=1 / abs(ridge),
        keep=True,
    )
    curves = r.roc_glmnet(adaptive.fit_preval, newy=y_train)
    roc = list(curves.values())[adaptive.index.loc["min", "Lambda"] - 1]

    party = r.cv_glmnet(
        x_train,
        r.rows(anes.party, train),
        family="multinomial",
        type_multinomial="grouped",
        type_measure="class",
        nfolds=5,
    )
    confusion = r.confusion_glmnet(party, x_test, r.rows(anes.party, -train), s="lambda.min")

    expected = load("ports/voters")["voters"]
    assert_close(least, expected["least"])
    assert_close(accuracy, expected["accuracy"])
    assert list(kept.index) == list(expected["kept"].index)
    assert_close(kept, expected["kept"])
    assert_close(r.coef(adaptive, s="lambda.min"), expected["adaptive"])
    assert_close(roc.tail(20), expected["last_roc"])
    assessed = r.assess_glmnet(adaptive, x_test, y_test)
    for measure, value in expected["assessed"].items():
        assert_close(assessed[measure], value)
    assert_close(party.cvm, expected["party_cvm"])
    assert_close(r.coef(party)["Republican"], expected["republican"])
    assert str(confusion) == expected["confusion"]
