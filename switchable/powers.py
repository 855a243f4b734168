"""A product of powers for much less than the price of each: Straus's method, with windows."""

import re
from collections.abc import Sequence
from functools import reduce

import gmpy2
from gmpy2 import mpz

from sunzi_core.machine import thread_map

Powers = Sequence[tuple[mpz, mpz]]  # bases, with their exponents
_Digits = tuple[mpz, mpz]


def power_products(jobs: Sequence[Powers], n: mpz) -> list[mpz]:
    """`power_product` of each job. Lone powers go to every core.

    Longer products are loops in Python, which threads slow down by contending for the interpreter.
    """
    modulus = n * n
    lone = iter(
        thread_map(lambda job: gmpy2.powmod(*job[0], modulus), [j for j in jobs if len(j) == 1])
    )
    return [next(lone) if len(job) == 1 else power_product(job, n) for job in jobs]


def power_product(powers: Powers, n: mpz) -> mpz:
    """The product of base^exponent mod n², for exponents of at least 0.

    All the powers share one run of squarings. A number is held as two digits in base n: the product
    of the high ones vanishes mod n², which saves about a quarter of the time.

    >>> print(power_product([(2, 10), (3, 5)], 31), 2**10 * 3**5 % 31**2)
    894 894
    """

    def times(a: _Digits, b: _Digits) -> _Digits:
        carry, low = divmod(a[1] * b[1], n)
        return (carry + (2 * a[0] * a[1] if a is b else a[0] * b[1] + a[1] * b[0])) % n, low

    bits = max((exponent.bit_length() for _, exponent in powers), default=0)
    width = min(range(2, 9), key=lambda w: 2 ** (w - 1) + bits / (w + 1))
    window = re.compile(f"1(?:.{{0,{width - 2}}}1)?")
    factors: list[list[_Digits]] = [[] for _ in range(bits + 1)]  # due after each squaring
    for base, exponent in powers:
        odd = [divmod(mpz(base), n)]
        square = times(odd[0], odd[0])
        for _ in range(2 ** (width - 1) - 1):
            odd.append(times(odd[-1], square))
        for match in window.finditer(mpz(exponent).digits(2).zfill(bits)):
            factors[match.end()].append(odd[int(match[0], 2) >> 1])
    result = mpz(0), mpz(1)
    for column in factors:
        result = reduce(times, column, times(result, result))
    return result[0] * n + result[1]
