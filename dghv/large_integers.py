"""Arithmetic on large integers (Section 3.5): the slots hold one number's residues modulo the Q_j.

Each encrypted integer carries a public range, so that a result which could wrap modulo ∏ Q_j is
refused.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from math import prod
from typing import Any

from dghv import noise
from dghv.ciphertext import Ciphertext, power
from dghv.keys import PublicKey, SecretKey
from sunzi_core import sage
from sunzi_core.errors import InputError, NoiseError
from sunzi_core.integers import as_int, brief, in_range
from sunzi_core.randomness import SYSTEM, Random


def coprime_moduli(total_bits: int, bits: int = 32) -> tuple[int, ...]:
    """Primes of `bits` bits, as few as make a product above 2^total_bits.

    >>> coprime_moduli(20, 8)
    (251, 241, 239)
    """
    total_bits, bits = (
        in_range(total_bits, 1, 1 << 20, "total_bits"),
        in_range(bits, 2, 1024, "bits"),
    )
    primes, product, prime = [], 1, sage.ZZ(1) << bits
    while product <= 1 << total_bits:
        if prime == 2:
            raise InputError(f"the primes of up to {bits} bits do not make {total_bits} bits")
        prime = prime.previous_prime(proof=False)
        primes.append(int(prime))
        product *= primes[-1]
    return tuple(primes)


@dataclass(frozen=True, eq=False, repr=False)
class EncryptedInteger:
    """An integer in low..high, with `+`, `-` and `*`."""

    ciphertext: Ciphertext
    low: int
    high: int

    __array_ufunc__ = None

    def __post_init__(self) -> None:
        capacity = prod(self.ciphertext.key.parameters.slot_moduli)
        if self.high - self.low >= capacity:
            raise NoiseError(
                f"the result could wrap: its range needs {(self.high - self.low).bit_length()} "
                f"bits, and the product of the moduli has {capacity.bit_length() - 1}"
            )

    def __repr__(self) -> str:
        return f"<encrypted integer between {brief(self.low)} and {brief(self.high)}>"

    def __add__(self, other: Any) -> "EncryptedInteger":
        b = self._as_encrypted(other)
        return EncryptedInteger(
            self.ciphertext + b.ciphertext, self.low + b.low, self.high + b.high
        )

    def __mul__(self, other: Any) -> "EncryptedInteger":
        b = self._as_encrypted(other)
        corners = [x * y for x in (self.low, self.high) for y in (b.low, b.high)]
        return EncryptedInteger(self.ciphertext * b.ciphertext, min(corners), max(corners))

    __radd__ = __add__
    __rmul__ = __mul__

    def __pow__(self, exponent: int) -> "EncryptedInteger":
        return power(self, exponent)

    def __neg__(self) -> "EncryptedInteger":
        return EncryptedInteger(-self.ciphertext, -self.high, -self.low)

    def __sub__(self, other: Any) -> "EncryptedInteger":
        return self + -self._as_encrypted(other)

    def __rsub__(self, other: Any) -> "EncryptedInteger":
        return -self + other

    def coarse_range(self) -> tuple[int, int]:
        """A range that holds this one but hides the constants that made it: ±2^(8k), if it fits."""
        half = (prod(self.ciphertext.key.parameters.slot_moduli) - 1) // 2
        most = max(-self.low, self.high)
        wide = min(1 << (most.bit_length() // 8 + 1) * 8, half)
        return (-wide, wide) if most <= wide else (self.low, self.high)

    def decrypt(self, secret: SecretKey) -> int:
        moduli = secret.public.parameters.slot_moduli
        value = int(sage.crt(secret.decrypt(self.ciphertext), list(moduli)))
        return self.low + (value - self.low) % prod(moduli)

    def _as_encrypted(self, other: Any) -> "EncryptedInteger":
        if isinstance(other, EncryptedInteger):
            return other
        key, n = self.ciphertext.key, as_int(other, "an operand")
        # A small integer is its own ciphertext; a large one has less noise as its residues.
        if abs(n) <= noise.embedding(key.parameters):
            return EncryptedInteger(Ciphertext(key, n, abs(n)), n, n)
        return EncryptedInteger(key.embed([n % q for q in key.parameters.slot_moduli]), n, n)


def encrypt_integers(
    key: PublicKey | SecretKey, values: Iterable[int], low: int, high: int, rng: Random = SYSTEM
) -> list[EncryptedInteger]:
    """Encrypt integers that lie in low..high. The range is public: do not take it from the data."""
    moduli = key.parameters.slot_moduli
    if sage.lcm(moduli) != prod(moduli):
        raise InputError("large integers need a key with pairwise coprime moduli")
    low, high = as_int(low, "low"), as_int(high, "high")
    residues = [[in_range(x, low, high) % q for q in moduli] for x in values]
    return [EncryptedInteger(c, low, high) for c in key.encrypt_many(residues, rng)]


@dataclass(frozen=True)
class Moments:
    """The encrypted numerators of a mean and a population variance."""

    count: int
    total: EncryptedInteger = field(repr=False)  # Σx
    spread: EncryptedInteger = field(repr=False)  # n·Σx² − (Σx)²

    def decrypt(self, secret: SecretKey) -> tuple[Any, Any]:
        """The mean and the variance, as Sage rationals."""
        n = sage.QQ(self.count)
        return self.total.decrypt(secret) / n, self.spread.decrypt(secret) / n**2


def mean_and_variance(values: Iterable[EncryptedInteger]) -> Moments:
    """Computed with no secret; the key's holder makes the two divisions.

    >>> from dghv import Parameters, keygen
    >>> lesson = Parameters(
    ...     level=16, slots=3, rho=16, eta=400, gamma=20_000, tau=200,
    ...     moduli=coprime_moduli(90), variant="decisional",
    ... )
    >>> public, secret = keygen(lesson)
    >>> data = encrypt_integers(public, [10**12, 10**12 + 1, 10**12 + 3], 0, 2**40)
    >>> mean_and_variance(data).decrypt(secret)
    (3000000000004/3, 14/9)
    """
    if not (values := list(values)):
        raise InputError("there are no values to average")
    first, *rest = values
    total, squares = sum(rest, start=first), sum((x * x for x in rest), start=first * first)
    return Moments(len(values), total, len(values) * squares - total * total)
