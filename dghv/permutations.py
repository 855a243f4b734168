"""Moving values between slots (Section 5.3).

A permutation ζ is a list, after which slot j holds what slot ζ[j] held. One that the key holds
costs one recryption. Any other goes through a Beneš network, on a key that holds `rotations`.
"""

from collections.abc import Iterable
from typing import Any

from dghv.ciphertext import Ciphertext
from dghv.keys import as_permutation
from sunzi_core.circuits import Permutation
from sunzi_core.errors import InputError
from sunzi_core.integers import as_int, in_range

Swaps = tuple[int, list[int]]  # a distance d, and the slots j that trade places with j + d


def rotation(slots: int, steps: int) -> Permutation:
    """The permutation after which slot j holds what slot j + steps held."""
    return tuple((j + steps) % slots for j in range(slots))


def rotations(slots: int) -> list[Permutation]:
    """The rotations by ±2^i. A key that holds them can apply every permutation.

    >>> rotations(3)
    [(1, 2, 0), (2, 0, 1)]
    """
    slots = in_range(slots, 1, 1 << 24, "the number of slots")
    steps = (sign << i for i in range((slots - 1).bit_length()) for sign in (1, -1))
    return list(dict.fromkeys(rotation(slots, step) for step in steps))


def select(mask: Any, if_one: Ciphertext, if_zero: Ciphertext) -> Ciphertext:
    """Select: each slot from one ciphertext or the other, by a mask that is public or encrypted."""
    return if_zero + (if_one - if_zero) * mask


def rotate(ciphertext: Ciphertext, steps: int) -> Ciphertext:
    """Rotate towards slot 0, or away from it if `steps` is negative."""
    slots, held = ciphertext.key.parameters.slots, ciphertext.key.elements.sigmas
    steps = as_int(steps, "the number of steps") % slots
    if rotation(slots, steps) in held:
        return ciphertext.recrypt(rotation(slots, steps))
    _require_rotations(ciphertext)
    steps = min(steps, steps - slots, key=int.bit_count)
    for i in range(steps.bit_length()):
        if abs(steps) >> i & 1:
            ciphertext = ciphertext.recrypt(rotation(slots, (1 if steps > 0 else -1) << i))
    return ciphertext


def permute(ciphertext: Ciphertext, permutation: Iterable[int]) -> Ciphertext:
    """ℓ-Permute, for any permutation.

    >>> from dghv import keygen
    >>> from params import TOY
    >>> public, secret = keygen(TOY, rotations(TOY.slots))
    >>> secret.decrypt(permute(public.encrypt([1, 1, 0, 1]), range(9, -1, -1)))
    [0, 0, 0, 0, 0, 0, 1, 0, 1, 1]
    """
    key, slots = ciphertext.key, ciphertext.key.parameters.slots
    order = as_permutation(permutation, slots)
    if order in key.elements.sigmas:
        return ciphertext.recrypt(order)
    _require_rotations(ciphertext)
    for distance, swaps in benes_network(order):
        lower = set(swaps)
        down, up = rotate(ciphertext, distance), rotate(ciphertext, -distance)
        # Three masks that do not overlap: two nested Selects would multiply the noise twice.
        masks = [(j in lower, j - distance in lower) for j in range(slots)]
        take_down, take_up = key.embed_many(zip(*masks, strict=True))
        ciphertext = ciphertext * (take_down + take_up + 1) + down * take_down + up * take_up
    return ciphertext


def benes_network(permutation: Permutation) -> list[Swaps]:
    """At most 2⌈log2 ℓ⌉ − 1 layers of swaps that apply a permutation, for any ℓ.

    The first and the last layer swap neighbours. Between them, the even slots and the odd slots
    are networks of their own; if ℓ is odd, the last slot stays among the even ones.

    >>> benes_network((2, 0, 1))
    [(1, [0]), (2, [0])]
    """
    depth = (len(permutation) - 1).bit_length()
    before: list[list[int]] = [[] for _ in range(depth)]
    after: list[list[int]] = [[] for _ in range(depth)]

    def route(order: list[int], level: int, offset: int) -> None:
        """Route the slots offset, offset + 2^level, offset + 2·2^level, …"""
        if len(order) < 2:
            return
        side = _sides(order)
        pairs = range(0, len(order) - 1, 2)
        before[level] += [offset + (i << level) for i in pairs if side[i]]
        after[level] += [offset + (j << level) for j in pairs if side[order[j]]]
        for half in (0, 1):
            inner = [source // 2 for source in order if side[source] == half]
            route(inner, level + 1, offset + (half << level))

    route(list(permutation), 0, 0)
    if depth:  # the two middle layers swap the same pairs, so they are one
        after[-1] = sorted(set(before.pop()) ^ set(after[-1]))
    layers = [*enumerate(before), *reversed(list(enumerate(after)))]
    return [(1 << level, swaps) for level, swaps in layers if swaps]


def _sides(order: list[int]) -> dict[int, int]:
    """The half that each source goes through, so that neighbours part at both ends."""
    size = len(order)
    target = {source: j for j, source in enumerate(order)}
    side: dict[int, int] = {}
    # With an odd size, the chain from the unpaired source ends at the unpaired target.
    for source in (size - 1, *range(size)) if size % 2 else range(size):
        while source < size and source not in side:
            side[source] = 0
            if target[source] ^ 1 == size:
                break
            partner = order[target[source] ^ 1]
            side[partner] = 1
            source = partner ^ 1
    return side


def _require_rotations(ciphertext: Ciphertext) -> None:
    key = ciphertext.key
    if not set(rotations(key.parameters.slots)) <= set(key.elements.sigmas):
        raise InputError(
            "the key holds neither this permutation nor the rotations that make it up: "
            "give keygen one or the other"
        )
