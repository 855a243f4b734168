"""KeyGen, for both variants and the squashed scheme (Sections 3.1, 4.1 and 5.1 to 5.3)."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import gmpy2
import numpy as np
from gmpy2 import mpz

from dghv import cost, noise
from dghv.compression import Compressed, correction_length, pseudorandom
from dghv.crt import Remainders
from dghv.fast import digits
from dghv.keys import Elements, PublicKey, SecretKey, as_permutation, noisy
from dghv.parameters import Parameters
from dghv.squashing import make_hint
from sunzi_core import sage
from sunzi_core.errors import InputError
from sunzi_core.machine import chunks, map_chunks, require_memory
from sunzi_core.primes import random_primes
from sunzi_core.progress import Progress, Tally
from sunzi_core.randomness import SEED_BYTES, SYSTEM, Random

_ELEMENTS_AT_A_TIME = 256


def keygen(
    parameters: Parameters,
    permutations: Iterable[Iterable[int]] = (),
    *,
    rng: Random = SYSTEM,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> tuple[PublicKey, SecretKey]:
    """Make a key pair. A recryption can apply any of `permutations` at no further cost.

    >>> from params import TOY
    >>> public, secret = keygen(TOY)
    >>> public.x0.nbits(), all(p.divides(public.x0) for p in secret.primes)
    (160000, True)
    """
    p = parameters
    if not isinstance(p, Parameters):
        raise InputError("keygen takes Parameters, such as params.TOY or params.load('toy')")
    extra = [as_permutation(order, p.slots) for order in permutations]
    if extra and not p.box:
        raise InputError("permutations are applied by recryption, and this set has no hint")
    check_usable(p, len(extra), jobs)
    orders = list(dict.fromkeys([tuple(range(p.slots)), *extra])) if p.box else []
    tally = Tally(progress, sum(p.element_counts) + len(orders) * p.hint_size)

    primes = _distinct_primes(p, p.slots, p.eta, rng, jobs)
    remainders = Remainders(primes, p.gamma)
    x0 = _error_free_element(p, remainders.product, rng, jobs)

    def elements(
        count: int, bits: int, moduli: Sequence[int], message: Callable[[int, int], int]
    ) -> Compressed:
        """Elements whose residue modulo p_j is Q_j·r_ij + message(i, j), with |r_ij| < 2^bits."""
        length = correction_length(p)
        compressed = Compressed(
            rng.bytes(SEED_BYTES), remainders.length, np.empty((count, length), np.int16)
        )
        for run in chunks(range(count), _ELEMENTS_AT_A_TIME):
            residues = [
                noisy(moduli, [message(i, j) for j in range(p.slots)], bits, rng) for i in run
            ]
            deltas = _corrections(p, remainders, compressed.seed, run, residues, rng, jobs)
            compressed.corrections[run.start : run.stop] = digits.from_integers(deltas, length)
            tally.add(len(run))
        return compressed

    q, counts = p.slot_moduli, p.element_counts
    zeros = elements(counts[0], p.zero_noise_bits, q, lambda i, j: 0)
    units = elements(counts[1], p.rho, q, lambda i, j: i == j)
    wide = elements(counts[2], p.rho, q, lambda i, j: (i == j) * q[j] << p.rho_prime)
    hint, subsets = make_hint(p, primes, rng, jobs) if p.box else (None, [])

    def sigma(order: Sequence[int]) -> Compressed:
        """σ_i encrypts, in slot j, whether i is in the subset of slot ζ(j)."""
        members = [set(subsets[j]) for j in order]
        return elements(p.hint_size, p.rho, [p.key_modulus] * p.slots, lambda i, j: i in members[j])

    public = PublicKey(p, x0, Elements(zeros, units, wide, hint, {o: sigma(o) for o in orders}))
    return public, SecretKey(public, tuple(primes), tuple(subsets))


def check_usable(parameters: Parameters, permutations: int = 0, jobs: int | None = None) -> None:
    """Refuse a set whose key would not fit in memory, or would not decrypt."""
    require_memory(cost.keygen_bytes(parameters, permutations, jobs), "this key")
    for constraint in noise.constraints(parameters):
        if constraint.for_correctness and not constraint.met:
            raise InputError(
                f"eta is {constraint.have}, and {constraint.name} needs {constraint.need}"
            )


def _distinct_primes(
    parameters: Parameters, count: int, bits: int, rng: Random, jobs: int | None
) -> list[Any]:
    """Primes that divide no Q_j."""
    moduli, primes = mpz(sage.lcm(set(parameters.moduli))), dict[mpz, None]()
    for _ in range(100):
        drawn = random_primes(count - len(primes), bits, rng, jobs)
        primes.update(dict.fromkeys(p for p in drawn if moduli % p))
        if len(primes) == count:
            return [sage.ZZ(p) for p in primes]
    raise InputError(f"there are too few primes of {bits} bits: this set needs {count}")


def _error_free_element(parameters: Parameters, pi: mpz, rng: Random, jobs: int | None) -> Any:
    """x0 = q0·π, of exactly γ bits, where q0 is a product of primes too large for ECM."""
    gamma, bits = parameters.gamma, parameters.factor_bits
    x0 = sage.ZZ(pi)
    while (count := (gamma - x0.nbits()) // bits - 1) > 0:
        x0 *= sage.prod(_distinct_primes(parameters, count, bits, rng, jobs))
    # The last prime, of up to twice the size, brings x0 to its length.
    least = mpz((sage.ZZ(1) << (gamma - 1)) // x0) + 1
    while True:
        last = gmpy2.next_prime(least + rng.below(least))
        if (x0 * last).nbits() == gamma and all(q % last for q in parameters.moduli):
            return x0 * sage.ZZ(last)


def _corrections(
    parameters: Parameters,
    remainders: Remainders,
    seed: bytes,
    indices: range,
    residues: list[list[int]],
    rng: Random,
    jobs: int | None,
) -> list[mpz]:
    """δ_i = [χ_i − CRT(residues)]_π + ξ_i·π. The random multiple hides the size of π."""
    pi = remainders.product

    def reduce(run: range) -> list[mpz]:
        return remainders.reduce(pseudorandom(seed, run, range(remainders.length)))

    reduced = map_chunks(reduce, indices, remainders.batch, jobs)
    multiples = (mpz(1) << (parameters.slots * parameters.eta + parameters.level)) // pi
    return [
        (chi - target) % pi + rng.below(multiples) * pi
        for chi, target in zip(reduced, remainders.join(residues, jobs), strict=True)
    ]
