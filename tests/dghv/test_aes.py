from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dghv
from dghv import aes, noise
from dghv.aes.blocks import Layout
from dghv.aes.modes import openssl
from dghv.aes.predictions import RECRYPTIONS, plans, predict
from dghv.aes.sbox import sbox
from params.published import PUBLISHED, TOY, byte_wise
from sunzi_core.circuits import Op
from sunzi_core.errors import InputError

# NIST SP 800-38A, F.1.1 and F.5.1.
KEY = bytes.fromhex("2b7e151628aed2a6abf7158809cf4f3c")
COUNTER = bytes.fromhex("f0f1f2f3f4f5f6f7f8f9fafbfcfdfeff")
PLAIN = bytes.fromhex(
    "6bc1bee22e409f96e93d7e117393172a ae2d8a571e03ac9c9eb76fac45af8e51"
    "30c81c46a35ce411e5fbc1191a0a52ef f69f2445df4f9b17ad2b417be66c3710"
)
ECB = bytes.fromhex(
    "3ad77bb40d7a3660a89ecaf32466ef97 f5d3d58503b9699de785895a96fdbaaf"
    "43b1cd7f598ece23881b00e3ed030688 7b0c785e27e8ad3f8223207104725dd4"
)
CTR = bytes.fromhex(
    "874d6191b620e3261bef6864990db6ce 9806f66b7970fdff8617187bb9fffdff"
    "5ae4df3edbd5d35e5b4f09020db03eab 1e031dda2fbe03d1792170a0f3009cee"
)
blocks = st.binary(min_size=16, max_size=16)


@pytest.fixture(scope="module")
def byte_keys(tiny):
    return dghv.keygen(
        tiny(35, recryption="modular"), aes.byte_wise_permutations(35), rng=dghv.Random(1)
    )


def count_recryptions(p, layout):
    return sum(planned.recryptions for planned in plans(p, layout))


def test_the_sbox_against_its_definition():
    def times(a, b):
        return a * (b & 1) ^ times(a << 1 ^ 0x11B * (a >> 7), b >> 1) if b else 0

    circuit = dghv.Circuit.trace(lambda byte: [sbox(byte)], [8])
    assert (circuit.count(Op.AND), circuit.count(Op.XOR) - circuit.count(Op.CONSTANT)) == (32, 83)
    for x in range(256):
        y = next((y for y in range(256) if times(x, y) == 1), 0)
        spread = y ^ y << 1 ^ y << 2 ^ y << 3 ^ y << 4
        assert circuit.evaluate(x) == [(spread ^ spread >> 8 ^ 0x63) & 255]


@settings(max_examples=10)
@given(blocks, blocks)
def test_the_clear_circuits_against_openssl(key, block):
    round_keys = aes.key_schedule().evaluate(int.from_bytes(key))
    assert aes.cipher().evaluate(int.from_bytes(block), *round_keys) == [
        int.from_bytes(openssl(key, block))
    ]


@pytest.mark.parametrize("p", PUBLISHED.values())
def test_no_more_recryptions_than_the_paper(p):
    assert dghv.plan(aes.cipher(), p).recryptions <= 2448
    assert count_recryptions(p, Layout("state", p.slots)) == predict(p).recryptions <= 2448
    assert count_recryptions(byte_wise(p), Layout("byte", byte_wise(p).slots)) <= 377


@pytest.mark.parametrize(
    ("layout", "degree"), [(k, d) for k in RECRYPTIONS for d in RECRYPTIONS[k]]
)
def test_the_table_of_recryptions_is_what_the_search_finds(layout, degree):
    p = replace(TOY, gamma=10**6, eta=noise.smallest_eta(TOY, degree))
    assert count_recryptions(p, Layout(layout, 16)) == predict(p, layout).recryptions


@pytest.mark.parametrize("layout", ["state", "byte"])
def test_fips_197(tiny, layout):
    _, secret = dghv.keygen(tiny(16), aes.byte_wise_permutations(16))
    result = aes.encrypt(secret, bytes(range(16)), bytes(range(0, 256, 17)), layout=layout)
    assert result.data.hex() == "69c4e0d86a7b0430d8cdb78070b4c55a"
    assert result.recryptions <= 2448


@pytest.mark.parametrize(("counter", "expected"), [(None, ECB), (COUNTER, CTR)], ids=["ecb", "ctr"])
def test_sp_800_38a(tiny, byte_keys, counter, expected):
    assert (
        aes.encrypt(dghv.keygen(tiny(recryption="modular"))[1], KEY, PLAIN, counter=counter).data
        == expected
    )
    result = aes.encrypt(byte_keys[1], KEY, PLAIN, counter=counter, layout="byte")
    assert (result.data, result.blocks, result.batches) == (expected, 4, 2)
    assert result.recryptions <= 2 * 377


@pytest.mark.parametrize("size", [0, 1, 37])
def test_ctr_on_any_length_as_the_counter_wraps(byte_keys, size):
    counter, data = b"\xff" * 16, PLAIN[:size]
    result = aes.encrypt(byte_keys[1], KEY, data, counter=counter, layout="byte")
    assert result.data == openssl(KEY, data, counter)


def test_transciphering_feeds_another_circuit(keys):
    public, secret = keys
    plain = PLAIN + PLAIN[:27]
    data = CTR + openssl(KEY, plain, COUNTER)[64:]
    table = aes.transcipher(public, aes.encrypt_key(public, KEY), data, COUNTER, bits=64).table
    rows = dghv.decrypt_table(secret, table)
    assert rows[0] == [0x6BC1BEE22E409F96, 0xE93D7E117393172A]
    assert rows[-1][1] == int.from_bytes(plain[-3:] + bytes(5))
    assert aes.to_bytes(rows, table) == plain
    both = dghv.Circuit.trace(lambda a, b: [[x * y for x, y in zip(a, b, strict=True)]], [64, 64])
    assert dghv.decrypt_table(secret, dghv.evaluate_table(public, both, table)) == [
        [a & b] for a, b in rows
    ]


def test_bad_input(keys, tiny):
    for key, data, options, cause in [
        (KEY, b"abc", {}, "whole 16-byte blocks"),
        (KEY * 2, PLAIN, {}, "key must be 16 bytes"),
        (KEY, PLAIN, {"counter": b"1"}, "counter must be"),
        (KEY, PLAIN, {"layout": "byte"}, "needs 16 slots"),
    ]:
        with pytest.raises(InputError, match=cause):
            aes.encrypt(keys[1], key, data, **options)
    with pytest.raises(InputError, match="without the permutations"):
        aes.encrypt(dghv.keygen(tiny(16))[1], KEY, PLAIN, layout="byte")
