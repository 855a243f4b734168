"""Many linear combinations of the same big integers, as one product of matrices.

The integers are cut into pieces and transformed. At each frequency the sums over them are then a
matrix product, and only the sums are transformed back. Public-key encryption and the Chinese
remainder theorem are both of this shape.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gmpy2 import mpz

from dghv.fast import digits
from dghv.fast.digits import Digits, RoundingError

_AT_A_TIME = 1 << 19  # digits that are transformed together
_FEW = 3  # with no more results than this, GMP is quicker


def coefficients(table: Sequence[Sequence[Any]]) -> Digits:
    """A table of integers as the digits that `combine` takes."""
    flat = [value for row in table for value in row]
    width = digits.length(mpz(max(max(flat), -min(flat))).bit_length())
    return digits.from_integers(flat, width).reshape(len(table), -1, width)


def combine(factors: Digits, rows: Digits) -> list[mpz]:
    """Σ_i factors[r, i] · rows[i] for each r.

    >>> combine(coefficients([[2, 3], [-1, 10**9]]), digits.from_integers([5, 7], 1))
    [mpz(31), mpz(6999999995)]
    """
    if len(factors) > _FEW:
        try:
            return [digits.to_integer(row) for row in _by_fft(factors, rows)]
        except RoundingError:
            pass
    totals = [mpz(0)] * len(factors)
    for i, row in enumerate(rows):
        x = digits.to_integer(row)
        totals = [t + digits.to_integer(f) * x for t, f in zip(totals, factors[:, i], strict=True)]
    return totals


def _by_fft(factors: Digits, rows: Digits) -> Digits:
    from scipy import fft

    (results, terms, width), length = factors.shape, rows.shape[1]
    size = digits.transform_size(width + min(length, max(5 * width, 24)))
    step = size - width  # the length of a piece, whose products then fit in one transform
    pieces = -(-length // step)
    totals = np.zeros((results, pieces * step + width), np.int64)
    left = np.ascontiguousarray(fft.rfft(factors, size).transpose(2, 0, 1))
    group = max(1, _AT_A_TIME // (size * max(terms, results)))
    for first in range(0, pieces, group):
        part = rows[:, first * step : (first + group) * step]
        part = np.pad(part, ((0, 0), (0, -part.shape[1] % step))).reshape(terms, -1, step)
        right = fft.rfft(part, size).transpose(2, 0, 1)
        sums = fft.irfft((left @ np.ascontiguousarray(right)).transpose(1, 2, 0), size)
        rounded = np.empty_like(sums)
        digits.round_into(sums, rounded)
        for piece, part in enumerate(rounded.astype(np.int64).transpose(1, 0, 2), first):
            totals[:, piece * step : piece * step + size] += part
    return totals
