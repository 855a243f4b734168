"""Recrypt at the Small set, against the 128 units of Coron and Tibouchi's implementation."""

from collections.abc import Iterator

import dghv
from params import SMALL
from sunzi.bench import Figure, median_seconds
from sunzi.bench._dghv import unit_seconds

_BATCH = 32


def measure() -> Iterator[Figure]:
    public, _ = dghv.keygen(SMALL)
    batch, unit = public.encrypt_many([1] * _BATCH), unit_seconds(SMALL.gamma)
    yield Figure("the unit at Small", 1000 * unit, "ms")
    seconds = median_seconds(lambda: public.recrypt_many(batch, jobs=1), repeat=3) / _BATCH
    yield Figure(
        f"Recrypt in a batch of {_BATCH}, one core", seconds / unit, "units", 128, 128 / 25
    )
    seconds = median_seconds(lambda: public.recrypt_many(batch[:1], jobs=1))
    yield Figure("Recrypt alone, one core", seconds / unit, "units", 128)
