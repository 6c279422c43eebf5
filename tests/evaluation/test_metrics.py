import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as oracle
from sklearn.linear_model import LinearRegression

from geoml.evaluation.bootstrap import Bootstrap
from geoml.evaluation.checks import apply_checks
from geoml.evaluation.frm import best_rated, rates
from geoml.evaluation.metrics import METRICS, score, weighted_scores
from geoml.evaluation.sensitivity import PermutationImportance, cosine_amplitude, pearson_r
from geoml.evaluation.validity import golbraikh_tropsha, unmet_criteria

MEASURED = np.array([10.0, 20, 30, 40, 50])
PREDICTED = np.array([12.2, 16.4, 33, 41, 57])
WORKED = {
    "r2": 0.9232,
    "nse": 0.9232,
    "adjusted_r2": 0.8464,  # with two inputs
    "kge": 1
    - np.linalg.norm(
        [stats.pearsonr(MEASURED, PREDICTED)[0] - 1, PREDICTED.std() / MEASURED.std() - 1, 31.92 / 30 - 1]
    ),
    "pearson_r2": 0.971539846,
    "vaf": 94.1632,
    "rmse": 3.919183588,
    "mse": 15.36,
    "ase": 15.36,
    "mae": 3.36,
    "bias": 1.92,
    "mape": 13.3,
    "mare": 0.133,
    "wmape": 0.112,
    "u95": 10.190793775,
    "a20": 0.8,
    "a10": 0.4,
    "ioa": 0.983465381,
    "ios": 0.983399505,
    "scatter_index": 0.130639453,
    "rsr": 0.277128129,
}


def test_every_metric_has_its_worked_value():
    assert score(METRICS, MEASURED, PREDICTED, inputs=2) == pytest.approx(WORKED, rel=1e-8)
    assert score(["a20"], np.delete(MEASURED, 1), np.delete(PREDICTED, 1)) == {"a20": 0.75}


def test_metrics_agree_with_scikit_learn_far_from_the_origin():
    rng = np.random.default_rng(0)
    measured = 1e8 + rng.normal(size=200)
    predicted = measured + rng.normal(0.1, 0.5, 200)
    expected = {
        "r2": oracle.r2_score(measured, predicted),
        "vaf": 100 * oracle.explained_variance_score(measured, predicted),
        "mape": 100 * oracle.mean_absolute_percentage_error(measured, predicted),
        "pearson_r2": stats.pearsonr(measured, predicted)[0] ** 2,
    }
    assert score(expected, measured, predicted) == pytest.approx(expected, rel=1e-7)


@pytest.mark.parametrize("name", METRICS)
def test_a_perfect_prediction_has_the_most_merit(name):
    values = np.array([score([name], MEASURED, each, inputs=2)[name] for each in (MEASURED, PREDICTED)])
    perfect, rough = METRICS[name].merit(values)
    assert perfect > rough


def test_golbraikh_and_tropsha_s_figures_are_those_of_lines_through_the_origin():
    figures = golbraikh_tropsha(MEASURED, PREDICTED, q2=0.8)
    for (y, x), slope, fit in (
        ((MEASURED, PREDICTED), "k", "r0"),
        ((PREDICTED, MEASURED), "k_prime", "r0_prime"),
    ):
        line = LinearRegression(fit_intercept=False).fit(x[:, None], y)
        assert (figures[slope], figures[fit]) == pytest.approx((line.coef_[0], line.score(x[:, None], y)))
    assert not unmet_criteria(figures)
    [unmet] = unmet_criteria(golbraikh_tropsha(MEASURED, 1.3 * MEASURED, q2=0.8))
    assert "slope" in unmet
    [unmet] = unmet_criteria(golbraikh_tropsha(MEASURED, PREDICTED, q2=np.nan))
    assert "q²" in unmet


def test_undefined_values_are_not_numbers():
    assert np.isnan(score(["mape"], MEASURED - 10, PREDICTED)["mape"])
    assert np.isnan(score(["r2"], np.full(5, 0.1), PREDICTED)["r2"])
    assert np.isnan(score(["pearson_r2"], MEASURED, np.full(5, 0.1))["pearson_r2"])
    assert np.isnan(list(score(METRICS, MEASURED, np.append(PREDICTED[:4], np.inf)).values())).all()


def test_row_weights_act_as_repeated_rows():
    counts = np.array([2, 0, 1, 3, 1])
    names = METRICS.keys() - {"adjusted_r2"}  # a resample does not change how many rows there are
    weighted = weighted_scores(names, MEASURED, PREDICTED, counts[None].astype(float))
    repeated = score(names, MEASURED.repeat(counts), PREDICTED.repeat(counts))
    assert {name: value[0] for name, value in weighted.items()} == pytest.approx(repeated)


def test_frm_reproduces_a_published_table():
    table = np.array(
        [
            [0.916, 0.173, 91.602, 0.136, 0.967, 0.924, 0.180, 91.735, 0.137, 0.944],
            [0.942, 0.144, 94.207, 0.114, 0.987, 0.914, 0.183, 91.393, 0.139, 0.981],
            [0.962, 0.116, 96.226, 0.081, 0.993, 0.907, 0.204, 89.574, 0.157, 0.944],
            [0.944, 0.144, 94.265, 0.104, 0.993, 0.897, 0.216, 88.020, 0.164, 0.944],
            [0.934, 0.153, 93.389, 0.110, 0.980, 0.850, 0.252, 83.838, 0.179, 0.944],
        ]
    )
    names = ["r2", "rmse", "vaf", "mae", "a20"] * 2
    frm = sum(rates(METRICS[name].merit(column)) for name, column in zip(names, table.T, strict=True))
    assert frm.tolist() == [31, 37, 41, 33, 21]


def test_frm_ties_on_noise_and_skips_what_is_undefined():
    assert rates(np.array([1.0000001, 1.0000002, 0.9])).tolist() == [3, 3, 2]
    assert np.isnan(rates(np.array([1.0, np.nan]))).all()
    assert best_rated(np.array([5, 6, 6, 6]), np.array([1, 3, 2, 2]), np.array([0, 0, 2.0, 1.0])) == 3


def test_bootstrap_interval_agrees_with_scipy():
    rng = np.random.default_rng(1)
    measured, errors = rng.normal(size=(2, 300))
    expected = stats.bootstrap(
        [errors], lambda e: np.sqrt(np.mean(e**2)), method="percentile", random_state=0
    )
    found = Bootstrap(measured, np.arange(300), 0).intervals(["rmse"], measured + errors)["rmse"]
    assert found == pytest.approx(tuple(expected.confidence_interval), abs=0.015)


def test_copies_within_a_group_do_not_narrow_the_interval():
    measured, errors = np.random.default_rng(2).normal(size=(2, 20))
    single = Bootstrap(measured, np.arange(20), 0).intervals(["rmse"], measured + errors)
    copied = Bootstrap(measured.repeat(9), np.arange(20).repeat(9), 0)
    assert copied.intervals(["rmse"], (measured + errors).repeat(9))["rmse"] == pytest.approx(single["rmse"])


def test_sensitivity_measures():
    assert cosine_amplitude(MEASURED, PREDICTED) == pytest.approx(0.996640063)
    assert pearson_r(MEASURED, PREDICTED) == pytest.approx(stats.pearsonr(MEASURED, PREDICTED)[0])
    X = np.random.default_rng(3).normal(size=(500, 3))
    slopes = np.array([3.0, 1, 0])
    importance = PermutationImportance(X, X @ slopes, held_out=500, seed=0)
    importance.add(lambda rows: rows @ slopes, np.arange(500))
    assert importance.rises() == pytest.approx(np.sqrt(2) * slopes, rel=0.12)


def test_an_undefined_value_fails_its_check():
    verdicts = apply_checks(["a >= 1", "a<1e0", "b <= 5", "c > 0"], {"a": 1.0, "b": np.nan})
    assert [(v.value, v.passed) for v in verdicts] == [
        (1, True),
        (1, False),
        (None, False),
        (None, False),
    ]


@pytest.mark.parametrize("groups", [4, 7, 15])
def test_the_interval_of_the_rmse_holds_the_truth_with_few_groups(groups, monkeypatch):
    """The true RMSE is 1, and 70 % of its square is shared within groups of very unequal size."""
    monkeypatch.setattr("geoml.evaluation.bootstrap._RESAMPLES", 1)  # this interval uses none
    rng = np.random.default_rng(groups)
    held = []
    for _ in range(400):
        blocks = np.arange(groups).repeat(np.ceil(rng.lognormal(2, 0.8, groups)).astype(int))
        errors = rng.normal(0, 0.7**0.5, groups)[blocks] + rng.normal(0, 0.3**0.5, len(blocks))
        low, high = Bootstrap(np.zeros(len(blocks)), blocks, 0).intervals(["rmse"], errors)["rmse"]
        held.append(low < 1 < high)
    assert np.mean(held) >= 0.92


def test_equal_models_seldom_differ_on_few_groups():
    rng = np.random.default_rng(0)
    bootstrap = Bootstrap(np.zeros(7), np.arange(7), 0)
    verdicts = [bootstrap.compare(*rng.normal(size=(2, 7))).verdict for _ in range(400)]
    assert verdicts.count("within noise") >= 0.9 * 400
