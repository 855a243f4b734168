"""Long integers modulo a much shorter one, such as a ciphertext modulo π = ∏ p_j.

Cut into pieces x_i of k bits, an integer is congruent to Σ x_i·(2^(k·i) mod π): a sum of products
that share one reduction.
"""

from typing import Any

import numpy as np
from gmpy2 import mpz

from dghv.fast import digits
from dghv.fast.digits import BITS, Digits
from dghv.fast.product import Multiplier
from sunzi_core.machine import chunks


class Reducer:
    """Reduces rows of `count` digits.

    >>> Reducer(1009, 8).reduce(digits.from_integers([10**30, -1], 8)) == [10**30 % 1009, 1008]
    True
    """

    def __init__(self, modulus: Any, count: int) -> None:
        self._multiplier = multiplier = Multiplier(modulus)
        self._step, powers = digits.length(multiplier.x0.bit_length()), [mpz(1)]
        while len(powers) * self._step < count:
            powers.append((powers[-1] << (self._step * BITS)) % multiplier.x0)
        self._powers = digits.from_integers(powers, multiplier.digits).astype(np.int32)

    def reduce(self, rows: Digits) -> list[mpz]:
        multiplier, results = self._multiplier, []
        for lanes in chunks(range(len(rows)), multiplier.lanes):
            pieces = np.zeros((len(self._powers), len(lanes), multiplier.digits), np.int32)
            for i, piece in enumerate(pieces):
                part = rows[lanes.start : lanes.stop, i * self._step : (i + 1) * self._step]
                piece[:, : part.shape[1]] = part
            pairs = list(zip(pieces, self._powers[:, None], strict=True))
            results += multiplier.to_integers(multiplier.sum_of_products(pairs))
        return results
