from collections import Counter

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from sunzi_core import sage
from sunzi_core.randomness import Random, expand


def test_only_a_seed_repeats():
    assert Random(5).bytes(32) == Random(5).bytes(32) != Random(6).bytes(32)
    assert Random().bytes(32) != Random().bytes(32)


def test_draws_cover_their_range_evenly():
    rng = Random(1)
    for draw, values in [
        (lambda: rng.below(5), 5),
        (lambda: rng.signed(2), 7),
        (lambda: tuple(rng.permutation(3)), 6),
    ]:
        counts = Counter(draw() for _ in range(500 * values))
        assert len(counts) == values
        assert all(400 < count < 600 for count in counts.values())


def test_primes_have_their_size():
    rng = Random(2)
    for bits in (2, 3, 4, 5, 64, 200):
        p = sage.ZZ(rng.prime(bits))
        assert p.is_prime() and p.nbits() == bits


def test_expansion_is_aes_in_counter_mode():
    seed, out = bytes(range(32)), np.empty(150_001, np.int16)
    expand(seed, 7, out)
    counters = b"".join(((7 << 64) + i).to_bytes(16, "big") for i in range(out.nbytes // 16 + 1))
    stream = Cipher(algorithms.AES(seed), modes.ECB()).encryptor().update(counters)
    assert out.tobytes() == stream[: out.nbytes]


def test_sage_samplers_are_out_of_reach():
    assert not hasattr(sage, "random_prime")
    assert not hasattr(sage, "randint")
