"""FNN's knn.reg."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, overload

import numpy as np

from rlike._kernels.neighbour_vote import average
from rlike._knn.inputs import Env, TestRows, check_ks, formula_form, read_test_rows, training_set
from rlike._knn.methods import Bands, Points
from rlike._knn.search import UNRELATED, Queries, in_safe_units, search


@dataclass(frozen=True)
class Regressor:
    """A training set with a numeric response. It can be pickled."""

    x: np.ndarray
    y: np.ndarray
    ks: np.ndarray

    def on_rows(self, rows: np.ndarray) -> "Regressor":
        return Regressor(self.x[rows], self.y[rows], np.minimum(self.ks, len(rows)))

    def means(
        self, queries: Queries, n_jobs: int | None = None, trace_it: bool | None = None
    ) -> np.ndarray:
        """The neighbours' mean response, with a row per k and a column per query."""
        train, test, _ = in_safe_units(self.x, queries.x)
        unit = 2.0**-64 if max(self.y.max(), -self.y.min()) > 1e280 else 1.0  # So no sum overflows.
        y, slots = self.y * unit, self.ks.argsort()
        means = np.empty((len(self.ks), len(test)))

        def consume(bands: Bands, places: np.ndarray) -> None:
            average(bands.rows, bands.spans, places, queries.own_row, y, self.ks, slots, means)

        scaled = Queries(test, queries.own_row)
        search(Points(train), scaled, int(self.ks.max()), 1.0, consume, n_jobs, trace_it)
        means /= unit
        return means


@overload
def knn_reg(
    formula: str,
    train: Any,
    test: Any = None,
    k: int | Iterable[int] = 3,
    *,
    env: Env = None,
    n_jobs: int | None = None,
    trace_it: bool | None = None,
) -> Any: ...
@overload
def knn_reg(
    train: Any,
    test: Any = None,
    y: Any = None,
    k: int | Iterable[int] = 3,
    *,
    n_jobs: int | None = None,
    trace_it: bool | None = None,
) -> Any: ...
@formula_form("formula", "train", "test")  # type: ignore[misc]
def knn_reg(
    train: Any,
    test: Any = None,
    y: Any = None,
    k: int | Iterable[int] = 3,
    *,
    env: Env = None,
    n_jobs: int | None = None,
    trace_it: bool | None = None,
) -> Any:
    """The mean response of the k nearest training rows, as ``FNN::knn.reg(...)$pred`` in R.

    Call it as ``knn_reg(train, test, y, ...)`` or as ``knn_reg(formula, train, test, ...)``.
    The earlier row wins a tie in distance, and nothing is drawn.

    Parameters
    ----------
    train : matrix or data frame
    test : matrix or data frame, optional
        Without it, each training row is predicted from the others.
    y : vector of numbers
        The response of the training rows.
    k, env, n_jobs, trace_it
        As for `knn`.

    Returns
    -------
    Series or DataFrame
        With the index of `test`; for a sequence `k`, a column for each value.

    Examples
    --------
    >>> import rlike as r
    >>> r.knn_reg([1, 2, 4, 8], [0, 7], y=[10, 20, 40, 80], k=2).tolist()
    [15.0, 60.0]
    """
    prepared, test = training_set(train, test, y, "y", env)
    if test is None:
        rows, own_row = TestRows(prepared.x, prepared.index), 0
    else:
        rows, own_row = read_test_rows(prepared.columns, test), UNRELATED
    ks = check_ks(k, len(prepared.x) - (test is None))
    model = Regressor(prepared.x, prepared.numeric_y(), ks.used)
    means = model.means(Queries(rows.x, own_row), n_jobs, trace_it)
    return ks.label(rows.restore(means, np.nan), rows.index)
