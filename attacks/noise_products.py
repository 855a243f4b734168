"""Approximate GCD with no exact x0, in about 2^ρ (Coron, Naccache and Tibouchi, 2012).

The product of x − r over every r is an exact multiple of p. The gcd of a few such products,
without its small factors, is little more than the secret primes.
"""

from collections.abc import Iterator
from math import log2

import gmpy2

from attacks import brute_force
from attacks.attack import Attack, Cost, Goal, NotApplicableError
from attacks.chen_nguyen import rough_part
from attacks.fitted import CONSTANTS
from attacks.instances import GCDInstance
from attacks.problems import ApproximateGCD


def cost(problem: ApproximateGCD, goal: Goal) -> Cost:
    if problem.exact:
        raise NotApplicableError("x0 is exact, so chen-nguyen takes its place")
    size = problem.rho + 1 + log2(problem.gamma)
    return Cost(size + 2 * log2(size) + CONSTANTS["noise-products"], size + 1)


def run(instance: GCDInstance, goal: Goal) -> Iterator[int]:
    bound = 1 << instance.rho
    # A binomial coefficient is that product, less the factorial that all of them share.
    common = gmpy2.gcd(*(gmpy2.comb(abs(x) + bound, 2 * bound) for x in instance.samples[:3]))
    common = rough_part(common or 1, min(128 * bound, 1 << instance.eta - 1))
    return brute_force.sweep(instance, common)


ATTACK = Attack(
    "noise-products",
    cost,
    "Coron, Naccache and Tibouchi (2012)",
    "S·log2(S)², for products of S = 2^(ρ+1)·γ bits",
    run,
)
