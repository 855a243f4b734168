"""The decryption circuit of Section 5.1: the top bit of a sum, by carry-save addition.

It is written with `+` and `*`, and runs on bits, on ciphertexts, on arrays of digits and on noise
bounds. Fifteen numbers of five bits take 45 products, of which the last 14 are only summed.
"""

import heapq
from collections.abc import Callable, Iterable
from functools import reduce
from itertools import count
from operator import add
from typing import Any

# The adders are wired by a nominal noise, so that every type of bit gets the same wiring.
_NOMINAL_NOISE = 1 << 32


def _sum_of_products(pairs: list[tuple[Any, Any]]) -> Any:
    return reduce(add, (a * b for a, b in pairs))


def top_bit(
    numbers: Iterable[Iterable[Any]],
    sum_of_products: Callable[[list[tuple[Any, Any]]], Any] = _sum_of_products,
) -> Any:
    """Bit w − 1 of the sum of several w-bit numbers, given least significant bit first.

    The carry of three bits is (a + b)(a + c) + a. Adding the three least noisy bits of a column
    first, with the least noisy as a and any half adder at the start, keeps the degree at 15 for
    fifteen numbers. A running sum has degree 16, whose worst case does not fit the paper's η.

    >>> top_bit([[1, 1, 0], [1, 0, 0], [0, 1, 0]]) % 2  # 3 + 1 + 2 = 0b110
    1
    """
    serial = count()  # breaks ties, so that bits are never compared
    *columns, top = (
        [(_NOMINAL_NOISE, next(serial), bit) for bit in bits] for bits in zip(*numbers, strict=True)
    )
    total = reduce(add, (bit for _, _, bit in top))
    last_products = []
    for position, column in enumerate(columns):
        heapq.heapify(column)
        while len(column) > 1:
            half_adder = len(column) % 2 == 0
            (x, _, a), (y, _, b) = heapq.heappop(column), heapq.heappop(column)
            if half_adder:
                factors, extra, noise, digit = (a, b), 0, x * y, (x + y, next(serial), a + b)
            else:
                z, _, c = heapq.heappop(column)
                factors, extra, noise = (a + b, a + c), a, (x + y) * (x + z)
                digit = (x + y + z, next(serial), factors[0] + c)
            heapq.heappush(column, digit)
            if position + 1 < len(columns):
                carry = sum_of_products([factors]) + extra
                columns[position + 1].append((noise, next(serial), carry))
            else:
                last_products.append(factors)
                total = total + extra
    return total + sum_of_products(last_products)
