"""The Chinese remainder theorem for the secret primes: from slots to an integer, and back."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from gmpy2 import mpz

from dghv.fast import digits
from dghv.fast.combination import coefficients, combine
from dghv.fast.digits import Digits
from dghv.fast.reduction import Reducer
from sunzi_core import sage
from sunzi_core.machine import map_chunks

_BATCH_DIGITS = 1 << 21


class Remainders:
    """Z/π ≅ ∏ Z/p_j, for π = ∏ p_j and integers of up to γ bits.

    >>> remainders = Remainders([3, 5, 7], gamma=16)
    >>> remainders.join([[2, 3, 2]]), remainders.split([23])
    ([mpz(23)], [[-1, -2, 2]])
    """

    def __init__(self, primes: Sequence[Any], gamma: int) -> None:
        self._primes = [sage.ZZ(p) for p in primes]
        self._tree = sage.ProductTree(self._primes)
        self.product = mpz(self._tree.root())
        self.length = digits.length(gamma)
        self.batch = max(8, _BATCH_DIGITS // self.length)  # integers that a thread takes at once
        self.reduce = Reducer(self.product, self.length).reduce

    @cached_property
    def _basis(self) -> Digits:
        """The e_j that are 1 modulo p_j and 0 modulo the others."""
        pi = self._tree.root()
        # π mod p_j² is p_j times the cofactor π/p_j mod p_j: a remainder tree finds them all.
        cofactors = sage.ProductTree([p * p for p in self._primes]).remainders(pi)
        basis = np.empty((len(self._primes), digits.length(pi.nbits())), np.int16)
        for row, p, cofactor in zip(basis, self._primes, cofactors, strict=True):
            e = pi // p * (cofactor // p).inverse_mod(p)
            row[:] = digits.from_integers([mpz(e)], len(row))[0]
        return basis

    def join(self, rows: Sequence[Sequence[Any]], jobs: int | None = None) -> list[mpz]:
        """For each row, the integer in [0, π) with those residues."""
        basis = self._basis

        def interpolate(part: Sequence[Sequence[Any]]) -> list[mpz]:
            return [value % self.product for value in combine(coefficients(part), basis)]

        return map_chunks(interpolate, rows, max(128, _BATCH_DIGITS // basis.shape[1]), jobs)

    def split(self, values: Sequence[Any], jobs: int | None = None) -> list[list[int]]:
        """For each integer, its centred residues [c]_(p_j)."""

        def reduce(part: Sequence[mpz]) -> list[mpz]:
            return self.reduce(digits.from_integers(part, self.length))

        reduced = map_chunks(reduce, [mpz(value) for value in values], self.batch, jobs)
        return [
            [
                int(r - p if 2 * r > p else r)
                for r, p in zip(self._tree.remainders(sage.ZZ(value)), self._primes, strict=True)
            ]
            for value in reduced
        ]
