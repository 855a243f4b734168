"""Comparison of encrypted numbers: Algorithms 1 and 2, at any width (Section 3.4).

A digit a is encrypted as X^a. Two numbers give D = X^(a−b) for the first digits at which they
differ, or 1 if there are none. Its constant term says whether they are equal, and that of T0·D is
1 if a ≤ b and −1 otherwise.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from sunzi_core.errors import InputError
from sunzi_core.integers import in_range
from xcmp.cipher import Cipher, Factor
from xcmp.keys import PublicKey, automorphisms
from xcmp.messages import Message
from xcmp.results import Result
from xcmp.trace import constant_term

Digit = int | Factor  # a digit b: plain, or encrypted as X^(−b)


@dataclass(frozen=True)
class Number(Message):
    """An encrypted number that can be compared: one ciphertext a digit, most significant first."""

    kind = "XCMP number"


def encrypt(key: PublicKey, value: int) -> Number:
    """Encrypt a number from 0 to 2^bits − 1.

    >>> from xcmp import Parameters, generate_keys
    >>> public, secret = generate_keys(Parameters.choose(bits=13))
    >>> encrypt(public, 8192)
    Traceback (most recent call last):
    sunzi_core.errors.InputError: a 13-bit value must be between 0 and 8191, not 8192
    """
    digits = key.parameters.split(value)
    return Number(key.fingerprint, tuple(Cipher.monomial(key, d).to_bytes() for d in digits))


def greater(
    key: PublicKey, a: Number | int, b: Number | int, *, if_true: int = 1, if_false: int = 0
) -> Result:
    """`if_true` (the paper's μ1) if a > b, and otherwise `if_false` (μ0). One side may be plain.

    >>> from xcmp import Parameters, decrypt, generate_keys, release
    >>> public, secret = generate_keys(Parameters.choose(bits=13))
    >>> a, b = encrypt(public, 5000), encrypt(public, 4999)
    >>> decrypt(secret, release(greater(public, a, b)))
    1
    >>> decrypt(secret, release(greater(public, a, 5000, if_true=7, if_false=-7)))
    -7
    """
    high, low = _outputs(key, if_true, if_false)
    sign = _difference(key, a, b).times_ones()
    return Result(sign.times(low - high).plus([low + high]), min(low, high), max(low, high))


def equal(
    key: PublicKey, a: Number | int, b: Number | int, *, if_true: int = 1, if_false: int = 0
) -> Result:
    """`if_true` if a = b, and otherwise `if_false` (Section 3.4.1). One side may be plain.

    >>> from xcmp import Parameters, decrypt, generate_keys, release
    >>> public, secret = generate_keys(Parameters.choose(bits=13))
    >>> decrypt(secret, release(equal(public, encrypt(public, 12), 12)))
    1
    """
    high, low = _outputs(key, if_true, if_false)
    doubled = _difference(key, a, b).times(2 * (high - low)).plus([2 * low])
    return Result(doubled, min(low, high), max(low, high))


def digit_difference(a: Cipher, b: Digit) -> Cipher:
    """a·X^(−b)."""
    return a.times_factor(b) if isinstance(b, Factor) else a.times(power=-b)


@dataclass(frozen=True)
class Differences:
    """Gives D between the number with the digits X^a, and others.

    It keeps its last traces, which serve again for a plain number with the same leading digits.
    """

    a: Sequence[Cipher]
    _last: dict[tuple[int, int], tuple[Sequence[Digit], Cipher, Cipher]] = field(
        default_factory=dict
    )

    def to(self, b: Sequence[Digit], start: int = 0) -> Cipher:
        """D, for the digits b, which stand from the place `start` on."""
        if len(b) == 1:
            return digit_difference(self.a[start], b[0])
        # Less noise passes through the trace than through the product: the high half is the longer.
        middle = len(b) - len(b) // 2
        if (start, middle) not in self._last or self._last[start, middle][0] != b[:middle]:
            high = self.to(b[:middle], start)
            reach = high.key.parameters.leading if (start, middle) == (0, 1) else None
            self._last[start, middle] = b[:middle], high, constant_term(high, reach)
        _, high, same = self._last[start, middle]
        return high + same * self.to(b[middle:], start + middle).plus([-1])


def _difference(key: PublicKey, a: Number | int, b: Number | int) -> Cipher:
    split, negation = key.parameters.split, automorphisms(key.parameters.degree)[0]
    if not isinstance(a, Number):
        if not isinstance(b, Number):
            raise InputError("at least one side of a comparison must be an encrypted Number")
        return Differences(_digits(key, b)).to(split(a)).automorphism(negation)
    if not isinstance(b, Number):
        return Differences(_digits(key, a)).to(split(b))
    negated = [digit.automorphism(negation).factor() for digit in _digits(key, b)]
    return Differences(_digits(key, a)).to(negated)


def _digits(key: PublicKey, number: Number) -> list[Cipher]:
    number.check(key, key.parameters.digits)
    return [Cipher.load(key, part) for part in number.parts]


def _outputs(key: PublicKey, *outputs: int) -> list[int]:
    largest = key.parameters.largest
    return [in_range(output, -largest, largest, "an output") for output in outputs]
