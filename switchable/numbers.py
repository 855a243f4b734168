"""Encrypted integers with ordinary operators: every combination in the paper's Table 2.

An operator does no cryptography. It checks the range, and records the result as a polynomial whose
variables are ciphertexts, so that `planning` sees the whole circuit before anything is switched.
"""

import operator
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count
from typing import Any, TypeAlias

from gmpy2 import mpz

from sunzi_core.errors import InputError, KeyMismatchError, NoiseError
from sunzi_core.integers import as_int
from switchable.keys import PublicKey

Part: TypeAlias = tuple[mpz, mpz]  # an ElGamal ciphertext: (m·h^r, g^r)
Monomial: TypeAlias = "tuple[tuple[Number, int], ...]"  # variables, oldest first, with exponents
Terms: TypeAlias = "dict[Monomial, int]"

# Results keep this far below the modulus, so that a garbled one is out of range, and is noticed.
MARGIN_BITS = 40
# The most terms that a product is multiplied out to: by a single term, and by a sum.
_MAX_SCALED, _MAX_EXPANDED = 64, 8


def check_range(bits: int, modulus_bits: int) -> None:
    """Refuse a magnitude of so many bits, if it could wrap around the modulus."""
    if bits > (room := modulus_bits - MARGIN_BITS - 2):
        raise NoiseError(
            f"a value could reach {bits} bits and wrap around: "
            f"a {modulus_bits}-bit modulus has room for {room}"
        )


@dataclass(frozen=True, eq=False, repr=False)
class Number:
    """An encrypted integer of magnitude at most `bound`, with `+`, `-`, `*` and `**`."""

    key: PublicKey
    bound: int
    serial: int = field(default_factory=count().__next__, init=False)

    def __post_init__(self) -> None:
        check_range(self.bound.bit_length(), self.key.bits)

    def __repr__(self) -> str:
        bits, name = max(self.bound - 1, 0).bit_length(), type(self).__name__
        return f"<{name} within ±2^{bits}, key {self.key.fingerprint[:8]}>"

    def __bool__(self) -> bool:
        raise InputError("an encrypted number is neither true nor false: decrypt it first")

    @property
    def terms(self) -> Terms:
        """This number as a polynomial in others."""
        return _variable(self)

    def __add__(self, other: Any) -> "Number":
        other = self._operand(other)
        terms = dict(self.terms)
        for monomial, k in other.terms.items():
            if k := k + terms.pop(monomial, 0):
                terms[monomial] = k
        return Pending(self.key, self.bound + other.bound, terms)

    def __mul__(self, other: Any) -> "Number":
        other = self._operand(other)
        shorter, longer = sorted((self, other), key=lambda number: len(number.terms))
        left, right = shorter.terms, longer.terms
        # Past the limits, it is cheaper to switch a sum once and to use it as one variable.
        if len(left) > 1 and len(left) * len(right) > _MAX_EXPANDED:
            left, right = _variable(shorter), _variable(longer)
        elif len(right) > _MAX_SCALED and any(left):
            right = _variable(longer)
        terms: Terms = {}
        for a, j in left.items():
            for b, k in right.items():
                ab = monomial_of((*a, *b))
                terms[ab] = terms.get(ab, 0) + j * k
        return Pending(self.key, self.bound * other.bound, {m: k for m, k in terms.items() if k})

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> "Number":
        return self * -1

    def __sub__(self, other: Any) -> "Number":
        return self + -self._operand(other)

    def __rsub__(self, other: Any) -> "Number":
        return -self + other

    def __pow__(self, exponent: Any) -> "Number":
        if (exponent := as_int(exponent, "an exponent")) < 0:
            raise InputError("an exponent must not be negative")
        power = constant(self.key, 1)
        for bit in f"{exponent:b}":
            power = power * power * (self if bit == "1" else 1)
        return power

    def _operand(self, other: Any) -> "Number":
        if not isinstance(other, Number):
            return constant(self.key, as_int(other, "an operand"))
        check_key(other, self.key)
        return other


@dataclass(frozen=True, eq=False, repr=False)
class AddCiphertext(Number):
    """The ADD form: a Paillier ciphertext."""

    value: mpz


@dataclass(frozen=True, eq=False, repr=False)
class MulCiphertext(Number):
    """The MUL form: the sum of one or two ElGamal ciphertexts."""

    parts: tuple[Part, ...]


@dataclass(frozen=True, eq=False, repr=False)
class WrappedCiphertext(Number):
    """What AddToMul gives: an ElGamal ciphertext whose first half is inside a Paillier one.

    It is the product of `inner`, which holds m·h^r, and `unmask` = (1, g^r), which holds 1/h^r.
    """

    inner: AddCiphertext
    unmask: MulCiphertext

    @property
    def terms(self) -> Terms:
        return {monomial_of([(self.inner, 1), (self.unmask, 1)]): 1}


@dataclass(frozen=True, eq=False, repr=False)
class Pending(Number):
    """The result of operators, yet to be evaluated."""

    polynomial: Terms

    @property
    def terms(self) -> Terms:
        return self.polynomial


def constant(key: PublicKey, value: int) -> Number:
    """A public integer, as a number."""
    return Pending(key, abs(value), {(): value} if value else {})


def check_key(number: Number, key: PublicKey) -> None:
    """Refuse what is not a number under this key."""
    if not isinstance(number, Number):
        raise InputError(f"expected an encrypted number, not {type(number).__name__}")
    if number.key != key:
        raise KeyMismatchError("the number was encrypted under another key")


def monomial_of(powers: Iterable[tuple[Number, int]]) -> Monomial:
    """The product of powers of variables."""
    exponents: Counter[Number] = Counter()
    for variable, exponent in powers:
        exponents[variable] += exponent
    variables = sorted(+exponents, key=operator.attrgetter("serial"))
    return tuple((variable, exponents[variable]) for variable in variables)


def _variable(number: Number) -> Terms:
    return {((number, 1),): 1}
