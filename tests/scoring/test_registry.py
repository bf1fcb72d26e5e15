"""The method objects of ``METHODS``."""

import pickle

import pytest
from sklearn.base import clone

import fastig


@pytest.mark.parametrize("method", fastig.METHODS.values(), ids=fastig.METHODS)
def test_method_equals_its_copies_and_has_a_stable_repr(method):
    assert pickle.loads(pickle.dumps(method)) == method
    assert clone(fastig.Selector(method)).method == method
    assert " at 0x" not in repr(method)


def test_repr_shows_name_and_summary():
    assert repr(fastig.get_method("ig")) == f"<method 'mig': {fastig.METHODS['mig'].summary}>"
    assert repr(fastig.CPPD(0.5)) == "CPPD(threshold=0.5)"
