"""The worked example of the manual, and the examples in the docstrings, print what they say."""

import doctest
from pathlib import Path

import pytest

from sapwood import measures
from sapwood.reference import algorithms, checking


def test_the_worked_example():
    outcome = doctest.testfile(str(Path(__file__).parents[2] / "docs" / "methods.md"), module_relative=False)
    assert outcome.attempted > 0
    assert outcome.failed == 0


@pytest.mark.parametrize("module", [measures, algorithms, checking])
def test_the_docstrings(module):
    outcome = doctest.testmod(module)
    assert outcome.attempted > 0
    assert outcome.failed == 0
