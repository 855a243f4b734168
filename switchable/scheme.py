"""What needs no second party: Enc and Dec in both forms, and AddToMul (sections 3.2 and 3.3)."""

from collections.abc import Iterable
from typing import Literal

import gmpy2
from gmpy2 import mpz

from sunzi_core.errors import InputError, NoiseError
from sunzi_core.integers import as_int, in_range
from sunzi_core.powers import product
from sunzi_core.randomness import SYSTEM, Random
from switchable.keys import PublicKey, SecretKey
from switchable.numbers import (
    AddCiphertext,
    Monomial,
    MulCiphertext,
    Number,
    Part,
    Pending,
    WrappedCiphertext,
    check_key,
)

Encoding = Literal["split", "paper"]


def encrypt(
    key: PublicKey,
    value: int,
    form: Literal["mul", "add"] = "mul",
    *,
    bits: int = 64,
    encoding: Encoding = "split",
    rng: Random = SYSTEM,
) -> Number:
    """Encrypt an integer of magnitude at most 2^bits. That bound is public.

    `encoding="paper"` makes products in MUL form cheaper, but shows to all the value's Jacobi
    symbol, and whether it is zero.

    >>> from switchable import keygen
    >>> encrypt(keygen(256, insecure=True).public, -5, "add", bits=8)
    <AddCiphertext within ±2^8, key ...>
    """
    bound = 1 << in_range(bits, 0, key.bits, "bits")
    value = in_range(as_int(value), -bound, bound, f"with bits={bits}, a value")
    if form not in ("mul", "add") or encoding not in ("split", "paper"):
        raise InputError("the form is 'mul' or 'add', and the encoding 'split' or 'paper'")
    if form == "add":
        return AddCiphertext(key, bound, key.rerandomize([key.add.lift(value)], rng)[0])
    return MulCiphertext(key, bound, encrypt_parts(key, value, encoding, rng))


def encrypt_parts(
    key: PublicKey, value: int, encoding: Encoding, rng: Random = SYSTEM
) -> tuple[Part, ...]:
    """ElGamal ciphertexts whose plaintexts add up to the value."""
    n, summands = key.n, [mpz(value)]
    if encoding == "split" or gmpy2.gcd(value, n) != 1:
        # ElGamal hides all but the Jacobi symbol, so both summands get the symbol +1.
        while not gmpy2.jacobi(a := rng.below(n), n) == 1 == gmpy2.jacobi(value - a, n):
            pass
        summands = [a, value - a]
    masks = (key.mask(rng) for _ in summands)
    return tuple((m * h_r % n, g_r) for m, (h_r, g_r) in zip(summands, masks, strict=True))


def decrypt(secret: SecretKey, number: Number) -> int:
    """The integer in a ciphertext of any form, or in a result that `combine` accepts.

    >>> from switchable import keygen
    >>> secret = keygen(256, insecure=True)
    >>> decrypt(secret, 2 * encrypt(secret.public, -21))
    -42
    """
    check_key(number, secret.public)
    n = secret.public.n
    value = (_residue(secret, combine(number)) + n // 2) % n - n // 2
    if abs(value) > number.bound:
        raise NoiseError("a result is out of its range: it was damaged, or a cloud sent nonsense")
    return int(value)


def _residue(secret: SecretKey, number: Number) -> mpz:
    if isinstance(number, AddCiphertext):
        return secret.add.raw_decrypt(number.value)
    if isinstance(number, WrappedCiphertext):
        return _residue(secret, number.inner) * _residue(secret, number.unmask)
    assert isinstance(number, MulCiphertext)
    return sum(c1 * gmpy2.powmod(c2, -secret.x, number.key.n) for c1, c2 in number.parts)


def combine(number: Number, rng: Random = SYSTEM) -> Number:
    """The ciphertext of a result that needs no switch.

    That is a sum of multiples of ADD ciphertexts, or a product of MUL ones of which at most one
    is split. A constant factor shows in the Jacobi symbols of a MUL result.

    >>> from switchable import keygen
    >>> x = encrypt(keygen(256, insecure=True).public, 3, encoding="paper")
    >>> combine(x * x)
    <MulCiphertext within ±2^128, key ...>
    """
    if not isinstance(number, Pending):
        return number
    key, terms, n = number.key, number.terms, number.key.n
    powers = [power for monomial in terms for power in monomial]
    linear: dict[Monomial, mpz | None] = {(): None}
    linear |= {((v, 1),): v.value for v, _ in powers if isinstance(v, AddCiphertext)}
    if terms.keys() <= linear.keys():
        values = [(linear[monomial], k) for monomial, k in terms.items()]
        return AddCiphertext(key, number.bound, key.rerandomize([add_up(key, values)], rng)[0])
    factors = [(v.parts, e) for v, e in powers if isinstance(v, MulCiphertext)]
    splits = sum(e for parts, e in factors if len(parts) > 1)
    if len(terms) > 1 or len(factors) < len(powers) or splits > 1:
        raise InputError("this result needs the clouds: evaluate it first")
    result = [(sum(terms.values()), mpz(1))]
    for parts, e in factors:
        result = [(a * pow(c, e, n) % n, b * pow(d, e, n) % n) for a, b in result for c, d in parts]
    masked = zip(result, (key.mask(rng) for _ in result), strict=True)
    return MulCiphertext(
        key, number.bound, tuple((a * c % n, b * d % n) for (a, b), (c, d) in masked)
    )


def add_up(key: PublicKey, multiples: Iterable[tuple[mpz | None, int]]) -> mpz:
    """A sum of multiples of Paillier ciphertexts, in which None stands for the integer 1."""
    modulus = key.add.n_squared
    powers = (key.add.lift(k) if c is None else gmpy2.powmod(c, k, modulus) for c, k in multiples)
    return product(powers, modulus)


def add_to_mul(number: Number, rng: Random = SYSTEM) -> WrappedCiphertext:
    """AddToMul, which the server does alone. `Server.evaluate` is the way back.

    >>> from switchable import keygen
    >>> secret = keygen(256, insecure=True)
    >>> decrypt(secret, add_to_mul(encrypt(secret.public, 0, "add")))
    0
    """
    number = combine(number, rng)
    if not isinstance(number, AddCiphertext):
        raise InputError("only a number in ADD form can be switched to MUL form")
    key = number.key
    h_r, g_r = key.mask(rng)
    [inner] = key.rerandomize([add_up(key, [(number.value, h_r)])], rng)
    # The two factors are residues with no range: only their product has a bound.
    factors = AddCiphertext(key, 0, inner), MulCiphertext(key, 0, ((mpz(1), g_r),))
    return WrappedCiphertext(key, number.bound, *factors)
