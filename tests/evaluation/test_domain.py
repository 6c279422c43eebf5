import itertools

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from geoml.columns import UNSEEN, Column
from geoml.evaluation.domain import fit_domain
from geoml.evaluation.space import nearest_rows

FAR = "this combination is far from every training row"


def numbers(count):
    return [Column(f"x{index}") for index in range(count)]


def test_a_reason_names_each_input_outside_its_range_or_categories():
    inputs = [Column("age"), Column("soil", levels=("clay", "peat", "sand"))]
    domain = fit_domain(np.array([[age, soil] for age in (3.0, 7, 28) for soil in (0, 2)]), inputs)
    assert domain.reasons(np.array([[7, 0], [90, 0], [7, 1], [1, UNSEEN], [np.nan, 2]])) == [
        "",
        "age 90 is above the training range, 3 to 28",
        'soil: no training row has "peat"',
        "age 1 is below the training range, 3 to 28; soil: no training row has this value",
        "",
    ]


@pytest.mark.parametrize("others", [0, 10])
def test_a_broken_correlation_is_far_however_many_other_inputs_there_are(others):
    X = np.random.default_rng(0).uniform(size=(200, 2 + others))
    X[:, 1] = X[:, 0] + 0.1 * X[:, 1]
    new = np.full((2, 2 + others), 0.5)
    new[1, :2] = 0.25, 0.8
    assert fit_domain(X, numbers(2 + others)).reasons(new) == ["", FAR]


def test_the_hole_of_a_ring_is_far():
    angles = np.linspace(0, 6.28, 100)
    domain = fit_domain(np.column_stack([np.sin(angles), np.cos(angles)]), numbers(2))
    assert domain.reasons(np.array([[0, 0], [0.7, 0.7]])) == [FAR, ""]


def test_a_dose_tested_only_on_another_soil_is_far():
    doses = np.linspace(0, 20, 60)
    domain = fit_domain(
        np.column_stack([doses, doses > 10]), [Column("dose"), Column("soil", levels=("a", "b"))]
    )
    assert domain.reasons(np.array([[18.0, 0], [18, 1]])) == [FAR, ""]


def test_between_the_levels_of_a_grid_is_inside():
    X = np.array(list(itertools.product([0.0, 10], [1, 2, 3], [7, 28, 365])) * 3)
    new = np.random.default_rng(0).uniform(X.min(axis=0), X.max(axis=0), (500, 3))
    assert not fit_domain(X, numbers(3)).outside(new).any()


@pytest.mark.parametrize(
    ("rows", "width", "ages"), [(40, 2, 1), (60, 6, 1), (40, 5, 4), (300, 3, 1), (20, 30, 1)]
)
def test_few_ordinary_rows_are_called_far(rows, width, ages):
    rng, shares = np.random.default_rng(1), []
    for _ in range(10):
        mixes = rng.normal(size=(rows + 100, width)).repeat(ages, axis=0)
        X = np.column_stack([mixes, np.tile(np.arange(ages), rows + 100)])
        reasons = fit_domain(X[: rows * ages], numbers(width + 1)).reasons(X[rows * ages :])
        shares.append(np.mean([reason == FAR for reason in reasons]))
    assert np.mean(shares) < 0.03


@pytest.mark.parametrize("rows", [1, 2, 12, 150, 5000])
def test_no_training_row_is_outside(rows):
    rng = np.random.default_rng(rows)
    X = np.column_stack([rng.standard_cauchy((rows, 2)), rng.uniform(size=(rows, 3)), np.ones(rows)])
    X[rng.random(X.shape) < 0.05] = np.nan
    domain = fit_domain(X, numbers(6))
    assert not any(domain.reasons(X))
    assert len(domain.references) < 2500


def test_nearest_rows_agree_with_scipy():
    points, references = np.random.default_rng(0).normal(size=(2, 700, 4))
    distances, positions = nearest_rows(points, references, 3)
    expected = cdist(points, references)
    np.testing.assert_array_equal(positions, expected.argsort(axis=1)[:, :3])
    np.testing.assert_allclose(distances, np.sort(expected, axis=1)[:, :3])
