"""The linear steps of Recrypt, Expand and the sums of the σ_i, as products of matrices.

One side is the key, Θ rows of γ bits, which is far too large to hold. It is made from its seed one
tile at a time, once for a whole batch of ciphertexts, and threads share out the tiles.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from gmpy2 import mpz
from numpy.typing import NDArray

from dghv.compression import Compressed
from dghv.fast.digits import BITS, Digits
from dghv.parameters import PRECISION, Parameters
from dghv.squashing import Hint, hint_length
from sunzi_core.integers import to_bytes
from sunzi_core.machine import chunks, job_count, thread_map

TILE_ROWS, TILE_COLUMNS = 256, 1 << 16
_CACHED = 1 << 17  # entries of a tile that are turned into floating point at a time


def expand(values: Sequence[mpz], hint: Hint, jobs: int | None = None) -> NDArray[np.int64]:
    """16·z_i: a row of Θ for each ciphertext."""
    return np.rint(fractions(values, hint, jobs) * (2 << PRECISION)).astype(int) % (2 << PRECISION)


def fractions(values: Sequence[mpz], hint: Hint, jobs: int | None = None) -> NDArray[np.float64]:
    """c·y_i/2 mod 1, before rounding.

    It is the dot product of the digits of u_i with the fractions of c·2^(16j) / 2^(κ+1). Floating
    point is off by under 2^−22 at γ = 2^25, where `noise.limit` allows for 2^−16.
    """
    p = hint.parameters
    windows = [_windows(value, p) for value in values]
    runs = [*chunks(range(p.slots), TILE_ROWS), *chunks(range(p.slots, p.hint_size), TILE_ROWS)]

    def partial_sums(columns: range) -> NDArray[np.float64]:
        weights = np.array([window[columns.start : columns.stop] for window in windows]) * 2.0**-64
        sums = np.zeros((len(values), p.hint_size))
        for rows in runs:
            u, total = hint.tile(rows, columns), sums[:, rows.start : rows.stop]
            for part in _parts(u):
                total += weights[:, part] @ u[:, part].astype(float).T
                total -= np.rint(total)
        return sums

    return np.sum(
        thread_map(partial_sums, _column_runs(hint_length(p), jobs), jobs, blas=True), axis=0
    )


def weighted_sums(
    sigma: Compressed,
    groups: Sequence[tuple[range, NDArray[np.int64]]],
    count: int,
    jobs: int | None = None,
) -> list[Digits]:
    """For each group of indices and each row of its small weights, Σ w_i·σ_i in `count` digits."""
    # A digit of χ − δ is below 2^16. The narrowest types that are exact are the quickest.
    largest = max(int(abs(weights).max()) for _, weights in groups) << BITS
    real: Any = np.float32 if largest * TILE_ROWS <= 1 << 24 else np.float64
    whole = np.int32 if largest * len(sigma) < 1 << 30 else np.int64
    results: list[Digits] = [np.zeros((len(weights), count), whole) for _, weights in groups]

    def fill(columns: range) -> None:
        for (indices, weights), result in zip(groups, results, strict=True):
            sums = result[:, columns.start : columns.stop]
            for rows in chunks(indices, TILE_ROWS):
                chi, delta = sigma.tile(rows, columns)
                factors = weights[:, rows.start - indices.start :][:, : len(rows)].astype(real)
                for part in _parts(chi):
                    elements, corrections = chi[:, part].astype(real), delta[:, part]
                    elements[:, : corrections.shape[1]] -= corrections
                    if rows.start == indices.start:
                        sums[:, part] = factors @ elements
                    else:
                        sums[:, part] += (factors @ elements).astype(whole)

    thread_map(fill, _column_runs(sigma.length, jobs), jobs, blas=True)
    return results


def _windows(value: mpz, parameters: Parameters) -> NDArray[np.int64]:
    """For each digit j of a u_i, the signed 64 bits of c·2^(16j) that lie below 2^(κ+1)."""
    align = -(parameters.kappa + 1) % BITS
    top = (parameters.kappa + 1 + align) // BITS
    data = to_bytes(value << (64 + align), 2 * top + 8)
    return np.ndarray((top + 1,), "<i8", data, strides=(2,))[::-1]


def _column_runs(length: int, jobs: int | None) -> list[range]:
    threads = job_count(jobs) if length > TILE_COLUMNS // 16 else 1
    return chunks(range(length), TILE_COLUMNS, threads)


def _parts(tile: Digits) -> Iterator[slice]:
    rows, columns = tile.shape
    step = min(_CACHED // rows, 2048)
    return (slice(start, min(start + step, columns)) for start in range(0, columns, step))
