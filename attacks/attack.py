"""What an attack is: a cost formula, and a function that runs. Costs are logarithms to base 2."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from sunzi_core.errors import SunziError
from sunzi_core.randomness import SYSTEM, Random

LOG2_HERTZ = math.log2(2.45e9)  # the clock of the machine on which the constants were fitted
LIKELY = 1 - 1 / math.e  # the chance of a hit within the expected number of independent tries


class NotApplicableError(SunziError):
    """The attack cannot work on this problem. The message says why."""


class GaveUpError(SunziError):
    """The attack would take too long, or it ran and did not find the secret."""


@dataclass(frozen=True)
class Goal:
    """What the attacker wants and has.

    One prime breaks a key, so that is what security counts; decrypting every slot takes
    `every_prime`. Attacks that can trade time for memory keep within `memory` bytes.
    """

    every_prime: bool = False
    memory: int | None = None
    rng: Random = SYSTEM


@dataclass(frozen=True)
class Cost:
    """Clock cycles and bytes, the chance of success for them, and the attack's own settings."""

    log2_cycles: float
    log2_bytes: float
    success: float = 1.0
    detail: str = ""


Run = Callable[[Any, Goal], Iterator[int]]


@dataclass(frozen=True)
class Attack:
    """`cost(problem, goal)` gives a `Cost`, or raises `NotApplicableError`.

    `run(instance, goal)` yields the secret primes, each verified, as it finds them.
    """

    name: str
    cost: Callable[[Any, Goal], Cost]
    source: str = ""
    formula: str = ""
    run: Run | None = None


def log2_product(bits: float) -> float:
    """M(bits), the cycles of a modular product in GMP: Karatsuba's exponent, then the FFT's.

    >>> round(log2_product(900_000))
    24
    """
    return math.log2(200 + min(0.02 * bits**1.585, bits * math.log2(bits)))


def log2_sum(*terms: float) -> float:
    """The logarithm of a sum, from those of its terms.

    >>> log2_sum(5000, 5000)
    5001.0
    """
    return float(np.logaddexp2.reduce(terms))
