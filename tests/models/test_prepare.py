import numpy as np
import pytest

from geoml.columns import UNSEEN, Column
from geoml.errors import FitError
from geoml.models.preprocessing import Transform, fit_encoding, fit_target_scale
from geoml.predictors.prepared import TargetScale


def test_blanks_get_the_median_and_an_unseen_category_no_indicator():
    X = np.array([[1, 0], [np.nan, 2], [2, 2], [9, 0]])
    encoding = fit_encoding(X, [Column("x"), Column("soil", levels=("a", "b", "c"))], Transform())
    assert encoding.apply(np.array([[np.nan, 2], [5, 1], [5, UNSEEN]])).tolist() == [
        [2, 0, 1],
        [5, 0, 0],
        [5, 0, 0],
    ]


@pytest.mark.parametrize(
    ("inputs", "logged"), [("none", [0, 0, 0, 0]), ("log", [1, 1, 0, 0]), ("auto", [0, 1, 1, 0])]
)
def test_which_inputs_are_logged(inputs, logged):
    skewed = 2.0 ** np.arange(10)
    X = np.column_stack([np.arange(1, 11), skewed, skewed - 1, skewed - 5])
    encoding = fit_encoding(X, [Column(name) for name in "abcd"], Transform(inputs=inputs))
    assert (encoding.apply(X) != X).any(axis=0).tolist() == logged
    assert np.isfinite(encoding.apply(np.array([[0.0] * 4, [-9.0] * 4]))).all()


@pytest.mark.parametrize("target", ["none", "sqrt", "log", "auto"])
def test_a_target_scale_is_undone(target):
    y = np.array([0.01, 2, 300])
    scale = fit_target_scale(y, Transform(target=target))
    np.testing.assert_allclose(scale.back(scale.forward(y)), y)


def test_a_negative_target_fails_a_root_but_not_auto():
    y = np.array([-1.0, 4.0])
    with pytest.raises(FitError, match="cannot take a target of -1"):
        fit_target_scale(y, Transform(target="sqrt"))
    scale = fit_target_scale(y, Transform(target="auto", nonnegative=True))
    assert scale.back(scale.forward(y)).tolist() == [-1, 4]


def test_the_way_back_allows_for_scatter_and_straightens():
    assert TargetScale(0.5, scatter=2.0).back(np.array([3.0])) == [3**2 + 2**2]
    assert TargetScale(0.5, straight_above=3.0).back(np.array([2.0, 5.0])).tolist() == [4, 9 + 6 * 2]
