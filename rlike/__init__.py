"""R's knn, regsubsets, lm and glmnet: the numbers that R prints, with no R installed."""

from importlib import import_module
from typing import TYPE_CHECKING

from rlike._collector import collector_paused

if TYPE_CHECKING:
    from rlike._data.factor import factor as factor
    from rlike._data.matrix import matrix as matrix
    from rlike._data.readers import read_csv as read_csv
    from rlike._data.readers import read_table as read_table
    from rlike._data.rows import rows as rows
    from rlike._data.scale import scale as scale
    from rlike._formula.model_matrix import model_matrix as model_matrix
    from rlike._generics import AIC as AIC
    from rlike._generics import BIC as BIC
    from rlike._generics import coef as coef
    from rlike._generics import confint as confint
    from rlike._generics import deviance as deviance
    from rlike._generics import fitted as fitted
    from rlike._generics import logLik as logLik
    from rlike._generics import nobs as nobs
    from rlike._generics import plot as plot
    from rlike._generics import predict as predict
    from rlike._generics import residuals as residuals
    from rlike._generics import summary as summary
    from rlike._generics import tidy as tidy
    from rlike._generics import vcov as vcov
    from rlike._glmnet.assess import Cindex as Cindex
    from rlike._glmnet.assess import assess_glmnet as assess_glmnet
    from rlike._glmnet.assess import confusion_glmnet as confusion_glmnet
    from rlike._glmnet.assess import roc_glmnet as roc_glmnet
    from rlike._glmnet.cv import cv_glmnet as cv_glmnet
    from rlike._glmnet.fit import glmnet as glmnet
    from rlike._knn.boundary import make_grid as make_grid
    from rlike._knn.boundary import plot_boundary as plot_boundary
    from rlike._knn.classify import knn as knn
    from rlike._knn.classify import knn1 as knn1
    from rlike._knn.classify import knn_cv as knn_cv
    from rlike._knn.distance import rdist as rdist
    from rlike._knn.regress import knn_reg as knn_reg
    from rlike._knn.tune import tune_knn as tune_knn
    from rlike._lm.anova import anova as anova
    from rlike._lm.fit import lm as lm
    from rlike._lm.glm import glm as glm
    from rlike._lm.single_terms import add1 as add1
    from rlike._lm.single_terms import drop1 as drop1
    from rlike._lm.step import step as step
    from rlike._lm.update import update as update
    from rlike._random.distributions import rbinom as rbinom
    from rlike._random.distributions import rexp as rexp
    from rlike._random.distributions import rnorm as rnorm
    from rlike._random.distributions import rpois as rpois
    from rlike._random.distributions import runif as runif
    from rlike._random.sampling import sample as sample
    from rlike._random.split import sample_split as sample_split
    from rlike._random.stream import set_seed as set_seed
    from rlike._subsets.cv import cv_regsubsets as cv_regsubsets
    from rlike._subsets.fit import regsubsets as regsubsets
    from rlike._subsets.leaps import leaps as leaps
    from rlike._subsets.refit import refit as refit

__version__ = "0.1.0"

# Each module is imported at the first use of one of its names, so a script pays for what it calls.
_NAMES_BY_MODULE = {
    "_data.factor": "factor",
    "_data.matrix": "matrix",
    "_data.readers": "read_csv read_table",
    "_data.rows": "rows",
    "_data.scale": "scale",
    "_formula.model_matrix": "model_matrix",
    "_generics": (
        "AIC BIC coef confint deviance fitted logLik nobs plot predict residuals summary tidy vcov"
    ),
    "_glmnet.assess": "Cindex assess_glmnet confusion_glmnet roc_glmnet",
    "_glmnet.cv": "cv_glmnet",
    "_glmnet.fit": "glmnet",
    "_knn.boundary": "make_grid plot_boundary",
    "_knn.classify": "knn knn1 knn_cv",
    "_knn.distance": "rdist",
    "_knn.regress": "knn_reg",
    "_knn.tune": "tune_knn",
    "_lm.anova": "anova",
    "_lm.fit": "lm",
    "_lm.glm": "glm",
    "_lm.single_terms": "add1 drop1",
    "_lm.step": "step",
    "_lm.update": "update",
    "_random.distributions": "rbinom rexp rnorm rpois runif",
    "_random.sampling": "sample",
    "_random.split": "sample_split",
    "_random.stream": "set_seed",
    "_subsets.cv": "cv_regsubsets",
    "_subsets.fit": "regsubsets",
    "_subsets.leaps": "leaps",
    "_subsets.refit": "refit",
}
_MODULE_OF = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names.split()}

if not TYPE_CHECKING:  # Hidden so that an editor still flags a misspelt name.
    __all__ = sorted(_MODULE_OF)

    def __getattr__(name: str) -> object:
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'rlike' has no attribute {name!r}")
        with collector_paused():
            globals()[name] = getattr(import_module(f"rlike.{_MODULE_OF[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
