"""`step`: stepwise selection of terms by AIC."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rlike._checks import choice, number, whole_number
from rlike._formula.terms import Terms, expand_terms, update_formula
from rlike._lm import tables
from rlike._lm.candidates import GeneralisedPool, LinearPool, Pool, Score, Standing, Term
from rlike._lm.model import Model
from rlike._lm.update import SomeFit, require_fit, run
from rlike._lm.wrapping import wrap_code
from rlike._progress import Progress
from rlike._warn import warn


def step(
    fit: SomeFit,
    scope: Any = None,
    *,
    direction: str | None = None,
    trace: float = 1,
    steps: int = 1000,
    k: float = 2,
) -> SomeFit:
    """Adds or drops one term at a time, for as long as that lowers the AIC.

    A term is dropped only after the interactions that contain it, and added only before them.

    Parameters
    ----------
    fit : Lm or Glm
        The model to start from.
    scope : str or dict, optional
        The formula of the largest model, or a dict of formulas `lower` and `upper`. A dot stands
        for the terms of `fit`, and a fit for its formula.
    direction : {"both", "backward", "forward"}, optional
        The default is "both" with a scope, and otherwise "backward".
    trace : int or bool, default 1
        Whether to print each step's table.
    steps : int, default 1000
        The most steps to take.
    k : float, default 2
        The penalty for each parameter; log(n) gives BIC.

    Returns
    -------
    Lm or Glm
        The chosen fit, with the path to it in `anova`.

    Examples
    --------
    >>> import pandas as pd, rlike as r
    >>> data = pd.DataFrame({"a": [1, 2, 3, 4, 5, 6], "b": [1, 1, 0, 0, 1, 1]})
    >>> data["y"] = [2.1, 3.9, 6.2, 7.8, 10.1, 11.9]
    >>> r.step(r.lm("y ~ a + b", data), trace=0).formula
    'y ~ a'
    """
    require_fit(fit, "step")
    if not isinstance(fit, Model):
        raise ValueError("step takes a fit of one response")
    if direction is None:
        direction = "backward" if scope is None else "both"
    direction = choice("direction", direction, ["both", "backward", "forward"])
    tracing = bool(trace if isinstance(trace, (bool, np.bool_)) else number("trace", trace))
    steps, k = whole_number("steps", steps, 0), number("k", k, -1e300, 1e300)
    with np.errstate(all="ignore"):
        search = _Search(fit, scope, direction, k, tracing)
        formula, path = search.walk(steps)
    chosen = run(search.call.changed(formula))
    chosen.anova = path
    return chosen


class _Move(NamedTuple):
    label: str
    change: str  # As update() takes it.
    df: float
    gain: float  # The size of the change in deviance.
    deviance: float
    aic: float


class _Search:
    def __init__(self, fit: Model, scope: Any, direction: str, k: float, tracing: bool) -> None:
        self.call, self.k, self.tracing = fit._repeatable_call("step"), k, tracing
        self.start, self.rows = fit.formula, len(fit._rows.x)
        self.is_linear = self.call.function == "lm"
        self.pool_of = LinearPool if self.is_linear else GeneralisedPool
        if hasattr(fit, "family") and fit.family.is_quasi:
            raise ValueError("step needs an AIC, which a quasi family does not have")
        lower, upper = _bounds(self.start, scope)
        own = expand_terms(self.start)
        _require_within(lower, own, "the lower scope has the term {}, which the model lacks")
        _require_within(own, upper, "the model has the term {}, which the upper scope lacks")
        self.drops = direction != "forward"
        self.fixed = set(lower.variable_sets) if lower else set()
        self.upper = upper if direction != "backward" else None
        self.widest = self._pool(_joined(self.start, self.upper.spellings if self.upper else ()))
        # Where no row is lost to a missing value, every model has the same rows.
        self.same_rows = not self.widest.rows.omitted.number
        if not self.same_rows and len(self.widest.rows.x) == self.rows:
            narrowest = self._pool(own.text(keep=[]))
            self.same_rows = len(narrowest.rows.x) == self.rows

    def _pool(self, formula: str) -> Pool:
        return self.pool_of(self.call.changed(formula))

    def _pool_for(self, formula: str, model: Terms, added: Mapping[Term, str]) -> Pool:
        if self.same_rows and self.widest.codes_alike([*model.variable_sets, *added]):
            return self.widest
        return self._pool(_joined(formula, list(added.values())))

    def walk(self, steps: int) -> tuple[str, pd.DataFrame]:
        formula, label = self.start, ""
        path: list[tuple[str, int, float, float]] = []
        most = min(steps, len(self.widest.terms.labels)) or 1
        with Progress("step", most, False if self.tracing else None) as progress:
            while True:
                model = expand_terms(formula)
                pool = self._pool_for(formula, model, {})
                if len(pool.rows.x) != self.rows:
                    raise ValueError(
                        f"the number of rows in use changes with the step '{label}'; "
                        "remove the rows with missing values first"
                    )
                standing = pool.own(model)
                rank, deviance = standing.score
                aic = standing.misfit + self.k * rank
                if not path and not np.isfinite(aic):
                    raise ValueError(f"the AIC of this model is {aic}, so step cannot proceed")
                if self.tracing:
                    title = "\nStep" if path else "Start"
                    print(f"{title}:  AIC={tables.number(round(aic, 2))}\n{wrap_code(formula)}\n")
                # As in R, a step that turns out to raise the AIC stands, but is not on the path.
                if path and aic >= path[-1][-1] + 1e-7:
                    break
                path.append((label, pool.nobs - rank, deviance, aic))
                move = len(path) <= steps and self._best_move(formula, model, pool, standing)
                if not move:
                    break
                formula, label = update_formula(formula, f"~ . {move.change}"), move.label
                progress.advance()
        return formula, _path_table(path)

    def _best_move(self, formula: str, model: Terms, pool: Pool, own: Standing) -> _Move | None:
        aic = own.misfit + self.k * own.score.rank
        moves = [_Move("<none>", "", np.nan, np.nan, own.score.deviance, aic)]
        if self.drops and (dropped := _droppable(model, self.fixed)):
            scores = pool.without_each(model, list(dropped))
            moves += self._moves("-", model, dropped, scores, pool, own.score, own)
            if aliased := [move for move in moves if move.df == 0]:
                return aliased[-1]
        if self.upper and (added := _addable(model, self.upper)):
            wider, base = self._pool_for(formula, model, added), own
            if wider is not pool:
                base = wider.own(model)
                if len(wider.rows.x) < self.rows:
                    warn(f"using the {len(wider.rows.x)}/{self.rows} rows from a combined fit")
                if len(moves) == 1:
                    moves[0] = moves[0]._replace(deviance=base.score.deviance)
                    if self.is_linear:
                        moves[0] = moves[0]._replace(aic=base.misfit + self.k * base.score.rank)
            scores = wider.with_each(model, list(added))
            moves += self._moves("+", self.upper, added, scores, wider, base.score, own)
        if len(moves) == 1:
            return None
        # Rounding lets the earlier of two equivalent terms win, as it does in R.
        moves = sorted((m for m in moves if m.df != 0), key=lambda m: round(m.aic, 9))
        if self.tracing:
            print(self._table(moves))
        return moves[0] if moves[0].change else None

    def _moves(
        self,
        sign: str,
        source: Terms,
        terms: Mapping[Term, str],
        scores: list[Score],
        pool: Pool,
        base: Score,
        own: Standing,
    ) -> list[_Move]:
        labels = dict(zip(source.variable_sets, source.labels, strict=True))
        ranks, deviances = np.array(scores).T
        if self.is_linear:
            aics = pool.nobs * np.log(deviances / pool.nobs) + self.k * ranks
        else:  # The current model's AIC, plus what each score differs by from `base`.
            if own.dispersion is None:
                rises = pool.nobs * np.log(deviances / base.deviance)
            else:
                rises = (deviances - base.deviance) / own.dispersion
            aics = own.misfit + rises + self.k * (own.score.rank + ranks - base.rank)
        values = np.array([abs(ranks - base.rank), abs(deviances - base.deviance), deviances, aics])
        return [
            _Move(f"{sign} {labels[term]}", f"{sign} {spelling}", *row)
            for (term, spelling), row in zip(terms.items(), values.T.tolist(), strict=True)
        ]

    def _table(self, moves: list[_Move]) -> tables.Table:
        labels, _, df, gains, deviances, aics = map(list, zip(*moves, strict=True))
        fit = {"Sum of Sq": gains, "RSS": deviances} if self.is_linear else {"Deviance": deviances}
        return tables.Table(tables.anova_cells({"Df": df, **fit, "AIC": aics}), labels)


def _bounds(formula: str, scope: Any) -> tuple[Terms | None, Terms | None]:
    """The smallest and the largest model."""
    if not isinstance(scope, Mapping):
        scope = {"upper": formula if scope is None else scope}
    if unknown := set(scope) - {"lower", "upper"}:
        raise ValueError(f"scope takes the keys 'lower' and 'upper', not {unknown.pop()!r}")
    bounds = []
    for name in ("lower", "upper"):
        bound = scope.get(name)
        bound = bound.formula if isinstance(bound, Model) else bound
        if not (bound is None or isinstance(bound, str)):
            raise TypeError("scope must be a formula, or a dict of formulas 'lower' and 'upper'")
        bounds.append(None if bound is None else expand_terms(update_formula(formula, bound)))
    return bounds[0], bounds[1]


def _require_within(inner: Terms | None, outer: Terms | None, message: str) -> None:
    if inner and outer:
        allowed = set(outer.variable_sets)
        for term, label in zip(inner.variable_sets, inner.labels, strict=True):
            if term not in allowed:
                raise ValueError(message.format(label))


def _joined(formula: str, terms: Sequence[str]) -> str:
    return update_formula(formula, f"~ . + {' + '.join(terms)}") if terms else formula


def _others(terms: Terms, besides: set[Term]) -> dict[Term, str]:
    pairs = zip(terms.variable_sets, terms.spellings, strict=True)
    return {term: spelling for term, spelling in pairs if term not in besides}


def _droppable(model: Terms, fixed: set[Term]) -> dict[Term, str]:
    free = _others(model, fixed)
    interactions = [term for term in free if len(term) > 1]
    return {t: text for t, text in free.items() if not any(map(t.__lt__, interactions))}


def _addable(model: Terms, upper: Terms) -> dict[Term, str]:
    absent = _others(upper, set(model.variable_sets))
    return {t: text for t, text in absent.items() if len(t) == 1 or not any(map(t.__gt__, absent))}


def _path_table(path: list[tuple[str, int, float, float]]) -> pd.DataFrame:
    labels, df, deviances, aics = map(list, zip(*path, strict=True))
    return pd.DataFrame(
        {
            "Step": labels,
            "Df": np.diff(df, prepend=np.nan),
            "Deviance": np.abs(np.diff(deviances, prepend=np.nan)),
            "Resid. Df": df,
            "Resid. Dev": deviances,
            "AIC": aics,
        },
        index=range(1, len(path) + 1),
    )
