"""Isolating constant terms by automorphisms, in place of the powers of Section 3.4.2.

Step i adds to a polynomial its image under the i-th of `automorphisms`. Of the coefficients at
multiples of m/2^i, that doubles the even ones and clears the odd ones; the others stay among
themselves. All log2(m) steps make the trace. Packing follows Chen, Dai, Kim and Song, "Efficient
Homomorphic Conversion Between (Ring) LWE Ciphertexts".

The `lanes` of a polynomial, a power of two, are its coefficients at the multiples of m/lanes.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from sunzi_core import seal
from xcmp.cipher import Cipher
from xcmp.keys import automorphisms


def steps(degree: int, lanes: int) -> list[int]:
    """The automorphisms that clear this many lanes."""
    return automorphisms(degree)[: lanes.bit_length() - 1]


def fold(cipher: Cipher, elements: list[int]) -> Cipher:
    """Take these steps, each of which doubles the constant term."""
    for element in elements:
        cipher += cipher.automorphism(element)
    return cipher


def constant_term(cipher: Cipher, reach: int | None = None) -> Cipher:
    """An encryption of the constant term alone: Tr(cipher)/m.

    If all powers of X lie strictly within ±`reach`, a power of two, the last log2(reach) steps
    suffice: they clear every power that `reach` does not divide.
    """
    parameters = cipher.key.parameters
    reach = reach or parameters.degree
    # Dividing first, and modulo q, spares the noise a factor of m and another of t.
    traced = fold(cipher.over(reach), automorphisms(parameters.degree)[1 - reach.bit_length() :])
    return Cipher(cipher.key, traced.raw, parameters.noise.trace(cipher.noise, reach))


def packed_size(count: int) -> int:
    """The power of two by which packing `count` ciphertexts multiplies their lanes."""
    return 1 << (count - 1).bit_length()


def pack(ciphers: Iterator[Cipher], count: int, lanes: int) -> Cipher:
    """Interleave the lanes of the next `count` ciphertexts, at about one automorphism each."""

    def merged(count: int, size: int) -> Cipher:
        if size == 1:
            return next(ciphers)
        half = size // 2
        left = merged(min(count, half), half)
        parameters = left.key.parameters
        element = steps(parameters.degree, size * lanes)[-1]
        if count <= half:
            return left + left.automorphism(element)
        right = merged(count - half, half).times(power=parameters.degree // (size * lanes))
        both = left + right + (left - right).automorphism(element)
        return Cipher(
            both.key, both.raw, 2 * max(left.noise, right.noise) + parameters.noise.switch
        )

    return merged(count, packed_size(count))


def positions(degree: int, count: int, lanes: int) -> NDArray[np.int64]:
    """Where `pack` puts things: row j has the places of the lanes of ciphertext j.

    >>> positions(16, 3, 2).tolist()
    [[0, 8], [4, 12], [2, 10]]
    """
    size = packed_size(count)
    first = seal.bit_reversal(size)[:count] * (degree // (size * lanes))
    return first[:, None] + np.arange(0, degree, degree // lanes)
