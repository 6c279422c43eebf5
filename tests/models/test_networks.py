from itertools import product

import numpy as np
import pytest
from models.learners import fitted, friedman, rmse, sample_of
from pydantic import ValidationError
from sklearn.linear_model import BayesianRidge

from geoml.errors import FitError
from geoml.models import kind_named
from geoml.models.networks.batch import Batch
from geoml.models.networks.equations import Equations
from geoml.models.networks.jacobian import jacobian
from geoml.models.networks.kind import NetworkParams, hold_aside
from geoml.models.networks.stopping import EarlyStop, EvidenceUpdate, Step
from geoml.models.networks.training import nguyen_widrow, train
from geoml.predictors.network import TRANSFERS, Architecture
from geoml.records import pack, unpack

every_kind = pytest.mark.parametrize("name", ["mlp", "gff", "br"])


def test_weight_counts():
    transfers = ("tansig", "tansig", "purelin")
    assert Architecture(5, (13, 9), transfers, cascade=False).size == 214
    assert Architecture(5, (13, 9), transfers, cascade=True).size == 277
    assert Architecture(5, (8,), transfers[1:], cascade=False).size == 57


def test_forward_pass_against_one_written_out():
    architecture = Architecture(1, (1, 1), ("tansig", "radbas", "logsig"), cascade=True)
    w, x = np.arange(1, 10) / 10, 0.7
    first = np.tanh(w[0] + w[1] * x)
    second = np.exp(-((w[2] + w[3] * x + w[4] * first) ** 2))
    output = 1 / (1 + np.exp(-(w[5] + w[6] * x + w[7] * first + w[8] * second)))
    assert architecture.forward(w[None], np.full((1, 1, 1), x))[-1].out.item() == pytest.approx(output)


@pytest.mark.parametrize("cascade", [False, True])
@pytest.mark.parametrize("hidden", [(), (3,), (3, 2), (2, 3, 2)])
def test_jacobian_matches_finite_differences_for_every_transfer(cascade, hidden):
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (1, 2, 6))
    for transfers in product(TRANSFERS, repeat=len(hidden) + 1):
        architecture = Architecture(2, hidden, transfers, cascade)
        weights = rng.normal(scale=0.7, size=(1, architecture.size))
        nudges = 1e-6 * np.eye(architecture.size)
        up, down = (
            architecture.forward(weights + sign * nudges, X.repeat(architecture.size, 0))[-1].out
            for sign in (1, -1)
        )
        analytic = jacobian(architecture, weights, architecture.forward(weights, X), np.ones((1, 6)))
        np.testing.assert_allclose(analytic[0], (up - down)[:, 0] / 2e-6, atol=1e-7)


@pytest.mark.parametrize("rows", [12, 60, 2500])  # fewer than the weights, more, and several blocks
@pytest.mark.parametrize("decay", [0.0, 0.3])
def test_both_forms_of_the_equations_give_the_textbook_step_despite_padding(rows, decay):
    architecture = Architecture(5, (3,), ("tansig", "purelin"), cascade=True)
    tables = [friedman(rows), friedman(rows - 3, seed=1)]
    weights = np.random.default_rng(0).normal(size=(2, architecture.size))
    batch = Batch.stack(tables)
    equations = Equations(architecture, weights, *batch.run(architecture, weights), batch.present)
    for index, w in enumerate(weights):
        alone = Batch.stack([tables[index]])
        signals, errors = alone.run(architecture, w[None])
        J = jacobian(architecture, w[None], signals, alone.present)[0].T
        step = np.linalg.solve(J.T @ J + (decay + 0.1) * np.eye(len(w)), -(J.T @ errors[0] + decay * w))
        np.testing.assert_allclose(equations.step(index, decay, 0.1), step, rtol=1e-6, atol=1e-8)
        eigenvalues = np.linalg.eigvalsh(J.T @ J)
        assert equations.effective_weights(index, 0.2) == pytest.approx(
            sum(eigenvalues / (eigenvalues + 0.2))
        )


@pytest.mark.parametrize("rows", [12, 2500])
def test_single_precision_gives_the_same_step_under_a_ridge_above_its_rounding(rows):
    architecture = Architecture(5, (3,), ("tansig", "purelin"), cascade=True)
    weights = np.random.default_rng(0).normal(size=(1, architecture.size))
    batch = Batch.stack([friedman(rows)])
    double, single = (
        Equations(architecture, weights, *batch.run(architecture, weights), batch.present, precision)
        for precision in (np.float64, np.float32)
    )
    ridge = 100 * 2.0**-24 * double.trace()
    step = double.step(0, 0.0, ridge)
    assert np.linalg.norm(single.step(0, 0.0, ridge) - step) < 0.01 * np.linalg.norm(step)
    assert single.effective_weights(0, ridge) == pytest.approx(double.effective_weights(0, ridge), abs=0.05)


def test_a_long_table_without_noise_is_fitted_beyond_single_precision():
    X = np.random.default_rng(0).uniform(-1, 1, (400, 2))
    y = np.tanh(X @ [1.0, -0.5])
    network = fitted("mlp", X, y, hidden=[1], patience=0, epochs=100)
    assert np.abs(network.predict(X) - y).max() < 1e-10


def test_nguyen_widrow_start():
    architecture = Architecture(3, (8,), ("tansig", "purelin"), cascade=False)
    weights, layer = nguyen_widrow(architecture, np.random.default_rng(0)), architecture.layers[0]
    assert np.linalg.norm(layer.matrix(weights[None])[0], axis=1) == pytest.approx(1.4)
    assert weights[layer.biases] == pytest.approx(np.linspace(-1.4, 1.4, 8))


@pytest.mark.parametrize("noise", [0.1, 2.0])
def test_evidence_on_a_linear_model_is_bayesian_ridge(noise):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40, 6))
    y = X @ rng.normal(size=6) + 0.5 + noise * rng.normal(size=40)
    architecture = Architecture(6, (), ("purelin",), cascade=False)
    start = nguyen_widrow(architecture, rng)
    rule = EvidenceUpdate(start, rows=40, patience=6)
    train(architecture, start[None], Batch.stack([(X, y)]), [rule], epochs=1000)
    priors = dict.fromkeys(["alpha_1", "alpha_2", "lambda_1", "lambda_2"], 0)
    oracle = BayesianRidge(fit_intercept=False, tol=1e-12, **priors).fit(np.c_[np.ones(40), X], y)
    assert rule.weights == pytest.approx(oracle.coef_, rel=1e-5)
    assert rule.decay == pytest.approx(oracle.lambda_ / oracle.alpha_, rel=1e-4)


def test_a_network_without_hidden_layers_is_least_squares():
    X, y = friedman(50, noise=1)
    design = np.c_[np.ones(50), X]
    expected = design @ np.linalg.lstsq(design, y)[0]
    assert fitted("mlp", X, y, hidden=[], patience=0).predict(X) == pytest.approx(expected)


@every_kind
@pytest.mark.parametrize("transfer", ["tansig", "radbas", ["logsig", "logsig"], ["tansig", "radbas"]])
def test_learns_a_smooth_function(name, transfer):
    network = fitted(name, *friedman(300, noise=0.3), hidden=10, transfer=transfer, epochs=100)
    assert rmse(network, *friedman(500, seed=1)) < 1.0  # the best plane gives 2.4


@pytest.mark.parametrize("seed", range(5))
def test_br_with_more_weights_than_rows_neither_collapses_nor_interpolates(seed):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (555, 5))
    y = X[:, 0] * X[:, 1]  # no plane helps, so a harsh start would settle on the mean
    noisy = y[:55] + 0.03 * rng.normal(size=55)
    assert rmse(fitted("br", X[:55], noisy, seed, hidden=12), X[55:], y[55:]) < 0.4 * y.std()
    noise = rng.normal(size=55)
    assert rmse(fitted("br", X[:55], noise, seed, hidden=12), X[:55], noise) > 0.3


def test_early_stop_returns_the_best_weights_after_its_patience():
    architecture = Architecture(1, (), ("purelin",), cascade=False)
    rule = EarlyStop(np.zeros(2), architecture, Batch.stack([(np.zeros((1, 1)), np.zeros(1))]), patience=2)
    going = [rule.continues(Step(np.array([bias, 0]), 0, 0, float)) for bias in (5, 6, 1, 2, 3)]
    assert going == [True, True, True, True, False]
    assert rule.weights[0] == 1


def test_rows_are_held_aside_by_whole_blocks():
    for seed in range(50):
        rng = np.random.default_rng(seed)
        blocks = rng.integers(rng.integers(2, 40), size=100) * 7
        held = hold_aside(blocks, rng)
        assert not set(blocks[held]) & set(blocks[~held])
        assert 0 < held.sum() <= 50
    assert hold_aside(np.arange(100), rng).sum() == hold_aside(np.zeros(100, dtype=int), rng).sum() == 15


@every_kind
def test_folds_in_one_batch_train_as_they_do_alone(name):
    X, y = friedman(70, noise=1)
    samples = [sample_of(X[:70], y[:70], 1), sample_of(X[:45, :4], y[:45], 2), sample_of(X[:25], y[:25], 3)]
    kind = kind_named(name)
    (fits,) = kind.fit([kind.Params(hidden=4, epochs=12, patience=3)], samples)
    for fit, sample in zip(fits, samples, strict=True):
        alone = fitted(name, sample.X, sample.y, sample.seed, hidden=4, epochs=12, patience=3)
        assert fit.predictor.predict(sample.X) == pytest.approx(alone.predict(sample.X), rel=1e-5)


@every_kind
def test_units_do_not_matter_and_a_saved_network_predicts_the_same(name):
    X, y = friedman(80)
    plain = fitted(name, X, y, hidden=3, epochs=5)
    tiny, arrays = fitted(name, X * 1e-9 + 1e-6, y * 1e-12, hidden=3, epochs=5), []
    loaded = unpack(pack(tiny, arrays), arrays)
    assert loaded.predict(X * 1e-9 + 1e-6) * 1e12 == pytest.approx(plain.predict(X), rel=1e-6)


@every_kind
def test_degenerate_tables(name):
    X, y = friedman(20)
    assert fitted(name, X, np.full(20, 0.3)).predict(X) == pytest.approx(0.3)
    assert fitted(name, X[:1], y[:1]).predict(X) == pytest.approx(y[0])
    assert np.isfinite(fitted(name, X[:2], y[:2]).predict(X)).all()
    assert np.ptp(fitted(name, np.ones((20, 5)), y).predict(X)) < 1e-12


def test_transfer_names_every_layer_or_is_refused():
    assert NetworkParams(hidden=["3", "2"], transfer="logsig").transfers() == ("logsig", "logsig", "purelin")
    assert NetworkParams(hidden="3", transfer=["tansig", "logsig"]).transfers() == ("tansig", "logsig")
    with pytest.raises(ValidationError, match="transfer has 3 names"):
        NetworkParams(hidden=[3], transfer=["tansig"] * 3)


def test_too_many_weights_are_refused():
    with pytest.raises(FitError, match="10,801 weights, and the limit is 5,000"):
        fitted("mlp", *friedman(20), hidden=[100, 100])
