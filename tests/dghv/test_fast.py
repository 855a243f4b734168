import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dghv.fast import combination, digits
from dghv.fast.product import Multiplier, _Workspace
from dghv.fast.reduction import Reducer
from sunzi_core.randomness import Random

integers = st.integers(-(2**700), 2**700)


@given(st.lists(st.integers(-(2**62), 2**62) | st.sampled_from([32767, 32768, -32769]), min_size=1))
def test_unreduced_digits(row):
    assert digits.to_integer(np.array(row)) == sum(d << 16 * i for i, d in enumerate(row))


def test_a_long_ripple_of_carries():
    row = [32768] + [32767] * 50
    assert digits.to_integer(np.array(row)) == sum(d << 16 * i for i, d in enumerate(row))


@given(integers)
def test_digits_round_trip(n):
    assert digits.to_integer(digits.from_integers([n], digits.length(n.bit_length()))[0]) == n


@given(st.integers(3, 2**3000), st.data())
def test_products_against_python(x0, data):
    a, b = (data.draw(st.integers(0, x0 - 1)) for _ in range(2))
    multiplier = Multiplier(x0)
    assert multiplier.multiply([(a, b), (x0 - 1, x0 - 1), (0, a)]) == [a * b % x0, 1, 0]
    assert multiplier.redone == 0


@pytest.mark.parametrize("gamma", [160_000, 900_001, 1 << 25])
def test_sums_of_products_need_no_second_try(gamma):
    rng = Random(gamma)
    x0 = rng.bits(gamma).bit_set(gamma - 1)
    multiplier, a, b = Multiplier(x0), rng.below(x0), rng.below(x0)
    rows = digits.from_integers([a, b], multiplier.digits).astype(np.int32)
    # Fourteen equal terms are harder on rounding than the adder's fourteen unrelated ones.
    total = multiplier.sum_of_products([(4001 * rows[:1], -777 * rows[1:])] * 14)
    assert multiplier.to_integers(total) == [-14 * 4001 * 777 * a * b % x0]
    assert multiplier.redone == 0


def test_digits_that_do_round_wrongly_are_caught():
    x0 = Random(1).bits(8_000_000).bit_set(7_999_999)
    multiplier = Multiplier(x0)
    rows = np.zeros((1, multiplier.digits), np.int32)
    rows[0, :-5] = 32767  # so that nothing cancels, and the sums pass 2^53
    total = multiplier.sum_of_products([(rows, rows)] * 20)
    assert multiplier.to_integers(total) == [20 * digits.to_integer(rows[0]) ** 2 % x0]
    assert multiplier.redone == 1


@pytest.mark.parametrize("stage", range(3))
@pytest.mark.parametrize("error", [0.6, -1, 65536])
def test_an_error_at_any_stage_is_caught(monkeypatch, stage, error):
    x0, calls, round_from = 3**2000, [], _Workspace.round_from

    def faulty(space, start):
        space.wide[0, start + 50] += error * (len(calls) == stage)
        calls.append(start)
        round_from(space, start)

    monkeypatch.setattr(_Workspace, "round_from", faulty)
    multiplier = Multiplier(x0)
    assert multiplier.multiply([(2**3100, 5**1300)]) == [2**3100 * 5**1300 % x0]
    assert multiplier.redone == 1


@pytest.mark.parametrize("safe_error", [digits.SAFE_ERROR, 0])
@given(
    st.integers(1, 6), st.lists(st.integers(-(2**5000), 2**5000), min_size=1, max_size=5), st.data()
)
def test_combinations_against_python(safe_error, count, xs, data):
    table = [[data.draw(integers) for _ in xs] for _ in range(count)]
    rows = digits.from_integers(xs, digits.length(max(x.bit_length() for x in xs)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(digits, "SAFE_ERROR", safe_error)
        sums = combination.combine(combination.coefficients(table), rows)
    assert sums == [sum(b * x for b, x in zip(row, xs, strict=True)) for row in table]


@given(st.integers(2, 2**900), st.integers(-(2**9000), 2**9000))
def test_reduction_against_python(modulus, x):
    count = digits.length(x.bit_length())
    reducer = Reducer(modulus, count)
    assert reducer.reduce(digits.from_integers([x, -x], count)) == [x % modulus, -x % modulus]
    assert reducer._multiplier.redone == 0
