"""The small Gaussian process against scikit-learn's, and against fitting again."""

import numpy as np
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern

from geoml.optimizers.gaussian_process import fit_process

RNG = np.random.default_rng(0)
POINTS, NEW = RNG.random((40, 2)), RNG.random((6, 2))
SCALES = RNG.uniform(0.5, 2, 40)
Y = 7 + np.sin(6 * POINTS[:, 0]) + 0.1 * SCALES * RNG.normal(size=40)
STRETCHES = np.array([[0.2, 0.2], [2.0, 0.2], [0.2, 2.0], [2.0, 2.0], [20.0, 20.0]])
PROCESS = fit_process(POINTS, Y, STRETCHES, SCALES)


def oracle(rows=slice(None), stretch=PROCESS.stretch, signal=PROCESS.signal, noise=PROCESS.noise):
    kernel = ConstantKernel(signal) * Matern(1 / stretch, nu=2.5)
    theirs = GaussianProcessRegressor(kernel, alpha=noise * SCALES[rows] ** 2, optimizer=None)
    return theirs.fit(POINTS[rows], Y[rows] - Y.mean())


def test_the_posterior_is_scikit_learns():
    mean, covariance = oracle().predict(NEW, return_cov=True)
    np.testing.assert_allclose(PROCESS.predict(NEW), [Y.mean() + mean, np.sqrt(covariance.diagonal())])
    np.testing.assert_allclose(PROCESS.covariance(NEW[:2], NEW), covariance[:2], atol=1e-10)


def test_no_other_stretch_signal_or_noise_is_likelier():
    rivals = [{"stretch": stretch} for stretch in STRETCHES]
    for factor in (1 / 3, 3):
        rivals += [{"signal": factor * PROCESS.signal}, {"noise": factor * PROCESS.noise}]
    best_rival = max(oracle(**rival).log_marginal_likelihood() for rival in rivals)
    assert oracle().log_marginal_likelihood() == pytest.approx(best_rival)
    assert PROCESS.stretch.tolist() == [2.0, 0.2]


def test_a_penalty_counts_in_units_of_log_likelihood():
    other = fit_process(POINTS, Y, STRETCHES[[3]], SCALES)
    theirs = oracle(stretch=other.stretch, signal=other.signal, noise=other.noise)
    lead = oracle().log_marginal_likelihood() - theirs.log_marginal_likelihood()
    for share, winner in [(0.99, 1), (1.01, 3)]:
        process = fit_process(POINTS, Y, STRETCHES[[1, 3]], SCALES, np.array([share * lead, 0]))
        assert np.array_equal(process.stretch, STRETCHES[winner])


def errors_by_refitting(folds):
    errors = Y - Y.mean()
    for fold in np.unique(folds):
        errors[folds == fold] -= oracle(folds != fold).predict(POINTS[folds == fold])
    return errors


def test_errors_of_rows_left_out_are_those_of_fitting_again():
    folds = np.arange(40) % 3
    np.testing.assert_allclose(PROCESS.fold_errors(folds), errors_by_refitting(folds), atol=1e-9)
    assert PROCESS.left_out_error == pytest.approx(
        np.mean((errors_by_refitting(np.arange(40)) / SCALES) ** 2)
    )


def test_drawn_errors_have_the_posterior_covariance():
    covariance = oracle().predict(NEW, return_cov=True)[1]
    draws = PROCESS.draw_errors(NEW, 40_000)
    np.testing.assert_allclose(draws.T @ draws / len(draws), covariance, atol=0.04 * covariance.max())


def test_a_constant_target_is_predicted_without_doubt():
    mean, sd = fit_process(POINTS, np.full(40, 3.0), STRETCHES).predict(NEW)
    assert mean.tolist() == [3.0] * 6
    assert sd.max() < 1e-50
