"""The small Gaussian process against scikit-learn's."""

import numpy as np
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern

from geoml.optimizers.gaussian_process import fit_gaussian_process

RNG = np.random.default_rng(0)
POINTS, NEW = RNG.random((40, 2)), RNG.random((6, 2))
Y = 7 + np.sin(6 * POINTS[:, 0]) + 0.1 * RNG.normal(size=40)
STRETCHES = np.array([[0.2, 0.2], [2.0, 0.2], [0.2, 2.0], [2.0, 2.0], [20.0, 20.0]])
PROCESS = fit_gaussian_process(POINTS, Y, STRETCHES)


def oracle(stretch=PROCESS.stretch, signal=PROCESS.signal, noise=PROCESS.noise):
    kernel = ConstantKernel(signal) * Matern(1 / stretch, nu=2.5)
    theirs = GaussianProcessRegressor(kernel, alpha=noise, optimizer=None)
    return theirs.fit(POINTS, Y - Y.mean())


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
    other = fit_gaussian_process(POINTS, Y, STRETCHES[[3]])
    theirs = oracle(stretch=other.stretch, signal=other.signal, noise=other.noise)
    lead = oracle().log_marginal_likelihood() - theirs.log_marginal_likelihood()
    for share, winner in [(0.99, 1), (1.01, 3)]:
        process = fit_gaussian_process(POINTS, Y, STRETCHES[[1, 3]], np.array([share * lead, 0]))
        assert np.array_equal(process.stretch, STRETCHES[winner])


def test_a_constant_target_is_predicted_without_doubt():
    mean, sd = fit_gaussian_process(POINTS, np.full(40, 3.0), STRETCHES).predict(NEW)
    assert mean.tolist() == [3.0] * 6
    assert sd.max() < 1e-50
