import itertools

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from geoml.columns import UNSEEN, Column
from geoml.evaluation.domain import fit_domain
from geoml.predictors.neighbours import nearest_rows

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
    assert fit_domain(X - 2, numbers(2 + others)).reasons(new - 2) == ["", FAR]


def test_the_hole_of_a_ring_is_far():
    angles = np.linspace(0, 6.28, 100)
    domain = fit_domain(np.column_stack([np.sin(angles), np.cos(angles)]), numbers(2))
    assert domain.reasons(np.array([[0, 0], [0.7, 0.7]])) == [FAR, ""]


def test_a_dose_tested_only_on_another_soil_is_outside():
    rng = np.random.default_rng(0)
    doses = np.linspace(0, 20, 81)
    X = np.column_stack([doses, doses > 10, rng.uniform(size=(81, 6))])
    domain = fit_domain(X, [Column("dose"), Column("soil", levels=("a", "b")), *numbers(6)])
    new = np.column_stack([[14, 14, 10.5, np.nan], [0, 1, 0, 0], np.full((4, 6), 0.5)])
    assert domain.reasons(new) == ['dose 14 was not tested with soil "a", which has 0 to 10', "", "", ""]


def test_what_a_category_never_had_is_outside_in_any_amount():
    gravel = np.append(np.zeros(20), np.linspace(900, 1300, 20))
    X = np.column_stack([gravel, gravel > 0, np.tile(np.arange(20), 2)])
    domain = fit_domain(X, [Column("gravel"), Column("kind", levels=("mortar", "concrete")), Column("dose")])
    assert domain.reasons(np.array([[50.0, 0, 5], [0, 0, 5]])) == [
        'gravel 50 was not tested with kind "mortar", which has 0',
        "",
    ]


def test_a_stress_that_no_pile_of_that_length_has_is_outside():
    rng = np.random.default_rng(0)
    length = np.append(rng.uniform(3, 45, 58), [3, 45])
    X = np.column_stack(
        [length * np.append(rng.uniform(8, 13, 58), [8, 13]), length, rng.uniform(30, 40, 60)]
    )
    domain = fit_domain(X, [Column("stress"), Column("length"), Column("phi")])
    assert domain.reasons(np.array([[116, 5.8, 35], [60, 5.8, 35]])) == [
        "stress / length is 20.0, and the training rows have 8.00 to 13.0",
        "",
    ]


def test_water_is_judged_against_the_whole_binder():
    rng = np.random.default_rng(0)
    binder = rng.uniform(250, 900, 150)
    water = binder * np.append(rng.uniform(0.25, 0.5, 148), [0.25, 0.5])
    X = np.column_stack([binder[:, None] * rng.dirichlet([3, 1, 1], 150), water, rng.uniform(500, 900, 150)])
    domain = fit_domain(X, [Column(name) for name in ("cement", "ash", "slag", "water", "sand")])
    assert domain.reasons(np.array([[200, 50, 50, 252, 700], [200, 50, 50, 130, 700]])) == [
        "water / (cement + ash + slag) is 0.840, and the training rows have 0.250 to 0.500",
        "",
    ]


def test_additions_that_were_never_used_together_are_outside():
    rng = np.random.default_rng(0)
    blends = np.array([[1, 1, 0, 0], [0, 1, 1, 0], [1, 0, 1, 1], [0, 0, 0, 0]])
    X = blends.repeat(30, axis=0) * rng.uniform(1, 20, (120, 4))
    domain = fit_domain(X, [Column(name) for name in ("slag", "ash", "lime", "fibre")])
    assert domain.reasons(np.array([[3.0, 3, 3, 0], [3, 3, 0, 3], [3, 0, 3, 0], [3, 3, np.nan, 0]])) == [
        "no training row has slag, ash and lime together",
        "no training row has ash and fibre together",
        "",
        "",
    ]


def soils_by_doses(soils):
    properties = np.random.default_rng(0).uniform([30, 40], [60, 100], (soils, 2)).round(1)
    rows = [[*soil, dose, 100 - dose, age] for soil in properties for dose in (3, 6, 9) for age in (7, 28)]
    return np.array(rows), [Column(name) for name in ("LL", "fines", "cement", "soil", "age")]


def test_a_new_soil_among_a_few_is_outside_but_a_new_dose_is_not():
    X, inputs = soils_by_doses(7)
    new = np.array([[*X[:, :2].mean(axis=0), 6, 94, 7], [*X[0, :2] + 0.1, 5, 95, 14]])
    assert fit_domain(X, inputs).reasons(new) == [
        "a new material: the training rows have only 7 combinations of LL and fines",
        "",
    ]


def test_a_soil_is_judged_by_its_own_tests_and_not_by_a_similar_soils():
    soils = {(50, 44, 0): (5, 6), (54, 51, 1): (2, 4, 6), (28, 99, 1): (3, 6, 9), (45, 80, 0): (2, 9)}
    X = np.array([[*soil, dose, age] for soil in soils for dose in soils[soil] for age in range(1, 30, 3)])
    inputs = [
        Column("LL"),
        Column("fines"),
        Column("type", levels=("I", "II")),
        Column("dose"),
        Column("age"),
    ]
    new = np.array([[50, 44, 0, 2, 7], [50.1, 44, 0, 2, 7], [54, 51, 1, 2, 7], [50, 44, 1, 6, 7]])
    untested = "dose 2 was not tested with this material, which has 5 to 6"
    assert fit_domain(X.astype(float), inputs).reasons(new) == [
        untested,
        untested,
        "",
        "a new material: the training rows have only 4 combinations of LL, fines and type",
    ]


def test_a_soil_that_always_lacks_a_property_is_no_new_material():
    X, inputs = soils_by_doses(7)
    X[:6, :2] = np.nan, 5
    assert not fit_domain(X, inputs).outside(X).any()


def test_shares_of_a_blend_are_no_material_although_some_mixes_have_neither():
    blends = [(0, 0), *((100 - ash, ash) for ash in range(0, 35, 5))]
    X = np.array([[*blend, age] for blend in blends for age in (1.0, 3, 7, 28)])
    assert not fit_domain(X, numbers(3)).outside(np.array([[87.5, 12.5, 7]]))[0]


def test_a_new_soil_is_inside_where_errors_were_measured_on_enough_whole_soils():
    X, inputs = soils_by_doses(12)
    new = np.array([[*X[:, :2].mean(axis=0), 6, 94, 7]])
    assert not fit_domain(X, inputs, groups=np.arange(len(X)) // 6).outside(new)[0]
    assert fit_domain(X, inputs, groups=np.arange(len(X)) // 2).outside(new)[0]


def test_an_unused_input_is_not_judged():
    X = np.random.default_rng(0).uniform(size=(50, 2))
    domain = fit_domain(
        np.column_stack([X, np.zeros(50)]), [*numbers(2), Column("soil", levels=("a",))], unused=[1, 2]
    )
    assert domain.outside(np.array([[0.5, 99, UNSEEN], [99, 0.5, 0]])).tolist() == [False, True]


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
        mixes = rng.normal(10, size=(rows + 100, width)).repeat(ages, axis=0)
        X = np.column_stack([mixes, np.tile(np.arange(ages), rows + 100)])
        reasons = fit_domain(X[: rows * ages], numbers(width + 1)).reasons(X[rows * ages :])
        shares.append(np.mean([bool(reason) and "training range" not in reason for reason in reasons]))
    assert np.mean(shares) < 0.03


@pytest.mark.parametrize("rows", [1, 2, 12, 150, 5000])
def test_no_training_row_is_outside(rows):
    rng = np.random.default_rng(rows)
    X = np.column_stack([rng.standard_cauchy((rows, 2)), rng.uniform(size=(rows, 3)), np.ones(rows)])
    X[rng.random(X.shape) < 0.05] = np.nan
    domain = fit_domain(X, numbers(6))
    assert not any(domain.reasons(X))
    assert len(domain.references) < 2500


@pytest.mark.parametrize("seed", range(40))
def test_no_training_row_breaks_a_rule(seed):
    rng = np.random.default_rng(seed)
    rows = rng.integers(3, 80)
    soil = rng.integers(0, 4, rows)
    size = rng.lognormal(size=rows)
    additions = rng.integers(0, 3, (rows, 4)) * (rng.random((rows, 4)) < 0.4)
    X = np.column_stack([soil, rng.random((4, 2))[soil], size, size * rng.uniform(2, 3, rows), additions])
    X[:, 1:][rng.random((rows, 8)) < rng.choice([0, 0.1, 0.6])] = np.nan
    domain = fit_domain(X, [Column("soil", levels=tuple("abcd")), *numbers(8)])
    assert not any(rule.excess(X).any() for rule in domain.rules)


def test_nearest_rows_agree_with_scipy():
    points, references = np.random.default_rng(0).normal(size=(2, 700, 4))
    distances, positions = nearest_rows(points, references, 3)
    expected = cdist(points, references)
    np.testing.assert_array_equal(positions, expected.argsort(axis=1)[:, :3])
    np.testing.assert_allclose(distances, np.sort(expected, axis=1)[:, :3])


def test_a_product_must_suit_the_inputs_that_settle_it():
    rng = np.random.default_rng(0)
    cement = rng.integers(1, 11, 200).astype(float)
    looseness = rng.uniform(size=200)
    voids = 40 * np.exp(looseness + rng.uniform(-0.05, 0.05, 200))
    domain = fit_domain(np.column_stack([cement, voids / cement, looseness]), numbers(3))
    dense, loose = domain.reasons(np.array([[3, 15, 0.1], [3, 15, 0.7]]))
    assert dense == ""
    assert loose.startswith("x0 times x1 is 45") and "rows like this one" in loose


def test_the_empty_corner_of_a_hyperbola_is_outside():
    rng = np.random.default_rng(0)
    cement = rng.integers(1, 11, 200).astype(float)
    X = np.column_stack([cement, rng.uniform(40, 150, 200) / cement, rng.uniform(size=(200, 6))])
    domain = fit_domain(X, numbers(8))
    new = np.column_stack([[1, 1, 8], [6, np.nan, 10], np.full((3, 6), 0.5)])
    broken, *others = domain.reasons(new)
    assert broken.startswith("x0 times x1 is 6")
    assert others[1] == ""
    assert "times" not in others[0]
    assert not domain.outside(X).any()
