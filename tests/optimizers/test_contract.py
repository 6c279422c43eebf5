"""What every optimizer in the registry must do."""

import numpy as np
import pytest

from geoml.errors import FitError
from geoml.optimizers import ALGORITHMS
from geoml.optimizers.search import minimize

everyone = pytest.mark.parametrize("name", ALGORITHMS)
searchers = pytest.mark.parametrize("name", [name for name in ALGORITHMS if name != "random"])

# Away from the centre and the origin, where some algorithms flatter themselves.
OPTIMUM = np.array([0.17, 0.83, 0.71, 0.29])
ROTATION = np.linalg.qr(np.random.default_rng(0).normal(size=(4, 4)))[0]


def turned(X):
    return (X - OPTIMUM) @ ROTATION


def sphere(X):
    return (turned(X) ** 2).sum(axis=-1)


def ellipsoid(X):
    return turned(X) ** 2 @ np.geomspace(1, 10, 4)


def cone(X):
    return np.abs(turned(X)).sum(axis=-1)


def ackley(X):
    z = 10 * turned(X)
    ripples = np.exp(np.cos(2 * np.pi * z).mean(axis=-1))
    return 20 + np.e - 20 * np.exp(-0.2 * np.sqrt((z**2).mean(axis=-1))) - ripples


def run(name, objective=sphere, seeds=(0,), dimensions=4, **keys):
    return minimize(objective, dimensions, ALGORITHMS[name].Settings(**keys), seeds)


class Watched:
    def __init__(self, objective):
        self.objective, self.calls = objective, []

    def __call__(self, X):
        self.calls.append(X.copy())
        return self.objective(X)

    @property
    def points(self):
        return np.concatenate(self.calls, axis=1)


@searchers
@pytest.mark.parametrize("function", [sphere, ellipsoid, cone])
def test_far_better_than_random_on_shifted_rotated_functions(name, function):
    found, chance = (run(each, function, evaluations=4000, repeats=9) for each in (name, "random"))
    assert np.median(found.values) < np.median(chance.values) / 20
    assert found.best(0) == pytest.approx(OPTIMUM, abs=5e-3)


@searchers
def test_the_best_of_the_repeats_gets_past_local_optima(name):
    found, chance = (run(each, ackley, evaluations=4000, repeats=9) for each in (name, "random"))
    assert found.best_value(0) < chance.best_value(0) / 20


@everyone
@pytest.mark.parametrize("evaluations", [1, 3, 37, 401])
def test_spends_the_cap_exactly_inside_the_box_and_returns_the_best_it_saw(name, evaluations):
    downhill_leads_out = Watched(lambda X: X[..., 0] - X[..., 1])
    search = run(name, downhill_leads_out, evaluations=evaluations, repeats=2)
    points = downhill_leads_out.points
    assert points.shape == (2, evaluations, 4)
    assert points.min() >= 0 and points.max() <= 1
    assert search.evaluations.tolist() == [evaluations] * 2
    assert search.values.tolist() == downhill_leads_out.objective(points).min(axis=1).tolist()
    assert search.values.tolist() == downhill_leads_out.objective(search.points).tolist()


@everyone
@pytest.mark.parametrize("cap", [7, 333])
def test_the_cap_overrides_population_and_iterations(name, cap):
    watched = Watched(sphere)
    run(name, watched, population=50, iterations=1000, evaluations=cap)
    assert watched.points.shape[1] == cap


@searchers
def test_schedules_run_their_course_within_the_cap(name):
    capped = run(name, population=10, iterations=100_000, evaluations=1000)
    assert capped.values == run(name, population=10, evaluations=1000).values
    assert capped.values < run("random", evaluations=1000).values


@everyone
@pytest.mark.parametrize("seed", [0, 1])
def test_a_seed_fixes_the_result_whatever_it_is_batched_with(name, seed):
    alone = run(name, seeds=[seed], evaluations=40, repeats=2)
    together = run(name, seeds=[7, seed], evaluations=40, repeats=2)
    assert np.array_equal(together.points[2:], alone.points)
    assert len(set(together.values)) == 4


@everyone
@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("evaluations", [40, 400])
def test_a_non_finite_value_is_worst(name, bad, evaluations):
    search = run(
        name, lambda X: np.where(X[..., 0] > 0.5, bad, sphere(X)), evaluations=evaluations, repeats=2
    )
    assert search.best(0)[0] <= 0.5
    assert search.best_value(0) == pytest.approx(sphere(search.best(0)))


@everyone
def test_a_problem_without_a_finite_value_fails_clearly(name):
    def second_is_undefined(X):
        return sphere(X) * [[1], [np.nan]]

    with pytest.raises(FitError, match="no finite value in 30 evaluations"):
        run(name, second_is_undefined, seeds=[0, 1], evaluations=30)


@everyone
def test_history_is_the_best_so_far(name):
    watched = Watched(sphere)
    search = run(name, watched, evaluations=1500, repeats=2)
    marks = search.history_evaluations
    assert len(marks) <= 100 and marks[-1] == 1500 and (np.diff(marks) > 0).all()
    expected = np.minimum.accumulate(sphere(watched.points), axis=1)[:, marks - 1]
    np.testing.assert_allclose(search.history, expected, rtol=1e-12)


@everyone
def test_tolerance_stops_only_the_runs_that_have_stalled(name):
    clock = iter(range(0, -10_000, -1))

    def flat_and_falling(X):
        return np.ones(X.shape[:2]) * [[0], [next(clock)]]

    search = run(name, flat_and_falling, seeds=[0, 1], dimensions=1, evaluations=2000, tolerance=1e-4)
    assert 500 < search.evaluations[0] < 1000
    assert search.evaluations[1] == 2000


@everyone
@pytest.mark.parametrize("population", [1, 2, 3, 4])
@pytest.mark.parametrize("iterations", [3, 300])
def test_any_population_that_validates_runs(name, population, iterations):
    if name == "de" and population < 4:
        with pytest.raises(ValueError, match="population"):
            run(name, population=population)
        return
    search = run(name, lambda X: X[..., 0], dimensions=1, population=population, iterations=iterations)
    assert search.evaluations[0] == population * (1 + iterations * ALGORITHMS[name].moves)


@pytest.mark.parametrize(
    ("name", "key"),
    [
        (name, key)
        for name, algorithm in ALGORITHMS.items()
        for key in algorithm.Settings.model_fields
        if key not in ALGORITHMS["random"].Settings.model_fields
    ],
)
def test_an_algorithms_own_key_changes_its_search(name, key):
    half = (ALGORITHMS[name].Settings.model_fields[key].default or 1) / 2
    usual, changed = Watched(sphere), Watched(sphere)
    run(name, usual, evaluations=300)
    run(name, changed, evaluations=300, **{key: half})
    assert not np.array_equal(usual.points, changed.points)


@pytest.mark.parametrize("function", [ellipsoid, cone])
def test_auto_in_sixty_evaluations_usually_beats_random_search_in_six_hundred(function):
    """Were the two alike, 16 wins in 20 pairs of independent searches would come once in 170 times."""
    found = run("auto", function, evaluations=60, repeats=20)
    chance = run("random", function, seeds=[1], evaluations=600, repeats=20)
    assert np.count_nonzero(found.values < chance.values) >= 16
