"""Long integers modulo a much shorter one, such as a ciphertext modulo π = ∏ p_j.

Cut into pieces x_i of k bits, an integer is congruent to Σ x_i·(2^(k·i) mod π). That sum takes one
FFT per piece and one back, and leaves only a short division.
"""

from typing import Any

import numpy as np
from gmpy2 import mpz

from dghv.fast import digits
from dghv.fast.digits import BITS, Digits, RoundingError


class Reducer:
    """Reduces rows of `count` digits.

    >>> Reducer(1009, 8).reduce(digits.from_integers([10**30, -1], 8)) == [10**30 % 1009, 1008]
    True
    """

    def __init__(self, modulus: Any, count: int) -> None:
        self._modulus = mpz(modulus)
        width = digits.length(self._modulus.bit_length())
        self._size = digits.transform_size(width + min(count, 2 * width))
        self._step = self._size - width
        powers = [mpz(1)]
        while len(powers) * self._step < count:
            powers.append((powers[-1] << (self._step * BITS)) % self._modulus)
        self._spectra = np.fft.rfft(digits.from_integers(powers, width), self._size)

    def reduce(self, rows: Digits) -> list[mpz]:
        pieces, sums = np.zeros((len(self._spectra), self._size)), np.empty(self._size)
        padded, spectra = np.zeros(len(pieces) * self._step, np.int16), np.empty_like(self._spectra)
        results = []
        for row in rows:
            padded[: len(row)] = row
            pieces[:, : self._step] = padded.reshape(len(pieces), -1)
            np.fft.rfft(pieces, out=spectra)
            spectra *= self._spectra
            try:
                digits.round_into(np.fft.irfft(spectra.sum(axis=0)), sums)
                short = sums.astype(np.int64)
            except RoundingError:
                short = row
            results.append(digits.to_integer(short) % self._modulus)
        return results
