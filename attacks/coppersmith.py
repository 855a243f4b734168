"""Coppersmith's method for approximate GCD: Howgrave-Graham's with one sample, and Cohn and
Heninger's with several.

Products of k factors x_i − R_i or x0, of degree at most t, vanish modulo p^k at R = r. The
asymptotic bound ρ < γ·(η/γ)^((m+1)/m) is met by every published set, but says nothing of cost.
What counts is the least lattice whose determinant is small enough for a real reduction.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import combinations_with_replacement
from math import comb

import gmpy2
import numpy as np

from attacks import reduction
from attacks.attack import Attack, Cost, Goal, NotApplicableError
from attacks.fitted import CONSTANTS
from attacks.instances import GCDInstance
from attacks.orthogonal_lattice import peel
from attacks.problems import ApproximateGCD
from sunzi_core import sage

Shape = tuple[int, int, int]  # m samples, degree t, multiplicity k


@cache
def _shapes(several: bool) -> reduction.Floats:
    """Rows of m, t, k, the dimension, and the power of x0 in the determinant."""
    sizes = sorted({round(2 ** (i / 16)) for i in range(16 * 24)})
    # With degree 1 and several samples, this is the orthogonal lattice, which has its own row.
    shapes = [
        (m, t, k, dimension, comb(k + m, m) * k / (m + 1))
        for m in ([*range(2, 9), *sizes[8::4]] if several else [1])
        for t in sizes[several : None if m <= 8 else 4]
        if (dimension := comb(t + m, t)) < 2**48
        for k in ((1, 2, 3) if several else (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64))
        if k <= t
    ]
    return np.array(shapes, float).T


def _plan(several: bool, problem: ApproximateGCD) -> tuple[Shape, reduction.Plan]:
    if not problem.exact:
        raise NotApplicableError("it needs an exact x0")
    if not several and problem.rho * problem.gamma >= problem.eta**2:
        raise NotApplicableError(f"it needs ρ < η²/γ = {problem.eta**2 / problem.gamma:.3g}")
    m, t, k, d, power = _shapes(several)
    root = problem.rho * t * m / (m + 1) + problem.gamma * power / d  # of the determinant
    quality = (k * (problem.eta - 1) - reduction.margin(d) - root) / d
    quality[d * t / (t + m) < problem.primes] = 0  # too few monomials to tell the primes apart
    plan = reduction.cheapest(d, k * problem.gamma, quality, CONSTANTS[_name(several)])
    return (int(m[plan.index]), int(t[plan.index]), int(k[plan.index])), plan


def _name(several: bool) -> str:
    return "cohn-heninger" if several else "howgrave-graham"


def cost(several: bool, problem: ApproximateGCD, goal: Goal) -> Cost:
    (m, t, k), plan = _plan(several, problem)
    return replace(plan.cost, detail=f"{plan.cost.detail} (m = {m}, t = {t}, k = {k})")


def attempt(several: bool, instance: GCDInstance, goal: Goal) -> Iterator[int]:
    (m, t, k), plan = _plan(several, instance.problem)
    xs = instance.take(m)
    # A monomial is the indices of its variables: (0, 0, 2) is R_0²·R_2.
    monomials = [c for n in range(t + 1) for c in combinations_with_replacement(range(m), n)]
    rows = []
    for monomial in monomials:
        # Only k factors need vanish. Plain variables for the rest keep the entries below x0^k.
        vanishing, plain = monomial[:k], monomial[k:]
        terms = Counter({plain: gmpy2.mpz(instance.x0) ** (k - len(vanishing))})
        for i in vanishing:
            terms, previous = Counter(), terms
            for term, coefficient in previous.items():
                terms[term] += coefficient * xs[i]
                terms[tuple(sorted((*term, i)))] -= coefficient
        rows.append([terms[column] for column in monomials])
    degrees = [len(monomial) for monomial in monomials]
    prime = int(gmpy2.next_prime(1 << instance.rho + 64))
    space = reduction.root_space(rows, degrees, instance.rho, instance.primes, plan.block, prime)
    # Multiplying by R_0 is a linear map on that space, and its eigenvalues are the primes' noises.
    values = sage.matrix(sage.GF(prime), space)
    column = {monomial: i for i, monomial in enumerate(monomials)}
    lower = [monomial for monomial in monomials if len(monomial) < t]
    before, after = (values[:, [column[r + c] for c in lower]] for r in ((), (0,)))
    with suppress(ValueError):  # there is no such map if the reduction fell short
        for r in before.solve_left(after).charpoly().roots(multiplicities=False):
            yield from instance.secret_in(gmpy2.gcd(instance.x0, xs[0] - int(r.lift_centered())))


def _attack(several: bool, source: str) -> Attack:
    formula = "d³·(kγ + d), for the least d = C(t+m, m) with det^(1/d)·δ^d < 2^(kη)"
    run = partial(peel, partial(attempt, several))
    return Attack(_name(several), partial(cost, several), source, formula, run)


HOWGRAVE_GRAHAM = _attack(False, "Howgrave-Graham (2001)")
COHN_HENINGER = _attack(True, "Cohn and Heninger (2011)")
