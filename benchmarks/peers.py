"""The same work in other Python packages. Those that are not installed are left out."""

import os
from importlib.util import find_spec

import numpy as np
import pandas as pd

# Left to itself, adelie pins the whole process to one core when it is imported.
os.environ.setdefault("OMP_PROC_BIND", "FALSE")


def installed(**calls):
    """Keywords are the names to import."""
    shown = {"sklearn": "scikit-learn", "glmnet": "glmstar"}
    return {shown.get(name, name): call for name, call in calls.items() if find_spec(name)}


def model_matrix(d):
    import formulaic

    return formulaic.model_matrix("y ~ .", d.d, context={})


def ols_summary(d):
    import statsmodels.api as sm

    fit = sm.OLS(d.y, sm.add_constant(d.x)).fit()
    return fit.pvalues, fit.rsquared_adj, fit.fvalue


def logistic(d):
    import statsmodels.api as sm

    return sm.GLM(d.y, sm.add_constant(d.x), family=sm.families.Binomial()).fit().bse


def knn(k, tree=True):
    """A tree is hopeless in many dimensions, so `tree=False` spares the wait."""

    def sklearn(d):
        from sklearn.neighbors import KNeighborsClassifier

        return KNeighborsClassifier(k, n_jobs=-1).fit(d.x, d.cl.codes).predict(d.test)

    def pykdtree(d):
        from pykdtree.kdtree import KDTree

        return KDTree(d.x).query(d.test, k)

    return installed(sklearn=sklearn, **({"pykdtree": pykdtree} if tree else {}))


def cv_glmnet(family, *names):
    def ratio(d):
        return 0.01 if d.x.shape[0] < d.x.shape[1] else 1e-4

    def sklearn(d):
        from sklearn.linear_model import LassoCV

        return LassoCV(cv=10, eps=ratio(d), n_jobs=-1).fit(d.x, d.y)

    def adelie(d):
        import adelie as ad

        options = {"n_folds": 10, "min_ratio": ratio(d), "early_exit": True, "progress_bar": False}
        return ad.cv_grpnet(np.asfortranarray(d.x), getattr(ad.glm, family)(d.y), **options)

    def glmnet(d):
        import glmnet

        nets = {"gaussian": glmnet.GaussNet, "binomial": glmnet.LogNet, "poisson": glmnet.FishNet}
        y = pd.DataFrame({"y": d.y})
        return nets[family](response_id="y").fit(d.x, y).cross_validation_path(d.x, y, cv=10)

    calls = {"sklearn": sklearn, "adelie": adelie, "glmnet": glmnet}
    return installed(**{name: calls[name] for name in names})
