from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

import dghv
from dghv.permutations import benes_network
from sunzi_core.errors import InputError


def check_network(order):
    slots, layers = list(range(len(order))), benes_network(order)
    assert len(layers) <= max(0, 2 * (len(order) - 1).bit_length() - 1)
    for distance, swaps in layers:
        assert len({*swaps, *(j + distance for j in swaps)}) == 2 * len(swaps)
        for j in swaps:
            slots[j], slots[j + distance] = slots[j + distance], slots[j]
    assert tuple(slots) == order


def test_every_small_network():
    for size in range(1, 8):
        for order in permutations(range(size)):
            check_network(order)


@given(st.sampled_from([16, 37, 138, 531]).flatmap(lambda n: st.permutations(range(n))))
def test_large_networks(order):
    check_network(tuple(order))


def test_any_permutation_of_37_slots(tiny):
    rng = dghv.Random(1)
    public, secret = dghv.keygen(tiny(37), dghv.rotations(37), rng=rng)
    order = rng.permutation(37)
    # The six bits of each slot's own number show where every slot went.
    moved = [dghv.permute(public.encrypt([j >> i & 1 for j in range(37)]), order) for i in range(6)]
    slices = secret.decrypt_many(moved)
    assert [sum(row[j] << i for i, row in enumerate(slices)) for j in range(37)] == order


@pytest.mark.parametrize("steps", range(-6, 7))
def test_rotate(keys, steps):
    m = [1, 1, 0, 1, 0]
    assert (
        keys[1].decrypt(dghv.rotate(keys[0].encrypt(m), steps)) == m[steps % 5 :] + m[: steps % 5]
    )


def test_rotate_by_a_sum_of_powers(tiny):
    public, secret = dghv.keygen(tiny(23), dghv.rotations(23))
    for steps in (3, 11, 20):
        assert secret.decrypt(dghv.rotate(public.encrypt([1]), steps)).index(1) == 23 - steps


def test_select(keys):
    public, secret = keys
    a, b, mask = public.encrypt([1, 0, 1, 0, 1]), public.encrypt([0, 1, 0, 1, 1]), [1, 1, 0, 0, 0]
    for choice in (mask, public.encrypt(mask)):
        assert secret.decrypt(dghv.select(choice, a, b)) == [1, 0, 0, 1, 1]


def test_what_the_key_cannot_do_is_an_error(toy_keys):
    c = toy_keys[0].encrypt([1])
    assert toy_keys[1].decrypt(dghv.permute(c, range(9, -1, -1))) == [0] * 9 + [1]
    with pytest.raises(InputError, match="rotations"):
        dghv.permute(c, [1, 0, *range(2, 10)])
    with pytest.raises(InputError, match="does not hold"):
        c.recrypt([1, 0, *range(2, 10)])
    with pytest.raises(InputError, match="each of the slots"):
        dghv.permute(c, [0] * 10)
