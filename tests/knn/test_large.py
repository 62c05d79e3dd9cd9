"""Larger problems against R, by the method that rlike chooses and by all the others."""

from itertools import chain

import numpy as np
from golden import assert_close, each_case

import rlike as r


def inputs(case):
    n, p, centre, unit = case["n"], case["p"], case["centre"], 10.0 ** case["digits"]
    r.set_seed(n + p)
    x = r.matrix(centre + np.floor(r.rnorm((n + 250) * p) * unit) / unit, ncol=p)
    cl = 1 + (r.runif(n) < 0.4) + (x[:n, 0] > centre)
    if case["sorted"]:
        return np.sort(x[:n], axis=0), x[n:] - 100, cl
    return x[:n], x[n:], cl


@each_case("knn/large")
def test_equals_r(case, each_method):
    for _ in chain(["as chosen"], each_method()):
        train, test, cl = inputs(case)
        pred, prob = r.knn(train, test, cl, case["k"], prob=True, use_all=case["use_all"])
        assert_close(pred, case["codes"], "exact")
        assert_close(prob, case["prob"], "exact")
        assert_close(r.knn1(train, test, cl), case["knn1"], "exact")
        assert r.runif(1)[0] == case["after"]
