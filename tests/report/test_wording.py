"""The ways in which a number is written."""

import pytest

from geoml.wording import as_measured, as_score, compact, fixed, in_steps, rounded


@pytest.mark.parametrize(
    ("write", "arguments", "text"),
    [
        (compact, (12.3456,), "12.35"),
        (compact, (-0.0,), "0"),
        (rounded, (0.5,), "0.5000"),
        (rounded, (123456.7,), "123457"),
        (rounded, (1.5e-9, 2), "1.5e-9"),
        (rounded, (float("nan"),), "undefined"),
        (fixed, (-0.0001,), "0.000"),
        (as_measured, (1234567.8,), "1234568"),
        (as_score, (0.98765,), "0.988"),
        (as_score, (12.3456,), "12.35"),
        (in_steps, (0.5, 0.25), "0.50"),
        (in_steps, (-1e-18, 0.1), "0.0"),
        (in_steps, (2.5e-7, 2.5e-7), "2.5e-7"),
        (in_steps, (0.0, 1e-7), "0"),
        (in_steps, (1e10, 5e9), "1e10"),
    ],
)
def test_a_number_is_written_as_its_place_needs(write, arguments, text):
    assert write(*arguments) == text
