from dataclasses import replace

import numpy as np
import pytest
from models.learners import fitted, friedman, rmse, sample_of
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal, norm
from sklearn.gaussian_process.kernels import RBF, Matern

from geoml.models.gp.kind import KIND
from geoml.models.gp.learn import learn
from geoml.models.gp.likelihood import JITTER, Likelihood, Patch
from geoml.models.gp.params import GaussianParams
from geoml.models.gp.posterior import exact_posterior, summary_posterior
from geoml.models.gp.priors import Prior, default_priors, prior_means
from geoml.models.gp.scaling import Powers, fit_spacing, input_shifts
from geoml.predictors.kernel import correlation

KERNELS = {"matern12": Matern(nu=0.5), "matern32": Matern(nu=1.5), "matern52": Matern(nu=2.5), "rbf": RBF()}


def learned_from(X, y, blocks=None, **params):
    rows, columns = np.arange(len(X)), np.arange(X.shape[1])
    sample = replace(sample_of(X, y), blocks=rows if blocks is None else blocks)
    return learn(GaussianParams(**params), sample, columns, rows)


def likelihood_with_every_part(kernel, objective="likelihood"):
    """On zeros, negatives, an indicator and replicates, at hyperparameters away from the prior's."""
    rng = np.random.default_rng(1)
    X = np.column_stack(
        [rng.lognormal(size=24), rng.normal(size=24), rng.integers(4, size=24), np.arange(24) % 2]
    )
    y, indicator, blocks = rng.lognormal(size=(24, 1)), np.arange(4) == 3, rng.integers(12, size=24)
    places = fit_spacing(X, indicator).apply(X)
    patch = Patch.of(np.arange(24), blocks, places)
    patch = replace(patch, gaps=patch.gaps.astype(float))  # differences need double precision
    target = Powers.of(y, np.zeros(1), np.array([False]))
    params = GaussianParams(kernel=kernel, objective=objective, directions=2, noise="varying")
    likelihood = Likelihood(params, Powers.of(X, input_shifts(X), indicator), ~indicator, target, [patch])
    priors = default_priors(params, 24, 4, 3, True)
    means = prior_means(priors | {"target_power": Prior(1, 0.5, 0.1)})
    values = {name: mean + 0.2 * rng.normal(size=mean.size) for name, mean in means.items()}
    return likelihood, values, places, blocks, y[:, 0]


@pytest.mark.parametrize("kernel", KERNELS)
def test_kernels_are_scikit_learns(kernel):
    A = np.random.default_rng(0).normal(size=(9, 3))
    np.testing.assert_allclose(correlation(kernel, cdist(A, A, "sqeuclidean"))[0], KERNELS[kernel](A))


@pytest.mark.parametrize("objective", ["likelihood", "left_out"])
@pytest.mark.parametrize("kernel", KERNELS)
def test_every_derivative_matches_finite_differences(kernel, objective):
    likelihood, values, *_ = likelihood_with_every_part(kernel, objective)
    gradient = likelihood(values)[1]
    for name, value in values.items():
        steps = 1e-5 * np.eye(len(value))
        rises = [
            likelihood(values | {name: value + h})[0] - likelihood(values | {name: value - h})[0]
            for h in steps
        ]
        np.testing.assert_allclose(gradient[name], np.array(rises) / 2e-5, rtol=1e-4, atol=1e-6, err_msg=name)


def joint_log_density(K, z, blocks):
    return multivariate_normal(cov=K).logpdf(z)


def log_density_of_each_row_without_its_block(K, z, blocks):
    total = 0
    for row, block in enumerate(blocks):
        rest = blocks != block
        weights = np.linalg.solve(K[np.ix_(rest, rest)], K[rest, row])
        total += norm(weights @ z[rest], np.sqrt(K[row, row] - weights @ K[rest, row])).logpdf(z[row])
    return total


@pytest.mark.parametrize(
    ("objective", "oracle"),
    [("likelihood", joint_log_density), ("left_out", log_density_of_each_row_without_its_block)],
)
def test_the_objective_is_a_density_of_the_measured_targets(objective, oracle):
    likelihood, values, places, blocks, y = likelihood_with_every_part("matern52", objective)
    size = {name: np.exp(value) for name, value in values.items()}
    Z, power = likelihood.warped(values).values, values["target_power"][0]
    smooth = np.hstack([Z * size["scales"] * size["common_scale"], Z @ values["directions"].reshape(4, 2)])
    K = 1 + size["linear_variance"] * Z @ Z.T + size["smooth_variance"] * Matern(nu=2.5)(smooth)
    K += size["rough_variance"] * np.exp(-cdist(places.T, places.T, "cityblock", w=size["rough_scales"]))
    K += size["block_variance"] * (blocks[:, None] == blocks)
    K += np.diag(size["noise"] * np.exp(likelihood.plain @ values["noise_slopes"]) + JITTER)
    powered = y**power
    log_density = oracle(K, (powered - powered.mean()) / powered.std(), blocks)
    log_density += np.log(power * y ** (power - 1) / powered.std()).sum()
    constant = 12 * np.log(2 * np.pi) + np.log(y).sum()
    assert likelihood(values)[0] + constant == pytest.approx(-log_density, rel=1e-6)


def test_a_summary_at_every_row_is_the_exact_posterior():
    X, y = friedman(60, noise=1.0)
    learned, z, blocks = learned_from(X, y), y - y.mean(), np.arange(60)
    K = learned.covariance.against(friedman(20, seed=1)[0], learned.covariance.points(X))
    exact = K @ exact_posterior(learned, X, z, blocks).weights
    np.testing.assert_allclose(K @ summary_posterior(learned, X, z, blocks, X).weights, exact, atol=1e-3)


def test_a_long_table_is_summarised_and_still_uses_every_row():
    X, y = friedman(2500, noise=2.0)
    settings = {"centres": 150, "search_rows": 400}
    model, short = fitted("gp", X, y, **settings), fitted("gp", X[:400], y[:400], **settings)
    assert len(model.centres) == 150
    assert rmse(model, *friedman(500, seed=1)) < 0.7 * rmse(short, *friedman(500, seed=1))


def test_it_finds_the_inputs_that_matter():
    rng = np.random.default_rng(0)
    X = rng.random((100, 6))
    scales = learned_from(X, np.sin(6 * X[:, 0]) * X[:, 1] + rng.normal(0, 0.02, 100)).covariance.scales
    assert scales[:2].min() > 3 * scales[2:].max()


def test_screening_keeps_straight_and_curved_effects():
    rng = np.random.default_rng(0)
    X = rng.random((120, 40))
    y = 2 * X[:, 7] + np.sin(4 * X[:, 20]) + X[:, 33] + rng.normal(0, 0.1, 120)
    assert fitted("gp", X, y, max_columns=3).covariance.columns.tolist() == [7, 20, 33]


def test_it_learns_the_logarithms_of_a_product_of_powers():
    rng = np.random.default_rng(0)
    X = rng.lognormal(size=(120, 2))
    learned = learned_from(X, X[:, 0] ** 1.5 / X[:, 1] * rng.lognormal(0, 0.1, 120))
    assert learned.power < 0.1
    assert np.abs(learned.covariance.warp.power).max() < 0.15


@pytest.mark.parametrize(
    ("law", "helped", "plain"),
    [
        (lambda X: 2 * (X[:, 0] > 0.5) + X[:, 1] * (X[:, 2] > 0.4), {}, {"rough": False}),
        (lambda X: np.sin(3 * X.sum(axis=1)), {"directions": 2}, {}),
    ],
    ids=["steps", "one direction"],
)
def test_each_part_helps_on_the_law_it_is_for(law, helped, plain):
    rng = np.random.default_rng(0)
    X, new = rng.random((150, 4)), rng.random((500, 4))
    y = law(X) + rng.normal(0, 0.1, 150)
    errors = [rmse(fitted("gp", X, y, kernel="rbf", **params), new, law(new)) for params in (helped, plain)]
    assert errors[0] < 0.85 * errors[1]


def test_heavy_tails_discount_a_few_wrong_results():
    X, y = friedman(120, noise=0.3)
    y[::30] += 25
    new = friedman(400, seed=1)
    assert rmse(fitted("gp", X, y, noise="heavy_tailed"), *new) < 0.7 * rmse(fitted("gp", X, y), *new)


def test_copied_rows_are_not_taken_for_a_lack_of_noise():
    blocks = np.tile(np.arange(60), 3)
    # One table of 60 rows fixes its noise only to a factor of two.
    ratios = [
        learned_from(X[blocks], y[blocks], blocks).block_variance / learned_from(X, y).noise[0]
        for X, y in (friedman(60, noise=2.0, seed=seed) for seed in range(9))
    ]
    assert np.median(ratios) == pytest.approx(1, rel=0.5)


def test_predictions_are_means_and_not_medians():
    rng = np.random.default_rng(0)
    X = rng.random((240, 1))
    y = np.exp(X[:, 0] + rng.normal(0, 0.8, 240))  # the mean is 1.38 times the median
    assert fitted("gp", X, y).predict(X).mean() == pytest.approx(y.mean(), rel=0.07)


@pytest.mark.parametrize("unit", [1e-150, 1e-9, 1e12, 1e150])
def test_units_change_nothing(unit):
    X, y = friedman(40, noise=1.0)
    X[:, 1] -= 0.5
    X[::3, 2] = 0
    predicted = fitted("gp", X * unit, y * unit).predict(X * 1.1 * unit) / unit
    np.testing.assert_allclose(predicted, fitted("gp", X, y).predict(X * 1.1), rtol=1e-3)


def test_far_inputs_give_finite_predictions():
    X, y = friedman(40, noise=1.0)
    far = np.array([0, -5, 1e6, -1e200, 1e200])[:, None] * np.ones(5)
    assert np.isfinite(fitted("gp", X, np.exp(y / 3), directions=1).predict(far)).all()


@pytest.mark.parametrize("constant", ["inputs", "target"])
def test_with_nothing_to_learn_it_predicts_the_mean(constant):
    X, y = friedman(12)
    X, y = (np.full_like(X, 0.1), y) if constant == "inputs" else (X, np.full_like(y, 0.1))
    fit = KIND.fit_one(GaussianParams(), sample_of(X, y))
    np.testing.assert_allclose(fit.predictor.predict(X + 1), y.mean())


@pytest.mark.parametrize("groups", [1, 2])
def test_a_few_groups_do_not_hide_the_law_within_them_from_the_left_out_objective(groups):
    rng = np.random.default_rng(0)
    X = rng.random((60, 4))
    blocks = (X[:, 0] * groups).astype(int)  # each site has its own range of depths
    law = 20 + 8 * np.sin(3 * X[:, 0]) + 10 * X[:, 1] ** 2
    sample = replace(sample_of(X, law + rng.normal(0, 0.5, 60)), blocks=blocks)
    fit = KIND.fit_one(GaussianParams(objective="left_out", rough=False), sample)
    assert np.std(fit.predictor.predict(X) - law) < 0.5  # or the results themselves would be nearer
