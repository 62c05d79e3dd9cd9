import warnings

import numpy as np
import pandas as pd
import pytest
from golden import assert_close, each_case

import rlike as r
from rlike._data.factor import level_names


def check_rows(case):
    numbers = np.arange(1, case["n"] + 1)
    frame = pd.DataFrame({"row": numbers, "other": "a"})
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert_close(r.rows(numbers, case["i"]), case["result"], "exact")
        assert_close(r.rows(frame, case["i"])["row"], case["result"], "exact")
    warned = any("rows of NaN" in str(warning.message) for warning in caught)
    assert warned == np.isnan(case["result"]).any()


def check_matrix(case):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert_close(r.matrix(**case["arguments"]), case["result"], "exact")
    assert bool(caught) == case["warned"]


def check_scale(case):
    arguments = case["arguments"]
    assert_close(r.scale(**arguments), case["result"], "model_matrix")
    frame = r.scale(**{**arguments, "x": pd.DataFrame(arguments["x"])})
    assert_close(frame, case["result"], "model_matrix")
    for name in ("center", "scale"):
        expected = [] if case[name] is None else case[name]
        assert_close(frame.attrs.get(f"scaled:{name}", []), expected, "model_matrix")


def check_factor(case):
    result, expected = r.factor(**case["arguments"]), case["result"]
    assert level_names(result.categories) == list(expected.categories)
    assert list(result.codes) == list(expected.codes)
    assert result.ordered == expected.ordered


CHECKS = {"rows": check_rows, "matrix": check_matrix, "scale": check_scale, "factor": check_factor}


@each_case("data/drawn")
def test_equals_r(case):
    CHECKS[case["call"]](case)


def assert_same_column(actual, expected):
    assert list(actual.isna()) == list(expected.isna())
    actual, expected = actual.dropna(), expected.dropna()
    if isinstance(expected.dtype, pd.CategoricalDtype):
        assert list(actual.cat.categories) == list(expected.cat.categories)
    if expected.dtype.kind in "if":
        assert actual.dtype.kind in "if"
        # R's own reader can be off in the last bit.
        assert_close(actual, expected, "rounding")
    else:
        assert [(type(v), v) for v in actual.tolist()] == [(type(v), v) for v in expected.tolist()]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("left_out", [(), ("sep",)])
@each_case("data/drawn_files")
def test_readers_equal_r(case, left_out):
    names = {"stringsAsFactors": "strings_as_factors", "colClasses": "col_classes"}
    options = {
        names.get(name, name.replace(".", "_")): value
        for name, value in case["options"].items()
        if name not in left_out
    }
    result = getattr(r, case["reader"].replace(".", "_"))(text=case["text"], **options)
    expected = case["result"]
    assert list(result.columns) == list(expected.columns)
    if not isinstance(expected.index, pd.RangeIndex):
        assert level_names(result.index) == list(expected.index)
    for j in range(expected.shape[1]):
        assert_same_column(result.iloc[:, j], expected.iloc[:, j])
