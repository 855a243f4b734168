"""Many primes at once, on every core."""

from itertools import count

import gmpy2
from gmpy2 import mpz

from sunzi_core.machine import thread_map
from sunzi_core.randomness import Random

_THREADED_BITS = 768  # below this, GMP's own search on one core is quicker


def random_primes(number: int, bits: int, rng: Random, jobs: int | None = None) -> list[mpz]:
    """`number` results of `rng.prime(bits)`.

    >>> random_primes(2, 800, Random(1))[0] == Random(1).prime(800)
    True
    """
    if bits < _THREADED_BITS:
        return [rng.prime(bits) for _ in range(number)]
    few, many = gmpy2.primorial(100), gmpy2.primorial(40 * bits)

    def next_prime(start: mpz) -> mpz:
        # gmpy2's next_prime holds the interpreter's lock, and its powmod does not.
        candidates = (n for n in count((start + 1) | 1, 2) if gmpy2.gcd(n, few) == 1)
        likely = (n for n in candidates if gmpy2.gcd(n, many) == 1 == gmpy2.powmod(2, n - 1, n))
        return next(filter(gmpy2.is_bpsw_prp, likely))

    return thread_map(
        next_prime, [rng.bits(bits - 1).bit_set(bits - 1) for _ in range(number)], jobs
    )
