"""State-wise AES at the Small set, against 2448 of the paper's Recrypt and its 5120 Mult."""

import multiprocessing
import resource
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor

import dghv
from dghv.aes import modes
from params import SMALL
from sunzi.bench import Figure
from sunzi.bench._dghv import unit_seconds
from sunzi_core.errors import SunziError
from sunzi_core.randomness import SYSTEM


def measure() -> Iterator[Figure]:
    # A process of its own, so that the peak of memory is this run's.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        yield from pool.submit(_run).result()


def _run() -> list[Figure]:
    public, secret = dghv.keygen(SMALL)
    key, data = SYSTEM.bytes(16), SYSTEM.bytes(16 * SMALL.slots)
    unit = unit_seconds(public)
    result = modes.encrypt(secret, key, data, jobs=2)
    if result.data != modes.openssl(key, data):
        raise SunziError("homomorphic AES differs from OpenSSL")
    seconds = result.seconds["evaluate"]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )
    return [
        Figure("state-wise AES on two cores", seconds / unit, "units", 318_000, 10),
        Figure("the same per block, against Table 2", seconds / SMALL.slots, "s", 72),
        Figure("recryptions", result.recryptions, "per batch", 2448, 1),
        Figure("peak memory", peak / 1e9, "GB", 2, 1),
    ]
