"""Cross-validation of a penalised path."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from rlike._checks import choice, flag
from rlike._folds import Folds, make_folds
from rlike._glmnet import measures
from rlike._glmnet.arguments import read_arguments
from rlike._glmnet.cross_validate import FoldOutcome, Plan, cross_validate
from rlike._glmnet.cv_result import CvGlmnetFit, CvRelaxedFit, HeldOut
from rlike._glmnet.families.base import Family
from rlike._glmnet.problem import Options
from rlike._glmnet.relax import Relaxation, RelaxedFit, draw_as_r_does, read_gammas
from rlike._glmnet.report import call_text
from rlike._glmnet.result import GlmnetFit
from rlike._glmnet.scoring import Curve, Scorer, mean_and_error
from rlike._glmnet.solve import FoldSolver, settle_exclusions
from rlike._parallel import thread_count
from rlike._warn import warn

GAMMAS = (0, 0.25, 0.5, 0.75, 1)
_DEFAULTS = {
    "type_measure": "default",
    "nfolds": 10,
    "alignment": "lambda",
    "grouped": True,
    "keep": False,
    "parallel": False,
    "relax": False,
}


@overload
def cv_glmnet(
    formula: str,
    data: Any,
    weights: ArrayLike | str | None = ...,
    offset: ArrayLike | str | None = ...,
    lambda_: ArrayLike | None = ...,
    type_measure: str = ...,
    nfolds: int = ...,
    foldid: ArrayLike | str | None = ...,
    alignment: str = ...,
    grouped: bool = ...,
    keep: bool = ...,
    parallel: bool = ...,
    gamma: ArrayLike | None = ...,
    relax: bool = ...,
    trace_it: bool | None = ...,
    *,
    family: str = ...,
    alpha: float = ...,
    n_jobs: int | None = ...,
    executor: Executor | None = ...,
    env: Mapping[str, Any] | None = ...,
    **options: Any,
) -> CvGlmnetFit: ...


@overload
def cv_glmnet(
    x: Any,
    y: Any,
    weights: ArrayLike | None = ...,
    offset: ArrayLike | None = ...,
    lambda_: ArrayLike | None = ...,
    type_measure: str = ...,
    nfolds: int = ...,
    foldid: ArrayLike | None = ...,
    alignment: str = ...,
    grouped: bool = ...,
    keep: bool = ...,
    parallel: bool = ...,
    gamma: ArrayLike | None = ...,
    relax: bool = ...,
    trace_it: bool | None = ...,
    *,
    family: str = ...,
    alpha: float = ...,
    n_jobs: int | None = ...,
    executor: Executor | None = ...,
    **options: Any,
) -> CvGlmnetFit: ...


def cv_glmnet(  # type: ignore[misc]
    x: Any = None,
    y: Any = None,
    weights: Any = None,
    offset: Any = None,
    lambda_: Any = None,
    type_measure: str = "default",
    nfolds: int = 10,
    foldid: Any = None,
    alignment: str = "lambda",
    grouped: bool = True,
    keep: bool = False,
    parallel: bool = False,
    gamma: Any = None,
    relax: bool = False,
    trace_it: bool | None = None,
    *,
    formula: str | None = None,
    data: Any = None,
    n_jobs: int | None = None,
    executor: Executor | None = None,
    **options: Any,
) -> CvGlmnetFit:
    """Chooses glmnet's penalty by cross-validation.

    Call it as ``cv_glmnet(x, y, ...)`` or ``cv_glmnet(formula, data, ...)``.

    Parameters
    ----------
    x, y, formula, data, weights, offset
        As for `glmnet`.
    lambda_ : sequence of float, optional
        By default each fold fits its own path, which is read at the lambdas of the full fit.
    type_measure : {"default", "mse", "mae", "deviance", "class", "auc", "C"}
        The default is "mse" for numeric responses and "deviance" for the others.
    nfolds : int
        At least 3. The folds are drawn from the shared stream, as R draws them.
    foldid : array or str, optional
        A label per row that gives its fold; with a formula, it may name a column.
    alignment : {"lambda", "fraction"}
        Whether the folds' paths line up by lambda or by step.
    grouped : bool
        Whether the standard error is that of the folds' means, or else of the rows' losses. For
        Cox, whether held-out rows are scored within the risk sets of all rows.
    keep : bool
        Keep each row's held-out linear predictors as `fit_preval`.
    parallel : bool
        Has no effect, since folds always run in parallel.
    gamma : sequence of float, optional
        With `relax`, the blends to try; by default 0, 0.25, 0.5, 0.75 and 1.
    relax : bool
        Also choose how far to move towards the unpenalised fit on the same columns.
    trace_it : bool, optional
        Forces the progress bar on or off.
    n_jobs : int, optional
        The most threads to use. Results do not depend on it.
    executor : concurrent.futures.Executor, optional
        Runs the folds there.
    **options
        `family`, `alpha` and the other arguments of `glmnet`.

    Returns
    -------
    CvGlmnetFit

    Examples
    --------
    >>> import rlike as r
    >>> r.set_seed(1)
    >>> x = r.matrix(r.rnorm(500), 100, 5)
    >>> y = 2 * x[:, 0] - x[:, 1] + r.rnorm(100)
    >>> cv = r.cv_glmnet(x, y)
    >>> cv.predict(type="nonzero")
    array([1, 2])
    """
    arguments = {
        **dict(weights=weights, offset=offset, lambda_=lambda_, type_measure=type_measure),
        **dict(nfolds=nfolds, foldid=foldid, alignment=alignment, grouped=grouped, keep=keep),
        **dict(parallel=parallel, gamma=gamma, relax=relax),
    }
    head = {"x": x if formula is None else formula, "y": y if data is None else data}
    fit_call = head | dict(weights=weights, offset=offset, lambda_=lambda_, relax=relax or None)
    cv_call = head | {k: v for k, v in arguments.items() if not _is_default(k, v)}
    fit_call, cv_call = fit_call | options, cv_call | options

    flag("parallel", parallel)
    thread_count(n_jobs)
    relaxation = Relaxation.read(options.pop("maxp", None), options.pop("path", False))
    problem, fit_options, prepared = read_arguments(
        x, y, formula=formula, data=data, weights=weights, offset=offset, foldid=foldid,
        lambda_=lambda_, **options,
    )  # fmt: skip
    folds = make_folds(len(problem.weights), nfolds, prepared.groups.get("foldid"), fewest=3)
    plan = read_plan(
        problem.family, fit_options, len(problem.weights) / folds.count, type_measure, alignment,
        grouped, keep, gamma, relaxation if flag("relax", relax) else None,
    )  # fmt: skip
    if plan.relaxation:
        draw_as_r_does(problem.columns.count, folds.count + 1)
    solver = FoldSolver(problem, fit_options, folds, n_jobs)
    scorer = Scorer(problem, plan.measure, plan.grouped)
    path, outcomes = cross_validate(
        solver,
        scorer,
        fit_options,
        plan,
        folds,
        n_jobs=n_jobs,
        executor=executor,
        trace_it=trace_it,
    )
    fit_options = settle_exclusions(problem, fit_options)
    fit = GlmnetFit(path, problem, fit_options, call_text("glmnet", fit_call), solver.all_moments)
    if plan.relaxation:
        fit = RelaxedFit(fit, plan.relaxation, n_jobs)
    links = [outcome.links for outcome in outcomes] if plan.keep else None
    held_out = HeldOut(folds, prepared.index, plan.scored_gammas, links)
    return conclude(fit, plan, outcomes, held_out, call_text("cv.glmnet", cv_call))


def _is_default(name: str, value: Any) -> bool:
    return isinstance(value, (str, int)) and value == _DEFAULTS.get(name)


def read_plan(
    family: Family,
    options: Options,
    rows_per_fold: float,
    type_measure: str,
    alignment: str,
    grouped: bool,
    keep: bool,
    gamma: Any,
    relaxation: Relaxation | None,
) -> Plan:
    """Checks the arguments, and changes with a warning those that R changes."""
    measure = choice("type_measure", type_measure, ("default", *measures.NAMES))
    if measure not in family.measures:
        if measure != "default":
            warn(
                f"type_measure={measure!r} does not apply to the {family.name} family, which has "
                f"{', '.join(family.measures)}; using {family.measures[0]!r}"
            )
        measure = family.measures[0]
    if measure == "auc" and rows_per_fold < 10:
        warn("type_measure='auc' needs 10 rows a fold, so use fewer folds; using 'deviance'")
        measure = "deviance"
    grouped = flag("grouped", grouped) or measure in measures.RANKING
    if family.stratified and not grouped and rows_per_fold < 10:
        warn("grouped=False needs 10 rows a fold for the Cox family; using grouped=True")
        grouped = True
    if not family.stratified and grouped and rows_per_fold < 3:
        warn("with under 3 rows a fold, the standard error is taken over rows (grouped=False)")
        grouped = False
    by_fraction = choice("alignment", alignment, ("lambda", "fraction")) == "fraction"
    if by_fraction and options.lambda_ is not None:
        warn("alignment='fraction' does not apply when lambda_ is given; using 'lambda'")
        by_fraction = False
    gammas = read_gammas(GAMMAS if gamma is None else gamma) if relaxation else [1.0]
    if gamma is not None and not relaxation:
        warn("gamma is ignored without relax=True")
    return Plan(measure, grouped, by_fraction, flag("keep", keep), relaxation, gammas)


def conclude(
    fit: GlmnetFit, plan: Plan, outcomes: Sequence[FoldOutcome], held_out: HeldOut, call: str
) -> CvGlmnetFit:
    """From the fit to all rows and the folds' scores to the result."""
    family, path, options = fit._problem.family, fit._path, fit._options
    _pass_on_warnings(path.warning, outcomes, held_out.folds)
    units = len(outcomes) if plan.grouped or family.stratified else fit.nobs()
    nzero, curves = _nonzero_counts(fit), {}
    for place, gamma in enumerate(plan.scored_gammas):
        cvm, cvsd = mean_and_error([outcome.scores[place] for outcome in outcomes], units)
        if np.isnan(cvm).all():
            raise ValueError(
                f"type_measure={plan.measure!r} is undefined in every fold, since none holds two "
                "rows that can be compared; use fewer folds"
            )
        curves[gamma] = Curve(fit.lambda_, cvm, cvsd, nzero)
    if plan.relaxation:
        result: CvGlmnetFit = CvRelaxedFit(fit, curves, plan.gammas, plan.measure, held_out, call)
    else:
        result = CvGlmnetFit(fit, curves[1.0], plan.measure, held_out, call)
    full_length = options.nlambda if options.lambda_ is None else len(options.lambda_)
    if 1 < full_length == result._steps[0] + 1 and path.lambdas[-1] > 0:
        remedy = "a smaller lambda_min_ratio" if options.lambda_ is None else "smaller lambdas"
        warn(f"lambda_min is the path's last lambda, so a smaller one may be better; try {remedy}")
    return result


def _pass_on_warnings(own: str | None, outcomes: Sequence[FoldOutcome], folds: Folds) -> None:
    if own:
        warn(own)
    troubled = [fold for fold, outcome in enumerate(outcomes) if outcome.warnings]
    if troubled:
        others = f" (and in {len(troubled) - 1} more)" if len(troubled) > 1 else ""
        first = "; ".join(outcomes[troubled[0]].warnings)
        warn(f"in fold {folds.labels[troubled[0]]}{others}: {first}")


def _nonzero_counts(fit: GlmnetFit) -> np.ndarray:
    """R's `nzero`: the median over classes; if they share columns, those and the intercept."""
    path = fit._path
    if not fit._problem.family.several_predictors:
        return path.df
    counts = np.count_nonzero(path.coefficients, axis=0)
    if fit._shares_columns:
        return counts[0] + (path.intercepts[0] != 0)
    return np.ceil(np.median(counts, axis=0)).astype(int)
