"""The costly gates for a batch of ciphertexts: the integers of `dghv.squashing`, much sooner.

Nothing here uses Sage or a secret, so it can run on any thread or machine.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from gmpy2 import invert, mpz
from numpy.typing import NDArray

from dghv.adder import top_bit
from dghv.compression import Compressed
from dghv.fast import binomial
from dghv.fast.digits import Digits, carried
from dghv.fast.matrices import expand, weighted_sums
from dghv.fast.product import Multiplier, digit_count
from dghv.parameters import BINARY, BOXES, HALF, PRECISION, Parameters
from dghv.squashing import Hint
from sunzi_core.circuits import Permutation
from sunzi_core.machine import chunks, free_memory, job_count, map_chunks
from sunzi_core.progress import Progress, Tally

_WIDTH = PRECISION + 1


def bytes_per_ciphertext(parameters: Parameters) -> int:
    """The working memory for each ciphertext of a batch: its 75 sums of the σ_i, or its one."""
    return digit_count(parameters.gamma) * (
        4 * BOXES * _WIDTH if parameters.recryption == BINARY else 8
    )


def batch_size(parameters: Parameters) -> int:
    """Enough ciphertexts to make the key's regeneration a small part of the work."""
    return 32 if parameters.recryption == BINARY else 64


@dataclass(frozen=True, eq=False, repr=False)
class Kernel:
    """The part of a public key that evaluation needs. Values are integers in [0, x0)."""

    multiplier: Multiplier
    hint: Hint | None
    sigmas: Mapping[Permutation, Compressed]

    def multiply(self, pairs: Sequence[tuple[mpz, mpz]], jobs: int | None = None) -> list[mpz]:
        return map_chunks(self.multiplier.multiply, pairs, self.multiplier.lanes, jobs)

    def recrypt(
        self,
        values: Sequence[mpz],
        order: Permutation,
        jobs: int | None = None,
        progress: Progress | None = None,
    ) -> list[mpz]:
        assert self.hint is not None
        p = self.hint.parameters
        wanted = max(batch_size(p), job_count(jobs) * self.multiplier.lanes)
        results, tally = [], Tally(progress, len(values))
        for batch in chunks(values, min(wanted, free_memory() // 2 // bytes_per_ciphertext(p))):
            method = self._by_adders if p.recryption == BINARY else self._by_binomial
            tops = method(p, expand(batch, self.hint, jobs), self.sigmas[order], jobs)
            x0 = self.multiplier.x0
            results += [(top + c % 2) % x0 for top, c in zip(tops, batch, strict=True)]
            tally.add(len(batch))
        return results

    def _by_adders(
        self, p: Parameters, z: NDArray[np.int64], sigma: Compressed, jobs: int | None
    ) -> list[mpz]:
        z[:, : p.slots] += HALF
        groups, flips = [], []
        for box in p.boxes:
            bits = z[:, box.start : box.stop] >> np.arange(_WIDTH)[:, None, None] & 1
            ones = bits.reshape(-1, len(box))
            flips.append(2 * ones.sum(axis=1) > len(box))
            groups.append((box, ones ^ flips[-1][:, None]))
        numbers = weighted_sums(sigma, groups, self.multiplier.digits, jobs)
        for sums, flipped in zip(numbers, flips, strict=True):
            sums[:, 0] += flipped

        def add(lanes: range) -> list[mpz]:
            bits = [n.reshape(_WIDTH, len(z), -1)[:, lanes.start : lanes.stop] for n in numbers]
            return self.multiplier.to_integers(top_bit(bits, self.multiplier.sum_of_products))

        return map_chunks(add, range(len(z)), self.multiplier.lanes, jobs)

    def _by_binomial(
        self, p: Parameters, z: NDArray[np.int64], sigma: Compressed, jobs: int | None
    ) -> list[mpz]:
        multiplier, x0, centred = self.multiplier, self.multiplier.x0, (z ^ 16) - 16
        (sums,) = weighted_sums(sigma, [(range(p.hint_size), centred)], multiplier.digits, jobs)
        sums[:, 0] += HALF
        one = np.eye(1, multiplier.digits, dtype=np.int32)
        inverse = invert(-x0, binomial.DENOMINATOR)

        def multiply(a: Digits, b: Digits) -> Digits:
            return multiplier.sum_of_products([(a, b)])

        def top(lanes: range) -> list[mpz]:
            s = carried(sums[lanes.start : lanes.stop]).astype(np.int32)
            # Adding the right multiple of x0 makes the division exact in the integers.
            return [
                (n + n % binomial.DENOMINATOR * inverse % binomial.DENOMINATOR * x0)
                // binomial.DENOMINATOR
                for n in multiplier.to_integers(binomial.numerator(s, one, multiply))
            ]

        return map_chunks(top, range(len(z)), multiplier.lanes, jobs)
