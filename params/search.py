"""`choose`: the fastest parameters that reach a level.

DGHV's time follows γ, and γ follows η, which follows ρ and the hint's box. Each of those answers
its own attacks, whose cost never falls as it grows. So the fastest set has the least of each, and
bisection finds it.
"""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from attacks import ApproximateGCD
from dghv import Parameters, noise
from dghv.parameters import DECISIONAL, ERROR_FREE
from params import models
from params.estimator import as_bytes, estimate, memory_needed
from params.posed import (
    LATTICES,
    MAX_DGK_SLOTS,
    DGKSizes,
    constraints,
    gcd_problem,
    one_prime,
    security_against,
)
from params.results import Estimate
from params.sets import MAX_ETA, least, least_tau
from sunzi_core.errors import InputError, ResourceError
from sunzi_core.integers import in_range
from sunzi_core.machine import format_size

LEAST_LEVEL, MOST_LEVEL = 16, 256

_ON_NOISE = ("brute-force", "chen-nguyen")
_ON_HINT = ("hint-mitm", "hint-lattice", "hint-full")
_CHEAP_MARGIN = 8  # bits: larger factors of q0 cost a little key generation, and nothing else
_FREE_ROUNDS = 4  # in which sizes may also fall; after them they only rise, so the search ends


@dataclass(frozen=True)
class _Request:
    level: int
    model: models.Model
    slots: int | None
    slot_multiple: int
    depth: int
    recrypt: bool
    moduli: tuple[int, ...]
    variant: str
    provable: bool
    alpha_factor: int = 1  # with no hint, a larger α buys a smaller key with more noise

    def resists(self, names: Iterable[str], problem: ApproximateGCD) -> bool:
        return security_against(names, problem, self.model) >= self.level


def choose(
    security: int,
    model: str = "current",
    *,
    slots: int | None = None,
    depth: int = 1,
    memory: int | str | None = None,
    variant: str | None = None,
    moduli: Iterable[int] = (),
    recrypt: bool = True,
    provable: bool = False,
    byte_wise: bool = False,
    jobs: int | None = None,
) -> Estimate:
    """The fastest DGHV set with `security` bits. Its `parameters` go to `dghv.keygen`.

    `depth` is the levels of products between recryptions. With `recrypt=False`, or plaintext
    `moduli`, there is no hint, and it is all the depth that the set has. By default there are as
    many slots as a box has entries, as in the paper, or as many as fit in `memory` for AES on
    `jobs` cores; `byte_wise` makes them a multiple of 16. `provable` also meets the proof's bound
    on τ, which the published sets ignore.

    >>> chosen = choose(30, slots=8)
    >>> 30 <= chosen.security < 34, chosen.parameters.slots
    (True, 8)
    """
    moduli, limit = tuple(moduli), as_bytes(memory)
    slots = len(moduli) or None if slots is None else in_range(slots, 1, 1 << 32, "slots")
    recrypt = recrypt and set(moduli) <= {2}
    request = _Request(
        in_range(security, LEAST_LEVEL, MOST_LEVEL, "the security level"),
        models.find(model),
        slots,
        16 if byte_wise else 1,
        in_range(depth, 0 if not recrypt else 1, 10, "the depth"),
        recrypt,
        moduli,
        variant or (ERROR_FREE if set(moduli) <= {2} else DECISIONAL),
        provable,
    )
    if byte_wise and (slots or 0) % 16:
        raise InputError(f"byte-wise AES needs a multiple of 16 slots, not {slots}")

    def needed(p: Parameters) -> int:
        return memory_needed(p, byte_wise, jobs)

    def fits(p: Parameters) -> bool:
        return limit is None or needed(p) <= limit

    best = _design(request)
    if not fits(best):
        leaner = _leaner(request, best)
        smallest = min(best, _design(leaner[-1]), key=needed)
        if not fits(smallest):
            raise ResourceError(
                f"{request.level} bits need {format_size(needed(smallest))} "
                f"of memory (slots = {smallest.slots}, gamma = {smallest.gamma}), "
                f"and the limit is {format_size(limit or 0)}"
            )
        first = bisect_left(leaner[:-1], True, key=lambda option: fits(_design(option)))
        best = p if fits(p := _design(leaner[first])) else smallest
    return estimate(best, model)


def _leaner(request: _Request, best: Parameters) -> list[_Request]:
    """Ways to take less memory, from the fastest to the smallest."""
    if not request.recrypt:
        return [replace(request, alpha_factor=factor) for factor in (2, 4, 8, 16)]
    if request.slots:
        return [request]
    step = request.slot_multiple
    counts = {int(best.slots * 0.9**i) // step * step for i in range(8 * best.slots.bit_length())}
    return [replace(request, slots=count) for count in sorted(counts - {0} | {step}, reverse=True)]


def _design(request: _Request) -> Parameters:
    """Size each parameter given the others, until none moves."""
    sizes = {
        "rho": request.level,
        "box": 0,
        "eta": 32 * request.level,
        "gamma": 1,
        "factor_bits": 64,
    }
    p = _assemble(request, sizes, 1)
    for round_ in range(100):
        before = dict(sizes)
        for name, rule in _RULES.items():
            floor = sizes[name] if round_ >= _FREE_ROUNDS else 0
            sizes[name] = max(floor, rule(request, p, sizes))
            p = _assemble(request, sizes, p.slots if round_ >= _FREE_ROUNDS else None)
        if sizes == before:
            break
    if request.recrypt:
        p = replace(p, tau=max(least_tau(p), _provable_tau(request, p)))
    return p


def _slots(request: _Request, sizes: dict[str, int]) -> int:
    """As many as a box has entries, but few enough that the primes fill at most half of x0."""
    wanted = max(1, min(sizes["box"], sizes["gamma"] // sizes["eta"]))
    return request.slots or -(-wanted // request.slot_multiple) * request.slot_multiple


def _assemble(request: _Request, sizes: dict[str, int], slots: int | None) -> Parameters:
    """In `sizes`, gamma is that of the problem with one prime."""
    slots = request.slots or slots or _slots(request, sizes)
    eta = max(sizes["eta"], sizes["rho"] + 3)
    gamma = max(sizes["gamma"], eta + 2 * sizes["factor_bits"]) + (slots - 1) * eta
    alpha = request.alpha_factor * (sizes["rho"] + 2 * request.level)
    fields: dict[str, Any] = sizes | {"eta": eta, "gamma": gamma, "slots": slots}
    p = Parameters(
        **fields, level=request.level, tau=1, moduli=request.moduli, variant=request.variant
    )
    return replace(p, tau=max(gamma // alpha + 1, _provable_tau(request, p)))


def _provable_tau(request: _Request, p: Parameters) -> int:
    needed = request.provable and p.variant == ERROR_FREE
    return p.slots * (p.rho_prime + 2) + p.level if needed else 1


def _trial(p: Parameters, **changes: Any) -> ApproximateGCD:
    """The problem that `p` would pose after some changes, with room made for them."""
    sizes = vars(gcd_problem(p)) | changes
    sizes["eta"] = max(sizes["eta"], sizes["rho"] + 3)
    sizes["gamma"] = max(sizes["gamma"], sizes["primes"] * sizes["eta"])
    return ApproximateGCD(**sizes)


def _rho(request: _Request, p: Parameters, sizes: dict[str, int]) -> int:
    return least(lambda rho: request.resists(_ON_NOISE, _trial(p, rho=rho)), 1)


def _box(request: _Request, p: Parameters, sizes: dict[str, int]) -> int:
    if not request.recrypt:
        return 0
    if request.model is models.PAPER:
        return least(lambda box: models.hint_rule(box, p.gamma) >= request.level, 2)
    return least(lambda box: request.resists(_ON_HINT, _trial(p, box=box)), 2)


def _eta(request: _Request, p: Parameters, sizes: dict[str, int]) -> int:
    unfactored = least(lambda n: request.resists(["ecm"], _trial(p, eta=n, factor_bits=None)), 32)
    each = noise.recryption(p) if p.box else noise.public_encryption(p)
    if (needed := each.bit_length() << request.depth) > MAX_ETA - 64:
        raise InputError(
            f"a depth of {request.depth} needs an eta of {needed}, over the limit of {MAX_ETA}"
        )
    # Whatever the noise allows, a public-key encryption has to fit, with an α of some size.
    fresh = p.rho + 4 * p.level + 64 if p.box else 0
    return max(noise.smallest_eta(p, 2**request.depth), unfactored, fresh)


def _gamma(request: _Request, p: Parameters, sizes: dict[str, int]) -> int:
    def enough(gamma: int) -> bool:
        batch = _trial(p, gamma=gamma + (p.slots - 1) * p.eta)
        return request.resists(LATTICES, one_prime(batch)) and request.resists(LATTICES, batch)

    return least(enough, p.eta + 2 * p.factor_bits)


def _factor_bits(request: _Request, p: Parameters, sizes: dict[str, int]) -> int:
    def enough(bits: int) -> bool:
        problem = _trial(p, factor_bits=bits, eta=max(p.eta, 4 * bits))
        return security_against(["ecm"], problem, request.model) >= request.level + _CHEAP_MARGIN

    return least(enough, 64)


_RULES = {"gamma": _gamma, "rho": _rho, "box": _box, "factor_bits": _factor_bits, "eta": _eta}


def choose_dgk(
    security: int, model: str = "current", *, bits: int = 64, slots: int | None = None
) -> Estimate:
    """The shortest DGK modulus with `security` bits, for comparisons of `bits`-bit inputs.

    By default it has as many slots as that modulus holds. The subgroups have twice the level.

    >>> choose_dgk(128).parameters
    DGKSizes(modulus_bits=3136, slots=47, bits=64, subgroup_bits=256)
    """
    level, chosen = (
        in_range(security, LEAST_LEVEL, MOST_LEVEL, "the security level"),
        models.find(model),
    )

    def sizes(modulus_bits: int, count: int) -> DGKSizes:
        return DGKSizes(modulus_bits=modulus_bits, slots=count, bits=bits, subgroup_bits=2 * level)

    def enough(key: DGKSizes) -> bool:
        if not all(constraint.met for constraint in constraints(key, chosen)):
            return False
        return estimate(key, model).security >= level

    fewest = 1 if slots is None else slots
    modulus_bits = 32 * least(lambda words: enough(sizes(32 * words, fewest)), 1)
    if slots is None:
        slots = least(lambda k: k == MAX_DGK_SLOTS or not enough(sizes(modulus_bits, k + 1)), 1)
    return estimate(sizes(modulus_bits, slots), model)
