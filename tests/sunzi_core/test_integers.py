import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sunzi_core.integers import from_bytes, to_bytes
from sunzi_core.primes import random_primes
from sunzi_core.randomness import Random


@given(st.integers(0, 5000), st.integers(0, 20), st.integers(0, 99))
def test_bytes_against_python(size, zeros, seed):
    data = Random(seed).bytes(size) + bytes(zeros)
    number = int.from_bytes(data, "little")
    assert from_bytes(memoryview(data)) == number
    assert to_bytes(number, len(data)) == data
    assert to_bytes(number) == data.rstrip(b"\0")


@pytest.mark.parametrize(
    ("number", "length"), [(-(2**30000), None), (2**30000, 3000)], ids=["-", "+"]
)
def test_what_does_not_fit_is_not_cut(number, length):
    with pytest.raises(OverflowError):
        to_bytes(number, length)


def test_threads_find_the_primes_that_gmp_finds():
    rng = Random(3)
    assert random_primes(4, 900, Random(3), jobs=2) == [rng.prime(900) for _ in range(4)]


def test_threads_never_run_the_collector():
    script = (
        "import gc; from sunzi_core.machine import thread_map;"
        "print(thread_map(lambda _: gc.isenabled(), range(2), 2), gc.isenabled())"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.strip() == "[False, False] True"
