from functools import cache

import pytest

import dgk
from sunzi_core.randomness import Random


@cache
def _keys(bitwise="dgk", result="dgk", slots=4, bits=64, modulus_bits=576):
    schemes = {"bitwise": bitwise, "result": result, "modulus_bits": modulus_bits}
    return dgk.generate_keys(bits, slots, **schemes, insecure=True, rng=Random(1))


@pytest.fixture(scope="session")
def make_keys():
    return _keys


@pytest.fixture(scope="session")
def keys():
    return _keys()
