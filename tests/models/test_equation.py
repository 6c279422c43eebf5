import re
from dataclasses import replace

import numpy as np
import pytest
from models.learners import sample_of

from geoml.errors import FitError
from geoml.formula import parse
from geoml.models.equations.kind import KIND, EquationParams


def equation_of(X, y, **params):
    fit = KIND.fit_one(EquationParams(**{"form": "classic"} | params), sample_of(X, y))
    return fit, fit.tables["equations"][0]


def test_it_recovers_a_product_of_powers_without_the_idle_input():
    X = np.random.default_rng(0).uniform(1, 9, (30, 3))
    _, row = equation_of(X, 2.5 * X[:, 0] ** 1.5 / X[:, 2] ** 0.5)
    assert (row["formula"], row["coefficients"]) == ("power", 3)
    assert row["equation"] == "y = 2.5 * x0^1.5 * x2^(-0.5)"


def test_it_recovers_a_sum_and_keeps_one_of_two_collinear_inputs():
    X = np.random.default_rng(0).normal(size=(30, 2))
    _, row = equation_of(np.column_stack([X, 2 * X[:, 0], np.ones(30)]), 1 + 3 * X[:, 0] - 0.25 * X[:, 1])
    assert row["equation"] == "y = 1 + 3*x0 - 0.25*x1"
    assert row["validity"].startswith(f"x0 {X[:, 0].min():.4g} to {X[:, 0].max():.4g}; x1 ")


def test_it_prints_no_more_digits_than_the_scatter_and_the_range_call_for():
    rng = np.random.default_rng(0)
    x = np.linspace(1.234567, 8.765432, 12)
    _, row = equation_of(x[:, None], 3.21987 * x - 12.3456 + rng.normal(size=12), form="auto")
    assert re.fullmatch(r"y = -1\d(\.\d)? \+ 3\.\d\d?\*x0", row["equation"])
    assert row["expression"].startswith("(-")
    assert row["validity"] == "x0 1.235 to 8.765"
    assert equation_of(2000 + x[:, None], x)[1]["validity"] == "x0 2001.23 to 2008.77"


@pytest.mark.parametrize("form", ["linear", "power", "auto"])
@pytest.mark.parametrize("seed", range(5))
def test_the_text_gives_the_models_predictions(form, seed):
    rng = np.random.default_rng(seed)
    rock = rng.choice(['a "b"', "Sa"], 80)
    columns = {
        "lime %": rng.integers(5, size=80) * 1.5,
        "pi": rng.normal(size=80),
        "year": 1e5 + rng.random(80),
    }
    X = np.column_stack([*columns.values(), rock == 'a "b"', rock == "Sa"])
    y = np.maximum(X @ [2, 2, 6, 4, 0] - 6e5 - 6 + rng.normal(size=80), 0) * 10.0 ** (3 * seed - 6)
    sample = replace(
        sample_of(X, y), names=(*columns, "rock", "rock"), levels=(None, None, None, 'a "b"', "Sa")
    )
    fit = KIND.fit_one(EquationParams(form=form, beam=2), sample)
    row, predicted = fit.tables["equations"][0], fit.predictor.predict(X)
    assert "rock ==" in row["expression"]
    assert form == "auto" or predicted.min() >= 0
    for text, share in ((row["expression"], 1e-8), (row["equation"].removeprefix("y = "), 0.02)):
        written = parse(text, comparisons=True).evaluate(columns | {"rock": rock.astype(object)})
        np.testing.assert_allclose(written, predicted, atol=share * y.mean(), rtol=share)


def test_left_out_predictions_are_those_of_refitting_without_the_block():
    rng = np.random.default_rng(0)
    X, blocks = rng.normal(size=(30, 2)), np.repeat(np.arange(9), [1, 1, 2, 2, 3, 3, 5, 6, 7])
    y = X @ [3, -2] + rng.normal(size=30)
    fit = KIND.fit_one(EquationParams(form="classic"), replace(sample_of(X, y), blocks=blocks))
    design = np.column_stack([np.ones(30), X])
    for block in range(9):
        out = blocks == block
        refitted = design[out] @ np.linalg.lstsq(design[~out], y[~out])[0]
        np.testing.assert_allclose(fit.left_out[out], refitted, atol=1e-5)


def test_noise_gets_few_terms():
    tables = [np.random.default_rng(seed).normal(size=(60, 201)) for seed in range(10)]
    assert np.mean([equation_of(table[:, 1:], table[:, 0])[1]["coefficients"] for table in tables]) < 1.5


def test_a_product_is_refused_for_a_negative_target():
    with pytest.raises(FitError, match="cannot give -2"):
        equation_of(np.arange(1.0, 11)[:, None], np.arange(-2.0, 8), form="power")


def test_without_inputs_the_search_gives_the_mean():
    y = np.random.default_rng(0).normal(30, 1, 45)
    fit, _ = equation_of(np.empty((45, 0)), y, form="auto")
    assert fit.predictor.predict(np.empty((1, 0))) == pytest.approx(y.mean(), abs=0.15)


def test_the_square_of_a_negative_input_is_predicted_as_it_is_printed():
    X = np.random.default_rng(0).uniform(-4, 4, (60, 1))
    y = 3 + 2 * X[:, 0] ** 2
    fit, row = equation_of(X, y, form="auto")
    assert row["equation"] == "y = 3 + 2*x0^2"
    assert fit.predictor.predict(X) == pytest.approx(y)
