"""The squashed scheme and its recryption, as Sections 5.1 to 5.3 state them.

These are the functions to read. `dghv.fast.recryption` computes the same integers, and is tested
against them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from dghv.adder import top_bit
from dghv.compression import pseudorandom
from dghv.fast import digits
from dghv.fast.digits import Digits
from dghv.parameters import PRECISION, Parameters
from sunzi_core import sage
from sunzi_core.randomness import SEED_BYTES, Random

if TYPE_CHECKING:
    from dghv.ciphertext import Ciphertext
    from dghv.keys import SecretKey


def hint_length(parameters: Parameters) -> int:
    """The digits of a u_i."""
    return digits.length(parameters.kappa + 1)


@dataclass(frozen=True, eq=False, repr=False)
class Hint:
    """The u_i, with y_i = u_i / 2^κ. The first box is stored; the others come from the seed."""

    parameters: Parameters
    seed: bytes
    first_box: Digits

    def __len__(self) -> int:
        return self.parameters.hint_size

    def __getitem__(self, index: int) -> Any:
        u = digits.to_integer(self.rows(range(len(self))[index:][:1])[0])
        return sage.ZZ(u % (2 << self.parameters.kappa))

    def rows(self, indices: range) -> Digits:
        """The digits of some u_i from one box, which count modulo 2^(κ+1)."""
        if indices.start < len(self.first_box):
            return self.first_box[indices.start : indices.stop]
        return pseudorandom(self.seed, indices, self.first_box.shape[1])


def make_hint(
    parameters: Parameters, primes: Sequence[Any], rng: Random
) -> tuple[Hint, list[tuple[int, ...]]]:
    """The hint, and each slot's secret subset S_j, such that Σ_(i ∈ S_j) y_i ≈ 1/p_j mod 2."""
    kappa, length = parameters.kappa, hint_length(parameters)
    hint = Hint(parameters, rng.bytes(SEED_BYTES), np.empty((parameters.slots, length), np.int16))
    subsets = []
    for j, p in enumerate(primes):
        others = [box[rng.below(len(box))] for box in parameters.boxes[1:]]
        x_p = ((sage.ZZ(1) << kappa) + p // 2) // p
        rest = np.vstack([hint.rows(range(i, i + 1)) for i in others]).sum(axis=0)
        u = (x_p - sage.ZZ(digits.to_integer(rest))) % (sage.ZZ(2) << kappa)
        hint.first_box[j] = digits.from_integers([u], length)[0]
        subsets.append((j, *others))
    return hint, subsets


def expand(ciphertext: "Ciphertext") -> list[Any]:
    """Expand: z_i = c·y_i mod 2, rounded to n bits after the binary point.

    >>> from dghv import keygen
    >>> from params import TOY
    >>> public, secret = keygen(TOY)
    >>> c = public.encrypt([1, 0, 1])
    >>> squashed_decrypt(secret, c, expand(c))[:4]
    [1, 0, 1, 0]
    """
    hint, c = ciphertext.key.hint, ciphertext.value
    shift = hint.parameters.kappa - PRECISION
    rounded = ((((c * hint[i]) >> (shift - 1)) + 1) >> 1 for i in range(len(hint)))
    return [(sixteenths % (2 << PRECISION)) / (1 << PRECISION) for sixteenths in rounded]


def squashed_decrypt(secret: "SecretKey", ciphertext: "Ciphertext", z: Sequence[Any]) -> list[int]:
    """Equation (8): m_j = [⌊Σ s_ji·z_i⌉]_2 ⊕ (c mod 2)."""
    secret.public.check(ciphertext)
    sums = secret.subset_matrix() * sage.vector(sage.QQ, z)
    return [int((total.round() + ciphertext.value) % 2) for total in sums]


def recrypt(ciphertext: "Ciphertext", permutation: Sequence[int] | None = None) -> Any:
    """Recrypt: equation (8) on the σ_i, which encrypt the s_ji. Returns an element of Z/x0.

    With the σ_i of a permutation ζ, slot j decrypts with the secret of slot ζ(j).
    """
    key = ciphertext.key
    ring, sigma = sage.Zmod(key.x0), key.encrypted_subsets(permutation)
    z = [sage.ZZ(z_i * (1 << PRECISION)) for z_i in expand(ciphertext)]

    numbers = []
    for box in key.parameters.boxes:
        # Adding a half to one box turns rounding to nearest into taking the top bit.
        half = 1 << (PRECISION - 1) if box.start == 0 else 0
        elements = {i: ring(sage.ZZ(sigma[i])) for i in box}
        bits = []
        for position in range(PRECISION + 1):
            # A slot picks one entry of the box, so this sum encrypts a bit of that entry's z_i.
            ones = {i for i in box if (z[i] + half) >> position & 1}
            if 2 * len(ones) <= len(box):
                bits.append(ring.sum(elements[i] for i in ones))
            else:  # the same bit from fewer terms, and so with less noise
                bits.append(ring.sum(elements[i] for i in box if i not in ones) + 1)
        numbers.append(bits)
    return top_bit(numbers) + ciphertext.value % 2
