"""The top bit of a number modulo 32, in five products: the core of the modular recryption.

By Lucas's theorem, bit 4 of S is binomial(S, 16) mod 2. The factors S − k and S − (15 − k) of its
numerator pair up into T + k(15 − k), for T = S(S − 15), so the numerator has degree 8 in T.
Dividing by 16! is exact modulo x0, which has no small factor.
"""

import operator
from collections.abc import Callable
from math import factorial
from typing import Any

DENOMINATOR = factorial(16)


def numerator(s: Any, one: Any = 1, multiply: Callable[[Any, Any], Any] = operator.mul) -> Any:
    """S(S − 1)…(S − 15).

    >>> [numerator(s) // DENOMINATOR % 2 for s in (15, 16, 31, 32, -1)]
    [0, 1, 1, 0, 1]
    """
    t = multiply(s, s) - 15 * s
    square = multiply(t, t)
    roots = [k * (15 - k) for k in range(8)]
    a, b, c, d = (
        square + (x + y) * t + x * y * one for x, y in zip(roots[:4], roots[4:], strict=True)
    )
    return multiply(multiply(a, b), multiply(c, d))
