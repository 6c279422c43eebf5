import numpy as np
import pytest
from scipy.stats import norm
from sklearn.naive_bayes import BernoulliNB
from sklearn.preprocessing import MinMaxScaler
from studies import lab_table, run_study

from geoml.models import kind_named
from geoml.models.base import Sample
from geoml.optimizers.settings import OptimizerSettings

KINDS = ["bernoulli_nb", "naive_bayes"]


def fitted(kind_name, X, y, names=None, levels=None, **params):
    rows, columns = np.arange(len(y)), X.shape[1]
    names, levels = names or tuple(map(str, range(columns))), levels or (None,) * columns
    sample = Sample(X, y, names, levels, "y", rows, False, rows, True, 0, OptimizerSettings())
    kind = kind_named(kind_name)
    return kind.fit_one(kind.Params(**params), sample).predictor


def table(rows=120, seed=0):
    random = np.random.default_rng(seed)
    X = random.uniform(0, 10, (rows, 3)).round(1)
    return X, 20 + 3 * X[:, 0] - X[:, 1] + random.normal(size=rows)


@pytest.mark.parametrize(
    ("alpha", "binarize", "bins"), [(1, 0, 10), (1, 0.70274, 10), (2, 0.927, 4), (0.01, 1, 6)]
)
def test_bernoulli_posterior_is_scikit_learns(alpha, binarize, bins):
    (X, y), (new, _) = table(), table(seed=1)
    classes = y.argsort().argsort() * bins // len(y)
    scaler = MinMaxScaler().fit(X)
    oracle = BernoulliNB(alpha=alpha, binarize=binarize).fit(scaler.transform(X), classes)
    expected = oracle.predict_proba(scaler.transform(new))
    predictor = fitted("bernoulli_nb", X, y, alpha=alpha, binarize=binarize, bins=bins)
    np.testing.assert_allclose(predictor.posterior(new), expected, rtol=1e-10)
    np.testing.assert_allclose(
        predictor.predict(new), expected @ [y[classes == c].mean() for c in range(bins)]
    )


@pytest.mark.parametrize("rows", [40, 900])
def test_kernel_posterior_mean_is_the_integral_written_out(rows):
    (X, y), (new, _) = table(rows), table(5, seed=1)
    new[0] = X.max(axis=0) + 0.3 * X.std(axis=0)
    grid = np.linspace(y.min(), y.max(), 2001)
    target_kernels = norm.pdf(grid[:, None], y, 0.3 * y.std())
    prior, expected = target_kernels.mean(axis=1), []
    for row in new:
        joint = target_kernels @ norm.pdf(row, X, 0.4 * X.std(axis=0)) / len(y)
        posterior = prior * (joint / prior[:, None]).prod(axis=1)
        expected.append(np.trapezoid(grid * posterior) / np.trapezoid(posterior))
    predictor = fitted("naive_bayes", X, y, input_bandwidth=0.4, target_bandwidth=0.3)
    np.testing.assert_allclose(predictor.predict(new), expected, rtol=3e-4)


def test_kernel_bayes_learns_in_any_units():
    (X, y), (new, truth) = table(), table(seed=1)
    predicted = fitted("naive_bayes", X, y).predict(new)
    assert np.std(predicted - truth) < 0.4 * truth.std()
    units = np.array([1e-9, 1, 1e9])
    np.testing.assert_allclose(
        fitted("naive_bayes", X * units, y * 1e-12).predict(new * units), predicted * 1e-12
    )


def test_a_category_counts_as_evidence_once():
    _, y = table()
    sand = (y + np.random.default_rng(0).normal(0, 10, len(y)) > y.mean()).astype(float)
    X = np.column_stack([sand, 1 - sand])
    predictor = fitted(
        "naive_bayes", X, y, ("soil",) * 2, ("sand", "clay"), input_bandwidth=0.1, target_bandwidth=0.02
    )
    assert predictor.predict(np.eye(2)) == pytest.approx([y[sand == 1].mean(), y[sand == 0].mean()], rel=0.01)


@pytest.mark.parametrize("kind", KINDS)
def test_predictions_stay_within_the_target_far_from_the_data_and_with_many_inputs(kind):
    random = np.random.default_rng(0)
    X, y = np.column_stack([random.normal(size=(30, 400)), np.full(30, 0.1)]), random.exponential(size=30)
    predicted = fitted(kind, X, y).predict(np.vstack([X, X * 1e6]))
    assert (predicted >= y.min()).all() and (predicted <= y.max()).all()


@pytest.mark.parametrize("kind", KINDS)
def test_a_constant_target_is_predicted(kind):
    X, _ = table(6)
    assert fitted(kind, X, np.full(6, 0.1)).predict(X) == pytest.approx(0.1)


def test_a_long_table_is_sampled_with_a_notice(tmp_path):
    run = run_study(tmp_path, lab_table(200), models={"naive_bayes": {"params": {"max_rows": 50}}})
    assert len(run.models.predictors["naive_bayes"].inner.y) == 50
    assert "fitted on 50 of 160 rows" in " ".join(run.info["notices"])
