from dataclasses import replace

import numpy as np
import pytest
from models.learners import fitted, friedman, rmse, sample_of, share_key
from sklearn.ensemble import (
    ExtraTreesRegressor,
    GradientBoostingRegressor,
    HistGradientBoostingRegressor,
    RandomForestRegressor,
)
from sklearn.tree import DecisionTreeRegressor

from geoml.models import kind_named
from geoml.models.trees.scaled import Nodes, Scaled
from geoml.records import pack, unpack

KINDS = [
    ("cart", {}),
    ("cart", {"intervals": 6}),
    ("rf", {"ntree": 10}),
    ("extra_trees", {"ntree": 10}),
    ("gbm", {"ntree": 20, "learning_rate": 0.3}),
    ("gbm", {"ntree": 20, "learning_rate": 0.3, "splits": "histogram"}),
]
every_kind = pytest.mark.parametrize(("name", "params"), KINDS)


def from_scikit_learn(estimators, columns):
    trees = [estimator.tree_ for estimator in estimators]
    nodes = [
        Nodes(t.children_left, t.children_right, t.feature, t.threshold, t.value.ravel(), t.max_depth)
        for t in trees
    ]
    unscaled = Scaled(np.empty(0), np.empty(0), np.zeros(columns), np.ones(columns), 0.0, 1.0)
    return unscaled.predictor(nodes).first(len(nodes), 1 / len(nodes))


@pytest.mark.parametrize("forest", [RandomForestRegressor, ExtraTreesRegressor])
@pytest.mark.parametrize("leaves", [None, 9])  # a limit on leaves numbers the nodes in another order
def test_predictor_matches_scikit_learn_even_a_hair_from_each_threshold(forest, leaves):
    X, y = friedman(200, noise=1)
    theirs = forest(20, max_leaf_nodes=leaves, random_state=0).fit(X, y)
    cuts = np.concatenate([tree.tree_.threshold[tree.tree_.feature >= 0] for tree in theirs.estimators_])
    rng = np.random.default_rng(1)
    new = rng.choice(cuts, (5000, 5)) * (1 + rng.choice([0, 1e-12, -1e-12, 4e-8, -4e-8], (5000, 5)))
    assert from_scikit_learn(theirs.estimators_, 5).predict(new) == pytest.approx(theirs.predict(new), 1e-12)


@pytest.mark.parametrize(("depth", "min_leaf"), [(None, 1), (3, 1), (6, 5)])
def test_cart_is_scikit_learns_tree(depth, min_leaf):
    X, y = friedman(150, noise=1)
    theirs = DecisionTreeRegressor(max_depth=depth, min_samples_leaf=min_leaf, random_state=0).fit(X, y)
    ours = fitted("cart", X, y, max_depth=depth, min_leaf=min_leaf)
    # In the smallest nodes several columns part the rows alike, and chance picks one.
    rows = friedman(1000, seed=1)[0] if depth == 3 else X
    assert ours.predict(rows) == pytest.approx(theirs.predict(rows), 1e-12)
    assert ours.leaf_count == theirs.get_n_leaves()


def test_a_row_drawn_twice_counts_once_towards_min_leaf():
    X, y = friedman(200, noise=1)
    for seed in range(5):
        tree = fitted("rf", X, y, seed, ntree=1, min_leaf=6)
        assert np.unique(tree.predict(X), return_counts=True)[1].min() >= 6


def test_a_split_that_gains_nothing_is_taken_for_the_sake_of_the_next():
    X, y = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0.0, 1, 1, 0])
    assert np.array_equal(fitted("cart", X, y).predict(X), y)


def test_a_forest_looks_past_constant_columns():
    x = np.arange(100.0)
    X = np.c_[np.ones((100, 30)), x]
    assert rmse(fitted("rf", X, x, ntree=20, mtry=1), X, x) < 1


@pytest.mark.parametrize("splits", ["best", "histogram"])
def test_boosting_without_chance_is_scikit_learns(splits):
    X, y = friedman(240, noise=1)  # fewer values than bins, so histograms lose nothing
    theirs = GradientBoostingRegressor(n_estimators=25, max_depth=3, min_samples_leaf=8).fit(X, y)
    settings = {"learning_rate": 0.1, "max_depth": 3, "min_leaf": 8, "subsample": 1, "mtry_share": 1}
    ours = fitted("gbm", X, y, ntree=25, splits=splits, **settings)
    assert ours.predict(X) == pytest.approx(theirs.predict(X), 1e-7)


every_booster = pytest.mark.parametrize("splits", ["random", "best", "histogram"])


@every_booster
def test_each_boosted_tree_is_grown_on_rows_of_its_own(splits):
    """A full tree at a learning rate of 1 fits exactly the rows drawn for it, and no others."""
    X, y = friedman(40, noise=1)
    settings = {"learning_rate": 1, "max_depth": 12, "min_leaf": 1, "subsample": 0.25, "mtry_share": 1}
    first, second = (
        np.isclose(fitted("gbm", X, y, ntree=count, splits=splits, **settings).predict(X), y, atol=1e-4)
        for count in (1, 2)
    )
    assert first.sum() == 10
    assert 10 <= second.sum() < 20
    assert (second & ~first).any()


@every_booster
@pytest.mark.parametrize(("min_leaf", "leaves"), [(20, 2), (21, 1)])
def test_min_leaf_counts_the_rows_drawn_for_a_boosted_tree(splits, min_leaf, leaves):
    x = np.arange(80.0)
    model = fitted("gbm", x[:, None], x, ntree=200, splits=splits, subsample=0.5, min_leaf=min_leaf)
    assert (np.diff(model.starts).max() + 1) // 2 == leaves


@pytest.mark.parametrize(("mtry", "share"), [(1, 1 / 5), (3, 3 / 5), (5, 1)])
def test_binned_boosting_tries_mtry_columns_at_a_split(mtry, share):
    X = friedman(100)[0]
    model = fitted(
        "gbm", X, X[:, 2], ntree=300, splits="histogram", learning_rate=1e-4, max_depth=1, mtry=mtry
    )
    assert np.mean(model.feature[model.starts[:-1]] == 2) == pytest.approx(share, abs=0.09)


def test_binned_boosting_is_scikit_learns_on_more_values_than_bins():
    X, y = friedman(1500, noise=1)
    X, new = X.astype(np.float32).astype(float), friedman(1000, seed=1)[0]
    theirs = HistGradientBoostingRegressor(max_iter=10, max_depth=4, min_samples_leaf=30).fit(X, y)
    settings = {"learning_rate": 0.1, "max_depth": 4, "min_leaf": 30, "subsample": 1, "mtry_share": 1}
    ours = fitted("gbm", X, y, ntree=10, splits="histogram", **settings)
    assert ours.predict(new) == pytest.approx(theirs.predict(new), 1e-6)


@pytest.mark.parametrize(
    ("name", "forest"), [("rf", RandomForestRegressor), ("extra_trees", ExtraTreesRegressor)]
)
def test_forests_are_as_accurate_as_scikit_learns(name, forest):
    (X, y), new = friedman(300, noise=1), friedman(1000, seed=1)
    theirs = rmse(forest(100, max_features=3, random_state=0).fit(X, y), *new)
    assert rmse(fitted(name, X, y, ntree=100, mtry=3), *new) == pytest.approx(theirs, rel=0.05)


@pytest.mark.parametrize("intervals", [2, 3, 8])
def test_intervals_limit_the_thresholds_of_each_input(intervals):
    X, y = friedman(240)
    tree = fitted("cart", X, y, intervals=intervals)
    cuts = {(test.column, test.threshold) for path, _ in tree.rules() for test in path}
    assert np.bincount([column for column, _ in cuts]).max() == intervals - 1
    for column, threshold in cuts:
        assert np.count_nonzero(X[:, column] <= threshold) % (240 // intervals) == 0


def test_intervals_can_split_a_rare_value_from_a_common_one():
    x = np.r_[np.zeros(97), 1, 2, 3][:, None]
    tree = fitted("cart", x, (x[:, 0] > 0) * 5.0, intervals=2)
    assert tree.predict(np.array([[0.0], [1.0]])).tolist() == [0, 5]


def test_rules_in_the_inputs_own_units_give_the_predictions():
    X, y = friedman(80)
    X = X * [1e-9, 1, 1e6, 1, 1] + [0, 1e9, 0, 0, -3]
    tree = fitted("cart", X, y + 1e7, max_depth=5)
    by_rules = np.zeros(len(X))
    for path, value in tree.rules():
        by_rules += value * np.all([(X[:, t.column] > t.threshold) == t.above for t in path], axis=0)
    assert by_rules == pytest.approx(tree.predict(X), abs=1e-6)


@pytest.mark.parametrize(
    ("name", "params"), [("rf", {}), ("extra_trees", {}), ("gbm", {}), ("gbm", {"splits": "histogram"})]
)
def test_a_candidate_does_not_depend_on_the_rest_of_its_grid(name, params):
    X, y = friedman(60, noise=1)
    kind = kind_named(name)
    together = kind.fit([kind.Params(ntree=count, **params) for count in (5, 110, 12)], [sample_of(X, y)])
    for count, (fit,) in zip((5, 110, 12), together, strict=True):
        assert np.array_equal(fit.predictor.predict(X), fitted(name, X, y, ntree=count, **params).predict(X))


@pytest.mark.parametrize("name", ["rf", "extra_trees", "gbm"])
def test_equal_effective_mtry_is_one_fit(name):
    assert (
        share_key(name, 5, mtry=6, ntree=50) == share_key(name, 5, mtry=8) == share_key(name, 5, mtry_share=1)
    )
    assert share_key(name, 5, mtry=4) != share_key(name, 5, mtry=5) != share_key(name, 5, mtry=5, min_leaf=9)


@pytest.mark.parametrize("name", ["rf", "extra_trees"])
def test_max_rows_bounds_each_tree(name):
    assert 200 < fitted(name, *friedman(500), ntree=10, max_rows=30).leaf_count <= 300


@every_kind
@pytest.mark.parametrize(("unit", "offset"), [(1e-12, 0), (1, 1e10), (1e200, 0), (1e-200, 0)])
def test_units_and_offsets_do_not_flatten_inputs_or_target(name, params, unit, offset):
    X, y = friedman(120)
    moved = fitted(name, X * unit + offset, y * unit + offset, **params)
    errors = (moved.predict(X * unit + offset) - offset) / unit - y
    assert np.sqrt(np.mean(errors**2)) < 1.3 * rmse(fitted(name, X, y, **params), X, y) + 1e-4


def test_an_input_spanning_many_decades_is_split_at_its_small_end():
    permeability = np.logspace(-15, -1, 57)[:, None]
    y = np.arange(57.0)
    assert np.array_equal(fitted("cart", permeability, y).predict(permeability), y)


@every_kind
def test_degenerate_tables_and_extreme_new_rows(name, params):
    X, y = friedman(20)
    extreme = np.array([[1e308] * 5, [-1e308] * 5])
    assert fitted(name, X, np.full(20, 0.3), **params).predict(extreme).tolist() == [0.3, 0.3]
    assert fitted(name, X[:1], y[:1], **params).predict(X) == pytest.approx(y[0])
    assert np.ptp(fitted(name, np.ones((20, 5)), y, **params).predict(X)) == 0
    model = fitted(name, X, y, **params)
    assert np.array_equal(model.predict(extreme), model.predict(np.sign(extreme) * 2))
    assert model.predict(X[:0]).shape == (0,)


@every_kind
def test_a_saved_model_predicts_the_same(name, params):
    X, y = friedman(50)
    model, arrays = fitted(name, X, y, **params), []
    assert np.array_equal(unpack(pack(model, arrays), arrays).predict(X), model.predict(X))


def test_edited_arrays_cannot_loop():
    X, y = friedman(50)
    tree = fitted("cart", X, y)
    cyclic = replace(tree, left=np.zeros_like(tree.left), depth=10**15)
    assert cyclic.predict(X).shape == (50,)
    assert len(list(cyclic.rules())) <= len(tree.left)
