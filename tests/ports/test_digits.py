"""fixtures/ports/digits.R, line by line."""

import numpy as np
from golden import FIXTURES, assert_close, load

import rlike as r


def test_digits():
    digits = r.read_csv(FIXTURES / "ports/digits.csv")
    ink = digits.iloc[:, :64] > 8
    r.set_seed(2019)
    errors = []
    for _ in range(5):
        i = r.sample(len(ink), 0.6 * len(ink))
        pred = r.knn(r.rows(ink, i), r.rows(ink, -i), r.rows(digits.digit, i), [1, 2, 4, 8])
        errors.append(pred.ne(r.rows(digits.digit, -i), axis=0).mean())
    i = r.sample(len(ink), 100)
    split = r.rows(ink, i), r.rows(ink, -i), r.rows(digits.digit, i)
    cautious = r.knn(*split, k=7, l=6, use_all=False)
    nearest = r.knn1(*split)

    pixels = digits.iloc[:, :64].loc[:, lambda frame: frame.std() > 1]
    search = r.regsubsets(pixels, digits.digit == 8, nvmax=20, method="forward")
    chosen = r.coef(search, r.summary(search).bic.idxmin()).index[1:]
    few = r.knn_cv(pixels[chosen], digits.digit == 8, k=4)

    expected = load("ports/digits")["digits"]
    assert_close(np.transpose(errors), expected["errors"], "rounding")
    assert_close(cautious, expected["cautious"], "exact")
    assert_close(nearest, expected["nearest"], "exact")
    assert list(chosen) == list(expected["chosen"])
    assert list(few) == list(expected["few"])
