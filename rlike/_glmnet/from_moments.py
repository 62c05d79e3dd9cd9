"""Gaussian cross-validation of data that is known only by each fold's moments."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from rlike._folds import Folds
from rlike._glmnet.cross_validate import Study, conclude
from rlike._glmnet.cv_plan import CvPlan
from rlike._glmnet.cv_result import CvGlmnetFit
from rlike._glmnet.families import family_named
from rlike._glmnet.gram import path_from_moments
from rlike._glmnet.problem import Options, Path, Problem
from rlike._glmnet.scoring import Scorer
from rlike._glmnet.solve import FoldSolver
from rlike._moments import Moments, merge
from rlike._prepare import Columns
from rlike._progress import Progress


def without_rows(columns: Columns, has_offset: bool, offset_given: bool) -> Problem:
    """A gaussian problem that only describes its columns, to go with moments."""
    empty = np.empty(0)
    x, offset = np.empty((0, columns.count)), empty if has_offset else None
    return Problem(family_named("gaussian"), x, empty, None, empty, offset, columns, offset_given)


class _MomentSolver(FoldSolver):
    def __init__(self, parts: Sequence[Moments], options: Options, folds: Folds) -> None:
        self._options, self._folds, self._parts = options, folds, parts
        self.moments, self.all_moments = list(parts), merge(parts)
        self.is_small = len(options.penalty_factor) <= 40

    def solve_rows(
        self, rows: np.ndarray | None, progress: Progress | None = None, fold: int | None = None
    ) -> Path:
        moments = merge([part for other, part in enumerate(self._parts) if other != fold])
        if not moments.weight:
            raise ValueError("the weights of the training rows are all zero")
        return path_from_moments(moments, self._options, progress=progress)


def cv_from_moments(
    parts: Sequence[Moments],
    problem: Problem,
    options: Options,
    plan: CvPlan,
    folds: Folds,
    calls: tuple[str, str],
    n_jobs: int | None = None,
    trace_it: bool | None = None,
) -> CvGlmnetFit:
    """`parts` are of each fold's own [x, y - offset]; `folds` may have labels but no codes."""
    needs_rows = {
        "type_measure='mae'": plan.measure == "mae",
        "grouped=False, which under 3 rows a fold implies,": not plan.grouped,
        "keep=True": plan.keep,
        "a function for exclude": callable(options.exclude),
    }
    for what, is_asked in needs_rows.items():
        if is_asked:
            raise ValueError(f"{what} is not supported on partitioned data")
    # The study gets no codes, so that no fold's rows are ever listed.
    labels_only = Folds(folds.codes[:0], folds.labels)
    solver = _MomentSolver(parts, options, labels_only)
    study = Study(solver, Scorer(problem, plan.measure, True), options, plan, labels_only)
    result = conclude(study, pd.RangeIndex(len(folds.codes)), calls, n_jobs, None, trace_it)
    result._held_out.folds = folds
    return result
