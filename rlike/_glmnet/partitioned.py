"""Gaussian fits to partitioned data, which is known only by each fold's moments."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rlike._folds import Folds
from rlike._glmnet.arguments import read_options
from rlike._glmnet.families import family_named
from rlike._glmnet.gram import path_from_moments
from rlike._glmnet.problem import Options, Path, Problem
from rlike._glmnet.solve import FoldSolver
from rlike._moments import Moments, merge, moments
from rlike._partitioned import partitioned_rows
from rlike._prepare import require_columns
from rlike._progress import Progress


class MomentSolver(FoldSolver):
    def __init__(self, parts: Sequence[Moments], options: Options, folds: Folds, rows: int) -> None:
        self._options, self._folds, self._parts, self.rows = options, folds, parts, rows
        self.moments, self.all_moments = list(parts), merge(parts)
        self.is_small = len(options.penalty_factor) <= 40

    def solve_rows(
        self, rows: np.ndarray | None, progress: Progress | None = None, fold: int | None = None
    ) -> Path:
        sums = merge([part for other, part in enumerate(self._parts) if other != fold])
        if not sums.weight:
            raise ValueError("the weights of the training rows are all zero")
        return path_from_moments(sums, self._options, progress=progress)


def refuse_what_needs_rows(asked: dict[str, bool]) -> None:
    for what, is_asked in asked.items():
        if is_asked:
            raise ValueError(f"{what} is not supported on partitioned data")


def read_partitions(
    x: Any,
    y: Any,
    family: str = "gaussian",
    *,
    formula: str | None,
    data: Any,
    strata: Any = None,
    **settings: Any,
) -> tuple[Problem, Options, MomentSolver, Folds]:
    """As `read_arguments`, but it reduces the rows, and the problem only describes the columns."""
    model = family_named(family)
    refuse_what_needs_rows(
        {
            "a family other than gaussian": model.name != "gaussian",
            "strata": strata is not None,
            "a function for exclude": callable(settings.get("exclude")),
        }
    )
    of_rows = ("env", "weights", "offset", "foldid", "nfolds", "fewest_folds")
    given = {name: settings.pop(name) for name in of_rows if name in settings}
    source = partitioned_rows(x, y, formula, data, **given)
    empty = source.empty
    require_columns(empty)
    options = read_options(empty.columns, **settings)
    nothing, offset_given = np.empty(0), given.get("offset") is not None
    problem = Problem(
        model, empty.x, nothing, None, nothing, empty.offset, empty.columns, offset_given
    )
    parts, tally, folds = source.reduce(moments)
    solver = MomentSolver(parts, options, folds.without_rows(), tally.complete)
    return problem, options, solver, folds
