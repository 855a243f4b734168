"""A product of powers for much less than the price of each: Straus's method, with windows."""

import re
from collections.abc import Sequence

import gmpy2
from gmpy2 import mpz


def power_product(powers: Sequence[tuple[mpz, mpz]], modulus: mpz) -> mpz:
    """The product of base^exponent, for exponents of at least 0. All share one run of squarings.

    >>> print(power_product([(2, 10), (3, 5)], 1001), 2**10 * 3**5 % 1001)
    584 584
    """
    if len(powers) == 1:
        return gmpy2.powmod(*powers[0], modulus)
    bits = max((exponent.bit_length() for _, exponent in powers), default=0)
    width = min(range(2, 9), key=lambda w: 2 ** (w - 1) + bits / (w + 1))
    window = re.compile(f"1(?:.{{0,{width - 2}}}1)?")
    factors: list[list[mpz]] = [[] for _ in range(bits + 1)]  # to multiply in after each squaring
    for base, exponent in powers:
        odd, square = [mpz(base)], base * base % modulus
        for _ in range(2 ** (width - 1) - 1):
            odd.append(odd[-1] * square % modulus)
        for match in window.finditer(mpz(exponent).digits(2).zfill(bits)):
            factors[match.end()].append(odd[int(match[0], 2) >> 1])
    result = mpz(1)
    for column in factors:
        result = result * result % modulus
        for factor in column:
            result = result * factor % modulus
    return result
