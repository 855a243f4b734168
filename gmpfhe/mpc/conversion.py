"""From shares in one ring to shares of the same values in another (Section 4.2)."""

import math
from collections.abc import Callable
from functools import reduce

import numpy as np

from gmpfhe.mpc import arithmetic, binary
from gmpfhe.mpc.party import Party
from gmpfhe.mpc.rings import Z2, Array, Residues
from sunzi_core.errors import InputError, NoiseError

Conversion = Callable[[Party, Array, int, Residues], Array]


def by_polynomial(party: Party, shares: Array, p: int, ring: Residues) -> Array:
    """From a vector of Z_p shares to shares in `ring`, for a small p: Figure 4, up a tree.

    The polynomial maps the sum of two values below p to that sum modulo p.
    """
    points = range(2 * p - 1)
    if math.gcd(ring.modulus, math.factorial(points[-1])) != 1:
        raise InputError(f"converting from Z_{p} needs primes above {points[-1]}")
    coefficients = np.zeros(len(points), object)
    for x in points:
        others = [y for y in points if y != x]
        basis = reduce(np.convolve, (np.array([-y, 1], object) for y in others))
        coefficients += basis * (x % p) * pow(math.prod(x - y for y in others), -1, ring.modulus)
    return party.fold(
        ring.reduce(shares),
        lambda group, a, b: arithmetic.polynomial(group, ring, list(coefficients), ring.add(a, b)),
    )


def by_rotation(party: Party, shares: Array, p: int, ring: Residues) -> Array:
    """The same conversion, with one transfer for each bit of a share, whatever the ring.

    Party 0 rotates the table 0, ..., p − 1 by its share. Each party in turn then rotates the shared
    table by its own, after which the first entry is the sum modulo p.

    >>> from gmpfhe.mpc import simulate
    >>> ring = Residues([101])
    >>> def convert(party):
    ...     return party.open(ring, by_rotation(party, np.array([0, 1, 2]), 3, ring)).tolist()
    >>> simulate(convert, 2).results[0]
    [[0, 2, 1]]
    """
    table = party.constant(ring.reduce((shares + np.arange(p)[:, None, None]) % p))
    stacked = Residues(ring.moduli * (p - 1))
    for turn in range(1, party.size):
        senders = range(turn) if party.index == turn else ()
        receivers = [turn] if party.index < turn else ()
        for k, bits in enumerate(binary.bits_of(shares, (p - 1).bit_length())):
            # A rotation keeps the table's sum, so the last entry's change need not be sent.
            change = ring.subtract(np.roll(table, -(1 << k), axis=0), table)[:-1]
            offered = change.reshape(len(stacked), -1)
            picked = party.cross(stacked, bits, offered, senders, receivers)
            if party.index == turn:
                picked = stacked.add(picked, offered * bits)
            change = picked.reshape(change.shape)
            table[:-1] = ring.add(table[:-1], change)
            table[-1] = reduce(ring.subtract, change, table[-1])
    return table[0]


def weighted_bits(
    party: Party, bits: Array, weights: list[int], ring: Residues, convert: Conversion = by_rotation
) -> Array:
    """Shares in `ring` of Σ weights[i]·bits[i], from Z_2 shares."""
    rows = np.split(convert(party, bits.ravel(), 2, ring), len(bits), axis=1)
    terms = (ring.multiply(row, ring.reduce(w)) for row, w in zip(rows, weights, strict=True))
    return reduce(ring.add, terms)


def to_bits(party: Party, shares: Array, q: int | Array) -> Array:
    """From a vector of Z_q shares to Z_2 shares of the values' bits: Figure 5, up a tree.

    Each value may have a modulus of its own.
    """
    moduli = np.broadcast_to(q, shares.shape)
    width = int(moduli.max() - 1).bit_length() + 1  # the top bit is a sign

    def add_modulo(group: Party, a: Array, b: Array) -> Array:
        total = binary.add(group, a, b)
        less = binary.add(group, total, group.constant(binary.bits_of(-moduli, width)))
        return binary.select(group, less[-1], less, total)

    return party.fold(binary.bits_of(shares, width), add_modulo)[:-1]


def lift(party: Party, shares: Array, source: Residues, target: Residues) -> Array:
    """Shares in `target` of the centred values that are shared in `source`, modulo Q.

    The shares add up to x + w·Q for a small w. If |x| < Q/8, their top few bits settle w, so only
    those go through an adder. The adder also shows if x is too large for that: then every party
    raises NoiseError, and learns nothing more. A result is never wrong.

    >>> from gmpfhe.mpc import simulate
    >>> source, target = Residues([101]), Residues([7])
    >>> def change(party):  # 50 + 50 is −1
    ...     return party.open(target, lift(party, source.reduce([50]), source, target)).item()
    >>> simulate(change, 2).results
    [6, 6]
    """
    whole = source.combine(shares)
    fraction, wraps = max(party.size - 1, 1).bit_length() + 2, party.size.bit_length()
    # Rounding down loses less than 1/4 in all, so adding 3/8 leaves a fraction between 0 and 1/2.
    top = ((whole << fraction) // source.modulus).astype(np.int64)
    top += party.constant(np.array(3 << (fraction - 3)))
    total = party.fold(binary.bits_of(top, fraction + wraps), binary.add)
    if party.open(Z2, binary.any_of(party, total[fraction - 1])).item():
        raise NoiseError("the noise has outgrown the modulus, or the key is another one")
    weights = [source.modulus << k for k in range(wraps)]
    excess = weighted_bits(party, total[fraction:], weights, target)
    return target.subtract(target.reduce(whole), excess)
