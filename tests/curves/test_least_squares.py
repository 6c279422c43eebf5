import csv
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import least_squares, lsq_linear

from geoml.errors import FitError
from geoml.formula import parse

NIST = Path(__file__).parents[3] / "shared" / "data" / "nist"

# formula, true coefficients, the range of each input
SIMULATED = {
    "hoek_brown": ("s3 + ci*sqrt(m*s3/ci + 1)", {"ci": 1.2e8, "m": 17}, {"s3": (0, 6e7)}),
    "hoek_brown_mass": ("s3 + 90*(m*s3/90 + s)^a", {"m": 2.5, "s": 0.004, "a": 0.51}, {"s3": (0, 20)}),
    "hyperbolic": ("e/(a + b*e)", {"a": 2e-8, "b": 3e-6}, {"e": (0, 0.1)}),
    "van_genuchten": (
        "r + (s - r)/(1 + (α*h)^n)^(1 - 1/n)",
        {"r": 0.06, "s": 0.43, "α": 3e-4, "n": 1.7},
        {"h": (0, 1e5)},
    ),
    "fredlund_xing": ("s/ln(exp(1) + (h/a)^n)^m", {"s": 0.4, "a": 80, "n": 2.2, "m": 0.9}, {"h": (1, 1500)}),
    "abrams": ("a/b^w", {"a": 14000, "b": 1.02}, {"w": (35, 80)}),
    "maturity": ("u*exp(-(τ/t)^β)", {"u": 55, "τ": 1.2e5, "β": 0.7}, {"t": (2e4, 2.4e6)}),
    "porosity_cement": (
        "a*(n/c^k)^b*t^d",
        {"a": 3e7, "k": 0.28, "b": -3.1, "d": 0.2},
        {"n": (25, 45), "c": (1, 9), "t": (7, 90)},
    ),
    "settlement_by_year": ("a/(1 + exp(-k*(t - m)))", {"a": 300, "k": 0.4, "m": 2005}, {"t": (1990, 2025)}),
    "bilinear": ("a - b*x - c*max(x - p, 0)", {"a": 1.1, "b": 2e-4, "c": 1e-3, "p": 320}, {"x": (10, 800)}),
    "damped_wave": (
        "a*exp(-d*t)*sin(w*t + p)",
        {"a": 2, "d": 8, "w": 190, "p": 0.6},
        {"t": (0, 0.3)},
    ),
    "threshold": ("a*(x - c)^b", {"a": 0.02, "c": 900, "b": 1.4}, {"x": (1000, 3000)}),
    "hill": ("a*x^n/(k^n + x^n)", {"a": 7, "n": 3, "k": 0.002}, {"x": (0, 0.008)}),
}


def values_of(result):
    return {row["coefficient"]: row["value"] for row in result.tables["coefficients"]}


def simulate(name, rows, seed):
    text, truth, ranges = SIMULATED[name]
    generator = np.random.default_rng(seed)
    columns = {key: np.append(generator.uniform(*ends, rows - 1), ends[0]) for key, ends in ranges.items()}
    exact = parse(text).evaluate(columns | truth)
    y = exact + 0.03 * exact.std() * generator.standard_normal(rows)

    def residuals(shares):
        scaled = {key: value * share for (key, value), share in zip(truth.items(), shares, strict=True)}
        return (parse(text).evaluate(columns | scaled) - y) / y.std()

    told_the_truth = least_squares(residuals, np.ones(len(truth)), xtol=1e-14, ftol=1e-14)
    return text, columns, y, 2 * told_the_truth.cost * y.var()


@pytest.mark.parametrize(("name", "rows"), [*((name, 60) for name in SIMULATED), ("van_genuchten", 6000)])
def test_no_start_does_as_well_as_scipy_started_at_the_truth(name, rows, sample, fit):
    text, columns, y, reference = simulate(name, rows, seed=1)
    data = sample(columns, y)
    assert ((fit(text, data).predictor.predict(data.X) - y) ** 2).sum() <= reference * (1 + 1e-6)


@pytest.mark.skipif(not NIST.exists(), reason="NIST's problems are not distributed with the project")
def test_nist_certified_sums_and_standard_errors(sample, fit):
    with (NIST / "certified.tsv").open() as file:
        problems = list(csv.DictReader(file, delimiter="\t"))
    assert len(problems) == 27
    for problem in problems:
        table = np.genfromtxt(NIST / f"{problem['name']}.csv", delimiter=",", names=True)
        data = sample({name: table[name] for name in table.dtype.names if name != "y"}, table["y"])
        result = fit(problem["formula"], data)
        squares = ((result.predictor.predict(data.X) - data.y) ** 2).sum()
        assert squares == pytest.approx(float(problem["rss"]), rel=1e-6, abs=1e-19), problem["name"]
        if squares > 1e-19:
            errors = sorted(row["standard_error"] for row in result.tables["coefficients"])
            certified = sorted(map(float, problem["standard_errors"].split()))
            assert errors == pytest.approx(certified, rel=0.005, abs=0), problem["name"]


def test_log_loss_is_the_straight_line_through_logarithms(sample, fit):
    generator = np.random.default_rng(0)
    x = generator.uniform(5, 90, 50)
    y = 1e-4 * x**3 * np.exp(generator.normal(0, 1.5, 50))
    slope, intercept = np.polyfit(np.log(x), np.log(y), 1)
    found = values_of(fit("power", sample({"RMR": x}, y), loss="log"))
    assert found == pytest.approx({"a": np.exp(intercept), "b": slope}, rel=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_bounds_give_the_constrained_optimum(seed, sample, fit):
    generator = np.random.default_rng(seed)
    X = generator.normal(size=(30, 3)) + 2
    y = X @ generator.normal(size=3) + generator.normal(size=30)
    bounds = {"a": (0, None), "b": (-0.2, 0.2), "c": (None, 0.1)}
    expected = lsq_linear(X, y, ([0, -0.2, -np.inf], [np.inf, 0.2, 0.1]), method="bvls")
    result = fit("a*u + b*v + c*w", sample(dict(zip("uvw", X.T, strict=True)), y), bounds=bounds)
    assert list(values_of(result).values()) == pytest.approx(expected.x, abs=1e-6)
    at_bound = [row["note"] == "at its bound" for row in result.tables["coefficients"]]
    assert at_bound == list(expected.active_mask != 0)
    assert len(result.notices) == sum(at_bound)


def test_start_chooses_between_equal_optima_but_never_a_worse_one(sample, fit):
    x = np.linspace(-3, 9, 40)
    data = sample({"x": x}, 5 * np.exp(-(((x - 3) / 2) ** 2)) + 0.01 * np.sin(37 * x))
    text = "a*exp(-((x - m)/s)^2)"
    assert values_of(fit(text, data))["s"] == pytest.approx(2, rel=0.01)
    assert values_of(fit(text, data, start={"m": 2, "s": -1}))["s"] == pytest.approx(-2, rel=0.01)
    assert values_of(fit(text, data, start={"m": 500, "s": 0.1}))["m"] == pytest.approx(3, rel=0.01)


def test_a_power_takes_zero_and_a_logarithm_names_the_rows_that_it_cannot(sample, fit):
    x = np.array([1.0, 0, 2, 3, 0, 5])
    data = sample({"cement": x}, 2 * x**1.5)
    assert values_of(fit("power", data)) == pytest.approx({"a": 2, "b": 1.5})
    for failure in (fit("logarithmic", data), fit("ln(cement)", data), fit("linear", data, loss="log")):
        assert isinstance(failure, FitError)
        assert "rows 3, 6" in str(failure)


def test_a_quadratic_far_from_zero_keeps_its_digits(sample, fit):
    x = 2000 + np.arange(25.0)
    y = 0.3 * (x - 2010) ** 2 + np.sin(x)
    data = sample({"year": x}, y)
    result = fit("quadratic", data)
    expected = np.polynomial.Polynomial.fit(x, y, 2)(x)
    assert result.predictor.predict(data.X) == pytest.approx(expected, abs=1e-7)
    written = result.tables["equations"][0]["equation"].removeprefix("y = ")
    assert parse(written).evaluate({"year": x}) == pytest.approx(expected, abs=1e-4)


def test_an_optimum_that_cannot_be_stored_fails_instead_of_stopping_short(sample, fit):
    day = 45000 + np.arange(0.0, 100, 5)
    data = sample({"day": day}, np.exp(0.03 * (day - 45000)))
    assert "nearer origin" in str(fit("exponential", data))
    assert values_of(fit("a*exp(b*(day - 45000))", data)) == pytest.approx({"a": 1, "b": 0.03})


@pytest.mark.parametrize("seed", range(4))
def test_a_wave_is_not_given_as_its_alias(seed, sample, fit):
    month = np.arange(60.0)
    y = 2 * np.cos(2 * np.pi * month / 13) + np.random.default_rng(seed).normal(0, 0.3, 60)
    found = values_of(fit("a*cos(2*pi*t/p)", sample({"t": month}, y, seed=seed)))
    assert found["p"] == pytest.approx(13, rel=0.01)
