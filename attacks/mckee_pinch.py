"""McKee and Pinch's factoring of n = pq, when a known u divides both p − 1 and q − 1 (1998).

With p = ua + 1 and q = ub + 1, (n − 1)/u = u·ab + (a + b). That gives a + b modulo u, and
x^((n−1)/u) = x^(a+b) modulo n gives the rest, by baby steps and giant steps.
"""

from collections.abc import Iterator
from math import log2

import gmpy2

from attacks.attack import Attack, Cost, Goal, NotApplicableError, log2_product, log2_sum
from attacks.fitted import CONSTANTS
from attacks.instances import FactoringInstance
from attacks.problems import Factoring

_ENTRY_BYTES = 128  # of a Python dictionary


def steps(problem: Factoring) -> float:
    """log2 of n^(1/4)/u."""
    if problem.shared_bits is None:
        raise NotApplicableError("p − 1 and q − 1 have no known factor in common")
    return max(problem.modulus_bits / 4 - problem.shared_bits, 0)


def cost(problem: Factoring, goal: Goal) -> Cost:
    babies = steps(problem)
    if goal.memory is not None:
        babies = min(babies, max(log2(goal.memory / _ENTRY_BYTES), 0))
    work = log2_sum(babies, 2 * steps(problem) - babies) + CONSTANTS["mckee-pinch"]
    cycles = work + log2_product(problem.modulus_bits)
    return Cost(cycles, babies + log2(_ENTRY_BYTES), 1, f"2^{steps(problem):.1f} steps")


def run(instance: FactoringInstance, goal: Goal) -> Iterator[int]:
    n, u = instance.n, gmpy2.lcm(instance.u, 2)
    root, total = gmpy2.isqrt(n), (n - 1) // u
    least = (2 * root - 2) // u
    least -= (least - total) % u  # a + b is least + c·u, for a c below `count`
    count = root // (8 * u * u) + 3  # primes of one size have p + q < 2.125·√n

    def check(c: int) -> Iterator[int]:
        half_sum = (least + c * u) * u // 2 + 1
        yield from instance.secret_in(half_sum - gmpy2.isqrt(abs(half_sum**2 - n)))

    if count <= 16:
        for c in range(count):
            yield from check(c)
        return
    x = goal.rng.below(n - 3) + 2
    yield from instance.secret_in(x)
    stride = int(min(gmpy2.isqrt(count) // 2, (goal.memory or count * 128) // _ENTRY_BYTES)) + 1
    babies, step, value = {}, pow(x, u, n), gmpy2.mpz(1)
    for j in range(stride):
        babies[hash(value)] = j
        value = value * step % n
    giant, value = gmpy2.invert(value, n), pow(x, total - least, n)
    for c in range(0, count, stride):
        if hash(value) in babies:
            yield from check(c + babies[hash(value)])
        value = value * giant % n


ATTACK = Attack("mckee-pinch", cost, "McKee and Pinch (1998)", "n^(1/4)/u · M(log2 n)", run)
