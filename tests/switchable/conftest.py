import pytest

import switchable
from sunzi_core.randomness import Random


@pytest.fixture(scope="session")
def secret():
    return switchable.keygen(384, insecure=True, rng=Random(1))


@pytest.fixture(scope="session")
def key(secret):
    return secret.public


@pytest.fixture(scope="session")
def compute(secret):
    """The plaintexts that the clouds find for some numbers, and their round trips."""

    def run(numbers, clouds=2):
        shares = switchable.share(secret, clouds)
        done = switchable.run_clouds(shares, lambda server: server.evaluate(numbers))
        return [switchable.decrypt(secret, x) for x in done.results[0]], done.rounds // 2 - 1

    return run
