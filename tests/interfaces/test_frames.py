"""Other libraries' frames, and awkward arrays, give what plain pandas gives in every model."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from golden import assert_close

import rlike as r

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

RANDOM = np.random.default_rng(3)
NUMBERS = pd.DataFrame(RANDOM.normal(size=(60, 3)).astype("float32"), columns=list("abc"))
X = NUMBERS.to_numpy(float)
Y = X[:, 0] + RANDOM.normal(size=60)
DATA = NUMBERS.assign(
    y=Y,
    g=RANDOM.choice(["Pear", "apple", None], 60, p=[0.5, 0.45, 0.05]),
    f=pd.Categorical(RANDOM.choice(["low", "high"], 60), ["low", "high"]),
    k=pd.array([None, *RANDOM.integers(0, 5, 59)], dtype="Int64"),
    flag=RANDOM.random(60) < 0.5,
)

# Each takes the two leading arguments and new rows, and returns numbers.
MODELS = {
    "lm": lambda a, b, new: r.lm(a, b).predict(new),
    "regsubsets": lambda a, b, new: r.regsubsets(a, b).predict(new, 2),
    "cv_regsubsets": lambda a, b, new: r.cv_regsubsets(a, b).predict(new),
    "glmnet": lambda a, b, new: r.glmnet(a, b).predict(new, 0.05),
    "cv_glmnet": lambda a, b, new: r.cv_glmnet(a, b).predict(new, "lambda.min"),
    "tune_knn": lambda a, b, new: r.tune_knn(a, b, k=[1, 4]).predict(new),
}


def seeded(name, *arguments):
    r.set_seed(1)
    return MODELS[name](*arguments)


def to_polars(frame):
    converted = pl.from_pandas(frame)
    return converted.cast({"f": pl.Enum(["low", "high"])}) if "f" in frame else converted


@pytest.mark.parametrize("convert", [to_polars, pa.Table.from_pandas])
@pytest.mark.parametrize("name", MODELS)
def test_other_frames_in_both_forms(name, convert):
    expected = seeded(name, "y ~ .", DATA, DATA)
    assert_close(seeded(name, "y ~ .", convert(DATA), convert(DATA)), expected, "rounding")
    reordered, y = convert(NUMBERS[list("cab")]), convert(DATA)["y"]
    assert_close(seeded(name, convert(NUMBERS), y, reordered), seeded(name, X, Y, X))


@pytest.mark.parametrize("convert", [to_polars, pa.Table.from_pandas])
def test_other_frames_keep_level_order(convert):
    expected = r.model_matrix("y ~ .", DATA)
    pd.testing.assert_frame_equal(r.model_matrix("y ~ .", convert(DATA)), expected)
    assert list(r.knn_cv(convert(NUMBERS), convert(DATA)["f"]).cat.categories) == ["low", "high"]


def test_polars_needs_no_pyarrow():
    script = """if True:
        import sys
        sys.modules["pyarrow"] = None
        import datetime, polars as pl, rlike as r
        data = pl.DataFrame({
            "y": [1.0, 3, 2, 5, 4, 7], "k": [1, None, 3, 4, 6, 5], "text": list("aabbab"),
            "enum": pl.Series(list("uvuvvu"), dtype=pl.Enum(["v", "u"])),
            "flag": [True, None, False, True, False, True],
            "day": [datetime.date(2020, 1, day) for day in range(1, 7)],
        }).with_columns(kind=pl.col("text").cast(pl.Categorical))
        print(*r.model_matrix("y ~ 0 + k + .", data).columns)
        print(r.lm("y ~ k", r.rows(data, -1), weights="y").predict(data).count())
        print(r.rows(r.scale(data.select("y", "k")), 9).shape, len(r.factor(data["enum"])))
    """
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    expected = ["k texta textb enumu flagTRUE day kindb", "5", "(1, 2) 6"]
    assert done.stdout.splitlines() == expected, done.stderr


def test_polars_keeps_time_zones_and_tolerates_unused_nested_columns():
    times = pd.DataFrame({"t": pd.date_range("2020-01-01", periods=3, freq="h", tz="Asia/Tokyo")})
    frame = pl.from_pandas(times).with_columns(
        pair=pl.struct(a=1, b=2), wide=pl.lit(1, dtype=pl.Int128)
    )
    formula = "~ t + format(t, '%H')"
    pd.testing.assert_frame_equal(r.model_matrix(formula, frame), r.model_matrix(formula, times))


def test_the_index_that_pyarrow_saves_is_no_predictor():
    rows = NUMBERS.iloc[[5, 1, 2, 9]]
    table = pa.Table.from_pandas(rows)
    pd.testing.assert_frame_equal(r.model_matrix("~ .", table), r.model_matrix("~ .", rows))
    assert r.scale(table).column_names == ["a", "b", "c"]


@pytest.mark.parametrize("convert", [pa.Table.from_pandas, pa.RecordBatch.from_pandas])
def test_pyarrow_rows_past_the_end(convert):
    assert r.rows(convert(DATA), [1, 99])["y"].to_pylist() == [Y[0], None]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"y": Y, "a": Y[:5]}, r"data\['a'\] has 5 values"),
        ({"y": Y, "a": X}, r"data\['a'\] must be one column"),
        ({"y": DATA.y[:30], "a": DATA.a[20:50]}, r"data\['a'\] has another index"),
    ],
)
def test_a_dict_must_make_a_frame(columns, message):
    with pytest.raises(ValueError, match=message):
        r.lm("y ~ a", columns)


@pytest.mark.parametrize("fit", [r.lm, r.regsubsets, r.glmnet])
def test_weights_whose_sum_overflows(fit):
    with pytest.raises(ValueError, match="weights are too large"):
        fit(X, Y, weights=np.full(60, 1e308))


def test_values_that_are_no_usable_numbers_are_named():
    with pytest.raises(ValueError, match="k is too large"):
        r.knn(X, X, Y > 0, k=10**400)
    with pytest.raises(ValueError, match="'a' holds a number that is too large"):
        r.lm("y ~ a", DATA.assign(a=pd.Series([10**400] * 60, dtype=object)))
    with pytest.raises(TypeError, match="cl must hold values that can be told apart"):
        r.knn(X, X, pd.Series([[1]] * 60))


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    "convert",
    [
        read_only,
        np.asfortranarray,
        np.ndarray.tolist,
        lambda array: np.repeat(array, 2, axis=0)[::2],
        lambda array: array.astype(object),
        lambda array: array.astype(">f8"),
    ],
)
@pytest.mark.parametrize("name", MODELS)
def test_awkward_arrays(name, convert):
    assert_close(seeded(name, convert(X), convert(Y), convert(X)), seeded(name, X, Y, X))


@pytest.mark.parametrize("name", MODELS)
def test_a_response_in_another_order_is_refused(name):
    with pytest.raises(ValueError, match="another order"):
        seeded(name, NUMBERS, DATA.y[::-1], NUMBERS)


@pytest.mark.parametrize(
    "fit",
    [r.lm, r.regsubsets, r.cv_regsubsets, r.glmnet, r.cv_glmnet, r.tune_knn],
    ids=lambda fit: fit.__name__,
)
def test_every_fit_prints_tidies_pickles_and_escapes_names(fit):
    data = DATA[["a", "b", "y"]].rename(columns={"a": "<b>$x^$"})
    model = pickle.loads(pickle.dumps(fit("y ~ .", data)))
    assert repr(model) == str(model)
    assert "<b>" not in model._repr_html_()
    assert len(r.tidy(model)) > 0
    r.plot(model).figure.canvas.draw()


def test_a_generic_names_what_it_does_not_apply_to():
    with pytest.raises(TypeError, match=r"plot\(\) does not apply to DataFrame"):
        r.plot(DATA)
