"""Breaking a `toy` key through its hint, and Chen and Nguyen's attack against brute force."""

from collections.abc import Iterator

import attacks
import dghv
import params
from sunzi.bench import Figure, median_seconds
from sunzi_core.randomness import Random


def measure() -> Iterator[Figure]:
    public, secret = dghv.keygen(params.TOY)

    def recover(name: str) -> None:
        if params.recover_key(name, public).primes != secret.primes:
            raise AssertionError(f"{name} recovered another key")

    for name, limit in (("hint-mitm", 10), ("hint-lattice", 60)):
        seconds = median_seconds(lambda name=name: recover(name), 1)  # type: ignore[misc]
        yield Figure(f"a whole toy key by {name}, against its limit", seconds, "s", limit, 1)

    # With eight primes to find, both attacks go through nearly all of the noise.
    instance, _ = attacks.generate(attacks.ApproximateGCD(20, 200, 8000, 8), 8, Random(1))
    slow = median_seconds(lambda: attacks.solve("brute-force", instance), 1)
    fast = median_seconds(lambda: attacks.solve("chen-nguyen", instance), 3)
    yield Figure("chen-nguyen against brute-force, rho = 20, gamma = 8000", fast, "s", slow, 8)
