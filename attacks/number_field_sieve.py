"""The number field sieve: its cost only, anchored on the public records."""

from math import log2
from statistics import mean

from attacks.attack import Attack, Cost, Goal
from attacks.problems import Factoring
from sunzi_core.moduli import sieve_security

# RSA-240 and RSA-250 (Boudot et al., 2020): bits, and core-years at 2.1 GHz.
RECORDS = {795: 900, 829: 2700}

_TO_CYCLES = mean(
    log2(years * 31_557_600 * 2.1e9) - sieve_security(n) for n, years in RECORDS.items()
)


def cost(problem: Factoring, goal: Goal) -> Cost:
    cycles = sieve_security(problem.modulus_bits) + _TO_CYCLES
    return Cost(cycles, cycles / 2 + 5)  # the matrix is the square root of the time


ATTACK = Attack(
    "number-field-sieve",
    cost,
    "Lenstra and Lenstra (1993); the records of Boudot et al. (2020)",
    "exp(1.923·(ln n)^(1/3)·(ln ln n)^(2/3)), scaled to RSA-240 and RSA-250",
)
