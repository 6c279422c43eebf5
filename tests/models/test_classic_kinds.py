"""ridge, svr and knn against scikit-learn's own pipelines."""

import numpy as np
import pytest
from models.learners import fitted, friedman, sample_of
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import BayesianRidge, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from geoml.models import kind_named


@pytest.mark.parametrize(
    ("kind", "params", "oracle", "tolerance"),
    [
        ("ridge", {"alpha": 3}, Ridge(3), 1e-9),
        ("ridge", {}, BayesianRidge(), 0.1),
        ("knn", {"k": 4}, KNeighborsRegressor(4, weights="distance"), 1e-6),
        ("knn", {"k": 3, "weights": "uniform"}, KNeighborsRegressor(3), 1e-9),
        ("svr", {"C": 5, "gamma": 0.3}, SVR(C=5, gamma=0.3), 0.02),
        ("svr", {"epsilon": 50}, SVR(C=10, epsilon=50), 1e-9),
    ],
)
def test_predictions_match(kind, params, oracle, tolerance):
    units = [1e-6, 1, 1e3, 5, 1e8]
    (X, y), new = friedman(80, noise=1.0), friedman(30, seed=1)[0]
    X, new = X * units, np.vstack([new, X[:3]]) * units
    model = TransformedTargetRegressor(make_pipeline(StandardScaler(), oracle), transformer=StandardScaler())
    np.testing.assert_allclose(
        fitted(kind, X, y, **params).predict(new), model.fit(X, y).predict(new), atol=tolerance
    )


@pytest.mark.parametrize("kind", ["ridge", "svr", "knn"])
def test_a_constant_input_has_no_effect_whatever_it_holds_later(kind):
    X, y = friedman(20)
    model = fitted(kind, np.column_stack([X, np.full(20, 0.1)]), y)
    np.testing.assert_allclose(
        model.predict(np.column_stack([X, y])), fitted(kind, X, y).predict(X), atol=0.02
    )


def test_tied_neighbours_all_count():
    model = fitted("knn", np.array([[0.1], [0.3], [0.9]]), np.array([1.0, 3.0, 50.0]), k=1, weights="uniform")
    assert model.predict(np.array([[0.2]])) == [2]


@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_hundreds_of_tied_neighbours_all_count(weights):
    x, y = np.arange(900.0) % 3, np.arange(900.0) ** 2
    predicted = fitted("knn", x[:, None], y, k=2, weights=weights).predict(np.array([[0.0], [0.2], [1.5]]))
    assert predicted == pytest.approx([y[x == 0].mean(), y[x == 0].mean(), y[x > 0].mean()])


def test_svr_says_when_it_leaves_rows_out():
    kind = kind_named("svr")
    assert "20 of 30 rows" in kind.fit_one(kind.Params(max_rows=20), sample_of(*friedman(30))).notices[0]
