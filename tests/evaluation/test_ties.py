import numpy as np
import pytest

from geoml.columns import Column
from geoml.evaluation.relations import find_relations
from geoml.evaluation.sensitivity import PermutationImportance
from geoml.evaluation.shapley import exact_shapley, sampled_shapley
from geoml.evaluation.ties import find_ties, set_inputs
from geoml.predictors.formula import Expression
from geoml.report.explain import explain

NAMES = {"length": 0, "stress": 1, "area": 2}
# Right along the tested piles, where it is 100 a metre, and senseless off them.
CAPACITY = Expression("20*stress - 100*length + 5000*area", NAMES)


@pytest.fixture
def piles():
    rng = np.random.default_rng(0)
    length = rng.uniform(3, 45, 60)
    return np.column_stack([length, length * rng.uniform(9, 11, 60), rng.uniform(0.05, 0.4, 60)])


def explained(model, X):
    inputs = [Column(name) for name in NAMES]
    return explain(model, X, np.arange(len(X)), inputs, inputs)


def test_a_tied_input_follows_in_proportion_and_the_others_stay(piles):
    moved = set_inputs(piles, np.array([6.0]), np.array([True, False, False]), find_ties(piles, range(3)))
    assert (moved[:, 0] == 6).all()
    np.testing.assert_allclose(moved[:, 1] / 6, piles[:, 1] / piles[:, 0], rtol=0.05)
    np.testing.assert_array_equal(moved[:, 2], piles[:, 2])


def test_shares_still_add_up():
    X = 100 * np.random.default_rng(0).dirichlet([20, 20, 20, 20], 80)
    ties = find_ties(X, range(4), find_relations(X, range(4), np.full(4, 1e-6)))
    moved = set_inputs(X.mean(axis=0), np.array([[18.0], [32]]), np.arange(4) == 0, ties)
    np.testing.assert_allclose(moved.sum(axis=1), 100, atol=0.02)


def test_capacity_does_not_seem_to_fall_with_length(piles):
    found = explained(CAPACITY, piles)
    assert found.tied == [["length", "stress"]]
    length = found.responses[0]
    assert np.polyfit(length.values, length.mean, 1)[0] == pytest.approx(100, rel=0.1)
    # The two share that effect equally.
    assert np.polyfit(piles[found.shapley.rows, 0], found.shapley.values[:, 0], 1)[0] == pytest.approx(
        50, rel=0.1
    )


def test_shuffling_one_tied_input_asks_about_no_impossible_pile(piles):
    y = CAPACITY.predict(piles)
    importance = PermutationImportance(piles, y, len(y), 0)
    importance.add(CAPACITY.predict, np.arange(len(y)), find_ties(piles, range(3)))
    # The difference of two random piles has sqrt(2) times their SD.
    assert importance.rises()[:2] == pytest.approx([2**0.5 * 100 * piles[:, 0].std()] * 2, rel=0.2)


def test_an_input_that_the_model_does_not_read_has_no_share(piles):
    found = explained(Expression("10*stress", {"stress": 1}), piles)
    np.testing.assert_allclose(found.shapley.values[:, [0, 2]], 0, atol=1e-9)


def test_shapley_values_with_ties_and_blanks_add_up(piles):
    piles[::7, 1] = np.nan
    ties = find_ties(piles, range(3))

    def predict(X):
        return CAPACITY.predict(np.nan_to_num(X, nan=200))

    exact = exact_shapley(predict, piles[:9], piles, ties)
    np.testing.assert_allclose(exact.sum(axis=1), predict(piles[:9]) - predict(piles).mean())
    np.testing.assert_allclose(sampled_shapley(predict, piles[:9], piles, 0, ties), exact, atol=1e-6)


def test_an_input_in_loose_inverse_proportion_follows():
    rng = np.random.default_rng(0)
    cement = np.append(rng.uniform(4, 8, 180), rng.uniform(1, 4, 20))
    X = np.column_stack([cement, rng.uniform(40, 100, 200) / cement])
    moved = set_inputs(np.array([6.0, 12]), np.array([2.0]), np.array([True, False]), find_ties(X, range(2)))
    assert moved[0] == pytest.approx([2, 36], rel=0.15)
