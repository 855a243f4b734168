"""`choose_dgk`: the shortest DGK modulus that reaches a level, and the slots that it holds."""

from params import models
from params.estimator import estimate
from params.fastest import LEAST_LEVEL, MOST_LEVEL
from params.posed import MAX_DGK_SLOTS, DGKSizes, constraints
from params.results import Estimate
from params.sets import least
from sunzi_core.integers import in_range


def choose_dgk(
    security: int, model: str = "current", *, bits: int = 64, slots: int | None = None
) -> Estimate:
    """The shortest DGK modulus with `security` bits, for comparisons of `bits`-bit inputs.

    By default it has as many slots as that modulus holds. The subgroups have twice the level.

    >>> choose_dgk(128).parameters
    DGKSizes(modulus_bits=3168, slots=47, bits=64, subgroup_bits=256)
    """
    level = in_range(security, LEAST_LEVEL, MOST_LEVEL, "the security level")

    def sizes(modulus_bits: int, count: int) -> DGKSizes:
        return DGKSizes(modulus_bits=modulus_bits, slots=count, bits=bits, subgroup_bits=2 * level)

    def enough(key: DGKSizes) -> bool:
        fits = all(constraint.met for constraint in constraints(key, models.find(model)))
        return fits and estimate(key, model).security >= level

    fewest, step = 1 if slots is None else slots, 32 if level >= 32 else 4
    modulus_bits = step * least(lambda n: enough(sizes(step * n, fewest)), 64 // step)
    if slots is None:
        slots = least(lambda k: k == MAX_DGK_SLOTS or not enough(sizes(modulus_bits, k + 1)), 1)
    return estimate(sizes(modulus_bits, slots), model)
