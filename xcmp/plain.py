"""XCMP on plain polynomials in Sage: Section 3 with nothing encrypted, to read and to test against.

>>> A = ring(8, 17)
>>> X = A.gen()
>>> -ones(A) / 2 * X**5 * automorphism(X**3, 15)
8*X^7 + 8*X^6 + 8*X^5 + 8*X^4 + 8*X^3 + 8*X^2 + 9*X + 9
>>> greater(A, 5, 3)[0], greater(A, 3, 3, mu0=10, mu1=11)[0], equal(A, 3, 3)
(1, 10, 1)
>>> wide_greater(A, [1, 7, 2], [1, 7, 0])
1
"""

from collections.abc import Sequence
from typing import Any

from sunzi_core import sage


def ring(m: int, p: int) -> Any:
    """Z_p[X]/(X^m + 1), for a power of two m and an odd prime p."""
    polynomials = sage.PolynomialRing(sage.GF(p), "x")
    return polynomials.quotient(polynomials.gen() ** m + 1, "X")


def ones(A: Any) -> Any:
    """T0 = 1 + X + ... + X^(m−1)."""
    return A([1] * A.degree())


def automorphism(P: Any, g: int) -> Any:
    """P(X^g), for an odd g."""
    return P.parent()(P.lift()(P.parent().gen() ** g))


def difference(A: Any, a: int, b: int) -> Any:
    """X^(a−b), from X^a and X^b: the map X -> X^(2m−1) negates a degree (Section 3.2.1)."""
    X = A.gen()
    return X**a * automorphism(X**b, 2 * A.degree() - 1)


def greater(A: Any, a: int, b: int, mu0: int = 0, mu1: int = 1) -> Any:
    """Algorithm 1 before its mask: the constant term is mu1 if a > b, else mu0 (Section 3.2.2)."""
    mean = A.base_ring()(mu0 + mu1) / 2
    return difference(A, a, b) * (mu0 - mean) * ones(A) + mean


def constant_term(P: Any) -> Any:
    """Tr(P)/m. The sum over all automorphisms cancels every power of X but the zeroth."""
    m = P.parent().degree()
    for i in range(1, m.bit_length()):
        P += automorphism(P, 2**i + 1)
    return P / m


def equal(A: Any, a: int, b: int) -> Any:
    """The constant polynomial 1 if a = b, else 0."""
    return constant_term(difference(A, a, b))


def wide_greater(A: Any, a: Sequence[int], b: Sequence[int]) -> Any:
    """The constant polynomial 1 if a > b, else 0, for digits in base m, most significant first."""
    result = A(0)
    for x, y in zip(reversed(a), reversed(b), strict=True):
        result = constant_term(greater(A, x, y)) + equal(A, x, y) * result
    return result
