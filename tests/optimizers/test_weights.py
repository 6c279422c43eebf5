import numpy as np
import pytest
from scipy.optimize import minimize as scipy_minimize

from geoml.optimizers import ALGORITHMS
from geoml.optimizers.weights import exact_weights, fit_weights


def member_errors(seed, members=5, rows=40):
    random = np.random.default_rng(seed)
    return random.normal(size=(rows, 1)) + random.normal(size=(rows, members)) * random.uniform(
        0.1, 2, members
    )


def gram(errors):
    return errors.T @ errors / len(errors)


def rmse(errors, weights):
    return np.sqrt(np.mean((errors @ weights) ** 2))


def settings(name, **keys):
    return ALGORITHMS[name].Settings(**keys)


@pytest.mark.parametrize("seed", range(5))
def test_exact_weights_agree_with_slsqp(seed):
    G = gram(member_errors(seed))
    oracle = scipy_minimize(
        lambda w: w @ G @ w,
        np.full(5, 0.2),
        bounds=[(0, 1)] * 5,
        constraints={"type": "eq", "fun": lambda w: w.sum() - 1},
        tol=1e-14,
    )
    assert exact_weights(G) == pytest.approx(oracle.x, abs=1e-5)


def test_exact_weights_meet_the_optimality_conditions_on_awkward_members():
    random = np.random.default_rng(0)
    for seed in range(300):
        errors = member_errors(seed, members=random.integers(1, 15), rows=random.integers(2, 30))
        twins = errors[:, :2] * (1 + random.choice([0, 1e-12, 1e-7]) * random.normal(size=(len(errors), 1)))
        wild = random.normal(size=(len(errors), 1)) * 10.0 ** random.integers(0, 12)
        G = gram(np.hstack([errors, twins, wild]) * 10.0 ** random.integers(-30, 30))
        w, spread = exact_weights(G), np.sqrt(G.diagonal())
        assert w.min() >= 0 and w.sum() == pytest.approx(1)
        assert (G @ w >= w @ G @ w - 1e-7 * spread * spread.min()).all()  # no member is worth more weight


def test_perfect_members_and_cancelling_errors():
    assert exact_weights(np.diag([0.0, 2.0, 0.0])).tolist() == [0.5, 0, 0.5]
    assert exact_weights(gram(np.array([[1.0, -3.0], [2.0, -6.0]]))) == pytest.approx([0.75, 0.25])


def test_jellyfish_reach_the_optimum_of_every_problem_by_their_own_search():
    errors = [member_errors(seed) for seed in range(6)]
    paper = settings("js", population=85, iterations=1000, beta=5, gamma=0.19, fallback=False)
    weights, record = fit_weights(np.array([gram(each) for each in errors]), paper, seed=0)
    for found, each in zip(weights, errors, strict=True):
        assert rmse(each, found) == pytest.approx(rmse(each, exact_weights(gram(each))), rel=1e-4)
    assert record.objectives == pytest.approx([rmse(errors[0], weights[0])])
    assert record.history[0, 0] > 1.001 * record.best_known


@pytest.mark.parametrize("fallback", [True, False])
def test_a_poor_search_falls_back_unless_told_not_to(fallback):
    errors = member_errors(0)
    starved = settings("random", evaluations=5, repeats=3, fallback=fallback)
    (weights,), record = fit_weights(gram(errors)[None], starved, seed=0)
    assert record.fell_back == fallback
    assert record.objectives.min() > 1.001 * record.best_known
    assert rmse(errors, weights) == pytest.approx(record.best_known if fallback else record.objectives.min())


@pytest.mark.parametrize("name", ALGORITHMS)
@pytest.mark.parametrize("members", [1, 3])
def test_every_optimizer_gives_convex_weights(name, members):
    G = gram(member_errors(1, members))
    (weights,), record = fit_weights(G[None], settings(name, evaluations=500, fallback=False), seed=0)
    assert weights.min() >= 0 and weights.sum() == pytest.approx(1)
    assert record.optimizer == name
    assert record.objectives[0] == pytest.approx(np.sqrt(weights @ G @ weights))
