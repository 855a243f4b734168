"""Chen and Nguyen's square-root attack on the noise (Eurocrypt 2012).

Brute force multiplies every x − r. Here the product of D consecutive ones, g(k) = ∏_i (x − kD − i),
is a polynomial of degree D in k, and multipoint evaluation gives D of its values at once. A smaller
D trades time for memory. The points are in arithmetic progression, so Lagrange's formula is one
convolution, and no remainder tree is needed (Bostan, Gaudry and Schost, 2007).
"""

from collections.abc import Iterator
from itertools import accumulate
from math import log2

import gmpy2
from gmpy2 import mpq, mpz

from attacks import brute_force
from attacks.attack import Attack, Cost, Goal, log2_product, log2_sum
from attacks.fitted import CONSTANTS
from attacks.instances import GCDInstance
from attacks.problems import ApproximateGCD

_SETUP = log2(3)  # finding the first D values costs as much as three more blocks of them
_COPIES = 6  # log2 of the γ-bit integers in memory for each degree, with GMP's scratch space


def _log2_degree(problem: ApproximateGCD, goal: Goal) -> float:
    best = (brute_force.guesses(problem, goal)[0] - _SETUP) / 2
    if goal.memory is not None:
        best = min(best, log2(8 * goal.memory / problem.gamma) - _COPIES)
    return max(best, 0)


def cost(problem: ApproximateGCD, goal: Goal) -> Cost:
    tries, success = brute_force.guesses(problem, goal)
    degree, gamma = _log2_degree(problem, goal), log2(problem.gamma)
    values = log2_sum(degree + _SETUP, tries - degree)
    each = log2_sum(gamma + log2(degree + gamma), log2_product(problem.gamma))
    cycles = values + each + CONSTANTS["chen-nguyen"]
    return Cost(cycles, degree + gamma - 3 + _COPIES, success, f"degree 2^{degree:.1f}")


def _shift(values: list[mpz], by: mpq, modulus: mpz) -> list[mpz]:
    """From a polynomial's values at 0, …, d, its values at by, …, by + d."""
    d, step = len(values) - 1, by.denominator
    points = [by.numerator + step * k for k in range(-d, d + 1)]  # by + k, times `step`
    inverses = [gmpy2.invert(point, modulus) for point in points]

    def running(factors: list[mpz], initial: mpz) -> list[mpz]:
        return list(accumulate(factors, lambda a, b: a * b % modulus, initial=initial))

    # Lagrange: P(by + k) = ∏_j (by + k − j) · Σ_i P(i)·(−1)^(d−i) / (i!·(d − i)!·(by + k − i))
    weights = running([(i - d) * gmpy2.invert(i + 1, modulus) for i in range(d)], mpz(1))
    scale = gmpy2.invert(gmpy2.fac(d) * (-step) ** d, modulus)
    fronts = running(
        [new * old for new, old in zip(points[d + 1 :], inverses, strict=False)],
        running(points[: d + 1], scale)[-1],
    )
    # The sum is a convolution, which Kronecker's substitution makes one product of integers.
    width = 2 * modulus.bit_length() + (d + 1).bit_length()
    weighted = [value * weight % modulus for value, weight in zip(values, weights, strict=True)]
    product = gmpy2.pack(weighted, width) * gmpy2.pack(inverses, width)
    sums = gmpy2.unpack(product[d * width : (2 * d + 1) * width].bit_set((d + 1) * width), width)
    return [total % modulus * front % modulus for total, front in zip(sums, fronts, strict=False)]


def _first_values(top: mpz, degree: int, modulus: mpz) -> list[mpz]:
    """g(0), …, g(D), by doubling the number d of factors: g_2d(k) = g_d(k)·g_d(k + d/D)."""
    values, d = [top, top - degree], 1
    while d < degree:
        offset = mpq(d, degree)
        low = values + _shift(values, mpq(d + 1), modulus)
        high = _shift(values, offset, modulus) + _shift(values, offset + d + 1, modulus)
        d *= 2
        values = [a * b % modulus for a, b in zip(low, high, strict=True)][: d + 1]
    return values


def run(instance: GCDInstance, goal: Goal) -> Iterator[int]:
    bound = 1 << instance.rho
    degree = 1 << int(_log2_degree(instance.problem, goal) + 0.4)
    if degree < 16:  # too little noise, or memory, for polynomials to pay
        yield from brute_force.run(instance, goal)
        return
    # Lagrange's formula divides by small numbers, which a careless x0 may have as factors.
    largest = 2 * bound // degree + 4 * degree
    modulus = rough_part(instance.x0, min(largest, 1 << 26))
    first = _first_values(instance.samples[0] + bound, degree, modulus)
    for k in range(0, 2 * bound // degree, degree + 1):
        values = _shift(first, mpq(k), modulus) if k else first
        product = mpz(1)
        for value in values:
            product = product * value % modulus
        if (common := gmpy2.gcd(product, modulus)).bit_length() >= instance.eta:
            for i, value in enumerate(values, k):
                if (hit := gmpy2.gcd(value, common)).bit_length() >= instance.eta:
                    noises = range(i * degree - bound, (i + 1) * degree - bound)
                    yield from brute_force.sweep(instance, hit, noises)


def rough_part(number: mpz, bound: int) -> mpz:
    """`number` without its prime factors up to `bound`."""
    small = gmpy2.primorial(bound)
    while (small := gmpy2.gcd(small, number)) > 1:
        number //= small
    return number


ATTACK = Attack(
    "chen-nguyen",
    cost,
    "Chen and Nguyen (2012), with the evaluation of Bostan, Gaudry and Schost (2007)",
    "(3D + N/D)·γ·log2(Dγ) for N = 2^(ρ+1)/(ℓ+1); D = √(N/3) if memory allows",
    run,
)
