import statistics
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

import dghv
from sunzi_core.errors import InputError, NoiseError

LIMIT = 2**100
values = st.integers(-LIMIT, LIMIT)


@pytest.fixture(scope="module")
def keys():
    moduli = dghv.coprime_moduli(260, 24)
    p = dghv.Parameters(
        level=8, slots=len(moduli), rho=8, eta=250, gamma=4000, tau=100, moduli=moduli,
        variant="decisional",
    )  # fmt: skip
    return dghv.keygen(p, rng=dghv.Random(1))


@given(values, values, values)
def test_arithmetic_against_python(keys, x, y, k):
    a, b = dghv.encrypt_integers(keys[0], [x, y], -LIMIT, LIMIT)
    assert (7 - a * b + k * a - (b + k)).decrypt(keys[1]) == 7 - x * y + k * x - (y + k)


@given(st.lists(values, min_size=1, max_size=20))
def test_mean_and_variance_against_statistics(keys, data):
    moments = dghv.mean_and_variance(dghv.encrypt_integers(keys[0], data, -LIMIT, LIMIT))
    exact = [Fraction(x) for x in data]
    found = [Fraction(int(x.numerator()), int(x.denominator())) for x in moments.decrypt(keys[1])]
    assert found == [statistics.mean(exact), statistics.pvariance(exact)]


def test_nothing_wraps(keys):
    (a,) = dghv.encrypt_integers(keys[1], [5], -LIMIT, LIMIT)
    with pytest.raises(NoiseError, match="could wrap"):
        a * a * a
    with pytest.raises(InputError, match="between"):
        dghv.encrypt_integers(keys[0], [LIMIT + 1], 0, LIMIT)


def test_save_and_load(keys, tmp_path):
    a, b = dghv.encrypt_integers(keys[0], [-3, 2**90], -LIMIT, LIMIT)
    dghv.save_keys(tmp_path, *keys)
    dghv.save(tmp_path / "c", [a * b, a])
    secret = dghv.load_secret_key(tmp_path / "secret.key")
    assert [x.decrypt(secret) for x in dghv.load(tmp_path / "c", secret)] == [-3 * 2**90, -3]


def test_moduli_must_be_coprime(toy_keys):
    with pytest.raises(InputError, match="coprime"):
        dghv.encrypt_integers(toy_keys[0], [1], 0, 1)


def test_a_saved_result_does_not_show_its_constants(keys, tmp_path):
    (x,) = dghv.encrypt_integers(keys[0], [5], 0, 1000)
    dghv.save(tmp_path / "c", [x * 31337 + 4242, x * 30000 + 1])
    a, b = dghv.load(tmp_path / "c", keys[1])
    assert (a.low, a.high, a.ciphertext.noise_bound) == (b.low, b.high, b.ciphertext.noise_bound)
    assert (a.decrypt(keys[1]), (x**2).decrypt(keys[1])) == (5 * 31337 + 4242, 25)


def test_moments_travel(keys, tmp_path):
    dghv.save(tmp_path / "c", dghv.mean_and_variance(dghv.encrypt_integers(keys[0], [1, 5], 0, 9)))
    assert dghv.load(tmp_path / "c", keys[1]).decrypt(keys[1]) == (3, 4)
