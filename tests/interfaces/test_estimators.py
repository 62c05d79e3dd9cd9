import numpy as np
import pytest
from golden import assert_close
from sklearn.base import is_classifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import rlike as r
import rlike.sklearn as estimators

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

RANDOM = np.random.default_rng(1)
X = RANDOM.normal(size=(120, 5))
Y = 2 * X[:, 0] - X[:, 1] + RANDOM.normal(size=120)
CLASSES = np.array(["low", "mid", "top"])[np.digitize(Y, [-1, 1])]
GRIDS = {
    "KnnClassifier": {"k": [2, 8]},
    "KnnRegressor": {"k": [2, 8]},
    "BestSubsetRegressor": {"size": [1, "cp", "adjr2", "cv"]},
    "CvGlmnetRegressor": {"alpha": [0.5, 1]},
    "CvGlmnetClassifier": {"s": ["lambda.min", 0.1]},
}


@parametrize_with_checks([getattr(estimators, name)() for name in estimators.__all__])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("name", estimators.__all__)
def test_a_grid_search_over_a_pipeline_repeats_and_leaves_the_stream_alone(name):
    estimator = getattr(estimators, name)(random_state=3)
    grid = {f"{name.lower()}__{key}": values for key, values in GRIDS[name].items()}
    search = GridSearchCV(make_pipeline(StandardScaler(), estimator), grid, cv=3)
    y = CLASSES if is_classifier(estimator) else Y
    r.set_seed(1)
    scores = [search.fit(X, y).cv_results_["mean_test_score"].tolist() for _ in range(2)]
    after = r.runif(1)
    r.set_seed(1)
    assert after == r.runif(1)
    assert scores[0] == scores[1]
    assert search.best_score_ > 0.5


def test_random_state_means_what_set_seed_means():
    r.set_seed(7)
    expected = r.knn(X[:80], X[80:], CLASSES[:80], k=4)
    model = estimators.KnnClassifier(4, random_state=7).fit(X[:80], CLASSES[:80])
    assert model.predict(X[80:]).tolist() == expected.tolist()

    r.set_seed(7)
    expected = r.cv_glmnet(X, Y).predict(X)
    assert_close(estimators.CvGlmnetRegressor(random_state=7).fit(X, Y).predict(X), expected)

    r.set_seed(7)
    expected = r.cv_glmnet(X, CLASSES, family="multinomial").predict(X, type="response")
    model = estimators.CvGlmnetClassifier(random_state=7).fit(X, CLASSES)
    assert_close(model.predict_proba(X), expected)

    r.set_seed(7)
    expected = r.cv_regsubsets(X, Y).predict(X)
    model = estimators.BestSubsetRegressor("cv", random_state=7).fit(X, Y)
    assert_close(model.predict(X), expected)


def test_a_fitted_classifier_repeats_its_draws_among_the_likeliest_classes():
    model = estimators.KnnClassifier(2).fit(X[:60], CLASSES[:60])
    predicted, shares = model.predict(X[60:]), model.predict_proba(X[60:])
    assert predicted.tolist() == model.predict(X[60:]).tolist()
    assert_close(shares[predicted[:, None] == model.classes_], shares.max(axis=1), "exact")


def test_a_size_beyond_the_rank_gives_the_largest_model():
    model = estimators.BestSubsetRegressor(3).fit(X[:, [0, 1, 0]], Y)
    assert model.support_.tolist() == [True, True, False]
