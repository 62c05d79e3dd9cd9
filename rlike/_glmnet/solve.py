"""Paths for all rows and for training sets, with the work that they share done once."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from rlike._frames import is_sparse
from rlike._glmnet.gram import path_from_moments
from rlike._glmnet.problem import Options, Path, Problem
from rlike._glmnet.sparse_moments import sparse_moments
from rlike._glmnet.training import Training, store
from rlike._glmnet.walk import NothingToFit
from rlike._moments import Moments, by_fold, merge, moments
from rlike._progress import Progress

if TYPE_CHECKING:
    from rlike._folds import Folds

_MOST_FOLDS_TO_POOL = 32  # Pooling every training set takes time quadratic in the folds.
_SMALL_VALUES = 2**19  # Cross-products of this size are no burden, however small x is.


def _prefers_moments(problem: Problem, options: Options) -> bool:
    """Cross-products and rows give the same iterates, so this is only a matter of cost."""
    if problem.family.name != "gaussian":
        return False
    count, width = problem.x.shape
    lambdas = options.nlambda if options.lambda_ is None else len(options.lambda_)
    is_tall = not is_sparse(problem.x) and width <= min(count // 4, 2000)
    return width < 500 or (is_tall and lambdas >= 20)


class FoldSolver:
    """Fits all rows, or all but a fold, from any thread."""

    def __init__(
        self,
        problem: Problem,
        options: Options,
        folds: Folds | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self._problem, self._options, self._folds, self._n_jobs = problem, options, folds, n_jobs
        self._storage = None if _prefers_moments(problem, options) else store(problem.x)
        width, size = problem.x.shape[1], problem.x.size
        self.rows = len(problem.weights)  # Those of no weight included.
        #: Whether a path takes less time than handing it to another thread.
        self.is_small = self._storage is None and width <= 40 and size < 2**16
        #: Each fold's own moments of [x, y - offset], if the paths come from those.
        self.moments: list[Moments] | None = None
        if (
            self._storage is None
            and folds is not None
            and folds.count <= _MOST_FOLDS_TO_POOL
            and folds.count * width**2 <= max(size, _SMALL_VALUES)
        ):
            summarise = sparse_moments if is_sparse(problem.x) else moments
            self.moments = by_fold(summarise, *self._least_squares(), folds.held_out(), n_jobs)

    def __getstate__(self) -> dict[str, Any]:
        """Storage is x over again, and quicker to rebuild than to send."""
        return vars(self) | {"_storage": self._storage is not None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _storage=store(state["_problem"].x) if state["_storage"] else None)

    def solve(self, fold: int | None = None, progress: Progress | None = None) -> Path:
        """The path without the rows of a fold, counted from 0. `progress` advances by 1 in all."""
        if fold is None:
            return self.solve_rows(None, progress)
        assert self._folds is not None
        try:
            return self.solve_rows(self._folds.codes != fold, progress, fold)
        except NothingToFit as nothing:
            if progress:
                progress.advance()
            return nothing.null_path()
        except ValueError as error:
            raise ValueError(f"with fold {self._folds.labels[fold]} held out, {error}") from error

    def solve_rows(
        self, rows: np.ndarray | None, progress: Progress | None = None, fold: int | None = None
    ) -> Path:
        """The path for a mask of rows, which `fold`, if given, is the complement of."""
        problem, options = self._problem, self._options
        options = settle_exclusions(problem, options, rows)
        if self._storage is None:
            sums = self.all_moments if rows is None else self._training_moments(rows, fold)
            assert sums is not None
            _require_weight(sums.weight)
            count = len(problem.weights) if rows is None else int(np.count_nonzero(rows))
            return path_from_moments(sums, options, rows=count, progress=progress)
        weights = problem.weights if rows is None else problem.weights * rows
        _require_weight(weights.sum())
        training = Training(problem, options, rows, weights, self._storage, progress)
        return problem.family.solve(training)

    @cached_property
    def all_moments(self) -> Moments | None:
        """Of all rows, if the paths come from moments."""
        return self._training_moments(None, None) if self._storage is None else None

    def _least_squares(self) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        problem = self._problem
        y = problem.y if problem.offset is None else problem.y - problem.offset
        return problem.x, y, None if (problem.weights == 1).all() else problem.weights

    def _training_moments(self, rows: np.ndarray | None, fold: int | None) -> Moments:
        if self.moments is not None and (rows is None or fold is not None):
            return merge([part for other, part in enumerate(self.moments) if other != fold])
        positions = None if rows is None else np.flatnonzero(rows)
        if is_sparse(self._problem.x):
            return sparse_moments(*self._least_squares(), positions)
        return moments(*self._least_squares(), positions, self._n_jobs)


def settle_exclusions(
    problem: Problem, options: Options, rows: np.ndarray | None = None
) -> Options:
    """The options with a function for `exclude` replaced by its answer for these rows."""
    if not callable(options.exclude):
        return options
    chosen = options.exclude(problem if rows is None else problem.take(rows))
    return replace(options, exclude=chosen)


def _require_weight(weight: float) -> None:
    if not weight:
        raise ValueError("the weights of the training rows are all zero")


def solve_path(
    problem: Problem,
    options: Options,
    training_rows: np.ndarray | None = None,
    *,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> Path:
    """The path for all rows, or for those given by mask or by position."""
    mask = None
    if training_rows is not None:
        mask = np.zeros(len(problem.weights), bool)
        mask[training_rows] = True
    return FoldSolver(problem, options, n_jobs=n_jobs).solve_rows(mask, progress)
