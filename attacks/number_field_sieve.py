"""The number field sieve: its cost only, anchored on the public records."""

from math import log, log2
from statistics import mean

from attacks.attack import Attack, Cost, Goal
from attacks.problems import Factoring

# RSA-240 and RSA-250 (Boudot et al., 2020): bits, and core-years at 2.1 GHz.
RECORDS = {795: 900, 829: 2700}


def strength(modulus_bits: int) -> float:
    """The usual rating of a modulus in bits, which counts no particular operation.

    >>> [round(strength(bits)) for bits in (1024, 2048, 3072)]
    [80, 110, 132]
    """
    x = modulus_bits * log(2)
    return (1.923 * x ** (1 / 3) * log(x) ** (2 / 3) - 4.69) / log(2)


_TO_CYCLES = mean(log2(years * 31_557_600 * 2.1e9) - strength(n) for n, years in RECORDS.items())


def cost(problem: Factoring, goal: Goal) -> Cost:
    cycles = strength(problem.modulus_bits) + _TO_CYCLES
    return Cost(cycles, cycles / 2 + 5)  # the matrix is the square root of the time


ATTACK = Attack(
    "number-field-sieve",
    cost,
    "Lenstra and Lenstra (1993); the records of Boudot et al. (2020)",
    "exp(1.923·(ln n)^(1/3)·(ln ln n)^(2/3)), scaled to RSA-240 and RSA-250",
)
