import numpy as np
import pytest
from scipy import linalg, stats

from geoml.evaluation.parsimony import simplest_within_noise
from geoml.formula import parse

GENERATOR = np.random.default_rng(3)
X = GENERATOR.uniform(20, 70, 40)
Y = X + 3 + GENERATOR.normal(0, 3, 40)
GROUPS = GENERATOR.integers(0, 9, 40)


def column(result, key):
    return [row[key] for row in result.tables["coefficients"]]


def test_errors_and_intervals_of_a_line(sample, fit):
    result, line = fit("linear", sample({"RMR": X}, Y)), stats.linregress(X, Y)
    assert column(result, "standard_error") == pytest.approx([line.stderr, line.intercept_stderr])
    interval = stats.t.interval(0.95, 38, line.slope, line.stderr)
    assert (column(result, "lower")[0], column(result, "upper")[0]) == pytest.approx(interval)


def test_groups_are_the_unit_of_errors_and_of_left_out_predictions(sample, fit):
    result = fit("linear", sample({"RMR": X}, Y, groups=GROUPS))
    design = np.vander(X, 2)
    bread, residuals = np.linalg.inv(design.T @ design), Y - np.polyval(np.polyfit(X, Y, 1), X)
    covariance = np.zeros((2, 2))
    for group in np.unique(GROUPS):
        own = group == GROUPS
        spare = np.eye(own.sum()) - design[own] @ bread @ design[own].T
        pull = bread @ design[own].T @ np.linalg.solve(linalg.sqrtm(spare), residuals[own])
        covariance += np.outer(pull, pull)
        assert result.left_out[own] == pytest.approx(np.polyval(np.polyfit(X[~own], Y[~own], 1), X[own]))
    assert column(result, "standard_error") == pytest.approx(np.sqrt(covariance.diagonal()))


def satterthwaite(design, groups, contrast):
    """Straight from Bell and McCaffrey's n by n matrices."""
    bread = np.linalg.inv(design.T @ design)
    residual_maker = np.eye(len(design)) - design @ bread @ design.T
    columns = []
    for group in np.unique(groups):
        own = groups == group
        spare, axes = np.linalg.eigh(residual_maker[np.ix_(own, own)])
        real = spare > 1e-9
        adjust = axes[:, real] / np.sqrt(spare[real]) @ axes[:, real].T
        columns.append(residual_maker[:, own] @ adjust @ design[own] @ bread @ contrast)
    eigenvalues = np.linalg.eigvalsh(np.array(columns) @ np.array(columns).T)
    return eigenvalues.sum() ** 2 / (eigenvalues**2).sum()


@pytest.mark.parametrize("groups", [GROUPS, np.minimum(np.arange(40) // 3, 4)], ids=["even", "one large"])
def test_intervals_of_groups_have_satterthwaites_degrees_of_freedom(groups, sample, fit):
    result = fit("linear", sample({"RMR": X}, Y, groups=groups))
    freedom = [satterthwaite(np.vander(X, 2), groups, contrast) for contrast in np.eye(2)]
    margins = stats.t.ppf(0.975, freedom) * column(result, "standard_error")
    assert np.subtract(column(result, "upper"), column(result, "value")) == pytest.approx(margins)


def test_copies_of_a_row_within_its_group_do_not_narrow_a_band(sample, fit):
    copies = sample({"RMR": X[:12].repeat(5)}, Y[:12].repeat(5), groups=np.arange(12).repeat(5))
    confidence, prediction = fit("a + 0*RMR", copies).linearised.bands(copies.X[:1], np.zeros(1), 0.95)
    margin = stats.t.ppf(0.975, 11) * stats.sem(Y[:12])
    assert confidence[:, 0] == pytest.approx([-margin, margin])
    assert prediction[:, 0] == pytest.approx(np.sqrt(13) * confidence[:, 0])


def test_far_from_the_groups_a_new_result_has_the_curves_few_degrees_of_freedom(sample, fit):
    result = fit("linear", sample({"RMR": X}, Y, groups=np.minimum(np.arange(40) // 3, 4)))
    confidence, prediction = result.linearised.bands(np.array([[1e7]]), np.zeros(1), 0.95)
    assert prediction == pytest.approx(confidence, rel=1e-6)


def test_bands_under_the_log_loss_are_a_lines_in_logarithms(sample, fit):
    result = fit("power", sample({"RMR": X}, Y), loss="log")
    at = np.array([[25.0], [60.0]])
    predicted = result.predictor.predict(at)
    x = np.log(X)
    line = stats.linregress(x, np.log(Y))
    error = line.stderr * np.sqrt(x.var() + (np.log(at[:, 0]) - x.mean()) ** 2)
    confidence, _ = result.linearised.bands(at, predicted, 0.95)
    assert confidence[1] == pytest.approx(predicted * np.exp(stats.t.ppf(0.975, 38) * error))


def test_a_group_that_decides_a_coefficient_alone_cannot_be_left_out(sample, fit):
    alone = (GROUPS == 0).astype(float)
    result = fit("a*RMR + b + c*alone", sample({"RMR": X, "alone": alone}, Y, groups=GROUPS))
    assert result.left_out is None
    design = np.column_stack([X, np.ones(40), alone])
    expected = [satterthwaite(design, GROUPS, contrast) for contrast in np.eye(3)]
    assert result.linearised.covariance.degrees_of_freedom(np.eye(3)) == pytest.approx(expected)


def test_a_coefficient_at_its_bound_is_fixed_for_the_others_errors(sample, fit):
    held = fit("a*RMR + b", sample({"RMR": X}, Y), bounds={"b": (20, None)})
    fixed = fit("a*RMR + 20", sample({"RMR": X}, Y))
    assert column(held, "standard_error") == [pytest.approx(column(fixed, "standard_error")[0]), None]


def test_aicc_charges_more_where_groups_repeat_their_rows(sample, fit):
    x = X[:10].repeat(5)
    y = Y[:10].repeat(5)
    grouped, independent = (
        fit("a + 0*RMR", sample({"RMR": x}, y, groups=groups)).tables["equations"][0]["aicc"]
        for groups in (np.arange(10).repeat(5), None)
    )
    inflation = (stats.sem(Y[:10]) / stats.sem(y)) ** 2
    assert grouped - independent == pytest.approx(2 * (inflation - 1))


def test_too_few_groups_give_no_errors(sample, fit):
    result = fit("linear", sample({"RMR": X}, Y, groups=GROUPS % 2))
    assert column(result, "standard_error") == [None, None]
    assert "more groups" in result.notices[0]


def test_only_the_redundant_coefficients_are_not_identifiable(sample, fit):
    result = fit("a*b*RMR + c", sample({"RMR": X}, Y))
    assert column(result, "note") == ["not identifiable", "not identifiable", ""]
    assert column(result, "standard_error") == [
        None,
        None,
        pytest.approx(stats.linregress(X, Y).intercept_stderr),
    ]
    assert "a, b are not identifiable" in result.notices[0]


def test_aicc_of_the_two_losses_differs_as_their_likelihoods_do(sample, fit):
    data = sample({"RMR": X}, Y)
    plain, logged = fit("power", data), fit("power", data, loss="log")
    mean, median = plain.predictor.predict(data.X), logged.predictor.predict(data.X)
    normal = stats.norm.logpdf(Y, mean, np.sqrt(np.mean((Y - mean) ** 2))).sum()
    lognormal = stats.lognorm.logpdf(Y, np.sqrt(np.mean(np.log(Y / median) ** 2)), scale=median).sum()
    first, second = (each.tables["equations"][0]["aicc"] for each in (plain, logged))
    assert first - second == pytest.approx(2 * (lognormal - normal))
    assert first == pytest.approx(40 * np.log(np.mean((Y - mean) ** 2)) + 6 + 24 / 36)


@pytest.mark.parametrize(
    ("y", "expected"), [(Y, "linear"), (2 * X + 1, "linear"), (Y + X**2 / 20, "quadratic")]
)
def test_the_simplest_form_within_noise(y, expected, sample, fit):
    rows = [fit(form, sample({"RMR": X}, y)).tables["equations"][0] for form in ("quadratic", "linear")]
    assert simplest_within_noise([{"aicc": None}, *rows])["formula"] == expected
    assert simplest_within_noise([{"aicc": float("nan")}]) is None


def test_the_refit_drops_a_fifth_of_the_groups_whole(sample, fit):
    groups = np.arange(40) % 5
    everything, reduced = fit("linear", sample({"RMR": X}, Y, groups=groups)).tables["robustness"]
    assert (everything["rows"], reduced["rows"]) == (40, 32)
    refits = [np.polyval(np.polyfit(X[groups != g], Y[groups != g], 1), X) for g in range(5)]
    assert sum(np.allclose(parse(reduced["expression"]).evaluate({"RMR": X}), each) for each in refits) == 1
    assert reduced["rmse"] > everything["rmse"]
