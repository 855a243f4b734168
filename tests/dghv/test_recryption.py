from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from gmpy2 import mpz
from hypothesis import given
from hypothesis import strategies as st

import dghv
import params
from dghv import noise, squashing
from dghv.adder import top_bit
from dghv.fast import matrices
from sunzi_core import sage
from sunzi_core.circuits import Circuit, Op, to_bits


@given(st.lists(st.integers(0, 31), min_size=2, max_size=15))
def test_the_adder_against_plain_addition(numbers):
    assert top_bit([to_bits(n, 5) for n in numbers]) % 2 == sum(numbers) >> 4 & 1


def test_the_adder_has_45_products_and_degree_15():
    circuit = Circuit.trace(lambda *numbers: [[top_bit(numbers)]], [5] * 15)
    assert circuit.count(Op.AND) == 45
    x = sage.PolynomialRing(sage.ZZ, "x").gen()
    assert top_bit([[x] * 5] * 15).degree() == 15


def test_equation_7(keys):
    public, secret = keys
    kappa = public.parameters.kappa
    for p, subset in zip(secret.primes, secret.subsets, strict=True):
        total = sum(Fraction(int(public.hint[i]), 1 << kappa) for i in subset) % 2
        assert abs(total - Fraction(1, int(p))) < Fraction(1, 1 << kappa)
        assert all(i in box for i, box in zip(subset, public.parameters.boxes, strict=True))


def test_fast_equals_literal_at_toy(toy_keys):
    public, secret = toy_keys
    m = [1, 1, 0, 1, 0, 0, 0, 1, 0, 0]
    c = public.encrypt(m, dghv.Random(1))
    z = squashing.expand(c)
    assert matrices.expand([mpz(c.value)], public.hint).tolist() == [[16 * z_i for z_i in z]]
    assert squashing.squashed_decrypt(secret, c, z) == m
    for order, expected in ((None, m), (range(9, -1, -1), m[::-1])):
        assert c.recrypt(order).value == squashing.recrypt(c, order)
        assert secret.decrypt(c.recrypt(order)) == expected


@pytest.mark.parametrize(
    ("slots", "box", "extra"), [(1, 2, 15), (7, 2, 0), (3, 260, 7), (260, 4, 8)]
)
@pytest.mark.parametrize("method", ["binary", "modular"])
def test_fast_equals_literal_at_other_shapes(tiny, slots, box, extra, method):
    p = tiny(slots, box, method)
    gamma = p.gamma // 16 * 16 + extra
    public, secret = dghv.keygen(
        tiny(slots, box, method, gamma=gamma, tau=gamma // 100), rng=dghv.Random(4)
    )
    ends = [dghv.Ciphertext(public, value, 1) for value in (0, 1, -1)]
    batch = [public.encrypt([1]), *ends]
    results = public.recrypt_many(batch)
    assert [c.value for c in results] == [squashing.recrypt(c) for c in batch]
    assert secret.decrypt_many(results) == secret.decrypt_many(batch)


@pytest.mark.parametrize("method", ["binary", "modular"])
def test_recryption_at_the_limit_of_noise(tiny, method):
    public, secret = dghv.keygen(tiny(recryption=method), rng=dghv.Random(5))
    rng, limit, pi = dghv.Random(5), noise.limit(public.parameters), secret.remainders.product
    rows = [[(limit - rng.bits(1)) * (1 - 2 * rng.bits(1)) for _ in range(5)] for _ in range(500)]
    values = [r + pi * rng.bits(2000) for r in secret.remainders.join(rows)]
    results = public.recrypt_many([dghv.Ciphertext(public, value, limit) for value in values])
    assert secret.decrypt_many(results) == [[r % 2 for r in row] for row in rows]


def test_measured_noise_against_its_bound(toy_keys):
    public, secret = toy_keys
    rng = dghv.Random(6)
    fresh = public.encrypt_many([1] * 60, rng)
    for batch, slack in [
        (secret.encrypt_many([1] * 60, rng), 0),
        (fresh, 1),
        (public.embed_many([1]), 4),
        (public.recrypt_many(fresh), 40),
    ]:
        worst = max(abs(r) for c in batch for r in secret.noise(c))
        assert batch[0].noise_bound >> (slack + 1) < worst <= batch[0].noise_bound
    assert public.kernel.multiplier.redone == 0


def test_the_number_of_threads_changes_nothing(keys):
    batch = keys[0].encrypt_many([1] * 7)
    one, three = ([c.value for c in keys[0].recrypt_many(batch, jobs=jobs)] for jobs in (1, 3))
    assert one == three


def test_modular_recryption_permutes_and_its_noise_has_no_tail_near_the_bound(tiny):
    rng, order = dghv.Random(7), [*range(1, 40), 0]
    public, secret = dghv.keygen(tiny(40, 10, "modular"), [order], rng=rng)
    rows = [[rng.bits(1) for _ in range(40)] for _ in range(500)]
    batch = secret.encrypt_many(rows, rng)
    results = public.recrypt_many(batch, order)
    assert results[0].value == squashing.recrypt(batch[0], order)
    assert secret.decrypt_many(results) == [row[1:] + row[:1] for row in rows]
    bits = sorted(r.bit_length() for c in results for r in secret.noise(c))
    assert results[0].noise_bits - 70 < bits[-1] < results[0].noise_bits - 30


def test_expand_is_far_within_its_allowance_at_a_large_size():
    rng, p = dghv.Random(8), replace(params.LARGE, gamma=1 << 25, slots=1, box=2)
    hint, _ = squashing.make_hint(p, [rng.prime(64)], rng)
    c = rng.bits(p.gamma)
    found = matrices.fractions([c], hint)[0]
    for i in (0, 1, 28):
        exact = int((c * mpz(hint[i]) >> (p.kappa + 1 - 60)) % (1 << 60)) / 2**60
        assert abs(np.remainder(found[i] - exact + 0.5, 1) - 0.5) < 2**-22
