import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rlike as r


def positions(n, size):
    r.set_seed(3)
    chosen = r.sample(n, size) - 1
    r.set_seed(3)
    return chosen


@pytest.mark.parametrize(
    "x",
    [
        range(20, 0, -4),
        ["a", "bb", "c", "d"],
        (1, "a", None, 2.5),
        [[1, 2], [3], [4]],
        np.array([0.5, 1.5, 2.5], np.float32),
        pd.Categorical(["u", "v", "w"]),
        pd.Index(["u", "v", "w"]),
        pl.Series([7, 8, 9]),
    ],
)
def test_a_sequence_gives_its_elements(x):
    expected = [list(x)[k] for k in positions(len(x), 3)]
    assert list(r.sample(x, 3)) == expected


def test_a_series_keeps_its_labels():
    x = pd.Series([1.5, 2.5, 3.5], index=[2, 2, 0], name="x")
    expected = x.iloc[positions(3, 2)]
    pd.testing.assert_series_equal(r.sample(x, 2), expected)


def test_a_frame_gives_columns_and_a_matrix_is_read_by_column():
    frame = pd.DataFrame({"a": [1, 2], "b": [3, 4], "c": [5, 6]})
    expected = frame.iloc[:, positions(3, 2)]
    pd.testing.assert_frame_equal(r.sample(frame, 2), expected)
    expected = positions(6, 4) + 1
    assert (r.sample(frame.to_numpy(), 4) == expected).all()


def test_one_element_is_taken_literally():
    assert list(r.sample([10])) == [10]
    assert list(r.sample("word")) == ["word"]
    assert r.sample(0).size == r.sample([]).size == 0


def test_a_huge_range_is_never_built():
    expected = positions(10**15, 5)
    assert (r.sample(range(10**15), 5) == expected).all()


@given(st.lists(st.sampled_from([0, 1e-300, 1e-20, 0.1, 1, 3, 1e308]), min_size=1).filter(any))
def test_weighted_draws_are_distinct_and_never_have_weight_zero(weights):
    weights = np.array(weights)
    possible = np.flatnonzero(weights / weights.max() > 1e-305)
    drawn = r.sample(range(weights.size), possible.size, prob=weights)
    assert len(set(drawn)) == possible.size
    assert weights[drawn].all()


def test_a_vector_for_n_stands_for_its_length():
    assert r.rnorm([5, 5, 5]).shape == (3,)
    assert r.rnorm([5]).shape == r.rnorm(np.int8(5)).shape == (5,)


def test_parameters_of_any_layout_give_the_same_draws():
    means = np.arange(1.0, 21.0)
    means.flags.writeable = False
    r.set_seed(1)
    expected = r.rpois(10, means[::2].tolist())
    for same in (means[::2], means[::2].astype(np.float32), pd.Series(means[::2], dtype="Int64")):
        r.set_seed(1)
        assert (r.rpois(10, same) == expected).all()
    assert expected.dtype == np.int64


def test_a_missing_parameter_warns_and_draws_nothing():
    r.set_seed(1)
    expected = r.rbinom(2, 9, 0.5)
    r.set_seed(1)
    with pytest.warns(UserWarning, match="prob has missing"):
        result = r.rbinom(3, 9, pd.Series([0.5, None, 0.5], dtype="Float64"))
    np.testing.assert_array_equal(result, [expected[0], np.nan, expected[1]])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: r.runif(-1), "n must"),
        (lambda: r.runif(1e12), "n must"),
        (lambda: r.runif(None), "n must"),
        (lambda: r.runif(2, 1, 0), "max must be at least min"),
        (lambda: r.runif(2, 0, np.inf), "max must be finite"),
        (lambda: r.rnorm(2, sd=[1, -1]), "sd must"),
        (lambda: r.rnorm(2, mean="1"), "mean must"),
        (lambda: r.rnorm(2, mean=None), "mean must"),
        (lambda: r.rnorm(2, mean=[]), "mean is empty"),
        (lambda: r.rexp(2, 0), "rate must"),
        (lambda: r.rbinom(2, 2.5, 0.5), "size must"),
        (lambda: r.rbinom(2, np.inf, 0.5), "size must"),
        (lambda: r.rbinom(2, 2, 1.5), "prob must"),
        (lambda: r.rpois(2, np.inf), "lambda_ must"),
        (lambda: r.sample(-3), "x must"),
        (lambda: r.sample(np.nan), "x must"),
        (lambda: r.sample(None), "x must"),
        (lambda: r.sample({1, 2}), "x must"),
        (lambda: r.sample(range(10**30), 1), "x "),
        (lambda: r.sample(10**12), "size must"),
        (lambda: r.sample(3, 4), "replace=True"),
        (lambda: r.sample([], 1, True), "only 0 items"),
        (lambda: r.sample(3, replace="yes"), "replace must"),
        (lambda: r.sample(3, prob=[1, 2]), "prob has 2 values"),
        (lambda: r.sample(2, prob=[1, np.nan]), "prob must"),
        (lambda: r.sample(2, prob=[1, -1]), "prob must"),
        (lambda: r.sample(2, prob=[0, 0]), "prob must"),
        (lambda: r.sample(2, prob=[1, 0]), "positive for only 1"),
        (lambda: r.sample(pd.Series([1, 2]), prob=pd.Series([1, 9], [1, 0])), "another order"),
        (lambda: r.sample_split([]), "y is empty"),
        (lambda: r.sample_split([1, 2], 2), "split_ratio"),
        (lambda: r.sample_split([1, 2], -0.5), "split_ratio"),
        (lambda: r.sample_split([1, 2], group=[1]), "group has 1"),
    ],
)
def test_bad_input_is_named_and_leaves_the_stream_alone(call, message):
    r.set_seed(1)
    expected = r.runif(1)
    r.set_seed(1)
    with pytest.raises((TypeError, ValueError), match=message):
        call()
    assert r.runif(1) == expected
