from dataclasses import replace

import numpy as np
import pytest

from geoml.models.curves.kind import KIND

FORMS = ["linear", "power", "exponential", "quadratic", "logarithmic"]
GENERATOR = np.random.default_rng(5)
X = np.exp(GENERATOR.uniform(0, 5, 80)).round()
Y = 9 * np.log(X) + 30 + GENERATOR.normal(0, 5, 80)
CASES = [(form, {"loss": loss}) for form in FORMS for loss in ("squared", "log")] + [
    ("a*x/(b + x)", {}),
    ("a*x/(b + x)", {"loss": "log"}),
    ("power", {"bounds": {"a": (0, 100), "b": (0, None)}}),
    ("linear", {"bounds": {"a": (0.5, 1)}}),
    ("linear", {"bounds": {"a": (None, None)}}),
]


def rmse(result, data, loss="squared"):
    scale = np.log if loss == "log" else np.positive
    return np.sqrt(np.mean((scale(result.predictor.predict(data.X)) - scale(data.y)) ** 2))


@pytest.mark.parametrize(("formula", "params"), CASES)
def test_the_recorded_objective_is_the_delivered_curves_and_reaches_the_optimum(formula, params, sample, fit):
    best = rmse(fit(formula, data := sample({"Q": X}, Y), **params), data, params.get("loss"))
    for settings, low, high in (
        ({"name": "random", "evaluations": 3}, 1.001, np.inf),
        ({"name": "pso", "evaluations": 3000}, 1 - 1e-9, 1.001),
    ):
        result = fit(formula, sample({"Q": X}, Y, fallback=False, **settings), **params)
        delivered = rmse(result, data, params.get("loss"))
        assert result.searches[0].objectives[0] == pytest.approx(delivered, rel=1e-10)
        assert result.searches[0].best_known == pytest.approx(best)
        assert low < delivered / best < high


def test_a_short_search_falls_back_to_least_squares(sample, fit):
    result = fit("quadratic", data := sample({"Q": X}, Y, name="random", evaluations=20))
    assert result.searches[0].fell_back
    assert result.predictor.predict(data.X) == pytest.approx(np.polyval(np.polyfit(X, Y, 2), X))


@pytest.mark.parametrize("formula", ["quadratic", "power", "a*x/(b + x)"])
def test_a_fold_does_not_depend_on_what_it_is_batched_with(formula, sample, fit):
    fold = sample({"Q": X[:60]}, Y[:60], whole=False, name="gwo", evaluations=200, repeats=2, fallback=False)
    other = replace(fold, y=fold.y**2, seed=1)
    batched = KIND.fit([KIND.Params(formula=formula)], [other, fold])[0][1]
    assert batched.predictor.text == fit(formula, fold).predictor.text
