import numpy as np
import pytest
from numba import njit

import effortkit as ek
from tests.metrics.reference import random_projects


@njit
def one_of_each_kind(y, e, size):
    return (
        ek.mmre(y, e),
        ek.pred(y, e),
        ek.pred(y, e, level=0.5),
        ek.mdmre(y, e),
        ek.sa(y, e),
        ek.sig_left(y, e),
        ek.sig_left(y, e, order_by=size),
        ek.rsd(y, e, size),
        ek.mre(y, e)[3],
    )


def test_compiled_code_gets_the_same_values():
    actual, estimate = random_projects(30)
    size = np.round(actual, -2) + 1
    expected = one_of_each_kind.py_func(actual, estimate, size)
    assert one_of_each_kind(actual, estimate, size) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(
    ("actual", "estimate", "message"),
    [
        ([1, 0], [1, 1], "actual"),
        ([1, 2], [1, np.nan], "estimate"),
        ([1, 2], [1], "different lengths"),
        ([], [], "empty"),
        ([2, 2], [1, 3], "sa is undefined"),
    ],
)
def test_compiled_code_gets_the_checks(actual, estimate, message):
    with pytest.raises(ValueError, match=message):
        one_of_each_kind(np.array(actual, float), np.array(estimate, float), np.ones(2))


def test_unsigned_integers_do_not_wrap():
    mmre = njit(lambda y, e: ek.mmre(y, e))
    assert mmre(np.array([10], np.uint32), np.array([8], np.uint32)) == 0.2
