import pytest
from hypothesis import given
from hypothesis import strategies as st

from sunzi_core import moduli
from sunzi_core.errors import InputError
from sunzi_core.powers import FixedBase, inverses
from sunzi_core.randomness import Random

PRIME = 2**127 - 1


@given(st.integers(1, 700), st.lists(st.integers(0, 150), max_size=4))
def test_powers_are_right_as_the_tables_grow(bits, counts):
    base, rng = FixedBase(3, PRIME, bits), Random(bits)
    for count in counts:
        exponents = [0, 2**bits - 1] + [rng.bits(bits) for _ in range(count)]
        assert base.powers(exponents) == [pow(3, exponent, PRIME) for exponent in exponents]


@pytest.mark.parametrize("exponent", [-1, 256])
def test_an_exponent_out_of_range_is_refused(exponent):
    with pytest.raises(ValueError, match="exponent"):
        FixedBase(3, PRIME, 8).powers([exponent])


@given(st.lists(st.integers(1, PRIME - 1)))
def test_inverses(values):
    assert inverses(values, PRIME) == [pow(value, -1, PRIME) for value in values]


@given(st.integers(64, 200))
def test_a_modulus_has_the_size_asked_for(bits):
    p, q = moduli.random_factors(bits, Random(bits))
    assert (p * q).bit_length() == bits and moduli.cofactor(p * q, p) == q


@pytest.mark.parametrize(("bits", "level"), [(2047, None), (None, 111), (2048, 128), (10**6, None)])
def test_weak_or_contradictory_sizes_are_refused(bits, level):
    with pytest.raises(InputError):
        moduli.modulus_size(bits, level, False)
