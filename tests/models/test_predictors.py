"""The quick ways of predicting many rows, against the plain ones."""

import numpy as np
import pytest
from models.learners import fitted, friedman
from scipy.spatial.distance import cdist

from geoml.arrays import distinct_rows
from geoml.predictors.kernel import TWICE_NU
from geoml.predictors.neighbours import nearest_rows, suits_a_tree
from geoml.predictors.rough_kernel import RoughSum


@pytest.mark.parametrize("columns", [0, 1, 3])
def test_distinct_rows_rebuild_the_table(columns):
    table = np.random.default_rng(0).integers(2, size=(50, columns)).astype(float)
    rows, position = distinct_rows(table)
    assert len(rows) == 2**columns
    assert np.array_equal(rows[position], table)


@pytest.mark.parametrize("levels", [(500, 500, 500), (500, 4, 500), (3, 2, 500), (3, 2, 2), (30, 30, 30)])
def test_the_rough_sum_is_the_same_however_many_columns_have_few_levels(levels):
    rng = np.random.default_rng(0)
    centres, weights = rng.integers(levels, size=(200, 3)) / levels, rng.normal(size=200)
    points = np.vstack([rng.normal(size=(600, 3)), centres])
    expected = np.exp(-cdist(points, centres, "cityblock")) @ weights
    assert RoughSum(centres, weights).at(points) == pytest.approx(expected, abs=1e-11)


@pytest.mark.parametrize("depth", [1, 4, 6, 12])
def test_trees_give_a_long_table_the_very_digits_that_they_give_its_pieces(depth):
    X, y = friedman(200)
    forest = fitted("rf", X, y, ntree=35, max_depth=depth)
    rows = np.random.default_rng(0).uniform(X.min(axis=0), X.max(axis=0), (1001, X.shape[1]))
    rows[: len(X)] = X
    rows[-3:, 0] = np.nan, np.inf, -np.inf
    in_pieces = np.concatenate([forest.predict(piece) for piece in np.split(rows, 7)])
    assert np.array_equal(forest.predict(rows), in_pieces)


@pytest.mark.parametrize("kernel", ["rbf", *TWICE_NU])
def test_a_gaussian_mean_is_its_covariance_times_its_weights(kernel):
    X, y = friedman(60)
    X[:, 0] = X[:, 0].round(1)
    X[:10] = X[10:20]  # replicates
    mean = fitted("gp", X, y, kernel=kernel, rough=True, directions=1)
    new = friedman(2000)[0] * 1.2
    expected = mean.covariance.against(new, mean.covariance.points(mean.centres)) @ mean.weights
    assert mean.kernel_sum(new) == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("count", [1, 20, 256])
def test_of_rows_that_are_equally_near_the_first_leads(count):
    rng = np.random.default_rng(0)
    points, references = rng.integers(4, size=(600, 3)) / 2, rng.integers(4, size=(256, 3)) / 2
    distances, positions = nearest_rows(points, references, count)
    expected = cdist(points, references)
    assert np.array_equal(positions, expected.argsort(axis=1, kind="stable")[:, :count])
    assert np.array_equal(distances, np.sort(expected, axis=1)[:, :count])


@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_the_tree_search_counts_every_row_tied_with_the_kth(weights):
    rng = np.random.default_rng(0)
    X, y = rng.integers(60, size=(6000, 2)).astype(float), rng.normal(size=6000)
    assert suits_a_tree(len(np.unique(X, axis=0)), 2)
    new = rng.integers(120, size=(200, 2)) / 2 + [0, 0.25]  # each is as far from one side as from the other
    distances = cdist(new / X.std(axis=0), X / X.std(axis=0))
    within = distances <= np.sort(distances, axis=1)[:, [4]] + 1e-9
    assert (within.sum(axis=1) > 5).mean() > 0.5
    shares = within / distances if weights == "distance" else within
    model = fitted("knn", X, y, k=5, weights=weights)
    assert model.predict(new) == pytest.approx(shares @ y / shares.sum(axis=1))
    with np.errstate(all="ignore"):
        assert np.isnan(model.predict(np.array([[np.nan, 1], [1e300, 1]]))).all()
