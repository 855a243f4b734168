"""Many modular operations for the price of few: powers of one base, and inverses."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

import gmpy2
import numpy as np
from gmpy2 import mpz

from sunzi_core.randomness import Random

_MAX_ENTRIES = 1 << 15  # 10 MB of tables for a 2048-bit modulus


class _Comb(NamedTuple):
    """An exponent read as `tables` blocks of `teeth` runs of `depth` bits."""

    tables: int
    teeth: int
    depth: int

    def cost(self) -> int:
        """The multiplications in one power."""
        return (self.tables + 1) * self.depth

    def setup(self) -> int:
        """The multiplications that fill the tables."""
        return self.tables * (self.teeth * self.depth + 2**self.teeth)


@cache
def _best_comb(bits: int, uses: int) -> _Comb:
    combs = (
        _Comb(-(-bits // (teeth * depth)), teeth, depth)
        for teeth in range(2, 12)
        for depth in (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64, -(-bits // teeth))
    )
    fitting = (comb for comb in combs if comb.tables << comb.teeth <= _MAX_ENTRIES)
    return min(fitting, key=lambda comb: comb.setup() + uses * comb.cost())


class FixedBase:
    """Powers of one base, for exponents below 2^bits, by Lim and Lee's comb.

    The tables grow with use, and only when the powers asked for so far would have paid for them.

    >>> FixedBase(3, 1009, bits=16).powers([0, 5, 65535]) == [1, 243, pow(3, 65535, 1009)]
    True
    """

    def __init__(self, base: int, modulus: int, bits: int) -> None:
        self._base, self._modulus, self._bits = mpz(base), mpz(modulus), bits
        self._uses = 0
        self._built: tuple[_Comb, list[list[mpz]]] | None = None

    def powers(self, exponents: Sequence[int]) -> list[mpz]:
        """The base raised to each exponent."""
        if not exponents:
            return []
        if min(exponents) < 0 or max(exponents).bit_length() > self._bits:
            raise ValueError(f"an exponent is negative or longer than {self._bits} bits")
        self._grow(len(exponents))
        modulus = self._modulus
        if self._built is None:
            return [gmpy2.powmod(self._base, exponent, modulus) for exponent in exponents]
        comb, tables = self._built
        results = []
        for exponent in exponents:
            power = mpz(1)
            for digits in _digits(exponent, comb):
                power = power * power % modulus
                for table, digit in zip(tables, digits, strict=True):
                    power = power * table[digit] % modulus
            results.append(power)
        return results

    def random(self, count: int, rng: Random) -> list[mpz]:
        """`count` powers with uniform exponents."""
        return self.powers([rng.bits(self._bits) for _ in range(count)])

    def _grow(self, count: int) -> None:
        self._uses += count
        comb = _best_comb(self._bits, 1 << self._uses.bit_length() - 1)
        cost = self._built[0].cost() if self._built else self._bits
        if comb.setup() >= self._uses * (cost - comb.cost()):
            return
        tables, tooth, modulus = [], self._base, self._modulus
        for _ in range(comb.tables):
            table = [mpz(1)]
            for _ in range(comb.teeth):
                table += [entry * tooth % modulus for entry in table]
                tooth = gmpy2.powmod(tooth, 1 << comb.depth, modulus)
            tables.append(table)
        self._built = comb, tables


_WEIGHTS = 1 << np.arange(16)


def _digits(exponent: int, comb: _Comb) -> list[list[int]]:
    """For each bit of a run, from the top, an index into each table."""
    size = comb.tables * comb.teeth * comb.depth
    data = np.frombuffer(exponent.to_bytes(size // 8 + 1, "little"), np.uint8)
    bits = np.unpackbits(data, count=size, bitorder="little").reshape(comb)
    return (_WEIGHTS[: comb.teeth] @ bits).T[::-1].tolist()


def product(values: Iterable[mpz], modulus: mpz) -> mpz:
    """The product of `values`, reduced as it grows.

    >>> print(product([3, 4, 5], 7))
    4
    """
    result = mpz(1)
    for value in values:
        result = result * value % modulus
    return result


def inverses(values: Sequence[mpz], modulus: mpz) -> list[mpz]:
    """The inverse of each unit, by Montgomery's trick: one inversion in all.

    >>> print(*inverses([2, 3, 6], 7))
    4 5 6
    """
    prefixes = [mpz(1)]
    for value in values:
        prefixes.append(prefixes[-1] * value % modulus)
    inverse = gmpy2.invert(prefixes.pop(), modulus)
    results = []
    for value in reversed(values):
        results.append(inverse * prefixes.pop() % modulus)
        inverse = inverse * value % modulus
    return results[::-1]
