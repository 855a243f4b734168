import pytest

import dghv
import params
from dghv import noise


def tiny_set(slots=5, box=3, recryption="binary", **changes):
    """A set that is quick and safe from nothing, with no more room for noise than AES needs."""
    sizes = {"level": 8, "slots": slots, "rho": 6, "tau": 120, "box": box, "factor_bits": 48}
    sizes["recryption"] = recryption
    eta = noise.smallest_eta(dghv.Parameters(**sizes, eta=16, gamma=10**6))
    return dghv.Parameters(**sizes | {"eta": eta, "gamma": slots * eta + 1003} | changes)


@pytest.fixture(scope="session")
def tiny():
    return tiny_set


@pytest.fixture(scope="session")
def keys():
    """A tiny key pair of five slots that holds the rotations."""
    return dghv.keygen(tiny_set(), dghv.rotations(5), rng=dghv.Random(1))


@pytest.fixture(scope="session")
def toy_keys():
    return dghv.keygen(params.TOY, [range(9, -1, -1)], rng=dghv.Random(2))
