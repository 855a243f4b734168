from itertools import product

import gmpy2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import xcmp
from sunzi_core import sage, seal
from sunzi_core.errors import InputError, KeyMismatchError, NoiseError
from xcmp import Parameters, encrypt, equal, greater, plain, printed
from xcmp.noise import TAIL


def opened(secret, result):
    return xcmp.decrypt(secret, xcmp.release(result))


def test_plain_version_on_every_pair():
    A = plain.ring(8, 17)
    for a, b in product(range(8), repeat=2):
        assert plain.greater(A, a, b, mu0=3, mu1=12)[0] == (12 if a > b else 3)
        assert plain.equal(A, a, b) == (a == b)
    A = plain.ring(2, 5)
    for a, b in product(product(range(2), repeat=3), repeat=2):
        assert plain.wide_greater(A, a, b) == (a > b)


def test_whole_polynomial_is_the_plain_versions(keys):
    public, secret = keys(Parameters.choose(12, largest=1))
    A = plain.ring(public.parameters.degree, public.parameters.plain_modulus)
    for a, b in [(7, 3000), (4095, 0), (9, 9)]:
        result = greater(public, encrypt(public, a), encrypt(public, b))
        expected = list(2 * plain.greater(A, a, b))
        assert secret.coefficients(result.doubled.to_bytes()).tolist() == expected


def test_every_pair_of_four_bits(keys):
    public, secret = keys(Parameters.choose(4, largest=1))
    numbers = [encrypt(public, value) for value in range(16)]
    for a, b in product(range(16), repeat=2):
        assert opened(secret, greater(public, numbers[a], numbers[b])) == (a > b)
    for a, b in product((0, 1, 15), repeat=2):
        for x, y in [(numbers[a], b), (a, numbers[b]), (numbers[a], numbers[b])]:
            assert opened(secret, greater(public, x, y)) == (a > b)
            assert opened(secret, equal(public, x, y)) == (a == b)


@pytest.mark.parametrize("bits", [13, 26, 64])
def test_digit_boundaries(keys, bits):
    public, secret = keys(Parameters.choose(bits, largest=1))
    assert public.parameters.degree == 8192
    top = 2**bits - 1
    pairs = [(top, top), (0, top), (top, top - 1)]
    for edge in range(13, bits, 13):
        pairs += [(2**edge, 2**edge - 1), (top - 2**edge, top - 2**edge + 1)]
    for a, b in pairs:
        x = encrypt(public, a)
        assert opened(secret, greater(public, x, encrypt(public, b))) == (a > b)
    assert opened(secret, greater(public, b, x)) == (b > a)
    assert opened(secret, equal(public, x, a)) == 1
    assert opened(secret, equal(public, x, a ^ 2 ** (bits - 1))) == 0


@pytest.mark.parametrize("bits", [14, 16])
def test_every_difference_of_a_short_leading_digit(keys, bits):
    public, secret = keys(Parameters.choose(bits))
    top = encrypt(public, 2**bits - 8192)
    for b in range(1, 2**bits, 8192):
        assert opened(secret, greater(public, top, b)) == (2**bits - 8192 > b)


@settings(max_examples=12)
@given(
    st.integers(0, 2**20 - 1), st.integers(0, 20), st.integers(-128, 128), st.integers(-128, 128)
)
def test_chosen_outputs(keys, a, bit, yes, no):
    public, secret = keys(Parameters.choose(20))
    b, x = (a ^ 2**bit) % 2**20, encrypt(public, a)
    assert opened(secret, greater(public, x, b, if_true=yes, if_false=no)) == (yes if a > b else no)
    assert opened(secret, equal(public, x, b, if_true=yes, if_false=no)) == (yes if a == b else no)


def test_printed_version(keys):
    public, secret = keys(Parameters.choose(13))
    for a, b in product((0, 1, 8191), repeat=2):
        for second in (b, printed.encrypt(public, b)):
            output = printed.greater(public, printed.encrypt(public, a), second)
            assert printed.decrypt(secret, output) == (a > b)


def test_results_add_and_multiply(keys):
    public, secret = keys(Parameters.choose(13, depth=2, largest=1000))
    x = encrypt(public, 500)
    yes, no, same = greater(public, x, 499), greater(public, x, 500), equal(public, x, x)
    weight = xcmp.encrypt_integer(public, -7, -10, 10).result(public)
    assert opened(secret, sum([yes, no, same]) * np.int64(300) - 2) == 598
    assert opened(secret, np.int64(5) - yes + sage.ZZ(2) * same) == 6
    assert opened(secret, yes * weight + weight * no) == -7
    assert opened(secret, weight * weight * yes) == 49
    assert opened(secret, (yes * (1 - no)) * (same * 9 * yes)) == 9
    with pytest.raises(NoiseError, match=r"depth 3.*depth 2"):
        yes * yes * yes * yes
    with pytest.raises(NoiseError, match="could reach ±1200"):
        yes * 600 + no * 600
    with pytest.raises(TypeError):
        bool(yes)


def test_results_that_cancel_are_still_encrypted(keys):
    public, secret = keys(Parameters.choose(13))
    bit = greater(public, encrypt(public, 2), 1)
    for result, value in [(bit - bit, 0), (bit * 0, 0), (bit + 3 - bit, 3)]:
        reply = xcmp.release(result)
        assert not seal.load(public.parameters.context, "cipher", reply.parts[0]).is_transparent()
        assert xcmp.decrypt(secret, reply) == xcmp.decrypt(secret, reply) == value


@pytest.mark.parametrize(("bits", "depth", "largest"), [(13, 0, 2**30), (64, 0, 128), (26, 1, 128)])
def test_noise_stays_below_its_estimate_in_the_worst_case(keys, bits, depth, largest):
    public, secret = keys(Parameters.choose(bits, depth, largest))
    result = greater(public, encrypt(public, 1), encrypt(public, 0))
    result = (result * result if depth else result) * largest
    noise = public.parameters.noise
    budget = secret.decryptor.invariant_noise_budget(result.doubled.settled)
    assert 2.0 ** (noise.primes * noise.prime_bits - budget - 1) / noise.plain_modulus < (
        TAIL * result.doubled.noise
    )
    assert opened(secret, result) == largest


def test_too_much_noise_is_never_released(keys):
    public, _ = keys(Parameters.choose(13))
    cipher = greater(public, encrypt(public, 2), 1).doubled
    with pytest.raises(NoiseError, match="too noisy"):
        xcmp.release(xcmp.Result(cipher * cipher * cipher * cipher, 0, 1))


def test_parameters_follow_width_and_depth_within_128_bits():
    standard = {4096: 109, 8192: 218, 16384: 438, 32768: 881}  # HomomorphicEncryption.org, 2018
    sizes = []
    for job in [(1, 0), (26, 0), (64, 1), (1024, 2)]:
        chosen = Parameters.choose(*job)
        sizes.append(sum(q.bit_length() for q in chosen.primes))
        assert sizes[-1] <= standard[chosen.degree]
    assert sizes == sorted(set(sizes))
    with pytest.raises(InputError, match="depth 30"):
        Parameters.choose(13, depth=30)
    with pytest.raises(InputError, match="security"):
        Parameters(4096, Parameters.choose(13).primes, 257, 13)
    for bits in (0, -1, 10**9, 1.5):
        with pytest.raises(InputError, match="width"):
            Parameters.choose(bits)


def test_any_integer_type_and_nothing_else(keys):
    public, secret = keys(Parameters.choose(13))
    for one in (True, np.uint8(1), gmpy2.mpz(1), sage.ZZ(1)):
        assert opened(secret, equal(public, encrypt(public, one), one, if_true=one)) == 1
    x = encrypt(public, 0)
    for bad in (-1, 8192, 1.0, float("nan"), "1"):
        with pytest.raises(InputError, match="13-bit value"):
            encrypt(public, bad)
        with pytest.raises(InputError, match="13-bit value"):
            greater(public, x, bad)
    with pytest.raises(InputError, match="output"):
        greater(public, x, 1, if_true=129)
    with pytest.raises(InputError, match="encrypted"):
        greater(public, 1, 2)
    with pytest.raises(InputError, match="released"):
        xcmp.decrypt(secret, greater(public, x, 1))


def test_keys_do_not_mix(keys):
    public, _ = keys(Parameters.choose(13))
    other, other_secret = keys(Parameters.choose(4, largest=1))
    ours, theirs = (greater(key, encrypt(key, 1), 0) for key in (public, other))
    for mix in (
        lambda: greater(public, encrypt(other, 1), 0),
        lambda: ours + theirs,
        lambda: opened(other_secret, ours),
    ):
        with pytest.raises(KeyMismatchError):
            mix()
