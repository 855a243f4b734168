"""The unit of time for DGHV."""

from gmpy2 import mpz

from dghv import PublicKey
from sunzi.bench import median_seconds
from sunzi_core.randomness import SYSTEM


def unit_seconds(key: PublicKey) -> float:
    """The time of `a * b % x0` in gmpy2, on one core."""
    x0 = mpz(key.x0)
    a, b = SYSTEM.below(x0), SYSTEM.below(x0)
    return median_seconds(lambda: a * b % x0, repeat=31)
