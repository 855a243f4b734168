"""The squashed scheme and its recryption, as Sections 5.1 to 5.3 state them.

These are the functions to read. `dghv.fast.recryption` computes the same integers, and is tested
against them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from gmpy2 import f_mod_2exp, mpz

from dghv.adder import top_bit
from dghv.compression import pseudorandom
from dghv.fast import digits
from dghv.fast.digits import Digits
from dghv.parameters import BINARY, HALF, PRECISION, Parameters
from sunzi_core import sage
from sunzi_core.machine import thread_map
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
        u = digits.to_integer(self.row(range(len(self))[index]))
        return sage.ZZ(u % (2 << self.parameters.kappa))

    def row(self, index: int) -> Digits:
        return self.tile(range(index, index + 1), range(self.first_box.shape[1]))[0]

    def tile(self, indices: range, columns: range) -> Digits:
        """Some digits of some u_i, all in the first box or none. They count modulo 2^(κ+1)."""
        if indices.start < len(self.first_box):
            return self.first_box[indices.start : indices.stop, columns.start : columns.stop]
        return pseudorandom(self.seed, indices, columns)


def make_hint(
    parameters: Parameters, primes: Sequence[Any], rng: Random, jobs: int | None = None
) -> tuple[Hint, list[tuple[int, ...]]]:
    """The hint, and each slot's secret subset S_j, such that Σ_(i ∈ S_j) y_i ≈ 1/p_j mod 2."""
    kappa, length, boxes = parameters.kappa, hint_length(parameters), parameters.boxes
    hint = Hint(parameters, rng.bytes(SEED_BYTES), np.empty((parameters.slots, length), np.int16))
    subsets = [(j, *(box[rng.below(len(box))] for box in boxes[1:])) for j in boxes[0]]

    def solve(slot: tuple[mpz, tuple[int, ...]]) -> None:
        """The slot's own entry of the first box makes its subset sum to ⌊2^κ/p_j⌉."""
        p, (j, *others) = slot
        rest = digits.to_integer(
            np.array([hint.row(i) for i in others]).sum(axis=0, dtype=np.int32)
        )
        u = f_mod_2exp(((mpz(1) << kappa) + p // 2) // p - rest, kappa + 1)
        hint.first_box[j] = digits.from_integers([u], length)[0]

    thread_map(solve, zip(map(mpz, primes), subsets, strict=True), jobs)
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
    secret.public.check([ciphertext])
    sums = secret.subset_matrix() * sage.vector(sage.QQ, z)
    return [int((total.round() + ciphertext.value) % 2) for total in sums]


def recrypt(ciphertext: "Ciphertext", permutation: Sequence[int] | None = None) -> Any:
    """Recrypt: equation (8) on the σ_i, which encrypt the s_ji. Returns an element of Z/x0.

    With the σ_i of a permutation ζ, slot j decrypts with the secret of slot ζ(j).
    """
    key = ciphertext.key
    ring, stored = sage.Zmod(key.x0), key.encrypted_subsets(permutation)
    sigma = [ring(sage.ZZ(stored[i])) for i in range(len(stored))]
    z = [sage.ZZ(z_i * (1 << PRECISION)) for z_i in expand(ciphertext)]
    if key.parameters.recryption == BINARY:
        rounded = _by_adders(key.parameters.boxes, z, sigma, ring)
    else:
        # The σ_i hold the s_ji modulo 32, so one sum holds 16·(Σ s_ji·z_i + 1/2) modulo 32.
        centred = (ring(z_i - 32 * (z_i >= 16)) for z_i in z)
        total = HALF + ring.sum(z_i * s for z_i, s in zip(centred, sigma, strict=True))
        # Its top bit is binomial(total, 16) mod 2, by Lucas's theorem.
        rounded = sage.prod(total - k for k in range(16)) / ring(sage.factorial(16))
    return rounded + ciphertext.value % 2


def _by_adders(boxes: list[range], z: list[Any], sigma: list[Any], ring: Any) -> Any:
    numbers = []
    for box in boxes:
        half = HALF if box.start == 0 else 0
        bits = []
        for position in range(PRECISION + 1):
            # A slot picks one entry of the box, so this sum encrypts a bit of that entry's z_i.
            ones = {i for i in box if (z[i] + half) >> position & 1}
            if 2 * len(ones) <= len(box):
                bits.append(ring.sum(sigma[i] for i in ones))
            else:  # the same bit from fewer terms, and so with less noise
                bits.append(ring.sum(sigma[i] for i in box if i not in ones) + 1)
        numbers.append(bits)
    return top_bit(numbers)
