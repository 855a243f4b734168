"""The orthogonal lattice attack on approximate GCD (van Dijk et al., 2010).

A short u with u·x small has u·x = u·r over the integers, for the noise r of every prime at once.
Enough such u determine r, and then p = gcd(x_i − r_i).
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import combinations
from math import prod
from typing import Any

import gmpy2
import numpy as np

from attacks import reduction
from attacks.attack import Attack, Cost, Goal, Run
from attacks.fitted import CONSTANTS
from attacks.instances import GCDInstance
from attacks.problems import ApproximateGCD


def plan(problem: ApproximateGCD, constant: float) -> reduction.Plan:
    """The lattice in which ℓ directions, each 2^(η−ρ) long, stand out from all the others."""
    gap, primes = problem.eta - problem.rho, problem.primes
    # With few more samples than primes, the primes' noise vectors could not be told apart.
    d = reduction.SIZES[1.5 * primes + 2 <= reduction.SIZES]
    others = (problem.gamma - primes * gap) / (d - primes)
    return reduction.cheapest(d, problem.gamma, (gap - reduction.margin(d) - others) / d, constant)


def cost(problem: ApproximateGCD, goal: Goal) -> Cost:
    return plan(problem, CONSTANTS["orthogonal-lattice"]).cost


def separate(short: reduction.Rows, rho: int) -> Iterator[Any]:
    """Candidates for each prime's own vector, from a basis of them all.

    The first coordinate loses its weight of 2^ρ. If the samples have less noise than that, it
    makes the vectors nearly parallel, and a second reduction parts them. Either reduction may
    return the sum or the difference of two.
    """
    rows = [[v[0] >> rho, *v[1:]] for v in short]
    for basis in (rows, reduction.reduce(rows)):
        yield from (vectors := np.array(basis, object))
        yield from (a + sign * b for a, b in combinations(vectors, 2) for sign in (1, -1))


def peel(attempt: Run, instance: GCDInstance, goal: Goal) -> Iterator[int]:
    """After a partial success, try other samples, with the known primes divided out of x0."""
    found: set[int] = set()
    rest = instance
    for _ in range(8):
        for p in attempt(rest, goal):
            found.add(p)
            yield p
        if len(found) in (0, instance.primes):
            return
        if instance.x0 is None:
            order = goal.rng.permutation(len(rest.samples))
            rest = replace(rest, samples=[rest.samples[i] for i in order])
        else:
            x0, left = instance.x0 // prod(found), instance.primes - len(found)
            samples = [x % x0 for x in (*rest.samples[1:], rest.samples[0])]
            rest = GCDInstance(instance.rho, instance.eta, samples, x0, left)


def attempt(instance: GCDInstance, goal: Goal) -> Iterator[int]:
    chosen = plan(instance.problem, CONSTANTS["orthogonal-lattice"])
    xs = instance.take(chosen.dimension - instance.problem.exact)
    m = len(xs)
    # The polynomials x_i − R_i, and x0, vanish modulo p at R = r.
    rows = [[x] + [-(i == j) for j in range(m)] for i, x in enumerate(xs)]
    if instance.x0 is not None:
        rows.append([instance.x0] + [0] * m)
    # The first few coordinates of each (1, r) are enough. Modulo a large prime they are still by
    # far the shortest vectors in their span, once the 1 is weighted like the noise.
    rho, primes = instance.rho, instance.primes
    width = min(m + 1, 2 * primes + 8)
    prime = int(gmpy2.next_prime(1 << (rho + width + 16) * width // max(width - primes - 1, 1)))
    space = reduction.root_space(rows, [0] + [1] * m, rho, primes, chosen.block, prime)
    basis = reduction.modular_span([v[:width] for v in space], prime)
    short = reduction.reduce([[v[0] << rho, *v[1:]] for v in basis])[:primes]
    for sign, *noise in separate(short, rho):
        if abs(sign) == 1:
            multiples = [x - sign * r for x, r in zip(xs[:8], noise, strict=False)]
            yield from instance.secret_in(gmpy2.gcd(instance.x0 or 0, *multiples))


ATTACK = Attack(
    "orthogonal-lattice",
    cost,
    "van Dijk, Gentry, Halevi and Vaikuntanathan (2010); Lepoint's thesis (2014)",
    "d³·(γ + d), for the least d with (γ − ℓ(η−ρ))/(d − ℓ) + d·log2 δ < η − ρ",
    partial(peel, attempt),
)
