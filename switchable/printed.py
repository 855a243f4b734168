"""Section 3.3 as printed, for readers, for the tests of its leaks and as the measure of speed.

It is not safe, and nothing else in the package uses it. One function plays both clouds.
"""

from dataclasses import dataclass

from gmpy2 import mpz, powmod

from sunzi_core import paillier
from sunzi_core.randomness import SYSTEM

G = 16
Pair = tuple[mpz, mpz]


@dataclass(frozen=True, repr=False)
class Keys:
    """Paillier's key, and the proxy's and the server's factors of ElGamal's x = x0·x1."""

    add: paillier.PublicKey
    x0: mpz
    x1: mpz
    h: mpz


def keygen(add: paillier.PublicKey) -> Keys:
    """KeyGen, for a given modulus."""
    x0, x1 = (SYSTEM.bits(add.n.bit_length() // 2 - 1) | 1 for _ in range(2))
    return Keys(add, x0, x1, powmod(G, x0 * x1, add.n))


def encrypt_mul(keys: Keys, m: int) -> Pair:
    """Enc in MUL form."""
    n, r = keys.add.n, SYSTEM.below(keys.add.n)
    return m * powmod(keys.h, r, n) % n, powmod(G, r, n)


def wrap(keys: Keys, c: Pair) -> Pair:
    """A MUL ciphertext with its first half under Paillier, which is what MulToAdd takes."""
    return keys.add.raw_rerandomize(keys.add.lift(c[0])), c[1]


def add_to_mul(keys: Keys, c: mpz) -> Pair:
    """AddToMul."""
    h_r, g_r = encrypt_mul(keys, 1)
    return powmod(c, h_r, keys.add.n_squared), g_r


def proxy_answer(keys: Keys, c: mpz, c_prime: mpz, big_r: mpz) -> Pair:
    """The proxy's (c″, R′), for the server's (c⁺, c′, R)."""
    n = keys.add.n
    return powmod(c, powmod(c_prime, -keys.x0, n), n * n), powmod(big_r, keys.x0, n)


def mul_to_add(keys: Keys, c: Pair) -> mpz:
    """MulToAdd."""
    n = keys.add.n
    big_r = powmod(G, SYSTEM.below(n), n)
    c_second, r_prime = proxy_answer(keys, c[0], powmod(c[1] * big_r, keys.x1, n), big_r)
    return powmod(c_second, powmod(r_prime, keys.x1, n), n * n)
