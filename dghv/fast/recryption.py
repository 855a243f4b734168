"""Recrypt for a batch of ciphertexts: the integers of `dghv.squashing.recrypt`, much sooner.

Expand, and the sums over each box, are products of matrices with the key, which is made from its
seed once per batch. Threads share out the boxes, and then the ciphertexts for the adders.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
from gmpy2 import mpz
from numpy.typing import NDArray

from dghv.adder import top_bit
from dghv.compression import Compressed, block_rows
from dghv.fast.digits import BITS, Digits
from dghv.fast.product import Multiplier, digit_count
from dghv.parameters import BOXES, PRECISION, Parameters
from dghv.squashing import Hint, hint_length
from sunzi_core.integers import to_bytes
from sunzi_core.machine import chunks, free_memory, job_count, map_chunks, thread_map
from sunzi_core.progress import Progress, Tally

_WIDTH = PRECISION + 1
_BATCH = 32  # enough to make the key's regeneration a small part of the work
_COLUMNS = 2048  # of the key at a time, to stay in cache
_SHIFTS = np.array([43, 22, 1], np.uint64)  # a window's three parts, of 21 bits each


def bytes_per_ciphertext(parameters: Parameters) -> int:
    """The working memory for each ciphertext of a batch: its 75 sums, and its windows."""
    return digit_count(parameters.gamma) * (4 * BOXES * _WIDTH + 8 * len(_SHIFTS))


def recrypt(
    values: Sequence[mpz],
    hint: Hint,
    sigma: Compressed,
    multiplier: Multiplier,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> list[mpz]:
    """Recrypt integers in [0, x0)."""
    most = min(
        max(_BATCH, job_count(jobs) * multiplier.lanes),
        free_memory() // 3 // bytes_per_ciphertext(hint.parameters),
    )
    results, tally = [], Tally(progress, len(values))
    for batch in chunks(values, most):
        results += _recrypt_batch(batch, hint, sigma, multiplier, jobs)
        tally.add(len(batch))
    return results


def expand(values: Sequence[mpz], hint: Hint, jobs: int | None = None) -> NDArray[np.int64]:
    """16·z_i: a row of Θ for each ciphertext."""
    windows = _windows(values, hint.parameters)
    return np.hstack(thread_map(partial(_expand_box, windows, hint), hint.parameters.boxes, jobs))


def _recrypt_batch(
    values: Sequence[mpz], hint: Hint, sigma: Compressed, multiplier: Multiplier, jobs: int | None
) -> list[mpz]:
    parameters = hint.parameters
    z = expand(values, hint, jobs)
    z[:, : parameters.slots] += 1 << (PRECISION - 1)
    # A sum of up to half the hint's digits must not overflow.
    dtype = np.int32 if parameters.hint_size < 1 << 15 else np.int64
    sum_box = partial(_box_sums, z, sigma, multiplier.digits, dtype)
    numbers = thread_map(sum_box, parameters.boxes, jobs)

    def add(lanes: range) -> list[mpz]:
        bits = [number[:, lanes.start : lanes.stop] for number in numbers]
        tops = multiplier.to_integers(top_bit(bits, multiplier.sum_of_products))
        return [(top + values[i] % 2) % multiplier.x0 for i, top in zip(lanes, tops, strict=True)]

    return map_chunks(add, range(len(values)), multiplier.lanes, jobs)


def _windows(values: Sequence[mpz], parameters: Parameters) -> NDArray[np.float64]:
    """The fraction of c·2^(16j) / 2^(κ+1) for each digit j of a u_i: three rows per ciphertext.

    The fraction of c·u_i / 2^(κ+1) is the dot product of these with the digits. Each is cut to 63
    bits, and into parts so short that floating point is exact. For γ up to 2^36 the cut moves
    z_i by under 2^−15, which `noise.limit` allows for.
    """
    count, align = hint_length(parameters), -(parameters.kappa + 1) % BITS
    top = (parameters.kappa + 1 + align) // BITS
    windows = np.empty((len(values), len(_SHIFTS), count))
    for value, parts in zip(values, windows, strict=True):
        data = to_bytes(value << (64 + align), 2 * top + 8)
        whole = np.ndarray((top + 1,), "<u8", data, strides=(2,))[::-1][:count]
        parts[:] = (whole >> _SHIFTS[:, None]) & np.uint64((1 << 21) - 1)
    return windows.reshape(-1, count)


def _expand_box(windows: NDArray[np.float64], hint: Hint, box: range) -> NDArray[np.int64]:
    z = []
    for block in chunks(box, block_rows(windows.shape[1])):
        u = hint.rows(block)
        sums = np.zeros((len(windows), len(block)), np.int64)
        for start in range(0, u.shape[1], _COLUMNS):
            columns = slice(start, start + _COLUMNS)
            sums += (windows[:, columns] @ u[:, columns].astype(float).T).astype(np.int64)
        parts = sums.view(np.uint64).reshape(-1, len(_SHIFTS), len(block))
        fraction = (parts << _SHIFTS[:, None]).sum(axis=1)  # modulo 2^64, which is modulo 1
        z.append((fraction + np.uint64(1 << (63 - _WIDTH))) >> np.uint64(64 - _WIDTH))
    return np.hstack(z).astype(np.int64)


def _box_sums(
    z: NDArray[np.int64], sigma: Compressed, count: int, dtype: type, box: range
) -> Digits:
    """The encrypted bits of the z_i that each slot picks from a box: bit, ciphertext, digit."""
    ones = (z[:, box.start : box.stop] >> np.arange(_WIDTH)[:, None, None] & 1).reshape(
        -1, len(box)
    )
    flipped = 2 * ones.sum(axis=1) > len(box)
    chosen = (ones ^ flipped[:, None]).astype(np.float32)
    sums: Digits = np.zeros((len(chosen), count), dtype)
    for block in chunks(box, block_rows(sigma.length)):
        chi, delta = sigma.parts(block)
        choice = chosen[:, block.start - box.start : block.stop - box.start]
        for start in range(0, sigma.length, _COLUMNS):
            columns = slice(start, min(start + _COLUMNS, sigma.length))
            elements, corrections = chi[:, columns].astype(np.float32), delta[:, columns]
            elements[:, : corrections.shape[1]] -= corrections
            part = choice @ elements  # exact: at most 128 terms, each below 2^16
            if block.start == box.start:
                sums[:, columns] = part
            else:
                sums[:, columns] += part.astype(dtype)
    sums[:, 0] += flipped
    return sums.reshape(_WIDTH, len(z), count)
