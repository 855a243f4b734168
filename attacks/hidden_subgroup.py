"""Factoring n from an element h of t-bit order modulo p (Coron, Joux, Mandal, Naccache and
Tibouchi, 2011).

That order is iD − j for some i, j ≤ D = 2^(t/2), so p divides h^(iD) − h^j. All D² differences are
tested at once, by evaluating ∏(X − h^j) at every h^(iD).
"""

from collections.abc import Iterator
from itertools import accumulate, repeat
from math import log2

import gmpy2
from gmpy2 import mpz

from attacks.attack import Attack, Cost, Goal, NotApplicableError
from attacks.fitted import CONSTANTS
from attacks.instances import FactoringInstance
from attacks.problems import Factoring
from sunzi_core import sage


def steps(problem: Factoring) -> float:
    """log2 of D."""
    if problem.subgroup_bits is None:
        raise NotApplicableError("no element of a small subgroup is public")
    return problem.subgroup_bits / 2


def cost(problem: Factoring, goal: Goal) -> Cost:
    degree = steps(problem)
    size = degree + log2(problem.modulus_bits)
    cycles = size + log2(size * degree) + CONSTANTS["hidden-subgroup"]
    return Cost(cycles, size + log2(degree), 1, f"degree 2^{degree:.1f}")


def run(instance: FactoringInstance, goal: Goal) -> Iterator[int]:
    n, degree = instance.n, int(2 ** steps(instance.problem)) + 1

    def powers(base: mpz, first: mpz) -> list[mpz]:
        return list(accumulate(repeat(base, degree - 1), lambda a, b: a * b % n, initial=first))

    leap = gmpy2.powmod(instance.h, degree, n)
    babies, giants = powers(instance.h, mpz(1)), powers(leap, leap)
    ring = sage.PolynomialRing(sage.Zmod(int(n)), "X")
    polynomial = sage.prod(ring([-int(baby), 1]) for baby in babies)
    tree = sage.ProductTree(ring([-int(giant), 1]) for giant in giants)
    for giant, value in zip(giants, tree.remainders(polynomial), strict=True):
        if gmpy2.gcd(int(value[0]), n) > 1:
            for baby in babies:
                yield from instance.secret_in(giant - baby)


ATTACK = Attack(
    "hidden-subgroup",
    cost,
    "Coron, Joux, Mandal, Naccache and Tibouchi (2011)",
    "S·log2(S)·t/2, for polynomials of S = 2^(t/2)·log2 n bits",
    run,
)
