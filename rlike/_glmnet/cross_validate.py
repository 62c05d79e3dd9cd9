"""Fits and scores every fold, beside the fit to all rows."""

from __future__ import annotations

import operator
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from rlike._folds import Folds
from rlike._glmnet import refit
from rlike._glmnet.coefficients import Coefficients
from rlike._glmnet.problem import Options, Path
from rlike._glmnet.relax import Relaxation
from rlike._glmnet.scoring import Score, Scorer
from rlike._glmnet.solve import FoldSolver
from rlike._moments import merge
from rlike._parallel import parallel_map
from rlike._progress import Progress


@dataclass(frozen=True)
class Plan:
    """The checked arguments that say how to cross-validate."""

    measure: str
    grouped: bool = True
    by_fraction: bool = False  # Whether folds line up by step instead of by lambda.
    keep: bool = False
    relaxation: Relaxation | None = None
    gammas: Sequence[float] = (1.0,)  # Ascending.

    @property
    def scored_gammas(self) -> list[float]:
        """The penalised fit is always scored, whether or not it may be chosen."""
        return sorted({*self.gammas, 1.0})


class FoldOutcome(NamedTuple):
    # The first two have an item per scored gamma.
    scores: list[Score]
    links: list[np.ndarray]  # Empty unless they are to be kept.
    warnings: list[str]


@dataclass(frozen=True)
class _FoldTask:
    solver: FoldSolver
    scorer: Scorer
    options: Options
    plan: Plan
    folds: Folds

    def run(
        self,
        lambdas: Callable[[], np.ndarray],
        progress: Progress | None,
        held_out: tuple[int, np.ndarray],
    ) -> FoldOutcome:
        """`lambdas` gives those of the fit to all rows, which may still be under way."""
        (fold, rows), plan = held_out, self.plan
        path = self.solver.solve(fold, progress=progress)
        relaxed = self._relaxed(path, fold, plan.relaxation) if plan.relaxation else path
        moments = self.solver.moments[fold] if self.solver.moments else None
        warnings = list(dict.fromkeys(filter(None, (path.warning, relaxed.warning))))
        outcome = FoldOutcome([], [], warnings)
        for gamma in plan.scored_gammas:
            coefficients = self._aligned(refit.blend(path, relaxed, gamma), lambdas())
            outcome.scores.append(self.scorer.score(coefficients, rows, moments))
            if plan.keep:
                outcome.links.append(self.scorer.link(coefficients, rows))
        return outcome

    def _aligned(self, path: Path, lambdas: np.ndarray) -> Coefficients:
        if self.plan.by_fraction:
            steps = np.arange(len(lambdas)).clip(max=len(path.lambdas) - 1)
            return Coefficients.along(path).take(steps)
        return Coefficients.along(path, lambdas)

    def _relaxed(self, path: Path, fold: int, relaxation: Relaxation) -> Path:
        rows = self.folds.training(fold)
        data: refit.Data
        if self.solver.moments:
            data = merge([part for k, part in enumerate(self.solver.moments) if k != fold])
        else:
            data = self.scorer.problem.take(rows)
        return relaxation.apply(path, data, len(rows), self.options)


def cross_validate(
    solver: FoldSolver,
    scorer: Scorer,
    options: Options,
    plan: Plan,
    folds: Folds,
    *,
    n_jobs: int | None,
    executor: Executor | None,
    trace_it: bool | None,
) -> tuple[Path, list[FoldOutcome]]:
    """The path on all rows, and how each fold's own path does at its lambdas."""
    task = _FoldTask(solver, scorer, options, plan, folds)
    held_out = list(enumerate(folds.held_out()))
    with Progress("cv_glmnet", folds.count + 1, trace_it) as progress:
        if executor is not None:
            path = solver.solve(None, progress=progress)
            run = partial(task.run, path.lambdas.copy, None)
            return path, parallel_map(run, held_out, progress=progress, executor=executor)

        lock, solved = threading.Lock(), list[Path]()

        def lambdas() -> np.ndarray:
            with lock:
                if not solved:
                    solved.append(solver.solve(None, progress=progress))
            return solved[0].lambdas

        # The first job fits all rows, while other threads start on the folds.
        jobs = [lambdas, *(partial(task.run, lambdas, progress, fold) for fold in held_out)]
        _, *outcomes = parallel_map(operator.call, jobs, 1 if solver.is_small else n_jobs)
        return solved[0], outcomes
