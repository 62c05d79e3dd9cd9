"""How well linear predictors fit a response.

A link is an array of (models, predictors, rows), and a response one of (columns, rows).
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rlike._glmnet.families.base import Family

NAMES = ("mse", "deviance", "class", "auc", "mae", "C")
#: These rank the rows against each other, and larger is better. The others are losses per row.
RANKING = ("auc", "C")

_LABELS = {
    "mse": "Mean-Squared Error",
    "mae": "Mean Absolute Error",
    "class": "Misclassification Error",
    "auc": "AUC",
    "C": "C-index",
}
_ROUNDING = 1e-14
_LEAST_PROBABILITY = 1e-5  # Keeps one confident mistake from deciding the deviance.


class Observed(NamedTuple):
    """A response in the form that the measures read."""

    y: Any  # (columns, rows), each row's classes summing to 1; or a Survival.
    weights: np.ndarray  # Of rows of counts, times their totals.

    @classmethod
    def of(cls, family: Family, y: Any, weights: np.ndarray) -> "Observed":
        if family.stratified:
            return cls(y, weights)
        columns = np.atleast_2d(y.T)
        if "class" not in family.measures:
            return cls(columns, weights)
        totals = columns.sum(axis=0)
        return cls(columns / np.where(totals > 0, totals, 1), weights * totals)

    def take(self, rows: np.ndarray) -> "Observed":
        y = self.y.take(rows, axis=1) if isinstance(self.y, np.ndarray) else self.y[rows]
        return Observed(y, self.weights[rows])


def label(family: Family, measure: str) -> str:
    return _DEVIANCES[family.name][0] if measure == "deviance" else _LABELS[measure]


def _fitted(family: Family, link: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The mean of each column of y. Two classes have one linear predictor between them."""
    mean = family.inverse_link(link)
    return mean if link.shape[1] == len(y) else np.concatenate([1 - mean, mean], axis=1)


def _squared_error(family: Family, link: np.ndarray, y: np.ndarray) -> np.ndarray:
    errors = _fitted(family, link, y) - y
    return np.square(errors, out=errors).sum(axis=1)


def _absolute_error(family: Family, link: np.ndarray, y: np.ndarray) -> np.ndarray:
    errors = _fitted(family, link, y) - y
    return np.abs(errors, out=errors).sum(axis=1)


def likeliest(link: np.ndarray) -> np.ndarray:
    """The codes of the predicted classes, as (models, rows); -1 where the link is missing.

    Classes of equal size tie in the null model. The first wins, whatever the rounding.
    """
    highest = link.max(axis=1)
    if link.shape[1] == 1:
        codes = highest > _ROUNDING
    else:
        codes = (link >= highest[:, None] - _ROUNDING).argmax(axis=1)
    return np.where(np.isnan(highest), -1, codes)


def _misclassified(family: Family, link: np.ndarray, y: np.ndarray) -> np.ndarray:
    return 1 - np.take_along_axis(y, likeliest(link), axis=0)


def _y_log_y(y: np.ndarray) -> np.ndarray:
    return y * np.log(np.where(y > 0, y, 1))


def _class_deviance(family: Family, link: np.ndarray, y: np.ndarray) -> np.ndarray:
    logs = _fitted(family, link, y).clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
    np.log(logs, out=logs)
    return 2 * (_y_log_y(y).sum(axis=0) - np.einsum("mkr,kr->mr", logs, y))


def _poisson_deviance(family: Family, link: np.ndarray, y: np.ndarray) -> np.ndarray:
    return 2 * ((_y_log_y(y) - y) - (y * link[:, 0] - np.exp(link[:, 0])))


Loss = Callable[[Family, np.ndarray, np.ndarray], np.ndarray]

_DEVIANCES: dict[str, tuple[str, Any]] = {
    "gaussian": ("Mean-squared Error", _squared_error),
    "mgaussian": ("Mean-squared Error", _squared_error),
    "binomial": ("Binomial Deviance", _class_deviance),
    "multinomial": ("Multinomial Deviance", _class_deviance),
    "poisson": ("Poisson Deviance", _poisson_deviance),
    "cox": ("Partial Likelihood Deviance", None),
}
_LOSSES: dict[str, Loss] = {"mse": _squared_error, "mae": _absolute_error, "class": _misclassified}


def losses(family: Family, measure: str, link: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The loss of each model on each row."""
    loss = _DEVIANCES[family.name][1] if measure == "deviance" else _LOSSES[measure]
    with np.errstate(over="ignore", invalid="ignore"):
        return loss(family, link, y)


def ranking(family: Family, link: np.ndarray, observed: Observed) -> np.ndarray:
    """Each model's AUC or C-index; NaN if no two rows can be compared."""
    if family.stratified:
        from rlike._glmnet.concordance import concordance

        return concordance(link[:, 0], observed.y, observed.weights)
    with np.errstate(over="ignore", invalid="ignore"):
        return _area_under_curve(family.inverse_link(link)[:, 0], *observed.y * observed.weights)


def _area_under_curve(
    scores: np.ndarray, failures: np.ndarray, successes: np.ndarray
) -> np.ndarray:
    """The chance that a success scores above a failure, a tie counting half."""
    order = scores.argsort(axis=1)
    rises = np.diff(np.take_along_axis(scores, order, axis=1), axis=1) > 0
    total = failures.sum()
    # The failures up to each rise in score; a tied run reads them at its two ends.
    passed = failures[order[:, :-1]].cumsum(axis=1)
    below, not_above = np.zeros(scores.shape), np.full(scores.shape, total)
    below[:, 1:] = np.maximum.accumulate(np.where(rises, passed, 0), axis=1)
    not_above[:, -2::-1] = np.minimum.accumulate(np.where(rises, passed, total)[:, ::-1], axis=1)
    lead = (successes[order] * (below + not_above - total)).sum(axis=1)
    return (lead / (total * successes.sum()) + 1) / 2
