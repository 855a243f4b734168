from functools import cache

import pytest

import xcmp


@pytest.fixture(scope="session")
def keys():
    """Key pairs by their parameters, each made once."""
    return cache(xcmp.generate_keys)
