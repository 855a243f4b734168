"""Big integers as NumPy arrays of signed digits in base 2^16, the least significant first.

Digits need not be reduced, so a sum of integers is a sum of arrays. They are signed because digits
of mean zero keep the rounding error of a floating-point FFT small.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from gmpy2 import mpz
from numpy.typing import NDArray

from sunzi_core.integers import from_bytes, to_bytes

BITS = 16

Digits = NDArray[Any]

# Floating-point results are trusted only if every one is this near to an integer. Their errors are
# close to Gaussian, and among thousands that stay below 1/4 none reaches 3/4, to be misread.
SAFE_ERROR = 0.25


class RoundingError(ArithmeticError):
    """A floating-point result could have rounded wrongly. Callers redo the work with GMP."""


def length(bits: int) -> int:
    """The digits that hold any integer of absolute value below 2^bits."""
    return (bits + 1) // BITS + 1


@lru_cache(maxsize=32)
def _offset(count: int) -> mpz:
    """Adding this turns signed digits into unsigned ones."""
    return from_bytes(b"\x00\x80" * count)


def from_integers(values: Sequence[Any], count: int) -> Digits:
    """One row of `count` reduced digits for each integer.

    >>> from_integers([65535, -2], 2).tolist()
    [[-1, 1], [-2, 0]]
    """
    offset = _offset(count)
    data = b"".join([to_bytes(offset + value, 2 * count) for value in values])
    return (np.frombuffer(data, "<u2") ^ 0x8000).view(np.int16).reshape(len(values), count)


def to_integer(row: Digits) -> mpz:
    """The integer of one row of digits, reduced or not.

    >>> to_integer(np.array([-1, 70000]))
    mpz(4587519999)
    """
    if row.dtype.itemsize == 2:
        return from_bytes((row ^ np.int16(-0x8000)).astype("<i2").tobytes()) - _offset(len(row))
    padded = np.zeros(len(row) + 4, np.int64)
    padded[: len(row)] = row
    # Carrying nearly always ends within four passes; a longer ripple goes to GMP.
    for _ in range(4):
        carries = (padded + 0x8000) >> BITS
        if not carries.any():
            return to_integer(padded.astype(np.int16))
        padded -= carries << BITS
        padded[1:] += carries[:-1]
    low = padded.astype(np.int16)
    return to_integer(low) + (to_integer(((padded - low) >> BITS).astype(np.int16)) << BITS)


def carried(rows: Digits) -> Digits:
    """The same integers after one pass of carries. Their top digits must be spare."""
    low = rows.astype(np.int16)
    result = np.empty_like(rows)
    np.subtract(rows[:, :-1], low[:, :-1], out=result[:, 1:])
    result[:, 0] = 0
    result >>= BITS
    result += low
    return result


def round_into(values: Digits, out: Digits) -> None:
    """Round to the nearest integers, if that is safe. `values` is overwritten."""
    np.rint(values, out=out)
    values -= out
    if not -SAFE_ERROR < values.min() <= values.max() < SAFE_ERROR:
        raise RoundingError


def transform_size(least: int) -> int:
    """The next length that is a power of two times a small, smooth number, for a quick FFT.

    >>> transform_size(56270)
    57344
    """
    return min(odd << ((least - 1) // odd).bit_length() for odd in (2, 6, 10, 14, 18, 30, 42, 50))
