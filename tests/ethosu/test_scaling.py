import numpy as np
import pytest

from ptesim.ethosu.scaling import Scale, apply_scale

QUARTERS = [-7, -6, -5, -4, 0, 4, 5, 6, 7]


@pytest.mark.parametrize("per_channel", [False, True])
@pytest.mark.parametrize(
    ("rounding", "expected"),
    [
        ("NATURAL", [-2, -1, -1, -1, 0, 1, 1, 2, 2]),
        ("SYMMETRIC", [-2, -2, -1, -1, 0, 1, 1, 2, 2]),
        ("TRUNCATE_TO_ZERO", [-1, -1, -1, -1, 0, 1, 1, 1, 1]),
        ("TRUNCATE_TO_LOWER", [-2, -2, -2, -1, 0, 1, 1, 1, 1]),
        ("DOUBLE_SYMMETRIC", [-2, -1, -1, -1, 0, 1, 1, 2, 2]),  # one rounding, up to a shift of 31
    ],
)
def test_rounding(rounding, expected, per_channel):
    def scaled(shift):
        shift = np.full(len(QUARTERS), shift) if per_channel else shift
        return apply_scale(np.array(QUARTERS), Scale(1, shift, rounding)).tolist()

    assert scaled(2) == expected
    assert scaled(0) == QUARTERS


@pytest.mark.parametrize(
    ("rounding", "expected"),
    [("NATURAL", [0, 0]), ("DOUBLE_SYMMETRIC", [-1, 1]), ("DOUBLE_ASYMMETRIC", [0, 1])],
)
def test_double_rounding(rounding, expected):
    assert apply_scale(np.array([-2, 1]), Scale(1 << 30, 32, rounding)).tolist() == expected
