"""Products of Z_q shares by Beaver's circuit randomisation, and its form for powers (Section 4.3).

The correlated randomness comes from oblivious transfer, by Gilboa's method: one for each bit.
"""

from collections.abc import Collection, Sequence
from functools import reduce
from math import comb

import numpy as np

from gmpfhe.mpc.binary import bits_of
from gmpfhe.mpc.party import Party
from gmpfhe.mpc.rings import Array, Residues

_BATCH = 1 << 14  # values whose transfers are in memory at once


def triples(party: Party, ring: Residues, count: int) -> tuple[Array, Array, Array]:
    """Shares of uniform a and b, and of a·b."""
    a, b = (ring.random(party.rng, len(ring), count) for _ in range(2))
    return a, b, _product(party, ring, a, b)


def powers(party: Party, ring: Residues, count: int, degree: int) -> list[Array]:
    """Shares of 1, a, ..., a^degree for uniform a. An even power costs half a triple."""
    a = ring.random(party.rng, len(ring), count)
    found = [party.constant(np.ones_like(a)), a]
    for k in range(2, degree + 1):
        found.append(
            _product(party, ring, a, found[-1]) if k % 2 else _square(party, ring, found[k // 2])
        )
    return found


def multiply(party: Party, ring: Residues, x: Array, y: Array) -> Array:
    """Shares of x·y.

    >>> from gmpfhe.mpc import simulate
    >>> ring = Residues([101])
    >>> def product(party):
    ...     x, y = ring.reduce([1 + party.index]), ring.reduce([10])
    ...     return party.open(ring, multiply(party, ring, x, y)).item()
    >>> simulate(product, 2).results
    [60, 60]
    """
    a, b, ab = triples(party, ring, x.shape[1])
    d, e = party.open(ring, np.stack([ring.subtract(x, a), ring.subtract(y, b)]))
    return reduce(ring.add, [ab, ring.multiply(d, y), ring.multiply(e, a)])


def polynomial(party: Party, ring: Residues, coefficients: Sequence[int], x: Array) -> Array:
    """Shares of Σ coefficients[j]·x^j, for which only d = x − a is opened.

    It is Taylor's expansion about d, whose terms are public multiples of the powers of a.
    """
    power = powers(party, ring, x.shape[1], len(coefficients) - 1)
    d, total = party.open(ring, ring.subtract(x, power[1])), np.zeros_like(x)
    for k in range(len(coefficients)):
        terms = [ring.reduce(c * comb(j, k)) for j, c in enumerate(coefficients) if j >= k]
        factor = reduce(lambda high, low: ring.add(ring.multiply(high, d), low), terms[::-1])
        total = ring.add(total, ring.multiply(power[k], factor))
    return total


def square(party: Party, ring: Residues, x: Array) -> Array:
    """Shares of x², at half the cost of `multiply`."""
    return polynomial(party, ring, [0, 0, 1], x)


def _product(party: Party, ring: Residues, a: Array, b: Array) -> Array:
    peers = party.channels
    return ring.add(ring.multiply(a, b), _cross_terms(party, ring, a, b, peers, peers))


def _square(party: Party, ring: Residues, a: Array) -> Array:
    # Each pair needs only 2·a_i·a_j. The parity of i + j picks who sends, to even out the work.
    i = party.index
    senders = [j for j in party.channels if (j < i) == (i + j) % 2]
    receivers = [j for j in party.channels if j not in senders]
    doubled = _cross_terms(party, ring, a, ring.add(a, a), senders, receivers)
    return ring.add(ring.multiply(a, a), doubled)


def _cross_terms(
    party: Party,
    ring: Residues,
    a: Array,
    b: Array,
    senders: Collection[int],
    receivers: Collection[int],
) -> Array:
    """Shares of Σ a_i·b_j over pairs: bit k of a_i picks 2^k·b_j or nothing."""
    total = np.empty_like(a)
    for row, q in enumerate(ring.moduli):
        field, width = Residues([q]), (q - 1).bit_length()
        for start in range(0, a.shape[1], _BATCH):
            part = np.s_[row : row + 1, start : start + _BATCH]
            doubles = [b[part]]
            while len(doubles) < width:
                doubles.append(field.add(doubles[-1], doubles[-1]))
            bits = bits_of(a[part], width).ravel()
            terms = party.cross(field, bits, np.hstack(doubles), senders, receivers)
            total[part] = reduce(field.add, terms.reshape(width, 1, -1))
    return total
