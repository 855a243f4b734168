"""The NTT on shares (Section 3.2). It is linear, so each party applies SEAL's to its own share."""

from functools import cache
from typing import Any

import numpy as np

from gmpfhe.mpc.rings import Array, Residues
from gmpfhe.parameters import find_primes
from sunzi_core import seal


def to_values(ring: Residues, coefficients: Array) -> Array:
    """A polynomial's values at the roots of X^N + 1, in SEAL's order.

    >>> to_values(Residues([17]), np.array([[0, 1, 0, 0]])).tolist()
    [[2, 15, 8, 9]]
    """
    return _transform(ring, coefficients, inverse=False)


def to_coefficients(ring: Residues, values: Array) -> Array:
    """The inverse of `to_values`."""
    return _transform(ring, values, inverse=True)


def residues_of(data: bytes, shape: tuple[int, ...]) -> Array:
    """The residues in one of SEAL's serialised objects, as the MPC holds them."""
    return seal.residues(data, shape).view(np.int64)


def _transform(ring: Residues, polynomial: Array, inverse: bool) -> Array:
    context, evaluator = _machinery(polynomial.shape[1], ring.moduli)
    # SEAL transforms only ciphertexts, and refuses one whose second half is zero.
    pair = np.stack([polynomial, np.ones_like(polynomial)]).view(np.uint64)
    carrier = seal.ciphertext(pair, context, context.first_parms_id(), ntt=inverse)
    result = (evaluator.transform_from_ntt if inverse else evaluator.transform_to_ntt)(carrier)
    return residues_of(result.to_string(), pair.shape)[0]


@cache
def _machinery(degree: int, primes: tuple[int, ...]) -> tuple[Any, Any]:
    # Ciphertexts do without a context's last prime, so one more is put after ours.
    spare = min(set(find_primes(degree, [50] * (len(primes) + 1))) - set(primes))
    context = seal.context("ckks", degree, [*primes, spare], secure=False)
    return context, seal.Evaluator(context)
