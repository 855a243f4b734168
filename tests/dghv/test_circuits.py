from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import dghv
from dghv import noise
from sunzi_core.errors import InputError, KeyMismatchError, NoiseError

gates = st.lists(
    st.tuples(st.sampled_from("^&&~1"), st.integers(1, 9), st.integers(1, 9)), max_size=60
)


def program(steps, bits):
    """Apply the steps to wires or to integers, and return the last six values."""
    values = list(bits)
    for name, i, j in steps:
        a, b = values[-min(i, len(values))], values[-min(j, len(values))]
        values.append({"^": a + b, "&": a * b, "~": a + 1, "1": 1}[name])
        if isinstance(values[-1], int):
            values[-1] %= 2
    return values[-6:]


def add(a, b):
    carry, total = 0, []
    for x, y in zip(a, b, strict=True):
        total.append(x + y + carry)
        carry = (x + carry) * (y + carry) + carry
    return [total, [carry]]


@given(gates, st.lists(st.integers(0, 63), min_size=1, max_size=12), st.booleans())
def test_random_circuits_against_clear_evaluation(keys, steps, numbers, by_secret):
    public, secret = keys
    circuit = dghv.Circuit.trace(lambda bits: [program(steps, bits)], [6])
    table = dghv.encrypt_table(secret if by_secret else public, [[n] for n in numbers], 6)
    clear = [program(steps, [n >> i & 1 for i in range(6)]) for n in numbers]
    expected = [[sum(bit << i for i, bit in enumerate(bits))] for bits in clear]
    assert dghv.decrypt_table(secret, dghv.evaluate_table(public, circuit, table)) == expected
    assert [circuit.evaluate(n) for n in numbers] == expected


@given(gates, st.integers(1, 600), st.lists(st.integers(0, 600), min_size=6, max_size=6))
def test_no_wire_of_a_plan_passes_the_limit(tiny, steps, room, shifts):
    p = replace(tiny(), eta=noise.smallest_eta(tiny(), room=room), gamma=10**4)
    bounds = [(noise.limit(p) >> shift) or 1 for shift in shifts]
    circuit = dghv.Circuit.trace(lambda bits: [program(steps, bits)], [6])
    planned = dghv.plan(circuit, p, bounds).circuit
    assert max(planned.run(bounds, recrypt=lambda *_: noise.recryption(p))) <= noise.limit(p)


def test_noise_is_stopped_where_it_is_narrowest(tiny):
    def fan_out(bits):
        low = [bit.recrypt() for bit in bits]
        narrow = low[0] * low[1] + low[2] * low[3]
        return [[(narrow + bit) * bit for bit in low]]

    assert dghv.plan(dghv.Circuit.trace(fan_out, [4]), tiny()).recryptions == 4 + 1


def test_signed_sums_over_many_batches(keys):
    public, secret = keys
    rows = [[a, b] for a in range(-8, 8) for b in range(-8, 8)] * 2
    table = dghv.encrypt_table(public, rows, 4, signed=True)
    assert dghv.decrypt_table(secret, table) == rows
    seen = []
    sums = dghv.evaluate_table(
        public,
        dghv.Circuit.trace(add, [4, 4]),
        table,
        progress=lambda *at: seen.append(at[0] / at[1]),
    )
    expected = [[(a + b + 8) % 16 - 8, (a % 16 + b % 16) >> 4] for a, b in rows]
    assert dghv.decrypt_table(secret, sums) == expected
    assert seen == sorted(seen) and seen[-1] == pytest.approx(1)


def test_a_key_without_a_hint_runs_shallow_circuits_only(tiny):
    public, secret = dghv.keygen(tiny(box=0, eta=100, gamma=2000))
    table = dghv.encrypt_table(secret, [[3, 2]], 2)
    sums = dghv.evaluate_table(public, dghv.Circuit.trace(add, [2, 2]), table)
    assert dghv.decrypt_table(secret, sums) == [[1, 1]]
    with pytest.raises(NoiseError, match="cannot recrypt"):
        dghv.evaluate_table(
            public, dghv.Circuit.trace(add, [8, 8]), dghv.encrypt_table(secret, [[3, 2]], 8)
        )


def test_bad_tables(keys, toy_keys):
    public, secret = keys
    for rows, cause in [
        ([], "empty"),
        ([1], "list"),
        ([[1], [1, 2]], "row 2"),
        ([[16]], "too wide"),
        ([[-1]], "negative"),
    ]:
        with pytest.raises(InputError, match=cause):
            dghv.encrypt_table(public, rows, 4)
    stream = dghv.encrypt_table(public, [[1]], 4, stream=True)
    with pytest.raises(InputError, match="widths 4 4, and the columns have 4"):
        dghv.evaluate_table(public, dghv.Circuit.trace(add, [4, 4]), stream)
    with pytest.raises(KeyMismatchError):
        dghv.decrypt_table(toy_keys[1], stream)
    assert dghv.decrypt_table(secret, stream) == [[1]]
    with pytest.raises(InputError, match="only once"):
        dghv.decrypt_table(secret, stream)
